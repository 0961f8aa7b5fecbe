// Shares the SIMD groups of a batch among OpenMP threads.
#include "detail/batch_solver.hpp"

#include <omp.h>

#include <algorithm>
#include <array>
#include <vector>

#include "CPU_Solver/group/group_solver.hpp"
#include "CPU_Solver/team/team.hpp"

namespace poisson_gravity::cpu {
namespace {

template <class Real>
class CpuBatchSolver final : public detail::BatchSolver<Real> {
public:
    explicit CpuBatchSolver(const BatchConfig& config) : geometry_(config.geometry) {
        const std::size_t allowed = thread_count(config.execution);
        const std::size_t threads = std::min(allowed, groups_in(config.max_patches));
        with_team(int(threads), [&] {
            solvers_.reserve(threads);
            while (solvers_.size() < threads)
                solvers_.emplace_back(space_, geometry_, config.solver, instructions_);
        });
    }

    void submit(const Batch<Real>& batch, const detail::FailureWatch& watch) override {
        const std::size_t groups = groups_in(batch.patches);
        // OpenMP keeps a team of several threads for reuse, but allocates a team of one each time.
        if (threads() == 1 || groups == 1)
            return with_team(1, [&] {
                for (std::size_t group = 0; group < groups; ++group)
                    run(solvers_[0], batch, group, watch);
            });
        with_team(threads(), [&] {
#pragma omp parallel for schedule(dynamic) num_threads(threads())
            for (std::size_t group = 0; group < groups; ++group)
                run(solvers_[omp_get_thread_num()], batch, group, watch);
        });
    }

    std::optional<Timings> wait() override { return Timings{}; }
    detail::FailureLog* failure_log() override { return &failures_; }

    PlanInfo info() const override { return {.kernel = instructions_.name, .threads = threads()}; }

private:
    static constexpr int most_lanes = 64 / sizeof(Real);  // AVX-512's

    int threads() const { return static_cast<int>(solvers_.size()); }
    std::size_t groups_in(std::size_t patches) const { return (patches + lanes_ - 1) / lanes_; }

    void run(GroupSolver<Real>& solver, const Batch<Real>& batch, std::size_t group,
             const detail::FailureWatch& watch) const {
        const std::size_t first = group * lanes_;
        Batch<Real> part =
            detail::slice(batch, geometry_, first, std::min(lanes_, batch.patches - first));
        std::array<PatchStatus, most_lanes> own_status;
        if (part.status == nullptr) part.status = own_status.data();
        solver.run(part);
        for (std::size_t patch = 0; patch < part.patches; ++patch)
            watch.report(detail::as_solve_status(part.status[patch]), first + patch);
    }

    PatchGeometry geometry_;
    InstructionSet instructions_ = best_instruction_set();
    std::size_t lanes_ = group_size<Real>(instructions_);
    detail::MemorySpace space_;
    std::vector<GroupSolver<Real>> solvers_;
    detail::FailureLog failures_;
};

}  // namespace
}  // namespace poisson_gravity::cpu

namespace poisson_gravity::detail {

template <class Real>
std::unique_ptr<BatchSolver<Real>> make_cpu_batch_solver(const BatchConfig& config) {
    return std::make_unique<cpu::CpuBatchSolver<Real>>(config);
}

template std::unique_ptr<BatchSolver<float>> make_cpu_batch_solver(const BatchConfig&);
template std::unique_ptr<BatchSolver<double>> make_cpu_batch_solver(const BatchConfig&);

}  // namespace poisson_gravity::detail
