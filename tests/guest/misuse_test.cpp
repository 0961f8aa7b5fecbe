// Mistakes with arrays and plans, which must be refused before they do harm.
#include <utility>

#include "guest/scenes.hpp"
#include "support/assertions.hpp"

namespace poisson_gravity::test {
namespace {

using Fields = HierarchyFields<double>;

struct Slot {
    std::string name;
    std::size_t bytes;
    bool written;
    std::function<void(Fields&, std::byte*)> point;
};

// Every array that a composite solve of this scene uses.
std::vector<Slot> slots_of(const Scene& scene) {
    std::vector<Slot> slots;
    const auto add = [&](const std::string& name, std::size_t count, auto member) {
        using Value = std::remove_reference_t<decltype(*member(std::declval<Fields&>()))>;
        slots.push_back({name, count * sizeof(Value), !std::is_const_v<Value>,
                         [=](Fields& fields, std::byte* to) {
                             member(fields) = reinterpret_cast<Value*>(to);
                         }});
    };
    const std::size_t cells = scene.density.size();
    const std::size_t particles = scene.particle_mass.size();
    add(
        "density", cells, [](Fields & f) -> auto& { return f.density; });
    add(
        "potential", cells, [](Fields & f) -> auto& { return f.potential; });
    add(
        "acceleration", 3 * cells, [](Fields & f) -> auto& { return f.acceleration; });
    add(
        "iterations", cells / patch_cells, [](Fields & f) -> auto& { return f.iterations; });
    add(
        "status", cells / patch_cells, [](Fields & f) -> auto& { return f.status; });
    add(
        "mass", particles, [](Fields & f) -> auto& { return f.particles.mass; });
    for (int axis = 0; axis < 3; ++axis)
        add(
            "position", particles, [=](Fields & f) -> auto& { return f.particles.position[axis]; });
    add(
        "particle_potential", particles, [](Fields & f) -> auto& { return f.particle_potential; });
    add(
        "particle_acceleration", 3 * particles,
        [](Fields & f) -> auto& { return f.particle_acceleration; });
    for (int face = 0; face < 6; ++face) {
        const std::string name = std::string("face_potential[") + char('0' + face);
        const std::size_t count = scene.hierarchy.face_cells(face);
        if ((*scene.hierarchy.gravity_faces)[face] == GravityFace::open)
            add(
                name, count, [=](Fields & f) -> auto& { return f.open_face_potential[face]; });
        else
            add(
                name, count, [=](Fields & f) -> auto& { return f.face_potential[face]; });
    }
    return slots;
}

class Overlap : public testing::TestWithParam<GravityFace> {
protected:
    Overlap() {
        scene.hierarchy.gravity_faces.emplace().fill(GetParam());
        scene.config.solver.scheme = Scheme::composite;
        add_particles(scene, Deposit::cic, 4);
        slots = slots_of(scene);
        // One behind the other, with no gap.
        fields.particles.count = 4;
        std::byte* next = reinterpret_cast<std::byte*>(memory.data());
        for (const Slot& slot : slots) slot.point(fields, std::exchange(next, next + slot.bytes));
    }

    Scene scene = scene_of(root_level({16, 8, 8}, mixed_faces, GravityFace::open), 1);
    std::vector<Slot> slots;
    std::vector<double> memory = std::vector<double>(1 << 14);
    Fields fields;
};
INSTANTIATE_TEST_SUITE_P(, Overlap, testing::Values(GravityFace::open, GravityFace::dirichlet));

TEST_P(Overlap, OfAnyTwoArraysByOneValueIsRefusedUnlessBothAreOnlyRead) {
    HierarchyPlan<double> plan(scene.hierarchy, scene.config);
    EXPECT_NO_THROW(plan.submit(fields));
    for (const Slot& first : slots)
        for (const Slot& second : slots) {
            if (&first == &second) continue;
            std::vector<double> shared((first.bytes + second.bytes) / sizeof(double));
            Fields mistaken = fields;
            first.point(mistaken, reinterpret_cast<std::byte*>(shared.data()));
            second.point(mistaken,
                         reinterpret_cast<std::byte*>(&shared[first.bytes / sizeof(double) - 1]));
            const auto submit = [&] { plan.submit(mistaken); };
            if (first.written || second.written) {
                EXPECT_TRUE(throws(ErrorKind::invalid_argument, first.name, submit)) << second.name;
            } else {
                EXPECT_NO_THROW(submit()) << first.name << " and " << second.name;
            }
        }
}

TEST_P(Overlap, OfTheScaleFactorsAndAnOutputIsRefused) {
    fields.potential[5] = 1;
    fields.scale_factors = &fields.potential[5];
    HierarchyPlan<double> plan(scene.hierarchy, scene.config);
    EXPECT_TRUE(throws(ErrorKind::invalid_argument, "scale_factors and potential overlap",
                       [&] { plan.submit(fields); }));
}

void expect_moved_from(std::initializer_list<std::function<void()>> calls) {
    for (const auto& call : calls)
        EXPECT_TRUE(throws(ErrorKind::invalid_argument, "moved from", call));
}

TEST(MovedFrom, ABatchPlanRefusesUntilItGetsAnother) {
    SmallBatch work;
    BatchPlan<float> plan(work.config);
    const std::vector<float> expected = work.solved_by(plan);
    BatchPlan<float> other = std::move(plan);
    // NOLINTNEXTLINE(bugprone-use-after-move)
    const auto submit = [&] { plan.submit(work.batch()); };
    expect_moved_from({submit, [&] { plan.wait(); }, [&] { plan.info(); }});
    plan = std::move(other);
    EXPECT_EQ(work.solved_by(plan), expected);
}

TEST(MovedFrom, AHierarchyPlanRefusesUntilItGetsAnother) {
    const Scene scene = isolated_scene(Scheme::composite);
    SceneArrays<float> arrays(scene, Placement::pageable);
    HierarchyPlan<float> plan(scene.hierarchy, scene.config);
    HierarchyPlan<float> other = std::move(plan);
    // NOLINTNEXTLINE(bugprone-use-after-move)
    expect_moved_from({[&] { plan.submit(arrays.fields()); }, [&] { plan.wait(); },
                       [&] { plan.info(); }, [&] { plan.level_seconds(); },
                       [&] { plan.convergence(); }});
    plan = std::move(other);
    plan.submit(arrays.fields());
    EXPECT_TRUE(arrays.solution() == solve<float>(scene));
}

}  // namespace
}  // namespace poisson_gravity::test
