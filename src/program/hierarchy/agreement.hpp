// How closely two results of the patch method must agree. docs/snapshots.md derives it.
#pragma once

#include <array>
#include <vector>

#include "problems/batch_data.hpp"
#include "problems/hierarchy_problem.hpp"

namespace poisson_gravity::app {

// One value for each level; NaN where a level holds a value that is not finite.
using LevelErrors = std::vector<double>;

// A patch on a non-periodic face extrapolates the coarser potential, round-off included. For one on
// 0, 1, 2 and 3 faces, this is the most that errors of size 1 there can add to any finer level: the
// sum of the magnitudes of the weights with which they enter a cell.
constexpr std::array<double, 4> extrapolation_gain(int patch_size) {
    if (patch_size == 8) return {0, 15, 94, 553};
    if (patch_size == 16) return {0, 17, 101, 559};
    return {0, 21, 105, 560};
}

// As shares of the largest potential of that level or a coarser one.
LevelErrors agreement_bounds(const Hierarchy& hierarchy, Precision precision);

}  // namespace poisson_gravity::app
