// Forces and potentials that mathematics gives. Each test records what it measured as a property,
// which --gtest_output=xml shows.
#include <cmath>
#include <numbers>

#include "support/composite/boxes.hpp"

namespace poisson_gravity::test {
namespace {

using std::numbers::pi;

double distance(const Point& a, const Point& b) {
    return std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
}

// With G = 1, as everywhere here.
struct Body {
    Field density;
    Field potential;
};

// Its density goes as (1 - r^2 / radius^2)^3.
Body ball(double mass, double radius, const Point& centre) {
    const double central = 315 * mass / (64 * pi * std::pow(radius, 3));
    const auto square = [=](const Point& at) { return std::pow(distance(at, centre) / radius, 2); };
    return {[=](const Point& at) { return central * std::pow(std::max(0.0, 1 - square(at)), 3); },
            [=](const Point& at) {
                const double q = square(at);
                if (q >= 1) return -mass / distance(at, centre);
                const double inner = q * (1.0 / 3 - q * (3.0 / 5 - q * (3.0 / 7 - q / 9)));
                return -4 * pi * central * radius * radius * (inner + std::pow(1 - q, 4) / 8);
            }};
}

// A Gaussian layer about z = 1/2, times 1 + cos(2 pi x). Its potential is 2 pi sum(sigma |z - z'|)
// for the mean, and -2 pi sum(sigma exp(-k |z - z'|)) / k for the wave.
Body rippled_slab(double width) {
    constexpr double k = 2 * pi;
    const auto layer = [=](double z) { return std::exp(-z * z / (2 * width * width)); };
    return {[=](const Point& at) { return layer(at[2] - 0.5) * (1 + std::cos(k * at[0])); },
            [=](const Point& at) {
                const double z = at[2] - 0.5;
                const double column = width * std::sqrt(2 * pi);
                const double spread = width * std::sqrt(2);
                const auto side = [&](double s) {
                    return std::exp(k * s + std::pow(k * width, 2) / 2) *
                           std::erfc((k * width * width + s) / spread);
                };
                return 2 * pi * (column * z * std::erf(z / spread) + spread * spread * layer(z)) -
                       pi / k * column * (side(z) + side(-z)) * std::cos(k * at[0]);
            }};
}

// Along y, with a density of (1 - r^2 / radius^2)^3. The potential lacks its constant.
Body filament(double radius) {
    const auto square = [=](const Point& at) {
        return std::pow(distance(at, {0.5, at[1], 0.5}) / radius, 2);
    };
    return {[=](const Point& at) { return std::pow(std::max(0.0, 1 - square(at)), 3); },
            [=](const Point& at) {
                const double q = square(at);
                const double inside = q * (4 - q * (3 - q * (4.0 / 3 - q / 4))) - 25.0 / 12;
                return pi * radius * radius / 4 * (q < 1 ? inside : std::log(q));
            }};
}

// A box whose cells are 1 / resolution wide.
Hierarchy scaled_box(int resolution, std::array<int, 3> cells, const std::string& faces) {
    Hierarchy hierarchy = box(cells, faces);
    hierarchy.root_cell_size = 1.0 / resolution;
    return hierarchy;
}

Hierarchy unit_box(int cells, const std::string& faces) {
    return scaled_box(cells, {cells, cells, cells}, faces);
}

// The largest differences on leaves, over the largest exact values.
struct Errors {
    double potential;
    double acceleration;
};

class Physics : public OnBackend {
protected:
    static Scene scene_with(const Hierarchy& hierarchy, const Field& density) {
        Scene scene = here(composite_scene(hierarchy));
        scene.gravitational_constant = 1;
        scene.density = sampled(Leaves(hierarchy), density);
        return scene;
    }

