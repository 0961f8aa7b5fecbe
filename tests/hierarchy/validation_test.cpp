#include <cmath>
#include <functional>
#include <limits>
#include <string>

#include "support/assertions.hpp"
#include "support/scene.hpp"

namespace poisson_gravity::test {
namespace {

// A periodic root of 2 x 2 x 2 patches with one of them refined.
Scene valid_scene() {
    Hierarchy hierarchy = root_level({16, 16, 16}, periodic_faces, GravityFace::periodic);
    add_children({0, 0, 0}, hierarchy.levels.emplace_back());
    return scene_of(hierarchy, 0);
}

void expect_refusal(const std::string& cause, const std::function<void()>& attempt) {
    EXPECT_TRUE(throws(ErrorKind::invalid_argument, cause, attempt));
}

template <class Value>
struct Fault {
    const char* cause;
    void (*apply)(Value&);
};

TEST(Validation, NamesWhatIsWrongWithAHierarchy) {
    using H = Hierarchy;
    using Limits = std::numeric_limits<std::int64_t>;
    const Fault<H> faults[] = {
        {"12 cells along y", [](H& h) { h.root_cells[1] = 12; }},
        {"-8 cells along z", [](H& h) { h.root_cells[2] = -8; }},
        {"from 8 to 1048576", [](H& h) { h.root_cells[0] = 1 << 30; }},
        {"to tile the domain", [](H& h) { h.root_cells.fill(max_root_cells); }},
        {"has 7 patches, but it takes 8", [](H& h) { h.levels[0].pop_back(); }},
        {"cell size is 0", [](H& h) { h.root_cell_size = 0; }},
        {"cell size is nan", [](H& h) { h.root_cell_size = NAN; }},
        {"only one face along y", [](H& h) { h.gas_faces[3] = Boundary::outflow; }},
        {"unknown boundary along x", [](H& h) { h.gas_faces[0] = Boundary(9); }},
        {"gravity_faces must be given", [](H& h) { h.gravity_faces.reset(); }},
        {"number of levels is 0", [](H& h) { h.levels.clear(); }},
        {"number of levels is 33", [](H& h) { h.levels.resize(33); }},
        {"patch 2 of level 1, at cell (4, 8, 0), does not", [](H& h) { h.levels[1][2][0] = 4; }},
        {"outside the domain of 32 x 32 x 32", [](H& h) { h.levels[1][0][2] = 32; }},
        {"outside the domain", [](H& h) { h.levels[0][0][1] = -8; }},
        {"outside the domain", [](H& h) { h.levels[1][0][0] = Limits::min(); }},
        {"outside the domain", [](H& h) { h.levels[1][0][0] = Limits::max() - 7; }},
        {"overlaps patch 1", [](H& h) { h.levels[1][5] = h.levels[1][1]; }},
        {"no parent on level 1",
         [](H& h) {
             h.levels.emplace_back(1, Corner{32, 0, 0});
         }},
        {"no neighbour at cell (24, 24, 24)", [](H& h) { h.levels.emplace_back(1); }},
    };
    EXPECT_NO_THROW(validate(valid_scene().hierarchy));
    for (const Fault<H>& fault : faults) {
        Hierarchy hierarchy = valid_scene().hierarchy;
        fault.apply(hierarchy);
        expect_refusal(fault.cause, [&] { validate(hierarchy, Scheme::direct); });
        expect_refusal(fault.cause, [&] { HierarchyPlan<float>(hierarchy, valid_scene().config); });
    }
}

TEST(Validation, SpeaksOfTheCallersLargePatches) {
    using H = Hierarchy;
    const Fault<H> faults[] = {
        {"the patch size is 12; allowed: 8, 16, 32", [](H& h) { h.patch_size = 12; }},
        {"48 cells along y; allowed: a multiple of 32", [](H& h) { h.root_cells[1] = 48; }},
        {"has 7 patches, but it takes 8", [](H& h) { h.levels[0].pop_back(); }},
        {"patch 2 of level 1, at cell (16, 32, 0), does not start at a multiple of 32",
         [](H& h) { h.levels[1][2][0] = 16; }},
        {"outside the domain of 128 x 128 x 128",
         [](H& h) { h.levels[1][0][0] = std::numeric_limits<std::int64_t>::max() - 31; }},
        {"patch 5 of level 1, at cell (32, 0, 0), overlaps patch 1",
         [](H& h) { h.levels[1][5] = h.levels[1][1]; }},
        {"no neighbour at cell (96, 96, 96)", [](H& h) { h.levels.emplace_back(1); }},
        {"no neighbour at cell (64, 0, 0)",
         [](H& h) {
             h.levels.emplace_back(1, Corner{64, 64, 64});
         }},
    };
    const Hierarchy valid = enlarged(valid_scene().hierarchy, 32);
    EXPECT_NO_THROW(validate(valid, Scheme::direct));
    for (const Fault<H>& fault : faults) {
        Hierarchy hierarchy = valid;
        fault.apply(hierarchy);
        expect_refusal(fault.cause, [&] { validate(hierarchy, Scheme::direct); });
    }
}

TEST(Validation, AParentNeedsNoNeighboursBeyondANonPeriodicFace) {
    Hierarchy hierarchy = valid_scene().hierarchy;
    hierarchy.gas_faces = mixed_faces;
    hierarchy.levels.emplace_back(1, Corner{0, 0, 0});
    EXPECT_NO_THROW(validate(hierarchy, Scheme::direct));
}

TEST(Validation, NamesWhatIsWrongWithTheSettings) {
    using C = HierarchyConfig;
    const Fault<C> faults[] = {
        {"limiter is -1", [](C& c) { c.limiter = -1; }},
        {"self_cell_weight", [](C& c) { c.self_cell_weight = INFINITY; }},
        {"max_particles", [](C& c) { c.max_particles = SIZE_MAX; }},
        {"unknown deposit", [](C& c) { c.deposit = Deposit(3); }},
        {"omega is 2.5", [](C& c) { c.solver.sor.omega = 2.5; }},
        {"need the GPU backend", [](C& c) { c.execution.memory = Memory::device; }},
    };
    for (const Fault<C>& fault : faults) {
        HierarchyConfig config;
        fault.apply(config);
        expect_refusal(fault.cause,
                       [&] { HierarchyPlan<double>(valid_scene().hierarchy, config); });
    }
}

TEST(Validation, NamesWhatIsWrongWithTheFields) {
    using F = HierarchyFields<float>;
    static constexpr std::array scale_factors{1.0, 0.0};
    const Fault<F> faults[] = {
        {"density and potential arrays", [](F& f) { f.density = nullptr; }},
        {"the same array", [](F& f) { f.density = f.potential; }},
        {"gravitational_constant", [](F& f) { f.gravitational_constant = NAN; }},
        {"background_density", [](F& f) { f.background_density = INFINITY; }},
        {"density_floor", [](F& f) { f.density_floor = NAN; }},
        {"scale factor of level 1 is 0", [](F& f) { f.scale_factors = scale_factors.data(); }},
        {"made for at most 5", [](F& f) { f.particles.count = 6; }},
        {"three position arrays", [](F& f) { f.particles.position[2] = nullptr; }},
    };
    Scene scene = valid_scene();
    add_particles(scene, Deposit::cic, 2);
    SceneArrays<float> arrays(scene, Placement::pageable);
    HierarchyPlan<float> plan(scene.hierarchy, scene.config);
    for (const Fault<F>& fault : faults) {
        F fields = arrays.fields();
        fault.apply(fields);
        expect_refusal(fault.cause, [&] { plan.submit(fields); });
    }
}

}  // namespace
}  // namespace poisson_gravity::test
