// Any mesh of boxes obeys Gauss's law in the caller's own cells, and converges to analytic forces.
#include <map>
#include <numbers>

#include "support/composite/boxes.hpp"

namespace poisson_gravity::test {
namespace {

const std::vector<MeshKind> mesh_kinds{
    {"pppppp", {2, 2}},
    {"dddddd", {4}},
    {"oooooo", {2, 4}, true},
    {"mmppdm", {8}},
    {"moppom", {2, 2}, true},
    {"mmmmmm", {4, 2}},
    {"ppoopp", {2, 2, 2}, true},
    {"ppddmd", {2, 2}, false, {16, 8, 24}, {0.0625, 0.125, 0.0625}},
    {"oomopp", {4}, true, {16, 8, 24}, {0.0625, 0.25, 0.1}},
    {"pppppp", {2, 2, 2}, false, {17, 10, 20}},
    {"ddmmdm", {2, 4}, true, {13, 9, 22}},
    {"ppoomo", {2, 2}, false, {23, 11, 14}, {0.0625, 0.125, 0.0625}}};

using AnyBoxes = OnBackend;

// A leaf's residual is within the tolerance, or at the round-off of a deep level.
TEST_P(AnyBoxes, ObeyGaussLawInEveryLeaf) {
    unsigned seed = 0;
    for (const MeshKind& kind : mesh_kinds)
        for (const Placement placement : placements(backend())) {
            SCOPED_TRACE(kind.faces + ", seed " + std::to_string(++seed));
            BoxScene scene = here(box_scene(random_boxes(kind, seed), rough));
            scene.settings.background_density = 0.25;
            scene = solved(scene, placement, seed % 2 == 0);
            EXPECT_LT(gauss_error(scene), 1e-9);
            EXPECT_LE(scene.convergence.cycles, 16);
        }
}

TEST_P(AnyBoxes, GiveAnAddedCellTheScaleFactorOfItsBox) {
    const std::array scale_factors{0.5, 0.75, 2.0};
    for (const std::size_t particles : {0, 1}) {
        BoxScene scene = here(box_scene(random_boxes({"ddppmd", {4, 2}}, 3), rough));
        scene.settings.scale_factors = scale_factors.data();
        scene.settings.background_density = 0.25;
        scene.config.max_particles = particles;
        scene.particle_mass.resize(particles);
        for (int axis = 0; axis < 3; ++axis)
            scene.particle_position[axis].assign(particles, scene.hierarchy.origin[axis]);
        EXPECT_LT(gauss_error(solved(scene)), 1e-9);
    }
}

TEST_P(AnyBoxes, AgreeInBothPrecisions) {
    const BoxScene scene = here(box_scene(random_boxes(mesh_kinds[2], 5), rough));
    const BoxScene exact = solved(scene), found = solved<float>(scene);
    EXPECT_LT(relative_error(found.all(&BoxData::potential), exact.all(&BoxData::potential)),
              accuracy<float>);
    EXPECT_LT(relative_error(found.all(&BoxData::acceleration), exact.all(&BoxData::acceleration)),
              force_accuracy<float>);
}

// The mass of a coarse leaf stays in it, whatever blocks cover it.
TEST_P(AnyBoxes, GiveCoveredCellsTheMeanOfTheirChildren) {
    Hierarchy hierarchy = random_boxes({"dddddd", {}}, 1);
    hierarchy.ratios = {4};
    hierarchy.boxes = {{{{}, {16, 8, 24}}}, {{{20, 4, 36}, {28, 16, 40}}}};
    const BoxScene scene = solved(here(box_scene(hierarchy, rough)));
    const BoxData &root = scene.boxes[0], &fine = scene.boxes[1];
    for_each_cell({2, 3, 1}, [&](Index parent) {
        double potential = 0, pull = 0;
        for_each_cell({4, 4, 4}, [&](Index child) {
            for (int axis = 0; axis < 3; ++axis) child[axis] += 4 * parent[axis];
            potential += fine.potential(child) / 64;
            pull += fine.acceleration(child, 2) / 64;
        });
        const Index cell{5 + parent[0], 1 + parent[1], 9 + parent[2]};
        EXPECT_NEAR(root.potential(cell), potential, 1e-15);
        EXPECT_NEAR(root.acceleration(cell, 2), pull, 1e-14);
    });
}

// A product of waves that every kind of face but an open one allows.
struct Waves {
    explicit Waves(const Hierarchy& hierarchy) : origin(hierarchy.origin) {
        for (int axis = 0; axis < 3; ++axis) {
            const GravityFace lower = (*hierarchy.gravity_faces)[2 * axis];
            const double length = hierarchy.root_cells[axis] * hierarchy.root_widths()[axis];
            wavenumber[axis] = (lower == GravityFace::periodic ? 2 : 1) * std::numbers::pi / length;
            const bool is_free = lower != GravityFace::mirror &&
                                 (*hierarchy.gravity_faces)[2 * axis + 1] != GravityFace::mirror;
            phase[axis] = is_free ? 0.7 : 0;
        }
    }

