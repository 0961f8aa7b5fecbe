// Each adds its part to the module, and any plan once for each precision.
#pragma once

#include <nanobind/nanobind.h>

#include "detail/plan_access.hpp"

namespace poisson_gravity::python {

void bind_grid(nanobind::module_& module);
void bind_hierarchy(nanobind::module_& module);
void bind_hierarchy_setup(nanobind::module_& module);
void bind_batch(nanobind::module_& module);
void bind_kicks(nanobind::module_& module);
void bind_analysis(nanobind::module_& module);
void bind_blocks(nanobind::module_& module);

// Other Python threads run meanwhile.
template <class Work>
auto without_gil(const Work& work) {
    const nanobind::gil_scoped_release released;
    return work();
}

template <class Plan, class Work>
void solve_and_wait(Plan& plan, const Work& work, bool raises) {
    without_gil([&] {
        detail::PlanAccess::submit(plan, work, raises);
        plan.wait();
    });
}

}  // namespace poisson_gravity::python
