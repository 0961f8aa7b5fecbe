// What the C and Python interfaces need of a plan beyond its public members.
#pragma once

#include "detail/hierarchy_solver.hpp"

namespace poisson_gravity::detail {

struct PlanAccess {
    // Python's results always hold a status, so there the array does not decide about failures.
    template <class Real>
    static void submit(BatchPlan<Real>& plan, const Batch<Real>& batch, bool reports_failure) {
        plan.submit(batch, reports_failure);
    }
    template <class Real>
    static void submit(HierarchyPlan<Real>& plan, const HierarchyFields<Real>& fields,
                       bool reports_failure);

    // Null unless the plan is distributed.
    template <class Real>
    static Ranks* ranks(const HierarchyPlan<Real>& plan);
};

}  // namespace poisson_gravity::detail
