// What the C interface's handle holds.
#pragma once

#include <variant>

#include "poisson_gravity/poisson_gravity.h"
#include "poisson_gravity/poisson_gravity.hpp"

struct pg_plan {
    std::variant<poisson_gravity::BatchPlan<float>, poisson_gravity::BatchPlan<double>,
                 poisson_gravity::HierarchyPlan<float>, poisson_gravity::HierarchyPlan<double>>
        plan;
    poisson_gravity::Timings timings{};
};
