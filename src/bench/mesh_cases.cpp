#include "bench/mesh_cases.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "bench/mesh_fields.hpp"
#include "bench/require_accurate.hpp"
#include "files/names.hpp"

namespace poisson_gravity::bench {
namespace {

template <class Real>
MeshCost cost_in(const MeshCase& timed, const app::Options& options, const app::Machine& machine) {
    const Residence residence(timed.backend, options, machine);
    const Hierarchy hierarchy = timed.shape.hierarchy();
    HierarchyConfig config;
    config.execution = residence.execution;
    config.execution.profile = false;
    config.discretisation = options.discretisation.value_or(config.discretisation);
    MeshCost cost;
    const app::Stopwatch planning;
    HierarchyPlan<Real> plan(hierarchy, config);
    cost.plan_seconds = planning.seconds();

    MeshFields<Real> arrays(timed.shape, residence);
    HierarchyFields<Real> fields = arrays.fields();
    FieldState field_state;
    if (timed.shape.first_solved > 0) {
        fields.state = &field_state;
        app::timed_solve(plan, fields);
        fields.levels.first = timed.shape.first_solved;
    }
    const app::Runs runs = app::time_runs(
        options.repeat, [&] { arrays.poison_outputs(); },
        [&] { return app::timed_solve(plan, fields); });
    cost.error = arrays.error();
    require_accurate(cost.error, arrays.error_bound());

    // By the host's clock, since reading the views is part of what boxes cost.
    cost.timing = summarise(runs, &app::Run::wall);
    cost.cycles = plan.convergence().cycles;
    cost.bytes =
        double(residence.on_gpu ? plan.info().device_bytes : plan.host_bytes(hierarchy, config));
    return cost;
}

}  // namespace

std::string MeshCase::name() const {
    return fmt::format("mesh/{}/{}/{}", name_of(backend), name_of(precision), shape.name());
}

void MeshCase::measure(benchmark::State& state, const app::Options& options,
                       const app::Machine& machine, PatchCosts& patch_costs) const {
    const auto cost_of = precision == app::Precision::float32 ? cost_in<float> : cost_in<double>;
    const MeshCase nearest{backend, precision, shape.nearest_patches()};
    if (!patch_costs.contains(nearest.name()))
        patch_costs.emplace(nearest.name(), cost_of(nearest, options, machine));
    const MeshCost& patches = patch_costs.at(nearest.name());
    const MeshCost cost = shape == nearest.shape ? patches : cost_of(*this, options, machine);

    const double cells = shape.cells(), more_cells = cells / nearest.shape.cells();
    const double per_cell = cost.timing.median / shape.cells(shape.first_solved);
    state.counters = {{"ps_per_cell", 1e12 * per_cell},
                      {"time_ratio", per_cell * nearest.shape.cells() / patches.timing.median},
                      {"bytes_per_cell", cost.bytes / cells},
                      {"memory_ratio", cost.bytes / patches.bytes / more_cells},
                      {"spread", cost.timing.spread},
                      {"plan_ms", 1e3 * cost.plan_seconds},
                      {"cycles", cost.cycles},
                      {"error", cost.error}};
    while (state.KeepRunning()) state.SetIterationTime(cost.timing.median);
}

std::vector<MeshCase> mesh_cases(Backend backend) {
    const int side = backend == Backend::gpu ? 256 : 64;
    std::vector<MeshCase> cases;
    for (const auto precision : {app::Precision::float32, app::Precision::float64})
        for (const int box_side : {0, 32, 16})
            cases.push_back({backend, precision, {.side = side, .box_side = box_side}});

    const auto add = [&](const MeshShape& shape) {
        if (std::ranges::count(cases, shape, &MeshCase::shape) == 0)
            cases.push_back({backend, app::Precision::float64, shape});
    };
    const int block_side = std::min(32, side / 4);  // the finer level starts at a quarter
    add({.side = side, .box_side = block_side, .leaves_only = true});
    add({.side = side, .box_side = 32, .face_gradients = true});
    add({.side = side, .ratio = 4, .box_side = 32});
    add({.side = side, .first_solved = 1});
    for (const int aspect : {2, 4, 8}) {
        add({.side = side, .widths{aspect, aspect, 1}});
        add({.side = side, .widths{1, 1, aspect}});
    }
    for (const auto faces : {GravityFace::periodic, GravityFace::dirichlet, GravityFace::open})
        for (const int levels : {1, 2}) {
            add({.side = side, .faces = faces, .levels = levels});
            for (const int root_side : {side - 6, side - 1, side + 1})
                add({.side = side,
                     .root_side = root_side,
                     .faces = faces,
                     .levels = levels,
                     .box_side = 64});
        }
    return cases;
}

}  // namespace poisson_gravity::bench
