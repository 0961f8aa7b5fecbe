// The mesh on which the equation holds: the caller's, with empty cells beyond open faces.
#pragma once

#include "support/composite/leaves.hpp"
#include "support/scene.hpp"

namespace poisson_gravity::test {

struct PaddedScene {
    explicit PaddedScene(const Scene& callers);

    bool has_margins() const { return margins != std::array<int, 6>{}; }
    bool is_callers(const MeshCell& cell) const;
    // The place here of the cell that has this place in the caller's arrays.
    std::size_t index_of(std::size_t index) const {
        return patches[index / patch_cells] * patch_cells + index % patch_cells;
    }

    std::array<int, 6> margins;  // in root cells
    Scene scene;                 // its particles keep the caller's positions
    Leaves leaves;
    std::vector<std::size_t> patches;  // of each of the caller's
};

}  // namespace poisson_gravity::test
