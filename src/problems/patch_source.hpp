// What the patch method needs of a source, and the composite equation does without. Every rank
// calls these with its own density, and their number changes no bit.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "problems/child_means.hpp"

namespace poisson_gravity::app {

// Of the cells of `level`, for the covered cells of the next coarser one.
template <class Real>
ChildMeans child_means(const Leaves& leaves, std::size_t level, std::span<const Real> density) {
    ChildMeans means(leaves, level);
    leaves.for_cells(level, [&](const Site& child) { means.add(child, density[child.index()]); });
    means.deliver();
    return means;
}

// Gives each covered cell the mean of its children.
template <class Real>
void average_down(const Leaves& leaves, std::span<Real> density) {
    for (std::size_t level = leaves.levels() - 1; level-- > 0;) {
        const ChildMeans means = child_means<Real>(leaves, level + 1, density);
        leaves.for_cells(level, [&](const Site& site) {
            if (leaves.is_covered(site)) density[site.index()] = static_cast<Real>(means.of(site));
        });
    }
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
        const ChildMeans means = child_means(leaves, level + 1, density);
        const auto all = leaves.fold_cells<Sums>(level, [&](Sums& sums, const Site& site) {
            if (!leaves.is_covered(site)) return;
            const double own = density[site.index()];
            const double mean = means.of(site);
            sums.merge({std::abs(own - mean), std::max(std::abs(own), std::abs(mean))});
        });
        if (all.size > 0) most = std::max(most, all.difference / all.size);
    }
    return most;
}

// One running sum passes from rank to rank.
inline double mass_of_particles(const HierarchyProblem& problem, const Communicator& ranks) {
    const std::vector<double>& masses = problem.particle_mass;
    double sum = 0;
    for (int rank = 0; rank < ranks.size() && problem.all_particles > 0; ++rank) {
        if (rank == ranks.rank()) sum = std::accumulate(masses.begin(), masses.end(), sum);
        sum = ranks.gather(sum)[rank];
    }
    return sum;
}

// Of the root's cells and the particles. A periodic root drops it from the source by itself, and
// the refined levels only as the background density.
template <class Real>
double mean_density(const HierarchyProblem& problem, const Share& share,
                    std::span<const Real> density) {
    struct Sum {
        double value = 0;

        void merge(const Sum& other) { value += other.value; }
    };
    const Hierarchy& hierarchy = problem.hierarchy;
    const std::size_t cells = cells_per_patch(hierarchy);
    const Sum gas = share.fold_patches<Sum>(0, [&](const OwnPatch& patch) {
        const std::span values = density.subspan(patch.slot * cells, cells);
        return Sum{std::accumulate(values.begin(), values.end(), 0.0)};
    });
    const double mass = mass_of_particles(problem, share.ranks());
    return (gas.value + mass / std::pow(hierarchy.root_cell_size, 3)) / count_root_cells(hierarchy);
}

}  // namespace poisson_gravity::app
