// What the patch method needs of a source, and the composite equation does without.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "problems/leaves.hpp"

namespace poisson_gravity::app {

template <class Real>
double mean_of_children(const Leaves& leaves, std::span<const Real> density, const Site& covered) {
    double sum = 0;
    for (int octant = 0; octant < 8; ++octant)
        sum += density[leaves.child(covered, octant).index()];
    return sum / 8;
}

// Gives each covered cell the mean of its children.
template <class Real>
void average_down(const Leaves& leaves, std::span<Real> density) {
    struct Nothing {
        void merge(const Nothing& /*other*/) {}
    };
    for (std::size_t level = leaves.levels() - 1; level-- > 0;)
        leaves.fold_cells<Nothing>(level, [&](Nothing& /*sum*/, const Site& site) {
            if (leaves.is_covered(site))
                density[site.index()] =
                    static_cast<Real>(mean_of_children<Real>(leaves, density, site));
        });
}

// The sum of |covered cell - mean of its children| over that of their magnitudes, on the level
// where that is largest.
template <class Real>
double covered_mismatch(const Leaves& leaves, std::span<const Real> density) {
    struct Sums {
        double difference = 0;
        double size = 0;

        void merge(const Sums& other) {
            difference += other.difference;
            size += other.size;
        }
    };
    double most = 0;
    for (std::size_t level = 0; level + 1 < leaves.levels(); ++level) {
        const auto all = leaves.fold_cells<Sums>(level, [&](Sums& sums, const Site& site) {
            if (!leaves.is_covered(site)) return;
            const double own = density[site.index()];
            const double mean = mean_of_children(leaves, density, site);
            sums.merge({std::abs(own - mean), std::max(std::abs(own), std::abs(mean))});
        });
        if (all.size > 0) most = std::max(most, all.difference / all.size);
    }
    return most;
}

// Of the root's cells and the particles. A periodic root drops it from the source by itself, and
// the refined levels only as the background density.
template <class Real>
double mean_density(const HierarchyProblem& problem, std::span<const Real> density) {
    const std::span root = density.first(count_root_cells(problem.hierarchy));
    const double mass = std::reduce(problem.particle_mass.begin(), problem.particle_mass.end());
    return (std::accumulate(root.begin(), root.end(), 0.0) +
            mass / std::pow(problem.hierarchy.root_cell_size, 3)) /
           root.size();
}

}  // namespace poisson_gravity::app
