// Completes a density that is given in some leaves, and NaN elsewhere.
#pragma once

#include "src/library/analysis/block_levels.hpp"

namespace poisson_gravity::detail {

// A cell under given ones takes their mean. One over a given cell takes that cell's limited slopes,
// which keep its mass and add no extremum. All others are empty. The blocks are properly nested.
void fill_gaps(const BlockLevels& blocks, double* density);

}  // namespace poisson_gravity::detail
