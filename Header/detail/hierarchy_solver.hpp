// What a backend gives HierarchyPlan, which has already validated the settings and the fields.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "detail/mesh/composite_layout.hpp"
#include "detail/mesh/patch_level.hpp"

namespace poisson_gravity::detail {

template <class Real>
class HierarchySolver {
public:
    virtual ~HierarchySolver() = default;
    virtual void regrid(int first, LevelCorners levels) = 0;
    virtual void submit(const HierarchyFields<Real>& fields, bool reports_failure) = 0;
    virtual std::optional<Timings> wait() = 0;  // empty during a capture, when nothing has finished
    virtual std::optional<Convergence> take_failure() = 0;  // after wait()
    virtual PlanInfo info() const = 0;
    // The patch method has the first of these, and the composite solve the second.
    virtual std::vector<double> level_seconds() const = 0;
    virtual Convergence convergence() const = 0;
    virtual Ranks* ranks() const = 0;  // null unless the plan is distributed
};

template <class Real>
using SolverPointer = std::unique_ptr<HierarchySolver<Real>>;

template <class Real>
SolverPointer<Real> make_cpu_solver(const PatchLayout& layout, LevelCorners levels,
                                    const HierarchyConfig& config);
template <class Real>
SolverPointer<Real> make_gpu_solver(const PatchLayout& layout, LevelCorners levels,
                                    const HierarchyConfig& config);
template <class Real>
SolverPointer<Real> make_cpu_solver(const CompositeLayout& layout, LevelCorners levels,
                                    const HierarchyConfig& config);
template <class Real>
SolverPointer<Real> make_gpu_solver(const CompositeLayout& layout, LevelCorners levels,
                                    const HierarchyConfig& config);

// What make_cpu_solver would allocate.
template <class Real>
std::size_t cpu_solver_bytes(const PatchLayout& layout, LevelCorners levels,
                             const HierarchyConfig& config);
template <class Real>
std::size_t cpu_solver_bytes(const CompositeLayout& layout, LevelCorners levels,
                             const HierarchyConfig& config);

}  // namespace poisson_gravity::detail
