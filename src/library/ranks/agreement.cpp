#include "src/library/ranks/agreement.hpp"

#include <algorithm>
#include <span>

#include "src/library/fingerprint.hpp"

namespace poisson_gravity::detail {
namespace {

constexpr Word indifferent = ~Word{0};

struct Setting {
    template <class... Values>
    Setting(const char* name, const Values&... values)
        : name(name), value(fingerprint_of_all(values...)) {}

    const char* name;
    Word value;
};

// Returns the common values. A rank that differs throws, which the others learn when they next
// agree.
template <std::size_t Count>
std::array<Word, Count> require_same(Ranks& ranks, const Setting (&settings)[Count]) {
    std::array<Word, Count> own{};
    std::ranges::transform(settings, own.begin(), &Setting::value);
    const std::vector all = ranks.gather(own);
    std::array<Word, Count> common = own;
    for (std::size_t at = 0; at < Count; ++at) {
        const auto first =
            std::ranges::find_if(all, [at](const auto& other) { return other[at] != indifferent; });
        if (first != all.end()) common[at] = (*first)[at];
        require(own[at] == common[at] || own[at] == indifferent, "this rank and rank ",
                first - all.begin(), " differ in ", settings[at].name);
    }
    return common;
}

Setting presence(const char* name, const void* array, std::size_t values) {
    Setting setting(name, 0);
    setting.value = values == 0 ? indifferent : Word{array != nullptr};
    return setting;
}

}  // namespace

void require_same_plan(Ranks& ranks, const Hierarchy& own, const HierarchyConfig& config,
                       std::size_t value_bytes) {
    const SolverOptions& solver = config.solver;
    const SorOptions& sor = solver.sor;
    const MultigridOptions& mg = solver.multigrid;
    require_same(ranks, {{"the precision", value_bytes},
                         {"the backend", config.execution.backend},
                         {"the scheme", solver.scheme},
                         {"the root's cells", own.root_cells},
                         {"the root cell size", own.root_cell_size},
                         {"the faces", own.faces, own.gravity_faces},
                         {"the patch size", own.patch_size},
                         {"the number of levels", own.levels.size()},
                         {"the solver's options", solver.interpolation, solver.gradient, sor.omega,
                          sor.min_iterations, sor.max_iterations, mg.max_cycles, mg.pre_smoothing,
                          mg.post_smoothing, mg.tolerance, solver.composite.tolerance,
                          solver.composite.max_cycles},
                         {"self_cell_weight", config.self_cell_weight},
                         {"the limiter", config.limiter},
                         {"source_as_in_gamer", config.source_as_in_gamer},
                         {"the deposit", config.deposit}});
}

void require_same_regrid(Ranks& ranks, std::size_t first, std::size_t levels) {
    require_same(ranks, {{"the first level to replace", first}, {"the number of levels", levels}});
}

// A rank without patches has no status array to give.
bool any_reports_failure(Ranks& ranks, bool reports, const FieldCounts& counts) {
    return ranks.sum(reports && counts.patches_before[counts.levels] > 0) > 0;
}

template <class Real>
HierarchyFields<Real> agreed_fields(Ranks& ranks, HierarchyFields<Real> fields,
                                    const FieldCounts& counts) {
    const std::size_t particles = fields.particles.count;
    std::array<bool, 6> given{};
    for (int face = 0; face < 6; ++face)
        given[face] =
            counts.faces[face] == GravityFace::dirichlet && fields.face_potential[face] != nullptr;
    const std::span scale_factors(fields.scale_factors,
                                  fields.scale_factors != nullptr ? counts.levels : 0);
    const std::array common = require_same(
        ranks,
        {presence("whether particle_potential is given", fields.particle_potential, particles),
         presence("whether particle_acceleration is given", fields.particle_acceleration,
                  particles),
         presence("whether the acceleration is given", fields.acceleration,
                  counts.patches_before[counts.levels]),
         {"which face potentials are given", given},
         {"gravitational_constant", fields.gravitational_constant},
         {"the scale factors", scale_factors},
         {"background_density", fields.background_density},
         {"density_floor", fields.density_floor},
         {"the levels to solve", fields.levels.first,
          std::min(fields.levels.last, counts.levels - 1)},
         {"earlier_weight", fields.earlier_weight},
         {"warm_start", fields.warm_start},
         {"whether a state is given", fields.state != nullptr},
         {"potential_ghost", fields.potential_ghost}});
    static Real no_values;
    if (particles == 0) {
        fields.particle_potential = common[0] == 1 ? &no_values : nullptr;
        fields.particle_acceleration = common[1] == 1 ? &no_values : nullptr;
    }
    return fields;
}

template HierarchyFields<float> agreed_fields(Ranks&, HierarchyFields<float>, const FieldCounts&);
template HierarchyFields<double> agreed_fields(Ranks&, HierarchyFields<double>, const FieldCounts&);

}  // namespace poisson_gravity::detail
