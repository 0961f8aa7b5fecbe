// How a mesh is cut into boxes, laid out in memory or shared among ranks changes no bit.
#include <map>

#include "support/composite/boxes.hpp"
#include "support/thread_ranks.hpp"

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

// A whole solve, a blended range, a regrid, and a warm start. Returns the scene after each solve.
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
                if (step == 1)
                    box.earlier_potential = box.potential = steps[0].boxes[number].potential;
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

// For compute-sanitizer.
using EveryKernelOfBoxes = NeedingGpu<>;

TEST_F(EveryKernelOfBoxes, AgreesWithTheCpu) {
    const auto run = [](Backend backend, int ranks, double depth) {
        std::vector steps(
            2, with_everything(
                   random_boxes({"ppddmd", {4}, true, {9, 7, 6}, {0.0625, 0.0625, depth}}, 1),
                   backend));
        steps[1].settings.levels.first = 1;
        steps[1].settings.warm_start = true;
        steps[1].settings.average_face_gradients = false;
        return simulate<double>(steps, ranks, placements(backend).back())[1].all(
            &BoxData::potential);
    };
    // The cycles are in single precision, in which the backends differ by some tens of epsilons.
    for (const double depth : {0.0625, 0.125})
        EXPECT_LT(relative_error(run(Backend::gpu, 3, depth), run(Backend::cpu, 1, depth)), 1e-5);
}

INSTANTIATE_TEST_SUITE_P(, BoxBits, both_backends, backend_name);

}  // namespace
}  // namespace poisson_gravity::test
