// A caller who gives only the mesh, the faces and the arrays gets the right force.
#include <cmath>

#include "support/composite/checks.hpp"

namespace poisson_gravity::test {
namespace {

class Defaults : public OnBackend {
protected:
    static std::vector<double> force(const Hierarchy& mesh, const std::vector<double>& density,
                                     std::optional<Scheme> scheme = {}) {
        HierarchyConfig config;
        config.execution.backend = backend();
        config.solver.scheme = scheme.value_or(config.solver.scheme);
        std::vector<double> potential(density.size()), acceleration(3 * density.size());
        HierarchyFields<double> fields;
        fields.density = density.data();
        fields.potential = potential.data();
        fields.acceleration = acceleration.data();
        HierarchyPlan<double> plan(mesh, config);
        plan.submit(fields);
        plan.wait();
        return acceleration;
    }

    // Level 1 spans the box along x, so periodic gas would bring each ball to the opposite face.
    static Hierarchy open_box() {
        Hierarchy mesh;
        mesh.root_cells = {32, 32, 32};
        mesh.levels = box(mesh.root_cells, "oooooo").levels;
        mesh.gravity_faces = all_faces(GravityFace::open);
        refine(mesh, 1, {0, 8, 8}, {32, 24, 24});
        return mesh;
    }

    static std::vector<double> two_balls(const Hierarchy& mesh, double second) {
        return sampled(Leaves(mesh), [second](const Point& at) {
            const auto ball = [&](double x) {
                return std::exp(-std::pow(std::hypot(at[0] - x, at[1] - 16, at[2] - 16) / 3, 2));
            };
            return ball(7) + second * ball(22);
        });
    }
};
INSTANTIATE_TEST_SUITE_P(, Defaults, both_backends, backend_name);

TEST_P(Defaults, AHierarchyIsSolvedAsAWhole) {
    const Hierarchy mesh = open_box();
    const std::vector<double> density = two_balls(mesh, 1);
    EXPECT_TRUE(force(mesh, density) == force(mesh, density, Scheme::composite));
}

// The methods differ by the root's truncation: its stencil and its gradient each err by up to
// (h / a)^2 / 4, which is 2.8% for balls of a = 3 cells.
TEST_P(Defaults, ThePatchMethodSolvesASignedSourceOnTheLeaves) {
    const Hierarchy mesh = open_box();
    const Leaves leaves(mesh);
    std::vector<double> density = two_balls(mesh, -1);
    for (std::size_t index = 0; index < density.size(); ++index)
        if (leaves.covered(index)) density[index] = NAN;
    EXPECT_LT(relative_error(force(mesh, density, Scheme::direct), force(mesh, density)), 0.056);
}

TEST_P(Defaults, TheGasFollowsGravity) {
    for (const bool periodic : {false, true}) {
        Hierarchy mesh = open_box();
        mesh.gravity_faces = all_faces(periodic ? GravityFace::periodic : GravityFace::open);
        const std::vector<double> density = scene_of(mesh, 1).density;
        const std::vector<double> by_default = force(mesh, density, Scheme::direct);
        for (const Boundary gas : {Boundary::periodic, Boundary::outflow}) {
            mesh.gas_faces.fill(gas);
            EXPECT_EQ(force(mesh, density, Scheme::direct) == by_default,
                      (gas == Boundary::periodic) == periodic);
        }
    }
}

// The potential at the centre of exp(-r^2 / a^2) is -2 pi G a^2. GAMER's weight misses it by 2%.
TEST_P(Defaults, ThePatchMethodsRootIsOfFourthOrder) {
    Hierarchy mesh = open_box();
    mesh.levels.resize(1);
    Scene scene = here(scene_of(mesh, 1));
    const Leaves leaves(mesh);
    scene.density = sampled(leaves, [](const Point& at) {
        return std::exp(-std::pow(std::hypot(at[0] - 16.5, at[1] - 16.5, at[2] - 16.5) / 3, 2));
    });
    const double found = solve<double>(scene).potential[leaves.find({0, {16, 16, 16}}).value()];
    EXPECT_NEAR(found / (-2 * M_PI * scene.gravitational_constant * 9), 1, 0.1 / std::pow(3, 4));
}

}  // namespace
}  // namespace poisson_gravity::test
