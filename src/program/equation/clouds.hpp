// The particles' clouds of the composite equation, computed apart from the solver.
#pragma once

#include <array>
#include <functional>

#include "problems/leaves.hpp"

namespace poisson_gravity::app {

// The part of a cloud that lies in one of the solver's cells.
struct CloudPart {
    Site leaf;          // that is this cell, or holds it
    std::size_t depth;  // of this cell
    double weight;
    std::array<int, 3> sign;  // -1 along an axis where it was folded back at a mirror

    bool is_in_added_cell() const { return depth > leaf.depth; }
};

// In root cells.
using Position = std::array<double, 3>;

// Of one of the rank's particles, which lies in the domain or beyond a periodic face.
Position position_in_domain(const HierarchyProblem& problem, const Leaves& leaves,
                            std::size_t particle);

// A cloud has the width of the solver's cell that holds the particle.
void for_each_cloud_part(const Leaves& leaves, Deposit deposit, const Position& position,
                         const std::function<void(const CloudPart&)>& visit);

}  // namespace poisson_gravity::app
