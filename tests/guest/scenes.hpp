// What the host of these tests asks for.
#pragma once

#include "support/scene.hpp"

namespace poisson_gravity::test {

inline constexpr std::array both_methods{Scheme::direct, Scheme::composite};

inline Scene isolated_scene(Scheme scheme, int threads = 3) {
    Scene scene = random_scene({16, 16, 8}, mixed_faces, GravityFace::open, 9);
    add_particles(scene, Deposit::cic, 20);
    scene.config.solver.scheme = scheme;
    scene.config.execution.threads = threads;
    return scene;
}

// More patches than one thread takes.
struct SmallBatch {
    explicit SmallBatch(int threads = 3) {
        config.max_patches = patches;
        config.execution.threads = threads;
    }

    Batch<float> batch() {
        return {.patches = patches,
                .density = density.data(),
                .coarse_potential = coarse.data(),
                .potential = potential.data(),
                .status = status.data()};
    }

    std::vector<float> solved_by(BatchPlan<float>& plan) {
        potential = poison<float>(potential.size());
        plan.submit(batch());
        plan.wait();
        return potential;
    }

    static constexpr std::size_t patches = 64;
    BatchConfig config;
    std::vector<float> density = std::vector<float>(patches * config.geometry.density_size(), 0.3F);
    std::vector<float> coarse = std::vector<float>(patches * config.geometry.coarse_size());
    std::vector<float> potential = std::vector<float>(patches * config.geometry.output_size());
    std::vector<PatchStatus> status = std::vector<PatchStatus>(patches);
};

}  // namespace poisson_gravity::test
