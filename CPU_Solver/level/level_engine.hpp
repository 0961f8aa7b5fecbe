// What the CPU's engines share. Their work is done when a call returns, in the caller's own arrays.
#pragma once

#include "CPU_Solver/group/group_solver.hpp"
#include "CPU_Solver/level/engine.hpp"
#include "CPU_Solver/root/convolution.hpp"
#include "detail/methods/method_solver.hpp"

namespace poisson_gravity::cpu {

class LevelEngine : public Engine {
public:
    LevelEngine(detail::MemorySpace& space, const detail::Sharing& sharing,
                const Execution& execution)
        : Engine(execution),
          messages_(sharing.ranks ? std::make_unique<detail::MessageBuffers>(space, *sharing.ranks)
                                  : nullptr) {}

    detail::MessageBuffers* messages() const { return messages_.get(); }

    void branch_off(const auto& work) const { work(); }
    void rejoin(const auto& work) const { work(); }

    void regrid(const auto& work) const { work(); }
    void succeed(const LevelEngine&) const {}
    void submit(const auto& job, const auto& prepare, const auto& work) const {
        prepare(job);
        work(job);
    }
    void receive(int) const {}
    void compute(const auto& work) const { work(); }
    void deliver(int) const {}
    std::optional<Timings> wait() const { return Timings{}; }
    detail::FailureLog* failure_log() { return &failures_; }

    template <class Real>
    void convolve(Convolution<Real>& convolution) const {
        convolution.convolve();
    }

    PlanInfo info() const { return {.kernel = best_instruction_set().name, .threads = threads()}; }

protected:
    // For a pass that has a way of its own through an item.
    void run_items(std::size_t items, const auto& run_one) const {
        if (items == 0) return;
#pragma omp parallel for num_threads(threads()) schedule(guided, 4)
        for (std::size_t item = 0; item < items; ++item) run_one(item);
    }

private:
    std::unique_ptr<detail::MessageBuffers> messages_;
    detail::FailureLog failures_;
};

template <class Real, class Method, class Engine>
using Solver = detail::MethodSolver<Real, Method, Engine, detail::MemorySpace>;

}  // namespace poisson_gravity::cpu
