// Between the particles and the grid. A particle visits each rank that has a part of its cloud, so
// every rank calls these at once.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <vector>

#include "program/equation/clouds.hpp"

namespace poisson_gravity::app {

// In each of the rank's leaves; empty without particles.
struct ParticleDensity {
    std::vector<double> mean;
    std::vector<double>
        peak;  // a bound on that of any added cell in or beyond it; empty without such cells
};

ParticleDensity particle_density(const HierarchyProblem& problem, const Leaves& leaves);

// Of all ranks: those with mass, for which is_reshaped_by_edge() holds.
std::size_t count_reshaped_clouds(const HierarchyProblem& problem, const Leaves& leaves);

// What the grid gives a cloud, or some parts of it.
struct GridSample {
    double potential = 0;
    std::array<double, 3> acceleration{};
    std::size_t finest_depth = 0;
    bool reads_added_cells = false;  // the values are then those of the leaves around them
    // How far a tile's values may lie from these.
    double potential_slack = 0;
    double acceleration_slack = 0;

    void merge(const GridSample& other);
};

// Calls take(particle, sample) for each of the rank's particles in turn. `of_part` is called in
// parallel, for parts in the rank's own leaves.
void sample_grid(const HierarchyProblem& problem, const Leaves& leaves,
                 const std::function<GridSample(const CloudPart&)>& of_part,
                 const std::function<void(std::size_t, const GridSample&)>& take);

}  // namespace poisson_gravity::app