    // On the leaves of one level, or of all.
    static Errors errors_of(const Leaves& leaves, const Solution& solution, const Field& exact,
                            std::optional<int> level = {}) {
        std::vector<double> potential, exact_potential, pull, exact_pull;
        for (const std::size_t index : leaves.indices()) {
            if (level && leaves.cell(index).level != level) continue;
            const Point centre = leaves.centre(index);
            potential.push_back(solution.potential[index]);
            exact_potential.push_back(exact(centre));
            for (int axis = 0; axis < 3; ++axis) {
                constexpr double step = 1e-6;  // which errs by 1e-10
                Point low = centre, high = centre;
                low[axis] -= step;
                high[axis] += step;
                pull.push_back(solution.acceleration[component_index(index, axis)]);
                exact_pull.push_back((exact(low) - exact(high)) / (2 * step));
            }
        }
        return {relative_error(potential, exact_potential), relative_error(pull, exact_pull)};
    }

    static Errors errors_of(const Hierarchy& hierarchy, const Body& body) {
        Scene scene = scene_with(hierarchy, body.density);
        const Errors converged = errors_of(Leaves(hierarchy), solve<double>(scene), body.potential);
        scene.config.solver.composite.tolerance = mesh_tolerance;
        EXPECT_LT(errors_of(Leaves(hierarchy), solve<double>(scene), body.potential).acceleration,
                  1.1 * converged.acceleration)
            << "at the mesh's tolerance";
        return converged;
    }

    static Point force_on(const Field& density, const Leaves& leaves, const Solution& solution) {
        Point force{};
        for (const std::size_t index : leaves.indices()) {
            const double mass =
                density(leaves.centre(index)) * std::pow(leaves.width(leaves.cell(index).level), 3);
            for (int axis = 0; axis < 3; ++axis)
                force[axis] += mass * solution.acceleration[component_index(index, axis)];
        }
        return force;
    }

    static double recorded(const std::string& name, double value) {
        RecordProperty(name, testing::PrintToString(value));
        return value;
    }