    // Its derivative along an axis, or for -1 the potential itself.
    double operator()(const Point& at, int along = -1) const {
        double value = 1;
        for (int axis = 0; axis < 3; ++axis) {
            const double angle = wavenumber[axis] * (at[axis] - origin[axis]) + phase[axis];
            value *= axis == along ? -wavenumber[axis] * std::sin(angle) : std::cos(angle);
        }
        return value;
    }

    double source(const Point& at) const {
        return -std::pow(std::hypot(wavenumber[0], wavenumber[1], wavenumber[2]), 2) * (*this)(at);
    }

    Point origin, wavenumber{}, phase{};
};

// The root of the mean square over the leaves, each of which counts alike.
double force_error(const BoxScene& scene, const std::function<double(Point, int)>& gradient) {
    double errors = 0, forces = 0;
    scene.for_each_leaf([&](const BoxData& box, Index cell) {
        for (int axis = 0; axis < 3; ++axis) {
            const double exact = -gradient(box.centre(cell), axis);
            errors += std::pow(box.acceleration(cell, axis) - exact, 2);
            forces += exact * exact;
        }
    });
    return std::sqrt(errors / forces);
}

// Added blocks are 8 cells wide at any resolution, so the meshes are not quite similar. A factor
// of 3.4 is the order 1.77.
constexpr double least_gain = 3.4;

TEST_P(AnyBoxes, ConvergeAtSecondOrderToWaves) {
    unsigned seed = 20;
    for (const MeshKind& kind : mesh_kinds) {
        if (kind.faces.find('o') != std::string::npos || (!runs_big_cases && seed > 20)) continue;
        SCOPED_TRACE(kind.faces);
        const Hierarchy coarse = random_boxes(kind, ++seed);
        const Waves waves(coarse);
        const auto error_at = [&](int times) {
            BoxScene scene = here(
                box_scene(finer(coarse, times), [&](const Point& at) { return waves.source(at); }));
            scene.settings.plain_source = true;
            set_wall_values(scene, waves);
            return force_error(solved(scene), waves);
        };
        const double error = error_at(2);
        EXPECT_GT(error_at(1) / error, least_gain);
        // A central difference misses (k h)^2 / 6 of a wave's slope.
        double kh = 0;
        for (int axis = 0; axis < 3; ++axis)
            kh = std::max(kh, waves.wavenumber[axis] * kind.widths[axis] / 2);
        EXPECT_LT(error, kh * kh / 6);
    }
}

TEST_P(AnyBoxes, ConvergeAtSecondOrderToABallInEmptySpace) {
    constexpr double radius = 0.6;
    Hierarchy coarse;
    const auto offset = [&](Point at) {
        for (int axis = 0; axis < 3; ++axis)
            at[axis] = (at[axis] - coarse.origin[axis] - 0.75) / radius;
        return at;
    };
    const auto squared = [](const Point& r) { return r[0] * r[0] + r[1] * r[1] + r[2] * r[2]; };
    const auto source = [&](const Point& at) {
        return std::pow(std::max(1 - squared(offset(at)), 0.0), 3);
    };
    const auto gradient = [&](const Point& at, int axis) {
        const double s = std::min(squared(offset(at)), 1.0);
        const double inside = 1.0 / 3 - 3 * s / 5 + 3 * s * s / 7 - s * s * s / 9;
        return radius * offset(at)[axis] * inside * std::pow(s / squared(offset(at)), 1.5);
    };
    const auto error_at = [&](int times) {
        BoxScene scene = here(box_scene(finer(coarse, times), source));
        scene.settings.plain_source = true;
        return force_error(solved(scene), gradient);
    };
    for (const MeshKind& kind :
         {MeshKind{"oooooo", {4, 2}, true, {24, 24, 24}},
          MeshKind{"oooooo", {2}, false, {25, 26, 27}},
          MeshKind{"oooooo", {2}, false, {32, 16, 24}, {0.046875, 0.09375, 0.0625}}}) {
        coarse = random_boxes(kind, 3);
        EXPECT_GT(error_at(1) / error_at(2), least_gain);
    }
}

// Waves are the modes of the second difference. Each count leaves another rest of a block.
TEST_P(AnyBoxes, ARootOfAnySizeSolvesItsDiscreteModeExactly) {
    for (const int cells : {2, 3, 4, 5, 6, 7, 8, 9, 17})
        for (const char* faces : {"ppmmpp", "mmppmm"}) {
            const Hierarchy root =
                random_boxes({faces, {}, false, {cells + 7, 2 * cells - 1, cells}}, 1);
            const Waves waves(root);
            double eigenvalue = 0;
            for (const double k : waves.wavenumber)
                eigenvalue -= std::pow(32 * std::sin(k / 32), 2);
            BoxScene scene =
                here(box_scene(root, [&](const Point& at) { return eigenvalue * waves(at); }));
            scene.settings.plain_source = true;
            std::vector<double> expected;
            scene.for_each_leaf([&](const BoxData& box, Index cell) {
                expected.push_back(waves(box.centre(cell)));
            });
            EXPECT_LT(relative_error(solved(scene).all(&BoxData::potential), expected),
                      accuracy<double>)
                << faces << ", " << cells;
        }
}

TEST_P(AnyBoxes, ASingleRootCellCarriesFinerLevels) {
    for (const Index cells : {Index{1, 1, 1}, Index{2, 1, 3}})
        for (const char* faces : {"ppmmpp", "dddmpp", "oomooo"}) {
            const BoxScene scene =
                solved(here(box_scene(random_boxes({faces, {4, 2}, false, cells}, 2), rough)));
            EXPECT_LT(gauss_error(scene), 1e-9) << faces;
        }
}

// A level that goes round the domain looks the same after a shift, though its padding does not.
TEST_P(AnyBoxes, APeriodicDomainHasNoSeam) {
    Hierarchy hierarchy = random_boxes({"pppppp", {2}, false, {13, 10, 12}}, 1);
    hierarchy.boxes = {{{{}, {13, 10, 12}}}, {{{0, 8, 8}, {26, 16, 16}}}};
    const auto potential_with = [&](double shift) {
        BoxScene scene = here(box_scene(hierarchy, [&](Point at) {
            at[0] = std::fmod(at[0] - hierarchy.origin[0] + shift, 13 * 0.0625);
            return rough(at);
        }));
        std::map<Point, double> by_position;
        solved(scene).for_each_leaf([&](const BoxData& box, Index cell) {
            Point at = box.centre(cell);
            at[0] = std::fmod(at[0] - hierarchy.origin[0] + shift, 13 * 0.0625);
            by_position[at] = box.potential(cell);
        });
        std::vector<double> values;
        values.reserve(by_position.size());
        for (const auto& [at, value] : by_position) values.push_back(value);
        return values;
    };
    EXPECT_LT(relative_error(potential_with(5 * 0.0625), potential_with(0)), 2 * accuracy<double>);
}

// The first blocks have the tiles of a domain of eight periods, which is whole blocks long.
TEST_P(AnyBoxes, TilesReachAcrossASeamWithinABlock) {
    for (const std::int64_t cells : {4, 5, 9, 10, 13}) {
        const auto solved_over = [&](std::int64_t periods) {
            Hierarchy mesh = random_boxes({"ppmmpp", {2}, false, {int(periods * cells), 12, 8}}, 1);
            mesh.boxes = {{{{}, {periods * cells, 12, 8}}},
                          {{{0, 8, 0}, {2 * periods * cells, 16, 8}}}};
            BoxScene scene = here(box_scene(mesh, [&](Point at) {
                at[0] = std::fmod(at[0] - mesh.origin[0], double(cells) * 0.0625);
                return rough(at);
            }));
            scene.config.max_particles = periods;
            scene.particle_mass.resize(periods, 1e-3);
            for (std::int64_t period = 1; period <= periods; ++period) {
                const Point at{double(period * cells) - 0.25, 3.75, 1.5};
                for (int axis = 0; axis < 3; ++axis)
                    scene.particle_position[axis].push_back(mesh.origin[axis] + at[axis] * 0.0625);
            }
            std::vector<double> pull;
            for (const BoxData& box : solved(scene).boxes)
                for_each_cell(
                    {int(std::min<std::int64_t>(box.refinement * cells / 8 * 8, 8)), 8, 8},
                    [&](Index cell) { pull.push_back(box.acceleration(cell, 0)); });
            return pull;
        };
        EXPECT_LT(relative_error(solved_over(1), solved_over(8)), 2 * force_accuracy<double>)
            << cells;
    }
}

// On a root alone, open faces are exact, so more empty space or more periods change nothing.
TEST_P(AnyBoxes, AnAxisOfOneCellGivesWhatALongerOneDoes) {
    for (const std::string along_z : {"oo", "mo", "pp"}) {
        const auto lowest_plane = [&](int depth) {
            Hierarchy root = random_boxes({"oooo" + along_z, {}, false, {7, 12, depth}}, 1);
            root.boxes = {{{{}, {7, 12, depth}}}};
            BoxScene scene = here(box_scene(root, [&](Point at) {
                const bool is_empty = along_z != "pp" && at[2] > root.origin[2] + 0.0625;
                return is_empty ? 0 : rough({at[0], at[1], 0});
            }));
            const BoxData box = solved(scene).boxes[0];
            std::vector<double> pull;
            for (int axis = 0; axis < 3; ++axis)
                for_each_cell({7, 12, 1},
                              [&](Index cell) { pull.push_back(box.acceleration(cell, axis)); });
            return pull;
        };
        EXPECT_LT(relative_error(lowest_plane(1), lowest_plane(8)), force_accuracy<double>)
            << along_z;
    }
}

TEST_P(AnyBoxes, PlaceParticlesFromTheOrigin) {
    BoxScene scene = here(box_scene(random_boxes({"oooooo", {2}, true, {24, 24, 24}}, 2),
                                    [](const Point&) { return 0; }));
    const Point origin = scene.hierarchy.origin;
    scene.config.max_particles = 2;
    scene.particle_mass = {3, 0};
    scene.particle_position = {{{origin[0] + 0.4, origin[0] + 1.1},
                                {origin[1] + 0.7, origin[1] + 0.7},
                                {origin[2] + 0.8, origin[2] + 0.8}}};
    // The lattice's error at 11 cells is about (1 / 11)^2.
    EXPECT_NEAR(solved(scene).particle_acceleration[3], -3 / 0.49, 0.02 * 3 / 0.49);
}

INSTANTIATE_TEST_SUITE_P(, AnyBoxes, both_backends, backend_name);

}  // namespace
}  // namespace poisson_gravity::test
