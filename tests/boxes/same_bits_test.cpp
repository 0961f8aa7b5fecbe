// How a mesh is cut into boxes, laid out in memory or shared among ranks changes no bit.
#include <map>

#include "support/composite/boxes.hpp"
#include "support/ranks/thread_ranks.hpp"

namespace poisson_gravity::test {
namespace {

Hierarchy as_boxes(Hierarchy hierarchy) {
    for (const std::vector<Corner>& level : std::exchange(hierarchy.levels, {})) {
        std::vector<Box>& boxes = hierarchy.boxes.emplace_back();
        for (const auto& [x, y, z] : level) boxes.push_back({{x, y, z}, {x + 8, y + 8, z + 8}});
    }
    return hierarchy;
}

using BoxBits = OnBackend;

TEST_P(BoxBits, AreThoseOfTheSameMeshAsPatches) {
    for (const char* faces : {"pppppp", "moppom", "ddmmdd"}) {
        SCOPED_TRACE(faces);
        Scene patches = here(small_scene(faces));
        patches.face_potential = {};
        const Hierarchy whole = as_boxes(patches.hierarchy);
        std::map<Point, std::size_t> cell_at;
        patches.density.clear();
        for (const BoxData& box : box_scene(whole, rough).boxes)
            for_each_cell(box.size(), [&](Index cell) {
                cell_at[box.centre(cell)] = patches.density.size();
                patches.density.push_back(rough(box.centre(cell)));
            });
        patches.scale_factors = {};
        const Solution expected = solve<double>(patches);

        unsigned seed = 0;
        for (const Hierarchy& mesh : {whole, cut_up(whole, 2, 1), leaves_of(whole)}) {
            BoxScene scene = here(box_scene(mesh, rough, int(seed)));
            scene.settings.gravitational_constant = patches.gravitational_constant;
            scene.settings.background_density = patches.background_density;
            std::size_t differing = 0;
            for (const BoxData& box :
                 solved(scene, placements(backend()).back(), ++seed == 2).boxes)
                for_each_cell(box.size(), [&](Index cell) {
                    const std::size_t at = cell_at.at(box.centre(cell));
                    differing += box.potential(cell) != expected.potential[at];
                    differing += box.acceleration(cell, 1) !=
                                 expected.acceleration[(at / 512 * 3 + 1) * 512 + at % 512];
                });
            EXPECT_EQ(differing, 0) << "mesh " << seed;
        }
    }
}

// A rank's boxes of a mesh, with their numbers in it.
struct Share {
    Share(const Hierarchy& whole, int rank, int ranks) : own(whole) {
        std::mt19937 random(1);
        std::size_t number = 0;
        for (std::vector<Box>& level : own.boxes)
            for (const Box& box : std::exchange(level, {})) {
                // The last rank has no box.
                if (int(random() % (ranks - 1)) == rank) {
                    level.push_back(box);
                    numbers.push_back(number);
                }
                ++number;
            }
    }

