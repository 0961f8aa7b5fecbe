// Small hierarchies with their fields, and how the tests solve them.
#pragma once

#include <array>
#include <vector>

#include "poisson_gravity/poisson_gravity.hpp"
#include "support/arrays.hpp"
#include "support/backends.hpp"
#include "support/meshes.hpp"

namespace poisson_gravity::test {

// A copy is another field, and starts empty.
struct OwnState : FieldState {
    OwnState() = default;
    OwnState(const OwnState&) {}
    OwnState& operator=(const OwnState&) { return *this; }  // NOLINT(*-self-assignment): no members
};

struct Scene {
    Hierarchy hierarchy;
    HierarchyConfig config;
    double gravitational_constant = 0.7;
    double background_density = 0;
    double density_floor = 0;
    std::vector<double> scale_factors;
    std::vector<double> density;
    std::vector<double> particle_mass;
    std::array<std::vector<double>, 3> particle_position;
    std::array<std::vector<double>, 6> face_potential;
    mutable OwnState state;
};

// The outputs in double, whatever the precision of the solve.
struct Solution {
    std::vector<double> potential;
    std::vector<double> acceleration;
    std::vector<std::int32_t> iterations;
    std::vector<PatchStatus> status;
    std::array<std::vector<double>, 6> open_face_potential{};  // of the composite solve
    std::vector<double> particle_potential{};
    std::vector<double> particle_acceleration{};
    Convergence convergence{};

    bool operator==(const Solution& other) const;  // of the arrays
};

// For the patch method. Rough densities that a float holds exactly. They span signs of slope and
// sizes of step, which reaches every branch of the limiter.
Scene scene_of(const Hierarchy& hierarchy, unsigned seed);
// On a random_hierarchy().
Scene random_scene(std::array<int, 3> cells, Faces faces, GravityFace gravity, unsigned seed);
// The box and the boundaries follow from the seed too.
Scene random_scene(unsigned seed);
void add_particles(Scene& scene, Deposit deposit, std::size_t count);

// The arrays of one solve, with the outputs poisoned.
template <class Real>
class SceneArrays {
public:
    SceneArrays(const Scene& scene, Placement placement, std::ptrdiff_t shift = 0);
    HierarchyFields<Real> fields();
    Solution solution() const;  // fails the test if anything was written past an array's end

private:
    const Scene& scene_;
    GuardedArray<Real> density_, potential_, acceleration_;
    GuardedArray<std::int32_t> iterations_;
    GuardedArray<PatchStatus> status_;
    GuardedArray<double> mass_, x_, y_, z_;
    GuardedArray<Real> particle_potential_, particle_acceleration_;
    std::vector<GuardedArray<Real>> given_faces_, open_faces_;
};

template <class Real>
Solution solve(const Scene& scene, Placement placement = Placement::pageable,
               std::ptrdiff_t shift = 0);

}  // namespace poisson_gravity::test
