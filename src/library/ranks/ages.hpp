// A block that a regrid only moves to another rank is as old there as it was.
#pragma once

#include "src/library/ranks/neighbourhood.hpp"

namespace poisson_gravity::detail {

// For the first of these corners, which have an age each.
std::vector<Notice> former_claims(int level, int rank, std::span<const Corner> corners,
                                  std::span<const RegridAge> ages);

// Of the own blocks of a level.
std::vector<RegridAge> ages_from(std::span<const Notice> answers, const Neighbourhood& mesh,
                                 int level);

}  // namespace poisson_gravity::detail
