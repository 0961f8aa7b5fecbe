// Where the solver polishes the acceleration, and by how much that may change it. The polish keeps
// a uniform pull as it is, so its size follows the pull's change from cell to cell nearby.
#pragma once

#include <atomic>
#include <vector>

#include "problems/leaves.hpp"

namespace poisson_gravity::app {

class Tiles {
public:
    Tiles(const Leaves& leaves, Discretisation discretisation);

    // It also holds for a few blocks without a tile, at the ends of a level that is padded.
    bool has(std::uint32_t block) const { return has_[block] != 0; }

    // Notes how much the pull changes across a leaf. Threads may call it at once.
    void add_roughness(const Site& leaf, double roughness);
    // Every rank calls it, once its leaves are added.
    void complete();
    // The largest under the block's tile.
    double roughness(std::uint32_t block) const { return around_[block]; }

private:
    const Leaves& leaves_;
    std::vector<char> has_;
    std::vector<std::atomic<double>> within_;
    std::vector<double> around_;
};

}  // namespace poisson_gravity::app
