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

    // Beside a cell on a dirichlet or open face.
    double face_value(const MeshCell& leaf, int axis, int step) const;

    struct OfLeaf {
        double laplacian = 0;
        Point acceleration{};  // before any polish
    };
    OfLeaf of_leaf(std::size_t index) const;

private:
    double phi(const MeshCell& leaf) const;
    double coarse_value(const MeshCell& ghost, int axis) const;

    const Leaves& leaves_;
    const Scene& scene_;
    const Solution& solution_;
};

}  // namespace poisson_gravity::test
