// The passes and maps that only a GPU plan uses, run on the host so that no GPU is needed.
#include <numeric>
#include <set>

#include "CPU_Solver/level/level_engine.hpp"
#include "GPU_Solver/root/modes.hpp"
#include "detail/methods/patch_method.hpp"
#include "detail/passes/composite/shared_tile.hpp"
#include "hierarchy/oracle.hpp"
#include "src/library/mesh/caller_mesh.hpp"
#include "src/library/mesh/layout.hpp"

namespace poisson_gravity::test {
namespace {

// Backwards, since a GPU promises no order and the CPU backend goes forwards.
template <class Pass>
void run_part_by_part(const Pass& pass, std::size_t items) {
    for (std::size_t item = items; item-- > 0;)
        for (int part = Pass::parts; part-- > 0;) pass(item, part);
}

template <class Real>
class HostEngine : public cpu::LevelEngine {
public:
    HostEngine(detail::MemorySpace& space, const detail::PatchLayout& layout,
               const HierarchyConfig& config)
        : LevelEngine(space, layout.sharing, config.execution),
          root_(space, layout.root, 1),
          plan_({.geometry = layout.frame.tiling.geometry(),
                 .max_patches = chunk_patches,
                 .solver = config.solver,
                 .execution = {}}) {}

    template <class Pass>
    void run(const Pass& pass, std::size_t items) const {
        run_part_by_part(pass, items);
    }

    template <class Pass>
    void fold(const Pass& pass, std::size_t items) const {
        for (std::size_t item = items; item-- > 0;) {
            typename Pass::Value value;
            for (int part = pass.parts(item); part-- > 0;) value.merge(pass(item, part));
            pass.finish(item, value);
        }
    }

    void fit(const detail::Mesh&, const detail::BoxCover&) const {}
    std::vector<double> level_seconds(int) const { return {}; }
    cpu::Convolution<Real>& root() { return root_; }
    detail::GridSlabs slabs() const { return {&root_.slabs(), nullptr}; }

    void solve_patches(const detail::RefinedLevel<Real>& level) {
        const PatchGeometry geometry = level.tiling().geometry();
        std::vector density = poison<Real>(chunk_patches * geometry.density_size());
        std::vector coarse = poison<Real>(chunk_patches * geometry.coarse_size());
        std::vector potential = poison<Real>(chunk_patches * geometry.output_size());
        detail::solve_as_batches<Real>(
            *this, level, {density.data(), coarse.data(), potential.data()}, chunk_patches,
            [&](const Batch<Real>& batch) { plan_.submit(batch); });
    }

    template <class Work>
    void on_level(const detail::LevelShape&, const Work& work) const {
        work();
    }

private:
    static constexpr std::size_t chunk_patches = 5;  // so that a level takes several
    cpu::Convolution<Real> root_;
    BatchPlan<Real> plan_;
};

// The bounds are those of accuracy_test.cpp.
template <class Real>
void expect_solution(const Scene& scene, const Solution& expected) {
    SceneArrays<Real> arrays(scene, Placement::pageable);
    const detail::PatchLayout layout = detail::patch_layout(scene.hierarchy, scene.config);
    detail::CallerMesh mesh(scene.hierarchy, scene.config.solver.scheme, nullptr);
    mesh.replace(0, detail::levels_of(scene.hierarchy), [&](const detail::MeshUpdate& update) {
        cpu::Solver<Real, detail::PatchMethod<Real>, HostEngine<Real>>::make(layout, update,
                                                                             scene.config)
            ->submit({arrays.fields(), *update.cover, scene.config});
    });

    const Solution found = arrays.solution();
    const double tolerance = std::is_same_v<Real, float> ? 4e-5 : 4e-12;
    EXPECT_LT(worst_level_error(scene.hierarchy, found.potential, expected.potential), tolerance);
    EXPECT_LT(worst_level_error(scene.hierarchy, found.acceleration, expected.acceleration),
              100 * tolerance);
    EXPECT_EQ(found.status, std::vector(found.status.size(), PatchStatus::converged));
}

void expect_oracle_on_the_host(const Scene& scene) {
    const Solution expected = oracle(scene);
    expect_solution<float>(scene, expected);
    expect_solution<double>(scene, expected);
}

TEST(GpuPassesOnTheHost, SolveAPeriodicBox) {
    Scene scene = random_scene({16, 24, 8}, periodic_faces, GravityFace::periodic, 1);
    for (const double background : {0, 2}) {
        scene.background_density = background;
        expect_oracle_on_the_host(scene);
    }
}

TEST(GpuPassesOnTheHost, SolveAnIsolatedBoxWithParticles) {
    Scene scene = random_scene({24, 8, 16}, mixed_faces, GravityFace::open, 2);
    scene.config.solver.scheme = Scheme::mg;
    scene.config.solver.gradient = Gradient::five_point;
    scene.density_floor = 0.5;
    add_particles(scene, Deposit::tsc, 40);
    expect_oracle_on_the_host(scene);
}

TEST(GpuPassesOnTheHost, SolveLargePatches) {
    for (const int size : {16, 32}) {
        Hierarchy mesh = root_level({8, 8, 8}, mixed_faces, GravityFace::periodic);
        add_children({0, 0, 0}, mesh.levels.emplace_back(), size == 16 ? 7 : 2);
        expect_oracle_on_the_host(scene_of(enlarged(mesh, size), 3));
    }
}

// The rows are longer than a warp, and the lengths odd and even.
TEST(GpuPassesOnTheHost, MultiplyEachModeByItsFactor) {
    const detail::FftGrid grid = detail::padded_grid({40, 3, 2}, {80, 5, 4});
    std::vector<double> spectrum(grid.spectrum_size());
    std::iota(spectrum.begin(), spectrum.end(), 2);
    std::vector modes(grid.size() / 2, gpu::Complex<double>{1, -3});
    run_part_by_part(
        gpu::MultiplyModes<double>{{grid, modes.data(), {spectrum.data(), 41, 0, 3}}, {0, 5}},
        5 * 4);

    auto mode = modes.begin();
    for (const int kz : {0, 1, 2, 1})
        for (const int ky : {0, 1, 2, 2, 1})
            for (int kx = 0; kx <= 40; ++kx, ++mode) {
                const double factor = spectrum[(kz * 3 + ky) * 41 + kx];
                ASSERT_EQ(std::pair(mode->x, mode->y), std::pair(factor, -3 * factor));
            }
}

// Each range of rows has as many distinct positions as its shape has positions.
TEST(GpuPassesOnTheHost, ATileNumbersEachRowOnce) {
    using detail::Tile;
    const auto outside = [](int cell) { return std::max({0, -cell, cell - 7}); };
    std::set<std::pair<int, int>> seen;
    for (int row = 0; row < Tile::rows; ++row) {
        const auto [j, k] = Tile::position_of(row);
        EXPECT_TRUE(seen.emplace(j, k).second) << row;
        const std::array firsts{0, Tile::own_rows, Tile::relaxed_rows, Tile::first_edge + 4};
        EXPECT_EQ(outside(j) + outside(k),
                  std::ranges::upper_bound(firsts, row) - firsts.begin() - 1)
            << row;
    }
    EXPECT_EQ(Tile::own_rows, 64);
    EXPECT_EQ(Tile::relaxed_rows, 64 + 32);
    EXPECT_EQ(Tile::rows, 64 + 32 + 32 + 4 + 8);
}

}  // namespace
}  // namespace poisson_gravity::test
