// What is refused, and in which words.
#include <cmath>

#include "support/composite/checks.hpp"

namespace poisson_gravity::test {
namespace {

AssertionResult is_refused(const Hierarchy& hierarchy, Scheme scheme, const std::string& cause) {
    HierarchyConfig config;
    config.solver.scheme = scheme;
    const AssertionResult by_plan = throws(ErrorKind::invalid_argument, cause,
                                           [&] { HierarchyPlan<float>(hierarchy, config); });
    if (!by_plan) return by_plan;
    return throws(ErrorKind::invalid_argument, cause, [&] { validate(hierarchy, scheme); });
}

TEST(CompositeValidation, NamesFacesThatDoNotGoTogether) {
    const std::pair<const char*, const char*> faults[] = {
        {"pmpppp", "only one gravity face along x is periodic"},
        {"ooooop", "only one gravity face along z is periodic"},
        {"odmmmm", "mix open and dirichlet"},
        {"ooppdm", "mix open and dirichlet"},
        {"mmm?mm", "unknown gravity face along y"}};
    for (const auto& [faces, cause] : faults)
        EXPECT_TRUE(is_refused(box({8, 8, 8}, faces), Scheme::composite, cause));
}

TEST(CompositeValidation, ThePatchMethodRefusesFacesThatItCannotHonour) {
    for (const Scheme scheme : {Scheme::sor, Scheme::mg, Scheme::direct}) {
        for (const std::string faces : {"mooooo", "ppppoo", "dddddd", "mmmmmm"})
            EXPECT_TRUE(is_refused(box({8, 8, 8}, faces), scheme,
                                   "needs six periodic or six open gravity faces"));
    }
}

TEST(CompositeValidation, NamesBadOptions) {
    const std::pair<CompositeOptions, const char*> faults[] = {{{-1e-3, {}}, "tolerance is -0.001"},
                                                               {{NAN, {}}, "tolerance is nan"},
                                                               {{INFINITY, {}}, "tolerance is inf"},
                                                               {{{}, 0}, "max_cycles is 0"}};
    Scene scene = composite_scene(box({8, 8, 8}, "pppppp"));
    for (const auto& [options, cause] : faults) {
        scene.config.solver.composite = options;
        EXPECT_TRUE(throws(ErrorKind::invalid_argument, cause, [&] { solve<double>(scene); }));
    }
}

TEST(CompositeValidation, NamesAnUnknownDiscretisation) {
    Scene scene = composite_scene(box({8, 8, 8}, "pppppp"));
    scene.config.discretisation = Discretisation(2);
    EXPECT_TRUE(throws(ErrorKind::invalid_argument, "allowed: polished, amrex",
                       [&] { solve<double>(scene); }));
}

TEST(CompositeValidation, ABatchHasNoCompositeScheme) {
    BatchConfig config;
    config.max_patches = 1;
    config.solver.scheme = Scheme::composite;
    EXPECT_TRUE(
        throws(ErrorKind::invalid_argument, "composite", [&] { BatchPlan<float>{config}; }));
}

TEST(CompositeValidation, NamesOutputsThatCannotBeGiven) {
    Scene scene = composite_scene(box({8, 8, 8}, "pppppp"));
    add_particles(scene, Deposit::cic, 2);
    SceneArrays<float> arrays(scene, Placement::pageable);
    HierarchyFields<float> fields = arrays.fields();
    fields.acceleration = nullptr;
    HierarchyPlan<float> plan(scene.hierarchy, scene.config);
    EXPECT_TRUE(throws(ErrorKind::invalid_argument, "from the acceleration array, which is null",
                       [&] { plan.submit(fields); }));

    scene.config.solver.scheme = Scheme::direct;
    plan = {scene.hierarchy, scene.config};
    fields.particle_acceleration = fields.particle_potential = nullptr;
    std::array asking{fields, fields};
    asking[0].face_potential[2] = fields.density;
    asking[1].open_face_potential[5] = fields.potential;
    for (const HierarchyFields<float>& too_much : asking)
        EXPECT_TRUE(throws(ErrorKind::invalid_argument, "only the composite scheme has",
                           [&] { plan.submit(too_much); }));
    EXPECT_TRUE(throws(ErrorKind::invalid_argument, "only the composite scheme converges",
                       [&] { plan.convergence(); }));
}

}  // namespace
}  // namespace poisson_gravity::test