    Hierarchy own;
    std::vector<std::size_t> numbers;
};

// A range takes the results of the step before it, and a regrid comes before the third. Returns the
// scene after each solve.
template <class Real>
std::vector<BoxScene> simulate(std::vector<BoxScene> steps, int ranks, Placement placement) {
    const auto on_rank = [&](int rank, const Connect* connect) {
        const auto share_of = [&](const BoxScene& scene) {
            return Share(scene.hierarchy, rank, connect != nullptr ? ranks : 2);
        };
        HierarchyConfig config = steps[0].config;
        config.execution.memory = memory_of(placement);
        HierarchyPlan<Real> plan =
            connect != nullptr ? HierarchyPlan<Real>(share_of(steps[0]).own, config, (*connect)())
                               : HierarchyPlan<Real>(steps[0].hierarchy, config);
        FieldState state;
        for (std::size_t step = 0; step < steps.size(); ++step) {
            const Share share = share_of(steps[step]);
            if (step == 2) plan.regrid_boxes(0, share.own.boxes);
            BoxScene scene{steps[step].hierarchy, config, steps[step].settings};
            for (const std::size_t number : share.numbers) {
                BoxData& box = scene.boxes.emplace_back(steps[step].boxes[number]);
                if (scene.settings.levels.first == 0) continue;
                box.earlier_potential = box.potential = steps[step - 1].boxes[number].potential;
                box.acceleration = steps[step - 1].boxes[number].acceleration;
            }
            if (rank == 0) {
                scene.particle_mass = steps[step].particle_mass;
                scene.particle_position = steps[step].particle_position;
            }
            scene.settings.state = &state;
            solve_boxes(plan, scene, placement);
            for (std::size_t own = 0; own < scene.boxes.size(); ++own)
                steps[step].boxes[share.numbers[own]] = scene.boxes[own];
            if (rank == 0) steps[step].particle_acceleration = scene.particle_acceleration;
        }
    };
    if (ranks == 1)
        on_rank(0, nullptr);
    else
        on_ranks(ranks, [&](int rank, const Connect& connect) { on_rank(rank, &connect); });
    return steps;
}

BoxScene with_everything(const Hierarchy& hierarchy, Backend backend) {
    BoxScene scene = box_scene(hierarchy, rough, 2);
    scene.config.execution.backend = backend;
    scene.config.execution.threads = 1;
    scene.config.solver.composite = {.tolerance = 0, .max_cycles = 2};
    set_wall_values(scene, rough);
    for (BoxData& box : scene.boxes) {
        box.residual = box.size();
        for (Grid* output : {&box.potential, &box.acceleration, &box.residual,
                             &box.face_gradient[0], &box.face_gradient[1], &box.face_gradient[2]})
            std::ranges::fill(output->values, 0.5);
        const Point at = box.centre({});
        scene.particle_mass.push_back(1e-3);
        for (int axis = 0; axis < 3; ++axis) scene.particle_position[axis].push_back(at[axis]);
    }
    scene.config.max_particles = 1000;
    scene.config.deposit = Deposit::tsc;
    return scene;
}

// Particles outside a range get NaN.
std::vector<double> comparable(std::vector<double> values) {
    std::ranges::replace_if(
        values, [](double value) { return std::isnan(value); }, -77);
    return values;
}

TEST_P(BoxBits, AreThoseOfOneRankThroughASimulation) {
    unsigned seed = 0;
    for (const MeshKind& kind :
         std::vector<MeshKind>{{"ppddmd", {2, 2}},
                               {"moppoo", {4}, true},
                               {"pppppp", {2, 4}, true},
                               {"ppddpp", {2, 2, 2}, false, {17, 13, 10}},
                               {"oopppp", {2, 4}, true, {11, 21, 3}, {0.125, 0.0625, 0.0625}}}) {
        SCOPED_TRACE(kind.faces);
        const BoxScene first = with_everything(random_boxes(kind, ++seed), backend());
        std::vector steps{first, first, with_everything(random_boxes(kind, seed + 10), backend())};
        steps[1].settings.levels.first = 1;
        steps[1].settings.earlier_weight = 0.25;
        steps[1].settings.average_face_gradients = false;
        steps[2].settings.warm_start = true;
        const Placement placement = placements(backend())[seed % placements(backend()).size()];
        const auto run = [&](int ranks) {
            return seed == 2 ? simulate<float>(steps, ranks, placement)
                             : simulate<double>(steps, ranks, placement);
        };
        const std::vector expected = run(1), found = run(4);
        for (std::size_t step = 0; step < steps.size(); ++step) {
            EXPECT_TRUE(std::isfinite(largest(expected[step].all(&BoxData::potential))));
            EXPECT_TRUE(comparable(found[step].all_outputs()) ==
                        comparable(expected[step].all_outputs()))
                << "step " << step;
        }
    }
}

MeshKind random_kind(std::mt19937& random) {
    const std::string fixed = random() % 2 == 0 ? "d" : "o";
    const std::array<std::vector<int>, 4> ratios{{{2}, {2, 2}, {4}, {2, 2, 2}}};
    MeshKind kind{"", ratios[random() % 4], random() % 3 == 0};
    for (int& cells : kind.root_cells) {
        cells = 1 + int(random() % (random() % 2 == 0 ? 7 : 20));
        kind.faces += std::array<std::string, 5>{"pp", "mm", "m" + fixed, fixed + "m",
                                                 fixed + fixed}[random() % 5];
    }
    if (random() % 3 == 0) kind.widths[random() % 3] *= 1.5;
    return kind;
}

// Anywhere in random boxes. The first is a heavy body.
void scatter_particles(BoxScene& scene, std::size_t count, std::mt19937& random) {
    scene.config.max_particles = count;
    scene.particle_mass.clear();
    scene.particle_position = {};
    for (std::size_t particle = 0; particle < count; ++particle) {
        const BoxData& box = scene.boxes[random() % scene.boxes.size()];
        scene.particle_mass.push_back(std::pow(box.widths[0], 3) * (particle == 0 ? 1e3 : 1));
        for (int axis = 0; axis < 3; ++axis) {
            const double cells = double(random() % (16UL * box.size()[axis] + 1)) / 16;
            scene.particle_position[axis].push_back(box.centre({})[axis] +
                                                    (cells - 0.5) * box.widths[axis]);
        }
    }
}

// Of the leaves and the particles that a range has solved.
double change_of_forces(const BoxScene& range, const BoxScene& whole) {
    std::vector<double> found = comparable(range.all(&BoxData::acceleration));
    std::vector<double> expected = whole.all(&BoxData::acceleration);
    for (std::size_t value = 0; value < whole.particle_acceleration.size(); ++value) {
        expected.push_back(whole.particle_acceleration[value]);
        found.push_back(std::isnan(range.particle_acceleration[value])
                            ? expected.back()
                            : range.particle_acceleration[value]);
    }
    return relative_error(found, expected);
}

// Roots of any size, with margins and heavy bodies that come and go.
TEST_P(BoxBits, AreThoseOfOneRankOnRandomMeshesWhereRangesRepeatTheWhole) {
    for (unsigned seed = 0; seed < (runs_big_cases ? 12 : 3); ++seed) {
        std::mt19937 random(seed);
        const MeshKind kind = random_kind(random);
        SCOPED_TRACE(testing::Message() << "seed " << seed << ", " << kind.faces
                                        << testing::PrintToString(kind.root_cells));
        std::vector<BoxScene> steps;
        for (const unsigned mesh : {seed, seed + 1000}) {
            BoxScene scene = with_everything(random_boxes(kind, mesh), backend());
            scene.config.solver.composite = {};
            scene.config.deposit = Deposit(seed % 3);
            scatter_particles(scene, seed % 2 * 40, random);
            scene.settings.warm_start = mesh != seed;
            steps.insert(steps.end(), 2, scene);
            steps.back().settings.levels.first = 1 + random() % kind.ratios.size();
        }
        const std::vector expected = simulate<double>(steps, 1, placements(backend()).back());
        const std::vector found =
            simulate<double>(steps, 3 + int(seed % 3), placements(backend()).back());
        for (std::size_t step = 0; step < steps.size(); ++step)
            EXPECT_TRUE(comparable(found[step].all_outputs()) ==
                        comparable(expected[step].all_outputs()))
                << "step " << step;
        for (const int step : {1, 3})
            EXPECT_LT(change_of_forces(expected[step], expected[step - 1]),
                      2 * force_accuracy<double>)
                << "step " << step;
    }
}

// Most ranks know few of the boxes, and the blocks have many homes.
TEST(BoxesOn64Ranks, GiveTheBitsOfOneWithParticlesRangesAndARegrid) {
    const MeshKind kind{"ooppmo", {2, 2}, false, {70, 9, 12}};
    std::mt19937 random(1);
    std::vector<BoxScene> steps;
    for (const unsigned mesh : {1, 2}) {
        BoxScene scene = with_everything(cut_up(random_boxes(kind, mesh), 3, mesh), Backend::cpu);
        scatter_particles(scene, 40, random);
        scene.settings.warm_start = mesh == 2;
        steps.insert(steps.end(), 2, scene);
        steps.back().settings.levels.first = mesh;
    }
    const std::vector expected = simulate<double>(steps, 1, Placement::pageable);
    const std::vector found = simulate<double>(steps, 64, Placement::pageable);
    for (std::size_t step = 0; step < steps.size(); ++step) {
        EXPECT_TRUE(std::isfinite(largest(expected[step].all(&BoxData::potential))));
        EXPECT_TRUE(comparable(found[step].all_outputs()) ==
                    comparable(expected[step].all_outputs()))
            << "step " << step;
    }
}

// A solve, a warm range, a regrid that surrounds a heavy body, and an evaluation: with margins and
// cubic cells, or with walls and long ones.
std::vector<BoxScene> every_step(bool is_open, Backend backend, int ranks) {
    const MeshKind kind{is_open ? "ppoomo" : "ppddmd",
                        {4},
                        true,
                        {9, 7, 6},
                        {0.0625, 0.0625, is_open ? 0.0625 : 0.125}};
    BoxScene scene = with_everything(random_boxes(kind, 1), backend);
    scene.particle_mass.back() = 0.01;
    std::vector steps(4, scene);
    steps[1].settings.levels.first = 1;
    steps[1].settings.warm_start = steps[2].settings.warm_start = true;
    steps[1].settings.average_face_gradients = false;
    steps[3].settings.evaluate_only = true;
    steps[3].settings.potential_ghost = 0;
    return simulate<double>(steps, ranks, placements(backend).back());
}

TEST_P(BoxBits, AreThoseOfOneRankInAnEvaluation) {
    for (const bool is_open : {false, true})
        EXPECT_TRUE(every_step(is_open, backend(), 3).back().all_outputs() ==
                    every_step(is_open, backend(), 1).back().all_outputs());
}

// A regrid drops what the state knows of added cells, so the range interpolates its boundary.
BoxScene range_after_regrid(const MeshKind& kind, Backend backend, int ranks) {
    std::vector steps(3, with_everything(random_boxes(kind, 3), backend));
    steps[2].settings.levels.first = kind.ratios.size();
    steps[2].settings.earlier_weight = 0.25;
    return simulate<double>(steps, ranks, placements(backend).back()).back();
}

TEST_P(BoxBits, AreThoseOfOneRankInARangeAfterARegrid) {
    for (const MeshKind& kind :
         {MeshKind{"ppddmd", {8}, false, {9, 7, 6}}, MeshKind{"moppoo", {2, 4}, true, {9, 7, 6}}})
        EXPECT_TRUE(comparable(range_after_regrid(kind, backend(), 3).all_outputs()) ==
                    comparable(range_after_regrid(kind, backend(), 1).all_outputs()))
            << kind.faces;
}

// For compute-sanitizer.
using EveryKernelOfBoxes = NeedingGpu<>;

// The cycles are in single precision, in which the backends differ by some tens of epsilons, and a
// digit more in their differences.
TEST_F(EveryKernelOfBoxes, AgreesWithTheCpu) {
    for (const bool is_open : {false, true}) {
        const std::vector found = every_step(is_open, Backend::gpu, 3);
        const std::vector expected = every_step(is_open, Backend::cpu, 1);
        const auto difference = [&](int step, Grid BoxData::*field) {
            return relative_error(found[step].all(field), expected[step].all(field));
        };
        EXPECT_LT(difference(1, &BoxData::potential), 1e-5) << is_open;
        for (const int step : {1, 2, 3})
            EXPECT_LT(difference(step, &BoxData::acceleration), 1e-4) << is_open << step;
    }
}

TEST_F(EveryKernelOfBoxes, AgreesInARangeAfterARegrid) {
    const MeshKind kind{"ppddmd", {4}, false, {9, 7, 6}};
    EXPECT_LT(relative_error(range_after_regrid(kind, Backend::gpu, 3).all(&BoxData::acceleration),
                             range_after_regrid(kind, Backend::cpu, 1).all(&BoxData::acceleration)),
              1e-4);
}

INSTANTIATE_TEST_SUITE_P(, BoxBits, both_backends, backend_name);

}  // namespace
}  // namespace poisson_gravity::test
