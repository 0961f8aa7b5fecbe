// What the C and Python interfaces need of a plan beyond its public members.
#pragma once

#include "detail/hierarchy_solver.hpp"

namespace poisson_gravity::detail {

struct PlanAccess {
    // Python's results always hold a status, so there the array does not decide about failures.
    template <class Plan, class Fields>
    static void submit(Plan& plan, const Fields& fields, bool reports_failure) {
        plan.submit(fields, reports_failure);
    }

    // Null unless the plan is distributed.
    template <class Real>
    static Ranks* ranks(const HierarchyPlan<Real>& plan) {
        return plan.solver_ != nullptr ? plan.solver_->ranks() : nullptr;
    }
};

}  // namespace poisson_gravity::detail
