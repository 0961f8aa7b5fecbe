// The composite equation, cell by cell from its definition. It shares no code with the library.
#pragma once

#include "support/composite/leaves.hpp"
#include "support/scene.hpp"

namespace poisson_gravity::test {

// The left side, for a given potential. It reads the potential of leaves only.
class Derivatives {
public:
    // The values on open faces are the solution's, and those on dirichlet faces the scene's.
    Derivatives(const Leaves& leaves, const Scene& scene, const Solution& solution)
        : leaves_(leaves), scene_(scene), solution_(solution) {}

    // Through the face of a leaf that lies a step of -1 or 1 along the axis.
    double outward(const MeshCell& leaf, int axis, int step) const;

    struct OfLeaf {
        double laplacian = 0;
        Point acceleration{};
    };
    OfLeaf of_leaf(std::size_t index) const;

private:
    double phi(const MeshCell& leaf) const;
    double coarse_value(const MeshCell& ghost, int axis) const;
    double face_value(const MeshCell& leaf, int axis, int step) const;

    const Leaves& leaves_;
    const Scene& scene_;
    const Solution& solution_;
};

// The part of a particle's cloud that falls in a leaf.
struct Share {
    std::size_t index;
    double weight;
    Point sign;  // of the acceleration that it samples: a mirror turns the normal one over
};
std::vector<Share> cloud_of(const Leaves& leaves, const Scene& scene, std::size_t particle);

// The right side on each leaf, particles included, before the source's own mean is removed.
std::vector<double> source_of(const Leaves& leaves, const Scene& scene);

}  // namespace poisson_gravity::test
