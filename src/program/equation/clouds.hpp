// The particles' clouds of the composite equation, computed apart from the solver.
#pragma once

#include <array>
#include <functional>

#include "problems/leaves.hpp"

namespace poisson_gravity::app {

// The part of a cloud that lies in one of the solver's cells.
struct CloudPart {
    Site leaf;          // that is this cell or holds it; for one in a margin, the nearest
    std::size_t depth;  // of this cell
    double weight;
    bool in_margin;
    // The rest is for samples.
    std::array<int, 3> sign{1, 1, 1};  // -1 along an axis where it was folded back at a mirror
    std::uint32_t home = 0;            // the block whose tile gives them, if it has one
    bool is_at_home = false;           // it is that block's own cell, and no image of one
    bool is_coarser = false;           // than the cloud

    bool is_in_added_cell() const { return in_margin || depth > leaf.depth; }
};

// A sample differs from the deposit at dirichlet faces, and in the coarse cells that TSC reaches.
enum class CloudUse { deposit, sample };

// In root cells.
using Position = std::array<double, 3>;

// Of one of the rank's particles, which lies in the domain or beyond a periodic face.
Position position_in_domain(const HierarchyProblem& problem, const Leaves& leaves,
                            std::size_t particle);

// A cloud has the width of the solver's cell that holds the particle, or half that if it would
// touch a refined cell.
void for_each_cloud_part(const Leaves& leaves, Deposit deposit, CloudUse use,
                         const Position& position,
                         const std::function<void(const CloudPart&)>& visit);

// Whether the edge of a level narrows the cloud, or spreads a part of it.
bool is_reshaped_by_edge(const Leaves& leaves, Deposit deposit, const Position& position);

}  // namespace poisson_gravity::app
