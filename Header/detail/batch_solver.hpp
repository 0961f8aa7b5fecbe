// What a backend gives BatchPlan, which has already validated the settings and each batch.
#pragma once

#include <memory>
#include <optional>

#include "detail/failure.hpp"
#include "detail/host_copy.hpp"
#include "poisson_gravity/batch.hpp"

namespace poisson_gravity::detail {

template <class Real>
class BatchSolver {
public:
    virtual ~BatchSolver() = default;
    virtual void submit(const Batch<Real>& batch, const FailureWatch& watch) = 0;
    virtual std::optional<Timings> wait() = 0;  // empty during a capture, when nothing has finished
    virtual FailureLog* failure_log() = 0;
    virtual PlanInfo info() const = 0;
};

template <class Real>
std::unique_ptr<BatchSolver<Real>> make_cpu_batch_solver(const BatchConfig& config);
template <class Real>
std::unique_ptr<BatchSolver<Real>> make_gpu_batch_solver(const BatchConfig& config,
                                                         const CopyOnHost& copy);

constexpr bool solves(Operation operation) { return operation != Operation::kick; }
constexpr bool kicks(Operation operation) { return operation != Operation::solve; }

// `count` patches of a batch, from `first` on.
template <class Real>
constexpr Batch<Real> slice(Batch<Real> batch, PatchGeometry geometry, std::size_t first,
                            std::size_t count) {
    const auto advance = [first](auto*& array, std::size_t per_patch) {
        if (array != nullptr) array += first * per_patch;
    };
    batch.patches = count;
    advance(batch.density, geometry.density_size());
    advance(batch.coarse_potential, geometry.coarse_size());
    advance(batch.potential, geometry.output_size());
    advance(batch.fluid, geometry.fluid_size());
    advance(batch.iterations, 1);
    advance(batch.status, 1);
    return batch;
}

}  // namespace poisson_gravity::detail
