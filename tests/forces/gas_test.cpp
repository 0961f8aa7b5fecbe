// The force on gas where levels end, against a uniform fine grid, symmetry and mathematics.
#include "forces/trials.hpp"

namespace poisson_gravity::test {
namespace {

// Over the leaves that count: the largest difference of the forces, over the largest of `expected`.
double force_error(const BoxScene& found, const std::function<Point(const Point&)>& expected,
                   const std::function<bool(const BoxData&, const Point&)>& counts) {
    std::vector<double> errors, forces;
    found.for_each_leaf([&](const BoxData& box, Index cell) {
        if (!counts(box, box.centre(cell))) return;
        const Point exact = expected(box.centre(cell));
        errors.push_back(length(pull_in(box, cell) - exact));
        forces.push_back(length(exact));
    });
    return largest(errors) / largest(forces);
}

// Constant in each leaf, with the mean 0.
Field rough_in_leaves(const BoxScene& scene) {
    return [&scene](const Point& at) {
        Point centre = box_at(scene, at).widths;
        for (int axis = 0; axis < 3; ++axis)
            centre[axis] *= std::floor(at[axis] / centre[axis]) + 0.5;
        return rough(centre) - 1;
    };
}

TEST_P(Forces, RoughGasAtAnOpenFaceHasNoFalseImage) {
    std::mt19937 random(1);
    for (const auto& [faces, side_cells] :
         std::vector<std::pair<std::string, int>>{{"oooooo", 16}, {"oooooo", 13}, {"ppmooo", 16}}) {
        const int cells = side_cells;  // clang 14 cannot capture a binding
        // The levels lie in a corner, and so does the gas.
        Box level_1{}, level_2{};
        Point corner{};
        for (int axis = 0; axis < 3; ++axis) {
            const int side = int(random() % 2), wide = faces[2 * axis] == 'p' ? cells : 0;
            corner[axis] = side * cells;
            const auto span = [&](Box& of, int times, int depth) {
                of.first[axis] = side * times * (cells - std::max(depth, wide));
                of.end[axis] = of.first[axis] + times * std::max(depth, wide);
            };
            span(level_1, 2, 12);
            span(level_2, 4, 6);
        }
        const auto in_gas = [&](const Point& at) { return largest(at - corner) < 2; };
        const Field gas = [&](const Point& at) { return in_gas(at) ? rough(at) - 1 : 0; };
        const Hierarchy mesh = mesh_with(faces, {cells, cells, cells}, {{level_1}, {level_2}});
        const BoxScene fine = solved(scene_of(uniform_grid(mesh, 4), gas));
        // A plan for particles has more margins, and larger tiles.
        std::array scenes{scene_of(mesh, gas), scene_of(mesh, gas),
                          scene_of(mesh, gas, Deposit::cic)};
        scenes[1].config.discretisation = Discretisation::amrex;
        for (const BoxScene& scene : scenes) {
            EXPECT_LT(force_error(
                          solved(scene), [&](const Point& at) { return pull_at(fine, at); },
                          [&](const BoxData&, const Point& at) { return in_gas(at); }),
                      5e-4)
                << faces << cells;
        }
    }
}

TEST_P(Forces, RoughGasBesideAnEdgeFeelsWhatItWouldOnAFineGrid) {
    std::mt19937 random(2);
    for (const auto& [faces, cells] : std::vector<std::pair<std::string, int>>{
             {"pppppp", 16}, {"mmddpp", 16}, {"ppmmdd", 15}, {"oooooo", 16}}) {
        const Hierarchy mesh = mesh_with(faces, {cells, cells, cells},
                                         {ragged({{}, {2 * cells, 2 * cells, 2 * cells}}, random)});
        const BoxScene leaves = scene_of(mesh, no_gas);
        const Field gas = rough_in_leaves(leaves);
        const BoxScene fine = solved(scene_of(uniform_grid(mesh, 2), gas));
        const auto error_of = [&](const BoxScene& scene) {
            return force_error(
                solved(scene), [&](const Point& at) { return pull_at(fine, at); },
                [](const BoxData& box, const Point&) { return box.level == 1; });
        };
        EXPECT_LT(error_of(scene_of(mesh, gas)), 0.05) << faces;
        EXPECT_LT(error_of(scene_of(mesh, gas, Deposit::cic)), 0.05)
            << faces << ", the larger tiles";
    }
}

// sin and cos along each axis, so that it suits the faces of "ppmddm".
struct Wave {
    Point lengths;

