// Every kind of face, mesh and source, against the oracle.
#include <cmath>
#include <numbers>

#include "support/composite/checks.hpp"

namespace poisson_gravity::test {
namespace {

using std::numbers::pi;

// One without a face that fixes the potential, one with given values and one with open faces.
const std::array<std::string, 3> three_kinds{"ppmmpp", "dmppdd", "ooppmo"};

class Equation : public OnBackend {
protected:
    // Each pair of axes meets in every way. All 125 ways of three would cost a GPU as many plans.
    static void expect_every_combination(const std::array<std::string, 5>& of_axis) {
        const bool all = runs_big_cases && backend() == Backend::cpu;
        for (int number = 0; number < 125; ++number) {
            const int x = number % 5, y = number / 5 % 5, z = number / 25;
            if (!all && z != (x + 2 * y) % 5) continue;
            const std::string faces = of_axis[x] + of_axis[y] + of_axis[z];
            SCOPED_TRACE(faces);
            std::array cells{8, 8, 8};
            cells[number % 3] = 16;
            expect_solved(here(composite_scene(ragged(box(cells, faces), 2, 4, number), number)));
        }
    }
};
INSTANTIATE_TEST_SUITE_P(, Equation, both_backends, backend_name);

TEST_P(Equation, EveryCombinationWithDirichletFaces) {
    expect_every_combination({"pp", "mm", "md", "dm", "dd"});
}

TEST_P(Equation, EveryCombinationWithOpenFaces) {
    expect_every_combination({"pp", "mm", "mo", "om", "oo"});
}

TEST_P(Equation, AsAmrexHasIt) {
    for (const std::string faces : {"ppmmpp", "dmppdd", "ooppmo", "mmmddm", "pppppp"}) {
        SCOPED_TRACE(faces);
        Scene scene = here(small_scene(faces));
        scene.config.discretisation = Discretisation::amrex;
        expect_solved(scene);
    }
}

// They come from the root's mean source, whatever lies beyond them. The convolutions of two sizes
// differ by the quadrature of the lattice's Green's function.
TEST_P(Equation, MarginsLeaveTheValuesOnOpenFacesAlone) {
    for (const std::string faces : {"oooooo", "omppmo"}) {
        Scene scene = here(small_scene(faces));
        scene.background_density = 0.5;
        const Leaves leaves(scene.hierarchy);
        Scene root = scene;
        for (std::size_t index = leaves.size(); index-- > 0;) {
            if (!leaves.covered(index)) continue;
            root.density[index] = 0;
            for (int octant = 0; octant < 8; ++octant)
                root.density[index] +=
                    root.density[leaves.find(leaves.cell(index).child(octant)).value()] / 8;
        }
        root.hierarchy.levels.resize(1);
        root.density.resize(root.hierarchy.patches() * patch_cells);
        const Solution expected = solve<double>(root);
        for (const std::size_t particles : {0, 1}) {
            // With particles, a polished plan keeps dipoles too, which the oracle knows.
            scene.config.max_particles = particles;
            if (particles > 0) scene.config.discretisation = Discretisation::amrex;
            const Solution found = solve<double>(scene);
            for (const int face : {0, 5})
                EXPECT_LT(relative_error(found.open_face_potential[face],
                                         expected.open_face_potential[face]),
                          1e-7)
                    << faces << ", face " << face;
        }
    }
}

TEST_P(Equation, IgnoresTheFacesOfTheGas) {
    for (const std::string faces : {"pppppp", "oooooo"}) {
        Scene scene = here(small_scene(faces));
        const Solution expected = solve<float>(scene);
        scene.hierarchy.gas_faces = faces[0] == 'p' ? mixed_faces : periodic_faces;
        EXPECT_TRUE(solve<float>(scene) == expected) << faces;
    }
}

TEST_P(Equation, AFaceWithoutValuesIsAtZero) {
    Scene scene = here(small_scene("ddddmd"));
    scene.face_potential[0] = scene.face_potential[3] = {};
    expect_solved(scene);
}

TEST_P(Equation, FaceValuesAloneMakeAField) {
    Scene scene = here(small_scene("ddmdpp"));
    scene.density.assign(scene.density.size(), 0);
    scene.config.solver.composite.tolerance = 0;  // of no source, only round-off is left to reach
    expect_solved(scene);
}

// Every rule is exact for a quadratic, if the values on finer faces are interpolated to third
// order.
TEST_P(Equation, AQuadraticIsExactOnRefinedFaces) {
    Hierarchy hierarchy = box({8, 16, 8}, "dddddd");
    refine(hierarchy, 2, {0, 0, 0}, {3, 6, 3});
    const Field quadratic = [](const Point& at) {
        const auto [x, y, z] = at;
        return x * x - 3 * y * y + 4 * z * z + x * y - 2 * y * z + 5 * z * x + 7 * y - 1;
    };
    Scene scene = here(composite_scene(hierarchy));
    scene.gravitational_constant = 1 / (4 * pi);
    scene.density.assign(scene.density.size(), 2 * (1 - 3 + 4));
    set_face_potential(scene, quadratic);
    const auto leaves = [](const std::vector<double>& all) {
        return std::span(all).last(128 * patch_cells);
    };
    const std::vector<double> exact = sampled(Leaves(hierarchy), quadratic);
    EXPECT_LT(relative_error(leaves(solve<double>(scene).potential), leaves(exact)),
              accuracy<double>);
    EXPECT_LT(relative_error(leaves(solve<float>(scene).potential), leaves(exact)),
              accuracy<float>);
}

TEST_P(Equation, ALonePatchInsideOnAFaceOnAnEdgeAndInACorner) {
    for (const std::string& faces : three_kinds)
        for (const Corner& corner : {Corner{8, 16, 8}, {24, 8, 16}, {0, 8, 24}, {24, 0, 0}}) {
            SCOPED_TRACE(faces + testing::PrintToString(corner));
            Hierarchy hierarchy = box({16, 16, 16}, faces);
            add_patch(hierarchy, 1, corner);
            expect_solved(here(composite_scene(hierarchy)));
        }
}

// Patches that meet only at edges and corners leave the fewest usable coarse neighbours.
TEST_P(Equation, AChequerboardOfPatches) {
    for (const std::string& faces : three_kinds) {
        Hierarchy hierarchy = box({16, 16, 8}, faces);
        const Hierarchy finer = box({32, 32, 16}, faces);
        for (const Corner& corner : finer.levels[0])
            if ((corner[0] + corner[1] + corner[2]) % 16 == 0) add_patch(hierarchy, 1, corner);
        SCOPED_TRACE(faces);
        Scene scene = here(composite_scene(hierarchy));
        expect_solved(scene);
        scene.config.discretisation = Discretisation::amrex;
        expect_solved(scene);
    }
}

TEST_P(Equation, NestingTooWeakForThePatchMethod) {
    Hierarchy hierarchy = box({16, 16, 16}, "pppppp");
    add_patch(hierarchy, 3, {40, 48, 72});
    ASSERT_TRUE(throws(ErrorKind::invalid_argument, "not properly nested",
                       [&] { validate(hierarchy, Scheme::direct); }));
    expect_solved(here(composite_scene(hierarchy)));
}

TEST_P(Equation, ARootAloneWithAnOddNumberOfPatches) {
    for (const std::string& faces : three_kinds) {
        SCOPED_TRACE(faces);
        expect_solved(here(composite_scene(box({24, 40, 8}, faces))));
    }
}

// The solver adds levels below a root of over 512 patches, as long as its extents are even.
TEST_P(Equation, RootsBigEnoughForLevelsBelowThem) {
    if (!runs_big_cases) GTEST_SKIP() << "needs an optimised build";
    for (const std::string& faces : three_kinds) {
        SCOPED_TRACE(faces);
        // Room for a particle brings all margins, which fill the root up to the same size.
        const bool is_open = faces == three_kinds[2];
        const std::array cells{is_open ? 64 : 80, 48, is_open ? 72 : 80};
        Scene scene = here(composite_scene(ragged(box(cells, faces), 2, 12, 1)));
        scene.config.max_particles = is_open ? 1 : 0;
        expect_solved(scene);
    }
    const Scene two_below = here(composite_scene(ragged(box({96, 160, 160}, "ppmddd"), 1, 12, 1)));
    EXPECT_TRUE(solves<double>(two_below, solve<double>(two_below)));
}

TEST_P(Equation, EmptyLastLevelsChangeNothing) {
    Scene scene = here(small_scene("ooppmo"));
    add_particles(scene, Deposit::cic, 10);
    const Solution expected = solve<double>(scene);
    scene.hierarchy.levels.resize(6);
    EXPECT_TRUE(solve<double>(scene) == expected);
}

TEST_P(Equation, TheDensityOfCoveredCellsIsIgnored) {
    for (const std::string& faces : three_kinds) {
        Scene scene = here(small_scene(faces));
        if (faces == three_kinds[2]) add_particles(scene, Deposit::tsc, 20);
        const Solution expected = solve<float>(scene);
        const Leaves leaves(scene.hierarchy);
        for (std::size_t index = 0; index < leaves.size(); ++index)
            if (leaves.covered(index)) scene.density[index] = index % 2 == 0 ? NAN : 1e30;
        EXPECT_TRUE(solve<float>(scene) == expected) << faces;
    }
}

TEST_P(Equation, ThePatchMethodsOptionsAreIgnored) {
    Scene scene = here(small_scene("oooooo"));
    const Solution expected = solve<float>(scene);
    scene.config.solver.gradient = Gradient::five_point;
    scene.config.solver.interpolation = Interpolation::quad;
    scene.config.solver.kernel = Kernel::global;
    scene.config.self_cell_weight = 1;
    scene.density_floor = 2;
    EXPECT_TRUE(solve<float>(scene) == expected);
}

TEST_P(Equation, ComovingWithABackground) {
    for (const std::string& faces : three_kinds) {
        SCOPED_TRACE(faces);
        Scene scene = here(small_scene(faces));
        scene.scale_factors = {0.02, 0.021, 0.025};
        scene.background_density = 1.5;
        expect_solved(scene);
    }
}

TEST_P(Equation, WithoutAFixedFaceTheBackgroundDropsOut) {
    Scene scene = here(small_scene("ppmmpp"));
    const Solution expected = solve<double>(scene);
    for (const double background : {-3.0, 2.0, 1e4}) {
        SCOPED_TRACE(background);
        scene.background_density = background;
        expect_solved(scene);
        EXPECT_LT(relative_error(solve<double>(scene).potential, expected.potential),
                  2 * accuracy<double>);
    }
}

TEST_P(Equation, NoMassGivesZeroAtOnce) {
    for (const std::string& faces : three_kinds) {
        Scene scene = here(small_scene(faces));
        scene.face_potential = {};
        scene.density.assign(scene.density.size(), 0);
        for (const Solution& solution : {solve<float>(scene), solve<double>(scene)}) {
            EXPECT_EQ(largest(solution.potential) + largest(solution.acceleration), 0) << faces;
            EXPECT_EQ(solution.convergence.status, SolveStatus::converged);
            EXPECT_EQ(solution.convergence.cycles, 0);
            EXPECT_EQ(solution.convergence.residual, 0);
        }
    }
}

// All that is left of the source is the round-off of its mean, which acts over at most the box.
TEST_P(Equation, AUniformPeriodicBoxHasNoField) {
    Scene scene = here(small_scene("ppppmm"));
    scene.density.assign(scene.density.size(), 0.1);
    const double noise =
        4 * std::numeric_limits<double>::epsilon() * 4 * pi * scene.gravitational_constant * 0.1;
    for (const Solution& solution : {solve<float>(scene), solve<double>(scene)}) {
        EXPECT_EQ(solution.convergence.status, SolveStatus::converged);
        EXPECT_LE(largest(solution.potential),
                  noise * std::pow(24 * scene.hierarchy.root_cell_size, 2));
    }
}

TEST_P(Equation, AUniformBoxWithFixedFaces) {
    for (const std::string faces : {"dddddd", "oooooo"}) {
        Scene scene = here(small_scene(faces));
        scene.density.assign(scene.density.size(), 3);
        expect_solved(scene);
    }
}

struct Units {
    double density;
    double length = 1;
    double gravitational_constant = 1;
};

template <class Real>
void expect_solved_in(const Units& units, Scene scene) {
    SCOPED_TRACE(testing::Message() << "density " << units.density << ", length " << units.length);
    const double potential =
        units.gravitational_constant * units.density * units.length * units.length;
    scene.hierarchy.root_cell_size *= units.length;
    scene.gravitational_constant *= units.gravitational_constant;
    for (double& density : scene.density) density *= units.density;
    for (auto& face : scene.face_potential)
        for (double& value : face) value *= potential;
    add_particles(scene, Deposit::ngp, 1);
    scene.particle_mass[0] *= units.density;
    for (auto& position : scene.particle_position)
        position[0] += 0.01 * units.length;  // off an edge
    EXPECT_TRUE(solves<Real>(scene, solve<Real>(scene)));
}

TEST_P(Equation, UnitsFarFromOne) {
    constexpr Units cgs{1e-27, 3e24, 6.674e-8};
    for (const std::string& faces : three_kinds) {
        SCOPED_TRACE(faces);
        const Scene scene = here(small_scene(faces));
        for (const Units& units : {cgs, {1e-30}, {1e30}, {1e-30, 1e30}, {1e30, 1e-30}})
            expect_solved_in<float>(units, scene);
        for (const Units& units : {cgs, {1e-200}, {1e200}, {1e-200, 1e100}, {1e200, 1e-100}})
            expect_solved_in<double>(units, scene);
    }
}

}  // namespace
}  // namespace poisson_gravity::test
