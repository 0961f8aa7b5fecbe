#include "bench/hierarchy_cases.hpp"

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

#include "files/names.hpp"
#include "program/hierarchy/job.hpp"

namespace poisson_gravity::bench {

std::string HierarchyCase::name() const {
    std::string text = fmt::format("{}/{}/{}/{}/root:{}/levels:{}", family, name_of(scheme),
                                   name_of(backend), name_of(precision), root_cells, levels);
    if (faces) text += fmt::format("/faces:{},{}", name_of((*faces)[0]), name_of((*faces)[1]));
    if (particles > 0) text += fmt::format("/particles:{}", particles);
    return stops_at_mesh ? text + "/tolerance:mesh" : text;
}

void HierarchyCase::measure(benchmark::State& state, app::Options options) const {
    options.problem = app::Problem::nested;
    options.schemes = {scheme};
    options.backend = backend == Backend::gpu ? app::BackendChoice::gpu : app::BackendChoice::cpu;
    options.precision = precision;
    options.root_size = root_cells;
    options.levels = levels;
    options.faces = faces;
    options.particles = particles;
    if (stops_at_mesh) options.tolerance = mesh_tolerance;
    app::Outputs none(options);
    const app::Report report = app::run_hierarchy(options, none);
    if (!report.passed()) throw std::runtime_error(report.failures.front());

    const app::Result& result = report.results.front();
    state.counters = {{"ns_per_patch", app::ns_per_patch(result.compute.median, result.patches)},
                      {"spread", result.compute.spread},
                      {"patches", static_cast<double>(result.patches)},
                      {"plan_ms", 1e3 * result.plan_seconds}};
    if (result.regrid_seconds) state.counters["regrid_ms"] = 1e3 * *result.regrid_seconds;
    if (result.convergence && result.residual) {
        state.counters["cycles"] = result.convergence->cycles;
        state.counters["residual"] = *result.residual;
    }
    while (state.KeepRunning()) state.SetIterationTime(result.compute.median);
}

std::vector<HierarchyCase> hierarchy_cases(Backend backend) {
    std::vector<std::pair<int, int>> sizes{{32, 2}, {64, 3}, {128, 4}};
    if (backend == Backend::gpu) sizes.emplace_back(256, 4);
    std::vector<HierarchyCase> cases;
    for (const auto& [root_cells, levels] : sizes)
        for (const auto precision : {app::Precision::float32, app::Precision::float64})
            for (const Scheme scheme : {Scheme::composite, Scheme::direct})
                cases.push_back({scheme, backend, precision, root_cells, levels});

    // The shapes that real runs have, each to be held against one of those.
    const int side = backend == Backend::gpu ? 256 : 64, levels = backend == Backend::gpu ? 4 : 3;
    const auto add = [&](int root_cells, int refined) -> HierarchyCase& {
        return cases.emplace_back(HierarchyCase{Scheme::composite, backend, app::Precision::float64,
                                                root_cells, refined, "shape"});
    };
    constexpr GravityFace mirror = GravityFace::mirror, open = GravityFace::open;
    add(32, 11);
    add(side - 8, levels);
    for (const int refined : {levels, 0})
        add(side, refined).faces = {mirror, open, mirror, open, mirror, open};
    add(side, levels).stops_at_mesh = true;
    if (backend == Backend::cpu) add(side, levels).particles = 1;
    add(128, 4).particles = 1;
    add(side, 0);
    for (const GravityFace closed : {GravityFace::periodic, mirror})
        add(side, 0).faces = all_faces(closed);
    add(side - 8, 0).faces = all_faces(GravityFace::periodic);
    return cases;
}

}  // namespace poisson_gravity::bench
