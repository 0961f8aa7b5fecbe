// wait() reports a hierarchy's solve that has failed, unless the caller has taken charge of it.
#include <cmath>

#include "simulation/scenes.hpp"

namespace poisson_gravity::test {
namespace {

class FailedSolve : public OnBackend {
protected:
    // It is reported once, although a sound solve follows it, and not at all with a status array.
    static void expect_reported(const Scene& scene, ErrorKind kind, const std::string& message,
                                const Scene* sound = nullptr) {
        for (const Placement placement : placements(backend())) {
            HierarchyPlan<double> plan = plan_for<double>(scene, placement);
            SceneArrays<double> arrays(scene, placement);
            SceneArrays<double> later(sound != nullptr ? *sound : scene, placement);
            plan.submit(without_status(arrays.fields()));
            if (sound != nullptr) plan.submit(without_status(later.fields()));
            EXPECT_TRUE(throws(kind, message, [&] { plan.wait(); })) << int(placement);
            EXPECT_NO_THROW(plan.wait());
            EXPECT_NE(solve_with(plan, scene, placement).status.back(), PatchStatus::converged);
        }
    }

    static void solve_without_status(const Scene& scene) {
        HierarchyPlan<double> plan = plan_for<double>(scene);
        SceneArrays<double> arrays(scene, Placement::pageable);
        plan.submit(without_status(arrays.fields()));
        plan.wait();
    }

    static HierarchyFields<double> without_status(HierarchyFields<double> fields) {
        fields.status = nullptr;
        return fields;
    }
};
INSTANTIATE_TEST_SUITE_P(, FailedSolve, both_backends, backend_name);

TEST_P(FailedSolve, WithADensityThatIsNotFinite) {
    for (const Scheme scheme : {Scheme::composite, Scheme::direct, Scheme::sor}) {
        const Scene sound = here(scene_for(scheme, true, 2));
        Scene scene = sound;
        scene.density.back() = NAN;
        const std::string level = std::to_string(scene.hierarchy.levels.size() - 1);
        // The patch method's root holds the leaf's mass too.
        expect_reported(scene, ErrorKind::invalid_argument,
                        "not finite on level " + (scheme == Scheme::composite ? level : "0"),
                        &sound);
    }
}

TEST_P(FailedSolve, WithAParticleOutsideTheBox) {
    for (const Scheme scheme : both_methods) {
        Scene sound = here(scene_for(scheme, false, 2));
        add_particles(sound, Deposit::cic, 9);
        Scene scene = sound;
        scene.particle_position[0][4] = scene.particle_position[0][7] = -0.01;
        expect_reported(scene, ErrorKind::invalid_argument, "particle 4 has a mass or position",
                        &sound);
    }
}

TEST_P(FailedSolve, AtALimitUnlessTheCountIsFixed) {
    for (const Scheme scheme : {Scheme::composite, Scheme::mg, Scheme::sor}) {
        Scene scene = here(scene_for(scheme, true, 2));
        SolverOptions& options = scene.config.solver;
        options.composite.max_cycles = options.multigrid.max_cycles = 2;
        options.sor.max_iterations = 2;
        expect_reported(scene, ErrorKind::not_converged,
                        scheme == Scheme::composite ? "stopped at max_cycles = 2"
                                                    : "level 1, patch 0 has not converged");

        options.composite.tolerance = options.multigrid.tolerance = 0;
        options.sor.min_iterations = 2;
        EXPECT_NO_THROW(solve_without_status(scene));
        scene.density.back() = INFINITY;
        EXPECT_TRUE(throws(ErrorKind::invalid_argument, "not finite",
                           [&] { solve_without_status(scene); }));
    }
}

TEST_P(FailedSolve, IsReportedByARegridWhichThenKeepsTheMesh) {
    const Scene sound = here(scene_for(Scheme::composite, true, 2));
    Scene scene = sound;
    scene.density.back() = NAN;
    HierarchyPlan<double> plan = plan_for<double>(scene);
    SceneArrays<double> arrays(scene, Placement::pageable);
    plan.submit(without_status(arrays.fields()));
    EXPECT_TRUE(throws(ErrorKind::invalid_argument, "not finite", [&] { plan.regrid(1, {}); }));
    EXPECT_TRUE(solve_with(plan, sound) == solve<double>(sound));
}

}  // namespace
}  // namespace poisson_gravity::test
