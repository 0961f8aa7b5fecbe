// What a backend gives HierarchyPlan, which has already validated the settings and the fields.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "detail/methods/composite_layout.hpp"
#include "detail/methods/patch_level.hpp"
#include "detail/methods/submission.hpp"

namespace poisson_gravity::detail {

template <class Real>
class HierarchySolver {
public:
    virtual ~HierarchySolver() = default;
    virtual void regrid(const MeshUpdate& update) = 0;
    // In place of a regrid of `former`, which is of the same kind, and has finished.
    virtual void succeed(HierarchySolver& former) = 0;
    virtual void finish() = 0;  // the work so far, whose results wait() still gives
    virtual std::vector<Vector3> heavy_bodies() = 0;  // of all ranks; see FindHeavyBodies
    virtual const BoxCover& cover() const = 0;
    virtual std::vector<Corner> own_corners(int level) = 0;  // as the latest update gave them
    virtual void submit(const Submission<Real>& job) = 0;
    virtual std::optional<Timings> wait() = 0;  // empty during a capture, when nothing has finished
    virtual std::optional<Convergence> take_failure() = 0;  // after wait()
    virtual PlanInfo info() const = 0;
    virtual std::vector<double> level_seconds() const = 0;  // of the patch method
    virtual Convergence convergence() const = 0;            // of the composite solve
};

template <class Real>
using SolverPointer = std::unique_ptr<HierarchySolver<Real>>;

template <class Real>
SolverPointer<Real> make_cpu_solver(const PatchLayout& layout, const MeshUpdate& mesh,
                                    const HierarchyConfig& config);
template <class Real>
SolverPointer<Real> make_gpu_solver(const PatchLayout& layout, const MeshUpdate& mesh,
                                    const HierarchyConfig& config);
template <class Real>
SolverPointer<Real> make_cpu_solver(const CompositeLayout& layout, const MeshUpdate& mesh,
                                    const HierarchyConfig& config);
template <class Real>
SolverPointer<Real> make_gpu_solver(const CompositeLayout& layout, const MeshUpdate& mesh,
                                    const HierarchyConfig& config);

// What make_cpu_solver would allocate.
template <class Real>
std::size_t cpu_solver_bytes(const PatchLayout& layout, const MeshUpdate& mesh,
                             const HierarchyConfig& config);
template <class Real>
std::size_t cpu_solver_bytes(const CompositeLayout& layout, const MeshUpdate& mesh,
                             const HierarchyConfig& config);

}  // namespace poisson_gravity::detail
