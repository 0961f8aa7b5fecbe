// The calls of analysis.hpp on patches and in single precision. Python's tests have the rest.
#include "poisson_gravity/analysis.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "support/assertions.hpp"

namespace poisson_gravity::test {
namespace {

AssertionResult is_refused(const std::function<void()>& act, const std::string& words) {
    return throws(ErrorKind::invalid_argument, words, act);
}

// A point mass of 2 in a unit cube, whose middle is refined.
template <class Real>
class LoneMass : public testing::Test {
protected:
    static constexpr std::size_t patches = 64 + 64, cells = 512;

    LoneMass() {
        mesh.root_cells = {32, 32, 32};
        mesh.root_cell_size = 1.0 / 32;
        mesh.gravity_faces = all_faces(GravityFace::open);
        for (const int first : {0, 16}) {
            std::vector<Corner>& level = mesh.levels.emplace_back();
            for (int patch = 0; patch < 64; ++patch)
                level.push_back(
                    {first + patch % 4 * 8, first + patch / 4 % 4 * 8, first + patch / 16 * 8});
        }
        config.max_particles = 1;
        fields.particles = {1, &mass, {place.data(), place.data() + 1, place.data() + 2}};
        fields.density = density.data();
        fields.potential = potential.data();
    }

    void solve() {
        HierarchyPlan<Real> plan(mesh, config);
        plan.submit(fields);
        plan.wait();
    }

    double mass = 2;
    std::array<double, 3> place{0.49, 0.52, 0.5};
    Hierarchy mesh;
    HierarchyConfig config;
    std::vector<Real> density = std::vector<Real>(patches * cells), potential = density;
    HierarchyFields<Real> fields;
};
using Precisions = testing::Types<float, double>;
TYPED_TEST_SUITE(LoneMass, Precisions);

TYPED_TEST(LoneMass, IsSampledInsideAndFarOutside) {
    this->fields.background_density = 3;
    std::ranges::fill(this->density, 3);
    this->solve();
    const Sampler sampler(this->mesh, this->config, this->fields);
    for (const double distance : {0.35, 0.7, 5.0, 1e5}) {
        const auto [x, y, z] = this->place;
        const std::array point{x + 0.6 * distance, y, z - 0.8 * distance};
        double potential = 0;
        std::array<double, 3> pull{};
        std::array<double, tidal_components> tides{};
        sampler.sample(1, point.data(), {&potential, pull.data(), tides.data()});
        // No cell is wider than a tenth of its distance.
        EXPECT_NEAR(potential * distance, -2, 0.01);
        EXPECT_NEAR(pull[2] * distance * distance, 1.6, 0.02);
        if (distance < 10) {
            EXPECT_NEAR(tides[2] * std::pow(distance, 3), -2 * 3 * 0.48, 0.1);
        }
    }
}

TYPED_TEST(LoneMass, HasOnlyItsOwnWell) {
    TypeParam sampled = 0;
    this->fields.particle_potential = &sampled;
    this->solve();
    double well = 0;
    own_potential(this->mesh, this->config, this->fields.particles, 1, &well);
    EXPECT_NEAR(sampled / well, 1, 1e-3);
}

TYPED_TEST(LoneMass, LeavesItsMassInTheTidesTraceWhenItIsSoftened) {
    using Real = TypeParam;
    constexpr std::size_t faces = 9 * 64, cells = TestFixture::cells;
    std::vector<Real> gradients(this->patches * 3 * faces), tides(this->patches * 6 * cells);
    std::vector<BoxFields<Real>> boxes(this->patches);
    std::vector<BoxView<Real>> density_views, tide_views;
    for (std::size_t box = 0; box < boxes.size(); ++box) {
        boxes[box] = {{&this->density[box * cells]}, {&this->potential[box * cells]}};
        for (int axis = 0; axis < 3; ++axis)
            boxes[box].face_gradient[axis] = {&gradients[(3 * box + axis) * faces]};
        density_views.push_back({&this->density[box * cells]});
        tide_views.push_back({&tides[box * 6 * cells]});
    }
    add_softened(this->mesh, this->config, this->fields.particles, 0, density_views.data());
    // A cloud fills at least a root cell.
    EXPECT_LE(std::ranges::max(this->density), 2 * 32 * 32 * 32);
    this->fields = {.boxes = boxes.data()};
    this->solve();
    tidal_tensor(this->mesh, this->config, boxes.data(), tide_views.data());

    double trace = 0;
    for (std::size_t box = 64; box < boxes.size(); ++box)
        for (const int diagonal : {0, 3, 5})
            for (std::size_t cell = 0; cell < cells; ++cell)
                trace += tides[(6 * box + diagonal) * cells + cell];
    EXPECT_NEAR(trace / (64 * 64 * 64), -4 * std::numbers::pi * 2, 1e-3);
}

TYPED_TEST(LoneMass, RefusesWhatItCannotServe) {
    const auto sampler = [this] { return Sampler(this->mesh, this->config, this->fields, false); };
    const std::array<double, 3> outside{2, 0, 0};
    EXPECT_TRUE(
        is_refused([&] { sampler().sample(1, outside.data(), {}); }, "beyond an open face"));
    EXPECT_TRUE(
        is_refused([&] { tidal_tensor<TypeParam>(this->mesh, this->config, nullptr, nullptr); },
                   "tides is null"));
    this->fields.levels.last = 0;
    EXPECT_TRUE(is_refused(sampler, "range of levels"));
    this->config.execution.backend = Backend::gpu;
    this->config.execution.memory = Memory::device;
    EXPECT_TRUE(is_refused(sampler, "host arrays"));
}

TEST(PotentialEnergies, AreThoseOfEachGroupAlone) {
    const std::array<double, 2> mass{3, 5};
    const std::array<double, 6> position{0, 0, 0, 0, 3, 4}, width{2, 2, 2};
    const std::vector<double> energies = potential_energies(
        {{2, mass.data(), position.data()}, {}, {1, mass.data(), position.data(), width.data()}},
        2);
    EXPECT_DOUBLE_EQ(energies[0], -6);
    EXPECT_EQ(energies[1], 0);
    EXPECT_NEAR(energies[2], -9 * 1.882313 / 2, 1e-3);  // a unit cube's mean of 1/distance
}

}  // namespace
}  // namespace poisson_gravity::test
