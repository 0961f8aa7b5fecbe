// Solves many independent patches: make a plan, submit batches, wait.
#pragma once

#include "poisson_gravity/standard.hpp"
#ifdef POISSON_GRAVITY_HAS_CXX17

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "poisson_gravity/error.hpp"
#include "poisson_gravity/geometry.hpp"
#include "poisson_gravity/options.hpp"

namespace poisson_gravity {

enum class Operation { solve, kick, solve_and_kick };

inline constexpr std::size_t max_batch_patches = std::size_t{1} << 30;

struct BatchConfig {
    PatchGeometry geometry;
    Operation operation = Operation::solve;  // a kick needs gra_ghost 1, or 2 with five points
    std::size_t max_patches = 0;             // of one batch: 1 to max_batch_patches
    SolverOptions solver;
    Execution execution;
};

// The caller's arrays, which stay alive and untouched from submit() until wait() returns. One that
// is written may overlap no other.
template <class Real>
struct Batch {
    std::size_t patches = 0;
    double cell_size = 1;
    double poisson_coefficient = 1;  // 4 pi G
    double time_step = 0;            // of the kick

    const Real* density = nullptr;           // [patches][density_size()], for a solve
    const Real* coarse_potential = nullptr;  // [patches][coarse_size()], for a solve
    Real* potential =
        nullptr;            // [patches][output_size()]; a solve writes it, a kick alone reads it
    Real* fluid = nullptr;  // [patches][fluid_size()]; a kick updates it in place
    std::int32_t* iterations = nullptr;  // [patches], optional; 0 for direct and a kick alone
    PatchStatus* status = nullptr;       // [patches]; if it is given, wait() reports no failure
};

// What a plan chose.
struct PlanInfo {
    std::string kernel;  // GPU: shared, registers or global; CPU: the instruction set
    int threads = 0;     // CPU
    int streams = 0;     // GPU
    std::size_t chunk_patches = 0;
    std::size_t device_bytes = 0;  // that the plan holds
};

// Seconds that the GPU spent on the latest submission; zero without Execution::profile.
struct Timings {
    double upload = 0;  // a phase's time is how long at least one stream was in it
    double kernel = 0;
    double download = 0;
    double elapsed = 0;  // from the start of the first phase to the end of the last
};

namespace detail {
template <class Real>
class BatchSolver;
struct PlanAccess;

struct DestroySolver {
    Backend backend;
    int device;
    template <class Solver>
    void operator()(Solver* solver) const noexcept;
};
}  // namespace detail

// Real is float or double. Construction validates and allocates, so solving allocates nothing.
// One thread uses a plan at a time; separate plans are independent. A plan that has been moved from
// throws until another is assigned to it.
template <class Real>
class BatchPlan {
public:
    explicit BatchPlan(const BatchConfig& config);
    BatchPlan(BatchPlan&&) noexcept;
    BatchPlan& operator=(BatchPlan&&) noexcept;
    ~BatchPlan();

    // On the GPU this only enqueues, given device or pinned arrays; batches run in order.
    // With pageable arrays it may block. On the CPU it returns when the work is done.
    void submit(const Batch<Real>& batch);
    // On either backend, it throws if a patch of any batch since the last wait() is not finite or
    // has not converged. The other patches are solved, and the plan stays usable.
    Timings wait();
    PlanInfo info() const;

private:
    friend detail::PlanAccess;
    void submit(const Batch<Real>& batch, bool reports_failure);

    BatchConfig config_;
    std::unique_ptr<detail::BatchSolver<Real>, detail::DestroySolver> solver_;
};

// Throws what BatchPlan would throw for these values, without touching a device or allocating.
void validate(const BatchConfig& config);

}  // namespace poisson_gravity
#endif
