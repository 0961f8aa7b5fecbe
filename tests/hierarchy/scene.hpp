// Small hierarchies with their fields, and how the tests solve and compare them.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <vector>

#include "poisson_gravity/poisson_gravity.hpp"

namespace poisson_gravity::test {

inline constexpr int patch_cells = 512;
using Faces = std::array<Boundary, 6>;
inline constexpr Faces periodic_faces{};
inline constexpr Faces mixed_faces{Boundary::reflecting, Boundary::outflow,    Boundary::diode,
                                   Boundary::reflecting, Boundary::reflecting, Boundary::outflow};

struct Scene {
    Hierarchy hierarchy;
    HierarchyConfig config;
    double gravitational_constant = 0.7;
    double background_density = 0;
    double density_floor = 0;
    std::vector<double> scale_factors;
    std::vector<double> density;
    std::vector<double> particle_mass;
    std::array<std::vector<double>, 3> particle_position;
};

// The outputs in double, whatever the precision of the solve.
struct Solution {
    std::vector<double> potential;
    std::vector<double> acceleration;
    std::vector<std::int32_t> iterations;
    std::vector<PatchStatus> status;

    bool operator==(const Solution&) const = default;
};

// A root level alone, in array order.
Hierarchy root_level(std::array<int, 3> cells, Faces faces, RootGravity gravity);
// Appends the first `count` children of a patch.
void add_children(const Corner& parent, std::vector<Corner>& level, int count = 8);

// Rough densities that a float holds exactly. They span signs of slope and sizes of step, which
// reaches every branch of the limiter.
Scene scene_of(const Hierarchy& hierarchy, unsigned seed);
// Up to three refined levels, with their patches in random order and some groups incomplete.
Scene random_scene(std::array<int, 3> cells, Faces faces, RootGravity gravity, unsigned seed);
// The box and the boundaries follow from the seed too.
Scene random_scene(unsigned seed);
void add_particles(Scene& scene, Deposit deposit, std::size_t count);

// The arrays of one solve, with the outputs poisoned.
template <class Real>
class SceneArrays {
public:
    SceneArrays(const Scene& scene, Placement placement);
    HierarchyFields<Real> fields();
    Solution solution() const;

private:
    const Scene& scene_;
    Placement placement_;
    Array<Real> density_, potential_, acceleration_;
    Array<std::int32_t> iterations_;
    Array<PatchStatus> status_;
    Array<double> mass_, x_, y_, z_;
};

template <class Real>
Solution solve(const Scene& scene, Placement placement = Placement::pageable);

// max|a - b| / max|b| on the level where that is largest; NaN if any value is.
double worst_level_error(const Hierarchy& hierarchy, const std::vector<double>& a,
                         const std::vector<double>& b);

bool has_gpu();

// A test that runs on both backends.
class OnBackend : public testing::TestWithParam<Backend> {
protected:
    void SetUp() override {
        if (GetParam() == Backend::gpu && !has_gpu()) GTEST_SKIP() << "no GPU";
    }

    static Scene here(Scene scene) {
        scene.config.execution.backend = GetParam();
        return scene;
    }
};

inline const auto both_backends = testing::Values(Backend::cpu, Backend::gpu);
inline std::string backend_name(const testing::TestParamInfo<Backend>& backend) {
    return backend.param == Backend::cpu ? "cpu" : "gpu";
}

}  // namespace poisson_gravity::test
