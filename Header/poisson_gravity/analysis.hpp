// What else gravity can tell: its value at any point, its tides, a particle's own well, and the
// energy that binds a body. These calls take a whole mesh, work on host arrays with the CPU threads
// of config.execution, and return when they are done.
#pragma once

#include "poisson_gravity/standard.hpp"
#ifdef POISSON_GRAVITY_HAS_CXX17

#include <cstddef>
#include <memory>
#include <vector>

#include "poisson_gravity/hierarchy.hpp"

namespace poisson_gravity {

// The derivatives d a_i / d x_j, in the order xx, xy, xz, yy, yz, zz.
inline constexpr int tidal_components = 6;

// Each is optional.
struct Samples {
    double* potential = nullptr;     // [points]
    double* acceleration = nullptr;  // [points][3]
    double* tides = nullptr;         // [points][tidal_components]
};

// One smooth potential over all levels, whose gradient is the acceleration, so an orbit in it keeps
// its energy. It also holds beyond all faces but dirichlet ones.
class Sampler {
public:
    // `solved` are the fields of a finished solve of all levels, and may go afterwards. To reach
    // beyond open faces, it solves for their source once more, with empty levels around the domain.
    template <class Real>
    Sampler(const Hierarchy& hierarchy, const HierarchyConfig& config,
            const HierarchyFields<Real>& solved, bool beyond_open_faces = true);

    // At positions [points][3]. Any number of threads may call it at once.
    void sample(std::size_t points, const double* positions, const Samples& samples) const;

private:
    class Impl;
    std::shared_ptr<const Impl> impl_;
};

// The tides in each cell, from the face_gradient of a solve's boxes. Their trace is minus the
// source. `tides` has a view of tidal_components for each box.
template <class Real>
void tidal_tensor(const Hierarchy& hierarchy, const HierarchyConfig& config,
                  const BoxFields<Real>* solved, const BoxView<Real>* tides);

// Adds particles to a density, with clouds no finer than the cells of `deepest_level`. Finer cells
// share that level's mass, with limited slopes. `density` has a view for each box.
template <class Real>
void add_softened(const Hierarchy& hierarchy, const HierarchyConfig& config,
                  const Particles& particles, std::size_t deepest_level,
                  const BoxView<Real>* density);

// The part of each particle_potential that is the particle's own well, in a plan that has not been
// regridded round heavy bodies. In a comoving run, G includes the scale factor.
void own_potential(const Hierarchy& hierarchy, const HierarchyConfig& config,
                   const Particles& particles, double gravitational_constant, double* potential);

// Uniform cells and point masses, in empty space.
struct Bodies {
    std::size_t count = 0;
    const double* mass = nullptr;      // [count], none negative
    const double* position = nullptr;  // [count][3], of their centres
    const double* width = nullptr;     // [count][3]; all 0 for a point, and null for only points
};

// Half the sum of mass times potential, for each group alone. A cell binds itself; a point does
// not, nor another in the same place.
std::vector<double> potential_energies(const std::vector<Bodies>& groups,
                                       double gravitational_constant,
                                       const Execution& execution = {});

}  // namespace poisson_gravity
#endif
