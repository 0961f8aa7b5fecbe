// The accelerations and the particles' samples that follow from the potential of the leaves.
#pragma once

#include "support/composite/clouds.hpp"

namespace poisson_gravity::test {

struct Forces {
    Forces(const PaddedScene& mesh, const Source& source, const Solution& solution);

    std::vector<double> acceleration;            // of leaves, laid out as the caller's
    std::vector<std::array<double, 4>> samples;  // the acceleration, and then the potential
    std::vector<int> sample_levels;
    std::vector<bool> is_polished;    // of each patch
    std::vector<double> tile_source;  // the largest in each level's tiles
};

}  // namespace poisson_gravity::test
