#pragma once

#include "detail/passes/particles.hpp"
#include "detail/ranks/borders.hpp"

namespace poisson_gravity::detail {

// The particles of a solve. A rank has those that add mass to its patches.
struct ParticleLoad {
    Particles here;
    std::size_t total = 0;  // on all ranks
    // For each, how many of the total there are from it on; null if they are all here, in order.
    const double* from_end = nullptr;
};

// Of all ranks' particles.
template <class Engine>
void find_largest_mass(Engine& engine, Borders& borders, const ParticleLoad& particles,
                       double* largest) {
    if (particles.total == 0) return;
    engine.clear(largest, 1);
    engine.run(FindLargestMass{particles.here, largest}, particles.here.count);
    borders.reduce(engine, largest, 1, Reduction::largest);
}

}  // namespace poisson_gravity::detail