    // Second order gives a quarter; the next term of the error may take a fifth of that away.
    static void expect_second_order(const std::string& name, double coarse, double fine) {
        EXPECT_GT(recorded(name + "_coarse", coarse) / recorded(name + "_fine", fine), 3.2) << name;
    }
};
INSTANTIATE_TEST_SUITE_P(, Physics, both_backends, backend_name);

// Newton's third law. Within a level the operator is symmetric, so only the level's ends break it,
// by their truncation error: (h / distance)^2 / 12 for the root's h, which is 1.3e-3 at 1/4.
TEST_P(Physics, ABinaryInARefinedLevelDoesNotPushItself) {
    Hierarchy hierarchy = unit_box(32, "oooooo");
    refine(hierarchy, 1, {0.25, 0.25, 0.25}, {0.75, 0.75, 0.75});
    const Point first{0.41, 0.45, 0.48}, second{0.6, 0.54, 0.51};
    const Field heavy = ball(2, 0.08, first).density, light = ball(1, 0.06, second).density;
    const Field both = [&](const Point& at) { return heavy(at) + light(at); };
    const Scene scene = scene_with(hierarchy, both);
    const Leaves leaves(hierarchy);
    const double mutual = 2 / std::pow(distance(first, second), 2);
    for (const Solution& solution : {solve<float>(scene), solve<double>(scene)}) {
        EXPECT_LT(recorded("net_force", distance(force_on(both, leaves, solution), {}) / mutual),
                  1.3e-3);
        // The lattice changes the pull itself by about (h / separation)^2 = 0.5%.
        EXPECT_NEAR(distance(force_on(light, leaves, solution), {}) / mutual, 1, 5e-3);
    }
}

// The first guess, which the faces decide, and the resolution both change how early.
TEST_P(Physics, TheMeshsToleranceStopsEarlyAndKeepsTheForceOfEachLevel) {
    const Body body = ball(1, 0.3, {0.48, 0.51, 0.46});
    for (const auto& [cells, faces] :
         {std::pair{16, "oooooo"}, {32, "dddddd"}, {64, "dddddd"}, {64, "oooooo"}})
        for (const Discretisation choice : {Discretisation::polished, Discretisation::amrex}) {
            SCOPED_TRACE(testing::Message() << cells << faces << int(choice));
            if (cells > 32 && !runs_big_cases) continue;
            Hierarchy hierarchy = unit_box(cells, faces);
            refine(hierarchy, 1, {0.25, 0.25, 0.25}, {0.75, 0.75, 0.75});
            refine(hierarchy, 2, {0.375, 0.375, 0.375}, {0.625, 0.5, 0.625});
            Scene scene = scene_with(hierarchy, body.density);
            set_face_potential(scene, body.potential);
            scene.config.discretisation = choice;
            const Solution converged = solve<double>(scene);
            scene.config.solver.composite.tolerance = mesh_tolerance;
            const Solution early = solve<double>(scene);
            EXPECT_LE(recorded("cycles", early.iterations[0]), converged.iterations[0] - 4);
            const Leaves leaves(hierarchy);
            for (const int level : {0, 1, 2})
                EXPECT_LT(errors_of(leaves, early, body.potential, level).acceleration,
                          1.1 * errors_of(leaves, converged, body.potential, level).acceleration)
                    << level;
        }
}

// Cycles are slower beside padding, and a thin root is all padding.
TEST_P(Physics, TheMeshsToleranceHoldsOnOddAndThinRoots) {
    for (const std::array<int, 3> cells : {std::array{33, 33, 33}, {4, 4, 256}}) {
        Hierarchy hierarchy = root_box(cells, "ppppdd");
        hierarchy.root_cell_size = 1.0 / cells[2];
        BoxScene scene =
            here(box_scene(hierarchy, [](const Point& at) { return std::sin(pi * at[2]); }));
        scene.settings.plain_source = true;
        const auto error = [&] {
            std::vector<double> errors;
            solved(scene).for_each_leaf([&](const BoxData& box, Index cell) {
                errors.push_back(box.acceleration(cell, 2) -
                                 std::cos(pi * box.centre(cell)[2]) / pi);
            });
            return largest(errors);
        };
        const double converged = error();
        scene.settings.tolerance = mesh_tolerance;
        EXPECT_LT(error(), 1.1 * converged) << cells[0];
    }
}

TEST_P(Physics, APeriodicOrOpenRootAloneTakesNoCycle) {
    for (const std::string faces : {"pppppp", "oooooo", "ppmoom"}) {
        const Scene scene = here(composite_scene(box({24, 16, 40}, faces)));
        const Solution solution = solve<double>(scene);
        EXPECT_EQ(solution.iterations[0], 0) << faces;
        EXPECT_TRUE(solves<double>(scene, solution)) << faces;
    }
}

TEST_P(Physics, ABallNearAnOpenFaceDoesNotPushItself) {
    const double radius = 0.15;
    const Field density = ball(1, radius, {0.17, 0.46, 0.52}).density;
    Hierarchy hierarchy = unit_box(32, "oooooo");
    const auto net_force = [&] {
        return distance(force_on(density, Leaves(hierarchy),
                                 solve<double>(scene_with(hierarchy, density))),
                        {}) *
               radius * radius;
    };
    // The lattice's Green's function is even, so on the root alone only its quadrature errs.
    EXPECT_LT(recorded("net_force_on_root", net_force()), 1e-7);
    // The face values come from the root, which errs by (h / radius)^2 / 12 = 3.6e-3 at the ball.
    refine(hierarchy, 1, {0, 0.25, 0.25}, {0.5, 0.75, 0.75});
    EXPECT_LT(recorded("net_force_refined", net_force()), 3.6e-3);
}

// The part keeps the high side of each mirrored axis. Returns how far it is from the whole.
double difference_from_whole(const Hierarchy& part, const Solution& of_part, const Hierarchy& whole,
                             const Solution& of_whole) {
    const Leaves some(part), all(whole);
    std::vector<double> pull(of_part.acceleration.size());
    for (std::size_t index = 0; index < some.size(); ++index) {
        MeshCell cell = some.cell(index);
        for (int axis = 0; axis < 3; ++axis)
            cell.at[axis] += all.cells_along(axis, cell.level) - some.cells_along(axis, cell.level);
        for (int axis = 0; axis < 3; ++axis)
            pull[component_index(index, axis)] =
                of_whole.acceleration[component_index(all.find(cell).value(), axis)];
    }
    return relative_error(of_part.acceleration, pull);
}

TEST_P(Physics, AHalfAndAnOctantGiveTheWholeBall) {
    constexpr double radius = 0.25;
    for (const bool refined : {false, true}) {
        Hierarchy whole = unit_box(32, "oooooo");
        if (refined) refine(whole, 1, {0.25, 0.25, 0.25}, {0.75, 0.75, 0.75});
        const Solution of_whole =
            solve<double>(scene_with(whole, ball(1, radius, {0.5, 0.5, 0.5}).density));
        for (const std::string faces : {"oomooo", "momomo"}) {
            std::array<int, 3> cells{};
            Point centre{}, low{}, high{};
            for (int axis = 0; axis < 3; ++axis) {
                const bool halved = faces[2 * axis] == 'm';
                cells[axis] = halved ? 16 : 32;
                centre[axis] = halved ? 0 : 0.5;
                low[axis] = halved ? 0 : 0.25;
                high[axis] = centre[axis] + 0.25;
            }
            Hierarchy part = scaled_box(32, cells, faces);
            if (refined) refine(part, 1, low, high);
            const Body body = ball(1, radius, centre);
            const Solution of_part = solve<double>(scene_with(part, body.density));
            const std::string name = faces + (refined ? "_refined" : "_root");

            const double h = refined ? 1.0 / 64 : 1.0 / 32;
            const double truncation = std::pow(h / radius, 2);
            EXPECT_LT(recorded(name + "_from_whole",
                               difference_from_whole(part, of_part, whole, of_whole)),
                      1e-7);
            // A central difference errs by h^2 / 6 of the third derivative, 4 pi rho', which comes
            // to 1.7 (h / radius)^2 of the largest pull; the Laplacian's error is half of that.
            const Errors errors = errors_of(Leaves(part), of_part, body.potential);
            EXPECT_LT(recorded(name + "_acceleration", errors.acceleration), 2.6 * truncation);
            EXPECT_LT(recorded(name + "_potential", errors.potential), 2.6 * truncation);
        }
    }
}

TEST_P(Physics, ASlab) {
    constexpr double width = 0.07;
    const auto errors_at = [&](int cells) {
        Hierarchy hierarchy = scaled_box(cells, {cells, cells / 4, cells}, "ppppoo");
        refine(hierarchy, 1, {0, 0, 0.25}, {1, 0.125, 0.75});
        return errors_of(hierarchy, rippled_slab(width));
    };
    const Errors coarse = errors_at(32), fine = errors_at(64);
    expect_second_order("acceleration", coarse.acceleration, fine.acceleration);
    expect_second_order("potential", coarse.potential, fine.potential);
    EXPECT_LT(fine.acceleration,
              std::pow(1.0 / 64 / width, 2) / 6);  // a central difference's error
}

TEST_P(Physics, AFilament) {
    constexpr double radius = 0.3;
    const auto error_at = [&](int cells) {
        Hierarchy hierarchy = scaled_box(cells, {cells, 8, cells}, "ooppoo");
        refine(hierarchy, 1, {0.25, 0, 0.25}, {0.75, 8.0 / cells, 0.75});
        return errors_of(hierarchy, filament(radius)).acceleration;
    };
    const double fine = error_at(64);
    expect_second_order("acceleration", error_at(32), fine);
    EXPECT_LT(fine, std::pow(1.0 / 64 / radius, 2));
}

TEST_P(Physics, TheAccelerationIsOfSecondOrderOnEveryLevel) {
    const Body body = ball(1, 0.4, {0.52, 0.49, 0.47});
    const auto errors_at = [&](int cells, Discretisation discretisation) {
        Hierarchy hierarchy = unit_box(cells, "oooooo");
        refine(hierarchy, 1, {0.25, 0.25, 0.25}, {0.75, 0.75, 0.75});
        refine(hierarchy, 2, {0.375, 0.375, 0.375}, {0.625, 0.625, 0.625});
        const Leaves leaves(hierarchy);
        Scene scene = scene_with(hierarchy, body.density);
        scene.config.discretisation = discretisation;
        const Solution solution = solve<double>(scene);
        std::array<double, 3> errors{};
        for (int level = 0; level < 3; ++level)
            errors[level] = errors_of(leaves, solution, body.potential, level).acceleration;
        return errors;
    };
    const int cells = runs_big_cases ? 32 : 16;
    const std::array coarse = errors_at(cells, Discretisation::amrex),
                     fine = errors_at(2 * cells, Discretisation::amrex),
                     polished_coarse = errors_at(cells, Discretisation::polished),
                     polished_fine = errors_at(2 * cells, Discretisation::polished);
    for (int level = 0; level < 3; ++level) {
        const std::string name = "level_" + std::to_string(level);
        expect_second_order(name, coarse[level], fine[level]);
        // The polish at most doubles a smooth field's error. On coarse meshes it lowers the root's,
        // which hides the order from a ratio.
        EXPECT_LT(recorded(name + "_polished_coarse", polished_coarse[level]), 2 * coarse[level]);
        EXPECT_LT(recorded(name + "_polished_fine", polished_fine[level]), 2 * fine[level]);
    }
}

// A source of 1 / h^2 in one cell of a root with open faces gives the lattice's Green's function.
class LatticePotential : public OnBackend {
protected:
    static constexpr double quadrature = 1e-7;  // of that function, over its size
    const MeshCell source{0, {1, 3, 6}};

