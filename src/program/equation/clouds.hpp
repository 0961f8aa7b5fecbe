// The particles' clouds of the composite equation, computed apart from the solver.
#pragma once

#include <array>
#include <functional>

#include "problems/leaves.hpp"

namespace poisson_gravity::app {

// The part of a cloud that lies in one leaf.
struct CloudPart {
    Site leaf;
    double weight;
    std::array<int, 3> sign;  // -1 along an axis where it was folded back at a mirror
};

// In root cells.
using Position = std::array<double, 3>;

// Of one of the rank's particles, which lies in the box or beyond a periodic face.
Position position_in_box(const HierarchyProblem& problem, const Leaves& leaves,
                         std::size_t particle);

// The parts lie in at most eight patches.
void for_each_cloud_part(const Leaves& leaves, Deposit deposit, const Position& position,
                         const std::function<void(const CloudPart&)>& visit);

}  // namespace poisson_gravity::app