    Point wavenumbers() const {
        constexpr double pi = std::numbers::pi;
        return {2 * pi / lengths[0], 1.5 * pi / lengths[1], 1.5 * pi / lengths[2]};
    }
    double density(const Point& at) const {
        const Point k = wavenumbers();
        return -(k[0] * k[0] + k[1] * k[1] + k[2] * k[2]) * std::sin(k[0] * at[0] + 1) *
               std::cos(k[1] * at[1]) * std::sin(k[2] * at[2]);
    }
    Point pull(const Point& at) const {
        const Point k = wavenumbers();
        const double x = k[0] * at[0] + 1, y = k[1] * at[1], z = k[2] * at[2];
        return {-k[0] * std::cos(x) * std::cos(y) * std::sin(z),
                k[1] * std::sin(x) * std::sin(y) * std::sin(z),
                -k[2] * std::sin(x) * std::cos(y) * std::cos(z)};
    }
};

TEST_P(Forces, AreOfSecondOrderAtConcaveEdgesMirrorsAndWalls) {
    std::mt19937 random(3);
    for (const Deposit deposit : both_deposits) {
        Hierarchy mesh = mesh_with("ppmddm", {12, 12, 12}, {ragged({{}, {24, 24, 24}}, random)});
        if (deposit == Deposit::tsc) mesh.root_cell_widths = {1, 1.5, 0.75};
        const auto [x, y, z] = mesh.root_widths();
        const Wave wave{{12 * x, 12 * y, 12 * z}};
        std::vector<Point> tracers(40000);
        for (Point& at : tracers) at = anywhere_in({}, wave.lengths, random);
        const auto errors = [&](int times, bool with_tracers) {
            BoxScene scene =
                scene_of(finer(mesh, times), [&](const Point& at) { return wave.density(at); });
            scene.config.deposit = deposit;
            for (const Point& at : std::span(tracers).first(with_tracers ? tracers.size() : 0))
                add_particle(scene, 0, at);
            scene = solved(scene);
            std::vector<double> of_tracers;
            for (std::size_t tracer = 0; tracer < scene.particle_mass.size(); ++tracer)
                of_tracers.push_back(length(pull_on(scene, tracer) - wave.pull(tracers[tracer])));
            return std::pair(force_error(
                                 scene, [&](const Point& at) { return wave.pull(at); },
                                 [](const BoxData&, const Point&) { return true; }),
                             largest(of_tracers));
        };
        // Cells come closer to the corners with each halving, so the order is taken over two.
        const auto coarse = errors(1, true), fine = errors(4, true);
        EXPECT_LT(1.85, std::log2(coarse.first / fine.first) / 2);
        EXPECT_LT(1.85, std::log2(errors(1, false).first / errors(4, false).first) / 2);
        // The coarsest mesh has 12 cells to a wave, too few for a cloud of three.
        EXPECT_LT(1.85, std::log2(errors(2, true).second / fine.second));
    }
}

TEST_P(Forces, InAnOctantAreThoseOfTheWhole) {
    std::mt19937 random(4);
    for (int trial = 0; trial < 4; ++trial) {
        const Deposit deposit = both_deposits[trial % 2];
        const char far = trial < 2 ? 'o' : 'd';
        const std::vector<std::vector<Box>> refined{ragged({{}, {16, 16, 16}}, random),
                                                    {{{}, {8, 8, 8}}}};
        std::vector<std::vector<Box>> mirrored(refined.size());
        BoxScene octant =
            scene_of(mesh_with({'m', far, 'm', far, 'm', far}, {8, 8, 8}, refined), rough, deposit);
        for (int particle = 0; particle < 200; ++particle)
            add_particle(
                octant, 0.1,
                anywhere_in({}, particle % 2 == 0 ? Point{8, 8, 8} : Point{3, 3, 1}, random));

        for (std::size_t level = 0; level < refined.size(); ++level)
            for (const Box& box : refined[level])
                for (int image = 0; image < 8; ++image)
                    for (int axis = 0; axis < 3; ++axis) {
                        if (axis == 0) mirrored[level].emplace_back();
                        const bool flips = (image >> axis & 1) != 0;
                        mirrored[level].back().first[axis] =
                            (16 << level) + (flips ? -box.end[axis] : box.first[axis]);
                        mirrored[level].back().end[axis] =
                            (16 << level) + (flips ? -box.first[axis] : box.end[axis]);
                    }
        BoxScene whole = scene_of(
            mesh_with(std::string(6, far), {16, 16, 16}, mirrored),
            [](const Point& at) {
                return rough({std::fabs(at[0] - 8), std::fabs(at[1] - 8), std::fabs(at[2] - 8)});
            },
            deposit);
        for (int image = 0; image < 8; ++image)
            for (std::size_t particle = 0; particle < octant.particle_mass.size(); ++particle) {
                Point at{};
                for (int axis = 0; axis < 3; ++axis)
                    at[axis] = 8 + (1 - 2 * (image >> axis & 1)) *
                                       octant.particle_position[axis][particle];
                add_particle(whole, 0.1, at);
            }
        octant = solved(octant);
        whole = solved(whole);
        EXPECT_LT(force_error(
                      octant,
                      [&](const Point& at) {
                          return pull_at(whole, at + Point{8, 8, 8});
                      },
                      [](const BoxData&, const Point&) { return true; }),
                  1e-7);
        EXPECT_LT(
            relative_error(
                octant.particle_acceleration,
                std::span(whole.particle_acceleration).first(octant.particle_acceleration.size())),
            1e-7);
    }
}

// The slab's force is linear, but the gas ends with a kink that the two levels resolve differently.
TEST_P(Forces, UniformGasIsNearlyRightWhereAnEdgeMeetsAnOpenFace) {
    std::mt19937 random(5);
    const BoxScene scene =
        solved(scene_of(mesh_with("ppppoo", {16, 16, 16}, {ragged({{}, {32, 32, 32}}, random)}),
                        [](const Point&) { return 1; }));
    std::vector<double> errors;
    scene.for_each_leaf([&](const BoxData& box, Index cell) {
        errors.push_back(length(pull_in(box, cell) - Point{0, 0, 8 - box.centre(cell)[2]}));
    });
    EXPECT_LT(largest(errors), 3e-2);
}

TEST_P(Forces, InSinglePrecisionAreThoseOfDouble) {
    std::mt19937 random(6);
    for (const std::string faces : {"oomopp", "ddmmpp"}) {
        BoxScene scene = scene_of(
            mesh_with(faces, {16, 16, 16},
                      {ragged({{}, {32, 32, 32}}, random), ragged({{}, {24, 24, 24}}, random)}),
            rough, Deposit::tsc);
        for (int particle = 0; particle < 1000; ++particle)
            add_particle(scene, 1, anywhere_in({}, {16, 16, 16}, random));
        const BoxScene single = solved<float>(scene), exact = solved(scene);
        EXPECT_LT(
            relative_error(single.all(&BoxData::acceleration), exact.all(&BoxData::acceleration)),
            force_accuracy<float>);
        EXPECT_LT(relative_error(single.particle_acceleration, exact.particle_acceleration),
                  force_accuracy<float>);
    }
}

}  // namespace
}  // namespace poisson_gravity::test