    // phi(cell) for a box of 8 x 8 x 16 cells.
    std::function<double(const MeshCell&)> potential_with(const std::string& faces) const {
        Scene scene = here(composite_scene(scaled_box(1, {8, 8, 16}, faces)));
        const Leaves leaves(scene.hierarchy);
        scene.gravitational_constant = 1 / (4 * pi);
        scene.density.assign(scene.density.size(), 0);
        scene.density[leaves.find(source).value()] = 1;
        return [leaves, phi = solve<double>(scene).potential](const MeshCell& cell) {
            return phi[leaves.find(cell).value()];
        };
    }
};
INSTANTIATE_TEST_SUITE_P(, LatticePotential, both_backends, backend_name);

TEST_P(LatticePotential, OfACellInEmptySpaceIsWatsonsIntegral) {
    EXPECT_NEAR(potential_with("oooooo")(source), -1.516386059151978 / 6, quadrature);
}

TEST_P(LatticePotential, OfASlabGrowsWithTheDistanceFromZeroInItsPlane) {
    const auto phi = potential_with("ppppoo");
    for (int z = 0; z < 16; ++z) {
        double sum = 0;
        for (int cell = 0; cell < 64; ++cell) sum += phi({0, {cell % 8, cell / 8, z}});
        EXPECT_NEAR(sum, std::abs(z - 6) / 2.0, 64 * quadrature) << z;
    }
}

// The square lattice's Green's function is 1/4 beside its source, and 1/pi diagonally.
TEST_P(LatticePotential, OfAFilamentIsZeroOnItsOwnLine) {
    const auto phi = potential_with("ooppoo");
    const auto along_line = [&](const MeshCell& cell) {
        double sum = 0;
        for (int y = 0; y < 8; ++y) sum += phi(cell.moved(1, y));
        return sum;
    };
    EXPECT_NEAR(along_line(source), 0, 8 * quadrature);
    EXPECT_NEAR(along_line(source.moved(0, -1)), 0.25, 8 * quadrature);
    EXPECT_NEAR(along_line(source.moved(0, 1).moved(2, 1)), 1 / pi, 8 * quadrature);
}

}  // namespace
}  // namespace poisson_gravity::test
