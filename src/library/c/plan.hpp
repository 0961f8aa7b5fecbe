// What the C interface's handle holds.
#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <tuple>
#include <variant>
#include <vector>

#include "poisson_gravity/poisson_gravity.h"
#include "poisson_gravity/poisson_gravity.hpp"

struct pg_plan {
    // Once the plan has taken the levels from `first` on, and so has checked their number.
    void count_boxes(size_t first, size_t levels, const size_t* sizes) {
        std::fill(std::copy_n(sizes, levels, level_boxes.begin() + first), level_boxes.end(), 0);
    }
    size_t boxes() const { return std::reduce(level_boxes.begin(), level_boxes.end()); }

    template <class Real>
    using Views = std::vector<poisson_gravity::BoxFields<Real>>;

    std::variant<poisson_gravity::BatchPlan<float>, poisson_gravity::BatchPlan<double>,
                 poisson_gravity::HierarchyPlan<float>, poisson_gravity::HierarchyPlan<double>>
        plan;
    poisson_gravity::Timings timings{};
    std::array<size_t, poisson_gravity::max_levels> level_boxes{};  // or patches
    std::tuple<Views<float>, Views<double>> views{};  // kept, so that submissions reuse the memory
};
