// What the tests of a running simulation share.
#pragma once

#include <span>

#include "support/composite/checks.hpp"

namespace poisson_gravity::test {

inline constexpr std::array both_methods{Scheme::direct, Scheme::composite};

// On a random mesh that suits the method. The box is the same for every seed.
inline Scene scene_for(Scheme scheme, bool periodic, unsigned seed, int depth = 3) {
    Scene scene =
        scheme == Scheme::composite
            ? composite_scene(
                  ragged(box({16, 24, 16}, periodic ? "pppppp" : "moppoo"), depth, 6, seed), seed)
            : random_scene({16, 24, 16}, periodic ? periodic_faces : mixed_faces,
                           periodic ? GravityFace::periodic : GravityFace::open, seed);
    scene.config.solver.scheme = scheme;
    return scene;
}

inline std::vector<std::vector<Corner>> levels_from(const Scene& scene, std::size_t first) {
    return {scene.hierarchy.levels.begin() + std::ptrdiff_t(first), scene.hierarchy.levels.end()};
}

inline std::size_t patches_before(const Hierarchy& hierarchy, std::size_t level) {
    std::size_t patches = 0;
    for (const auto& corners : std::span(hierarchy.levels).first(level)) patches += corners.size();
    return patches;
}

template <class Real>
HierarchyPlan<Real> plan_for(Scene scene, Placement placement = Placement::pageable) {
    scene.config.execution.memory = memory_of(placement);
    return {scene.hierarchy, scene.config};
}

// change(fields) has the last word. `potential` fills that array beforehand.
template <class Real, class Change>
Solution solve_with(HierarchyPlan<Real>& plan, const Scene& scene, Placement placement,
                    const std::vector<double>& potential, const Change& change) {
    SceneArrays<Real> arrays(scene, placement);
    HierarchyFields<Real> fields = arrays.fields();
    const std::vector<Real> rounded(potential.begin(), potential.end());
    if (!rounded.empty()) copy_values(fields.potential, rounded.data(), rounded.size(), placement);
    fields.state = &scene.state;
    change(fields);
    plan.submit(fields);
    plan.wait();
    Solution solution = arrays.solution();
    if (scene.config.solver.scheme == Scheme::composite) solution.convergence = plan.convergence();
    return solution;
}

template <class Real>
Solution solve_with(HierarchyPlan<Real>& plan, const Scene& scene,
                    Placement placement = Placement::pageable) {
    return solve_with(plan, scene, placement, {}, [](HierarchyFields<Real>&) {});
}

}  // namespace poisson_gravity::test
