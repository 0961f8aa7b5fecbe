#include "bench/root_cases.hpp"

#include <fmt/format.h>

#include <cmath>
#include <random>

#include "bench/require_accurate.hpp"
#include "bench/residence.hpp"
#include "files/names.hpp"
#include "program/measure/checks.hpp"
#include "program/measure/timing.hpp"

namespace poisson_gravity::bench {
namespace {

constexpr int patch_side = hierarchy_geometry.cells;
constexpr std::size_t patch_values = cubed(patch_side);
using Patch = std::array<float, patch_values>;

// Some 30 halvings, there and back, may each round the potential once.
constexpr double error_bound = 60 * std::numeric_limits<float>::epsilon();

Hierarchy isolated_root(int side) {
    Hierarchy hierarchy;
    hierarchy.root_cells = {side, side, side};
    hierarchy.gravity_faces = all_faces(GravityFace::open);
    std::vector<Corner>& corners = hierarchy.levels.emplace_back();
    for (int z = 0; z < side; z += patch_side)
        for (int y = 0; y < side; y += patch_side)
            for (int x = 0; x < side; x += patch_side) corners.push_back({x, y, z});
    return hierarchy;
}

Patch random_patch() {
    std::mt19937 random;
    Patch patch{};
    for (float& value : patch) value = std::uniform_real_distribution<float>()(random);
    return patch;
}

// In a box whose patches all have this density.
double summed_potential(const Patch& density, int side, const Corner& at, double self_weight) {
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int z = 0; z < side; ++z)
        for (int y = 0; y < side; ++y)
            for (int x = 0; x < side; ++x) {
                const auto squared = double((x - at[0]) * (x - at[0]) + (y - at[1]) * (y - at[1]) +
                                            (z - at[2]) * (z - at[2]));
                sum += density[x % patch_side +
                               patch_side * (y % patch_side + patch_side * (z % patch_side))] *
                       (squared == 0 ? self_weight : 1 / std::sqrt(squared));
            }
    return -sum;
}

bool has_only_small_factors(int side) {
    for (const int factor : {2, 3, 5, 7})
        while (side % factor == 0) side /= factor;
    return side == 1;
}

}  // namespace

std::string RootCase::name() const {
    return fmt::format("root/isolated/{}/single/side:{}", name_of(backend), side);
}

void RootCase::measure(benchmark::State& state, const app::Options& options,
                       const app::Machine& machine) const {
    const Residence residence(backend, options, machine);
    const Hierarchy hierarchy = isolated_root(side);
    HierarchyConfig config;
    config.solver.scheme = Scheme::direct;
    config.execution = residence.execution;
    config.execution.profile = true;
    HierarchyPlan<float> plan(hierarchy, config);

    const std::size_t values = hierarchy.patches() * patch_values;
    Array<float> density = residence.allocate<float>(values);
    Array<float> potential = residence.allocate<float>(values);
    Array<float> acceleration = residence.allocate<float>(3 * values);
    app::Filler filler = residence.filler();
    const Patch pattern = random_patch();
    filler.repeat<float>(density.span(), pattern);

    HierarchyFields<float> fields;
    fields.density = density.data();
    fields.potential = potential.data();
    fields.acceleration = acceleration.data();
    const app::Runs runs = app::time_runs(
        options.repeat, [&] { filler.poison(potential.span()); },
        [&] { return app::timed_solve(plan, fields); });

    double error = 0;
    for (const std::size_t patch : {hierarchy.patches() / 3, hierarchy.patches() - 1}) {
        float found = 0;
        filler.copy(std::span(&found, 1), potential.data() + patch * patch_values);
        const double exact =
            summed_potential(pattern, side, hierarchy.levels[0][patch], config.self_cell_weight);
        error = app::worse(error, std::abs(found / exact - 1));
    }
    require_accurate(error, error_bound);

    const app::Timing timing = summarise(runs, [](const app::Run& run) { return run.levels[0]; });
    state.counters = {{"ps_per_cell", 1e12 * timing.median / double(values)},
                      {"ns_per_patch", app::ns_per_patch(timing.median, hierarchy.patches())},
                      {"spread", timing.spread},
                      {"error", error}};
    while (state.KeepRunning()) state.SetIterationTime(timing.median);
}

std::vector<RootCase> root_cases(Backend backend) {
    std::vector<RootCase> cases{{backend, 64}, {backend, 128}};
    for (int side = 192; side <= (backend == Backend::gpu ? 640 : 280); side += patch_side)
        if (has_only_small_factors(side)) cases.push_back({backend, side});
    return cases;
}

}  // namespace poisson_gravity::bench
