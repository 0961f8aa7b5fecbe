// The caller's arrays as they are: blocks with ghost cells and several fields.
#include <cmath>

#include "simulation/scenes.hpp"

namespace poisson_gravity::test {
namespace {

class Blocks : public OnBackend {};
INSTANTIATE_TEST_SUITE_P(, Blocks, both_backends, backend_name);

constexpr int room = 3;  // ghost layers
constexpr int side = 8 + 2 * room;
constexpr double untouched = 12345;

// Each cell has the density, the potential, three components of the acceleration and one more
// value.
struct Layout {
    static constexpr int density = 0, potential = 1, acceleration = 2, fields = 6;
    Strides strides;

    std::size_t index(std::size_t patch, int field, const Corner& at = {}) const {
        return patch * strides.patch + field * strides.component + (at[0] + room) * strides.x +
               (at[1] + room) * strides.y + (at[2] + room) * strides.z;
    }
    std::size_t own(std::size_t cell, int field) const {
        const auto within = std::int64_t(cell % patch_cells);
        return index(cell / patch_cells, field, {within % 8, within / 8 % 8, within / 64});
    }
};
constexpr Layout field_by_field{block_strides(side, Layout::fields)};
constexpr Layout cell_by_cell_with_z_fastest{{6L * side * side, 6L * side, 6, 1, 6L * cubed(side)}};

template <class Change>
std::vector<double> solved_block(const Scene& scene, const Layout& layout, Placement placement,
                                 const Change& change) {
    std::vector<double> values(scene.hierarchy.patches() * layout.strides.patch, untouched);
    for (std::size_t cell = 0; cell < scene.density.size(); ++cell)
        values[layout.own(cell, Layout::density)] = scene.density[cell];
    GuardedArray<double> block(values, placement);
    SceneArrays<double> others(scene, placement);
    HierarchyFields<double> fields = others.fields();
    fields.density = block.data() + layout.index(0, Layout::density);
    fields.potential = block.data() + layout.index(0, Layout::potential);
    fields.acceleration = block.data() + layout.index(0, Layout::acceleration);
    fields.density_strides = fields.potential_strides = fields.acceleration_strides =
        layout.strides;
    HierarchyPlan<double> plan = plan_for<double>(scene, placement);
    fields.state = &scene.state;
    change(fields, plan);
    plan.submit(fields);
    plan.wait();
    return block.values();
}

TEST_P(Blocks, GiveTheBitsOfPackedArraysAndKeepAllElse) {
    for (const Scheme scheme : both_methods)
        for (const Placement placement : placements(backend()))
            for (const Layout& layout : {field_by_field, cell_by_cell_with_z_fastest}) {
                const Scene scene = here(scene_for(scheme, false, 1));
                const Solution packed = solve<double>(scene);
                const std::vector<double> found =
                    solved_block(scene, layout, placement, [](auto&, auto&) {});
                std::vector<double> expected(found.size(), untouched);
                for (std::size_t cell = 0; cell < scene.density.size(); ++cell) {
                    expected[layout.own(cell, Layout::density)] = scene.density[cell];
                    expected[layout.own(cell, Layout::potential)] = packed.potential[cell];
                    for (int axis = 0; axis < 3; ++axis)
                        expected[layout.own(cell, Layout::acceleration + axis)] =
                            packed.acceleration[component_index(cell, axis)];
                }
                EXPECT_TRUE(found == expected) << int(scheme) << int(placement) << layout.strides.x;
            }
}

// Calls visit(cell, value, own) for each cell of each patch's padded potential. It may leave out
// the first layer beside each face.
template <class Visit>
void for_each_padded_cell(const Scene& scene, Placement placement, const Visit& visit,
                          bool with_first_layer = true) {
    // The refined levels are solved a second time, from the root's potential with its ghost cells.
    const std::vector<double> block =
        solved_block(scene, field_by_field, placement, [](auto& fields, auto& plan) {
            fields.potential_ghost = room;
            fields.levels.last = 0;
            plan.submit(fields);
            plan.wait();
            fields.levels = {1};
        });
    const Leaves leaves(scene.hierarchy);
    for (std::size_t patch = 0; patch < scene.hierarchy.patches(); ++patch)
        for (int number = 0; number < cubed(side); ++number) {
            const Corner at{number % side - room, number / side % side - room,
                            number / side / side - room};
            std::int64_t steps = 0;
            for (const std::int64_t along : at)
                steps += std::abs(along - std::clamp<std::int64_t>(along, 0, 7));
            if (steps == 1 && !with_first_layer) continue;
            const MeshCell cell = leaves.cell(patch * patch_cells)
                                      .moved(0, int(at[0]))
                                      .moved(1, int(at[1]))
                                      .moved(2, int(at[2]));
            const auto own = [&](std::size_t index) {
                return block[field_by_field.own(index, Layout::potential)];
            };
            visit(cell, block[field_by_field.index(patch, Layout::potential, at)], own);
        }
}

// Every rule for a ghost cell is exact for it, and so is the composite equation.
TEST_P(Blocks, GhostCellsContinueALinearPotential) {
    const Field plane = [](const Point& at) { return 3 + at[0] - 2 * at[1] + 0.5 * at[2]; };
    Scene scene = here(composite_scene(ragged(box({16, 8, 16}, "dddddd"), 3, 8, 1)));
    std::ranges::fill(scene.density, 0);
    set_face_potential(scene, plane);
    const Leaves leaves(scene.hierarchy);
    for (const Placement placement : placements(backend())) {
        double worst = 0;
        for_each_padded_cell(
            scene, placement, [&](const MeshCell& cell, double value, const auto&) {
                const auto centre = [&](int axis) {
                    return (double(cell.at[axis]) + 0.5) * leaves.width(cell.level);
                };
                worst =
                    largest(std::array{worst, value - plane({centre(0), centre(1), centre(2)})});
            });
        // Three cells beyond a corner, the parabolas magnify the solve's error 31^3 times.
        EXPECT_LT(worst, 3e4 * 10 * accuracy<double>);
    }
}

// The composite solve's first layer is its equation's own, which tests/boxes checks.
TEST_P(Blocks, GhostCellsAreNeighboursImagesOrParabolasThroughTheCoarserLevel) {
    for (const Scene& scene :
         {here(scene_for(Scheme::direct, true, 1)), here(small_scene("mmppmd"))}) {
        const bool mirrors = scene.config.solver.scheme == Scheme::composite;
        const Leaves leaves(scene.hierarchy);
        const auto find = [&](MeshCell cell) {
            for (const int axis : {0, 2})
                if (mirrors && cell.at[axis] < 0) cell.at[axis] = -1 - cell.at[axis];
            if (const std::int64_t cells = leaves.cells_along(0, cell.level);
                mirrors && cell.at[0] >= cells)
                cell.at[0] = 2 * cells - 1 - cell.at[0];
            return leaves.find(cell);
        };
        std::array<int, 2> checked{};
        for_each_padded_cell(
            scene, placements(backend()).back(),
            [&](const MeshCell& cell, double value, const auto& own) {
                if (mirrors && cell.at[2] >= leaves.cells_along(2, cell.level) - 2) return;
                double expected = 0;
                const std::optional<std::size_t> same = find(cell);
                for (int point = 0; point < 27 && !same; ++point) {
                    MeshCell coarse = cell.parent();
                    double weight = 1;
                    for (int axis = 0, digits = point; axis < 3; ++axis, digits /= 3) {
                        const int step = digits % 3 - 1;
                        coarse = coarse.moved(axis, step);
                        weight *= (step == 0                                  ? 30
                                   : (step > 0) == ((cell.at[axis] & 1) != 0) ? 5
                                                                              : -3) /
                                  32.0;
                    }
                    expected += weight * own(find(coarse).value());
                }
                ++checked[same ? 0 : 1];
                ASSERT_NEAR(value, same ? own(*same) : expected, same ? 0 : 1e-12);
            },
            !mirrors);
        EXPECT_GT(std::ranges::min(checked), 1000);
    }
}

TEST_P(Blocks, AreRefusedIfTheirFieldsOverlap) {
    const Scene scene = here(scene_for(Scheme::direct, true, 1));
    const auto refuses = [&](const std::string& reason, const auto& change) {
        return throws(ErrorKind::invalid_argument, reason, [&] {
            solved_block(scene, field_by_field, Placement::pageable,
                         [&](auto& fields, auto&) { change(fields); });
        });
    };
    EXPECT_TRUE(refuses("potential and acceleration overlap",
                        [](auto& f) { f.potential = f.acceleration + cubed(side); }));
    EXPECT_TRUE(refuses("potential needs 4 ghost", [](auto& f) { f.potential_ghost = 4; }));
    EXPECT_TRUE(refuses("potential_ghost is 5", [](auto& f) { f.potential_ghost = 5; }));
    EXPECT_TRUE(refuses("none may be negative", [](auto& f) { f.density_strides.y = -8; }));
    EXPECT_TRUE(
        refuses("acceleration is written", [](auto& f) { f.acceleration_strides.component = 0; }));
}

TEST_P(Blocks, ThePatchMethodSamplesItsFieldsWithEachParticlesCloud) {
    Scene scene = here(scene_for(Scheme::direct, true, 3));
    add_particles(scene, Deposit::tsc, 60);
    const Solution solution = solve<double>(scene);
    const Leaves leaves(scene.hierarchy);
    Scene nearest = scene;
    nearest.config.deposit = Deposit::ngp;
    for (std::size_t particle = 0; particle < 60; ++particle) {
        const Share home =
            std::ranges::max(cloud_of(leaves, nearest, particle), {}, &Share::weight);
        const int home_level = leaves.cell(home.index).level;
        double potential = 0;
        Point pull{};
        for (const Share& share : cloud_of(leaves, scene, particle)) {
            // A covered cell has a value of its own here, not the mean of its children.
            const MeshCell cell = leaves.cell(share.index);
            const std::size_t index =
                cell.level > home_level ? leaves.find(cell.parent()).value() : share.index;
            potential += share.weight * solution.potential[index];
            for (int axis = 0; axis < 3; ++axis)
                pull[axis] += share.weight * solution.acceleration[component_index(index, axis)];
        }
        EXPECT_NEAR(solution.particle_potential[particle], potential, 1e-12);
        for (int axis = 0; axis < 3; ++axis)
            EXPECT_NEAR(solution.particle_acceleration[3 * particle + axis], pull[axis], 1e-12);
    }
}

}  // namespace
}  // namespace poisson_gravity::test
