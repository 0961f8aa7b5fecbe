// The clouds of particles, and the source that they add to the gas.
#pragma once

#include "support/composite/margins.hpp"

namespace poisson_gravity::test {

// A particle's cloud at the width of one level.
struct Cloud {
    // Calls visit(cell, weight) for each cell that has a weight. It may lie beyond a face.
    template <class Visit>
    void for_each_cell(const Visit& visit) const {
        for (int direction = 0; direction < 27; ++direction) {
            const int i = direction % 3, j = direction / 3 % 3, k = direction / 9;
            const double weight = weights[0][i] * weights[1][j] * weights[2][k];
            if (weight != 0) visit(holder.moved(0, i - 1).moved(1, j - 1).moved(2, k - 1), weight);
        }
    }

    MeshCell holder;
    std::array<std::array<double, 3>, 3> weights;
};
Cloud cloud_on(const PaddedScene& mesh, std::size_t particle, int level);

// The cloud with which the composite solve deposits and samples a particle.
struct PlacedCloud : Cloud {
    MeshCell home;  // the first cell of the patch that samples it, not wrapped
};
PlacedCloud placed_cloud(const PaddedScene& mesh, std::size_t particle);

// The density of the particles on each leaf.
std::vector<double> deposit_of(const PaddedScene& mesh);

// 4 pi G a
double coefficient_of(const Scene& scene, int level);

// The right side on each leaf.
struct Source {
    explicit Source(const PaddedScene& mesh);

    std::vector<double> total;
    std::vector<double> gas;  // what the particles' own terms leave of it
    double largest_term = 0;  // before the mean is removed
};

// The part of a cloud of the patch method that falls in a leaf.
struct Share {
    std::size_t index;
    double weight;
};
std::vector<Share> cloud_of(const Leaves& leaves, const Scene& scene, std::size_t particle);

}  // namespace poisson_gravity::test
