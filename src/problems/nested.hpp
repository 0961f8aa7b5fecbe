// The built-in hierarchy: three Plummer spheres in an isolated unit box, refined where they are
// densest.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "problems/leaves.hpp"

namespace poisson_gravity::app {

struct NestedSize {
    int root_cells = 64;  // per side: whole patches, at least two
    int refined_levels = 3;
    int patch_size = hierarchy_geometry.cells;

    // Every level has about as many patches as the root, or the 64 that nesting takes; the total is
    // at most this.
    std::size_t most_patches() const;
};

// Its own faces are open.
HierarchyProblem nested_problem(const NestedSize& size,
                                const std::optional<GravityFaces>& faces = std::nullopt);

// TSC particles in each leaf, which clusters them as in a cosmological run. Their order has nothing
// to do with their places, and they have a thousandth of the gas's mass, which leaves the analytic
// solution within its bounds. It adds the rank's share of them.
void add_nested_particles(int in_each_leaf, const Communicator& ranks, HierarchyProblem& problem);

// Both fields may be of the whole hierarchy or of any part of it.
template <class Real>
void fill_nested_density(const Hierarchy& hierarchy, std::span<Real> density);

template <class Real>
void fill_nested_potential(const Hierarchy& hierarchy, std::span<Real> potential);

// In what follows, `leaves` is given for the composite solve, whose covered cells hold means and
// are left out, and null for the patch method.

struct NestedError {
    double potential_mean = 0;  // of |computed / analytic - 1| over the cells
    double potential_max = 0;
    double acceleration_rms = 0;  // rms |computed - analytic| / analytic_rms
    double analytic_rms = 0;
    std::size_t patches = 0;  // that were compared
};

// Every rank gives its own arrays, of all levels, and gets the error of all ranks.
template <class Real>
NestedError nested_error(const Share& share, std::size_t level, std::span<const Real> potential,
                         std::span<const Real> acceleration, const Leaves* leaves);

// What the grid and the mass outside the box explain of potential_max and acceleration_rms.
struct NestedBound {
    double potential = 0;
    double acceleration = 0;
};

std::vector<NestedBound> nested_bounds(const Hierarchy& hierarchy,
                                       const Leaves* leaves);  // by level

double nested_deepest_potential();  // its magnitude

}  // namespace poisson_gravity::app
