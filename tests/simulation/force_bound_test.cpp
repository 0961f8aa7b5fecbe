// At the default tolerance, the force on each level is right to a share of that level's own.
#include <cmath>
#include <numbers>
#include <random>

#include "simulation/scenes.hpp"

namespace poisson_gravity::test {
namespace {

class ForceBound : public OnBackend {};
INSTANTIATE_TEST_SUITE_P(, ForceBound, both_backends, backend_name);

double squared_distance(const Point& a, const Point& b) {
    return std::pow(a[0] - b[0], 2) + std::pow(a[1] - b[1], 2) + std::pow(a[2] - b[2], 2);
}

Point middle_of(const Hierarchy& mesh) {
    const double half = mesh.root_cell_size / 2;
    return {half * mesh.root_cells[0], half * mesh.root_cells[1], half * mesh.root_cells[2]};
}

// With the patches that lie within four of the level's cells.
void refine_around(Hierarchy& mesh, const Point& point, int level) {
    for (int octant = 0; octant < 8 && level > 0; ++octant) {
        Corner corner{};
        for (int axis = 0; axis < 3; ++axis) {
            const auto cell = std::llround(std::ldexp(point[axis] / mesh.root_cell_size, level));
            corner[axis] =
                std::clamp<std::int64_t>(cell + (octant >> axis & 1) * 8 - 4, 0,
                                         (std::int64_t{mesh.root_cells[axis]} << level) - 1) /
                8 * 8;
        }
        add_patch(mesh, level, corner);
    }
}

// Both precisions hold the same density.
Scene with_density(const Hierarchy& mesh, const Field& density) {
    Scene scene = composite_scene(mesh);
    scene.face_potential = {};
    scene.density = sampled(Leaves(mesh), [&](const Point& at) { return float(density(at)); });
    return scene;
}

// The force vanishes at its centre, so each level's is half that of the one before.
Scene smooth_core(const std::string& faces, int depth) {
    Hierarchy mesh = box({16, 16, 16}, faces);
    const Point centre = middle_of(mesh);
    refine_around(mesh, centre, depth);
    return with_density(
        mesh, [&](const Point& at) { return std::pow(1 + squared_distance(at, centre), -2.5); });
}

Hierarchy random_box(std::mt19937& random) {
    const std::string fixed = random() % 2 == 0 ? "d" : "o";
    std::array<int, 3> cells{};
    std::string faces;
    for (int& along : cells) {
        along = 8 * int(1 + random() % 3);
        faces +=
            std::array<std::string, 5>{"pp", "pp", "mm", "m" + fixed, fixed + fixed}[random() % 5];
    }
    return box(cells, faces);
}

// One or two peaks, of which the first lies in the finest level. Each is a core, a cusp or a
// particle, whose width is that of any level down to its own.
Scene random_peaks(unsigned seed) {
    std::mt19937 random(seed);
    std::uniform_real_distribution<double> uniform;
    Hierarchy mesh = random_box(random);
    std::vector<std::pair<Point, double>> peaks(1 + random() % 2);
    int level = 20 - int(seed % 20);
    for (auto& [centre, width] : peaks) {
        centre = middle_of(mesh);
        for (double& coordinate : centre) coordinate *= seed % 3 == 0 ? 1 : 2 * uniform(random);
        refine_around(mesh, centre, level);
        width = std::ldexp(3 * mesh.root_cell_size, -int(random() % (level + 1)));
        level = int(random() % level + 1);
    }
    const double slope = std::array{2.5, 0.5, 1.0, 0.0}[seed % 4];
    Scene scene = with_density(mesh, [&](const Point& at) {
        double density = 0;
        for (const auto& [centre, width] : peaks)
            density += slope * std::pow(1 + squared_distance(at, centre) / width / width, -slope);
        return density;
    });
    for (const auto& [centre, width] : peaks)
        if (slope == 0) add_particle(scene, std::pow(10, 4 * uniform(random)), centre);
    return scene;
}

template <class Real>
void expect_bound_held(const Scene& scene, const Solution& exact) {
    SCOPED_TRACE(sizeof(Real) == sizeof(float) ? "single" : "double");
    HierarchyPlan<Real> plan = plan_for<Real>(scene);
    const auto solve_from = [&](const std::vector<double>& guess) {
        return solve_with(plan, scene, Placement::pageable, guess,
                          [](auto& fields) { fields.warm_start = true; });
    };
    const Solution cold = solve_with(plan, scene);
    EXPECT_TRUE(is_accurate<Real>(scene, cold, exact)) << "cold";
    EXPECT_TRUE(is_accurate<Real>(scene, solve_from(cold.potential), exact)) << "warm";

    std::vector<double> poor = cold.potential;
    const double constant = 1e4 * largest(poor);
    for (double& value : poor) value = 30 * value + constant;
    EXPECT_TRUE(is_accurate<Real>(scene, solve_from(poor), exact)) << "from a poor guess";
}

void expect_bound_held(const Scene& scene) {
    const Solution exact = exact_solution(scene);
    expect_bound_held<float>(scene, exact);
    expect_bound_held<double>(scene, exact);
}

TEST_P(ForceBound, OnRandomMeshesOfUpToTwentyLevels) {
    for (unsigned seed = 0; seed < (runs_big_cases ? 40 : 2); ++seed) {
        SCOPED_TRACE(testing::Message() << "seed " << seed);
        expect_bound_held(here(random_peaks(seed)));
    }
}

TEST_P(ForceBound, InTheCoreOfASphere) {
    for (const std::string faces : {"oooooo", "pppppp"})
        expect_bound_held(here(smooth_core(faces, runs_big_cases ? 20 : 8)));
}

// Its potential there is 2^14 times that on the root.
TEST_P(ForceBound, OnTheRootUnderADeepParticle) {
    Scene scene = here(smooth_core("oooooo", 14));
    std::ranges::fill(scene.density, 0);
    add_particle(scene, 1, middle_of(scene.hierarchy));
    expect_bound_held(scene);
}

TEST_P(ForceBound, AroundOneParticle) {
    for (unsigned seed = 0; seed < (runs_big_cases ? 30 : 3); ++seed) {
        SCOPED_TRACE(testing::Message() << "seed " << seed);
        std::mt19937 random(seed);
        Scene scene = here(composite_scene(ragged(random_box(random), 2, 2, seed)));
        scene.face_potential = {};
        std::ranges::fill(scene.density, 0);
        add_particles(scene, Deposit(seed % 3), 1);
        EXPECT_TRUE(is_accurate<float>(scene, solve<float>(scene), exact_solution(scene)));
    }
}

// The sideways force is a few ten-thousandths of that along the box.
TEST_P(ForceBound, SidewaysInATallBox) {
    for (const std::string faces : {"pppppp", "ppppoo"}) {
        SCOPED_TRACE(faces);
        Hierarchy mesh = box({8, 8, 256}, faces);
        refine_around(mesh, middle_of(mesh), 2);
        const double k = 2 * std::numbers::pi / (8 * mesh.root_cell_size);
        expect_bound_held(here(with_density(mesh, [k](const Point& at) {
            return 1 + std::sin(k * at[2] / 32 + 1) + 0.03 * std::sin(k * at[0]);
        })));
    }
}

// Ranges in single precision lose the digits of a deep level's boundary.
TEST_P(ForceBound, InARangeUnlessThatIsRefused) {
    const Scene scene = here(smooth_core("oooooo", 12));
    const Solution exact = exact_solution(scene);
    HierarchyPlan<float> in_single = plan_for<float>(scene);
    HierarchyPlan<double> in_double = plan_for<double>(scene);
    const auto solve_range = [&](auto& plan, int first, bool with_status = true) {
        return solve_with(plan, scene, Placement::pageable, exact.potential, [&](auto& fields) {
            fields.levels.first = first;
            if (!with_status) fields.status = nullptr;
        });
    };
    for (int first = 1; first <= 12; ++first) {
        SCOPED_TRACE(testing::Message() << "from level " << first);
        EXPECT_TRUE(is_accurate<double>(scene, solve_range(in_double, first), exact, first));
        const Solution found = solve_range(in_single, first);
        if (first > 2 && found.convergence.status == SolveStatus::imprecise)
            EXPECT_EQ(found.status.back(), PatchStatus::imprecise);
        else
            EXPECT_TRUE(is_accurate<float>(scene, found, exact, first));
    }
    EXPECT_TRUE(throws(ErrorKind::invalid_argument, "on level 12, patch",
                       [&] { solve_range(in_single, 12, false); }));
}

TEST_P(ForceBound, AUniformBoxHasNoForce) {
    Scene scene = here(smooth_core("ppmmpp", 15));
    for (int level = 0; level <= 15; ++level) scene.scale_factors.push_back(0.5 + 0.005 * level);
    for (const double density : {0.1, 0.3, 2.7, 1e-29}) {
        std::ranges::fill(scene.density, density);
        scene.background_density = density / 3;
        for (const Solution& found : {solve<float>(scene), solve<double>(scene)}) {
            EXPECT_EQ(found.convergence.status, SolveStatus::converged) << density;
            EXPECT_EQ(largest(found.acceleration), 0) << density;
        }
    }
}

// Its levels pass their potential on in single precision.
TEST_P(ForceBound, ThePatchMethodIsRefusedWhereSinglePrecisionCostsAPercent) {
    bool refused = false;
    for (const int depth : {2, 6, 7, 8, 9, 10, 18}) {
        Hierarchy mesh = box({32, 32, 32}, "oooooo");
        const Point centre = middle_of(mesh);
        for (int level = 1; level <= depth; ++level) {
            const double half = std::ldexp(centre[0], -level);
            refine(mesh, level, {centre[0] - half, centre[1] - half, centre[2] - half},
                   {centre[0] + half, centre[1] + half, centre[2] + half});
        }
        mesh.gas_faces = all_faces(Boundary::automatic);
        Scene scene = here(with_density(mesh, [&](const Point& at) {
            return std::pow(1 + squared_distance(at, centre), -2.5);
        }));
        scene.config.solver.scheme = Scheme::direct;
        const Solution found = solve<float>(scene);
        refused = found.status.back() == PatchStatus::imprecise;
        EXPECT_FALSE(refused && depth == 2);
        if (refused) {
            HierarchyPlan<float> plan = plan_for<float>(scene);
            EXPECT_TRUE(throws(ErrorKind::invalid_argument, "use double precision", [&] {
                solve_with(plan, scene, Placement::pageable, {},
                           [](auto& fields) { fields.status = nullptr; });
            }));
        } else {
            EXPECT_LT(
                worst_level_error(mesh, found.acceleration, solve<double>(scene).acceleration),
                0.01)
                << depth;
        }
    }
    EXPECT_TRUE(refused);
}

}  // namespace
}  // namespace poisson_gravity::test
