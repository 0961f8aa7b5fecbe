#include "src/library/ranks/agreement.hpp"

#include <algorithm>
#include <span>

#include "src/library/fingerprint.hpp"

namespace poisson_gravity::detail {
namespace {

struct Setting {
    template <class... Values>
    Setting(const char* name, const Values&... values)
        : name(name), value(fingerprint_of_all(values...)) {}

    const char* name;
    Word value;
    bool has_a_say = true;
};

// A rank without values has no say.
Setting presence(const char* name, bool is_given, std::size_t values) {
    Setting setting(name, is_given);
    setting.has_a_say = values > 0;
    return setting;
}

// A rank that differs throws, which the others learn when they agree.
void find_difference(Ranks& ranks, const Setting& own) {
    const std::vector all = ranks.gather(std::array{Word{own.has_a_say}, own.value});
    const auto first = std::ranges::find_if(all, [](const auto& other) { return other[0] != 0; });
    require(!own.has_a_say || own.value == (*first)[1], "this rank and rank ", first - all.begin(),
            " differ in ", own.name);
    ranks.agree();
}

// Returns, for each presence, whether the ranks that have a say give it. That takes one sum,
// whatever their number: values are all equal if their variance is 0, here modulo 2^64.
template <std::size_t Count>
std::array<bool, Count> require_same(Ranks& ranks, const Setting (&settings)[Count]) {
    static_assert(3 * Count <= std::tuple_size_v<Sums>);
    Sums own{};
    for (std::size_t at = 0; at < Count; ++at) {
        const Word value = scrambled(settings[at].value);
        if (settings[at].has_a_say)
            std::ranges::copy(std::array{Word{1}, value, value * value}, &own[3 * at]);
    }
    const Sums sums = ranks.sum(own);
    std::array<bool, Count> is_given{};
    for (std::size_t at = 0; at < Count; ++at) {
        const Word says = sums[3 * at], sum = sums[3 * at + 1], squares = sums[3 * at + 2];
        if (says * squares != sum * sum) find_difference(ranks, settings[at]);
        is_given[at] = says > 0 && sum == says * scrambled(presence("", true, 1).value);
    }
    return is_given;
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
                         {"the root cell size", own.root_widths()},
                         {"the origin", own.origin},
                         {"the ratios", own.ratios},
                         {"the faces", own.gas_faces, own.gravity_faces},
                         {"the patch size", own.patch_size},
                         {"the number of levels", own.levels.size() + own.boxes.size()},
                         {"whether boxes or patches are given", own.boxes.empty()},
                         {"the solver's options", solver.interpolation, solver.gradient, sor.omega,
                          sor.min_iterations, sor.max_iterations, mg.max_cycles, mg.pre_smoothing,
                          mg.post_smoothing, mg.tolerance, solver.composite.tolerance,
                          solver.composite.max_cycles},
                         {"self_cell_weight", config.self_cell_weight},
                         {"the limiter", config.limiter},
                         {"source_as_in_gamer", config.source_as_in_gamer},
                         {"the deposit", config.deposit},
                         {"the discretisation", config.discretisation}});
}

void require_same_regrid(Ranks& ranks, std::size_t first, std::size_t levels, std::size_t kind) {
    require_same(ranks, {{"the first level to replace", first},
                         {"the number of levels", levels},
                         {"whether boxes or patches are given", kind}});
}

template <class Real>
void agree_on(Submission<Real>& job, Ranks& ranks, const GravityFaces& faces) {
    HierarchyFields<Real>& fields = job.fields;
    const std::size_t particles = fields.particles.count;
    const std::size_t levels = job.cover.box_levels();
    std::array<bool, 6> given{};
    for (int face = 0; face < 6; ++face)
        given[face] =
            faces[face] == GravityFace::dirichlet && fields.face_potential[face] != nullptr;
    const std::span scale_factors(fields.scale_factors,
                                  fields.scale_factors != nullptr ? levels : 0);
    constexpr std::array optional{Field::acceleration, Field::gradient_x,        Field::gradient_y,
                                  Field::gradient_z,   Field::earlier_potential, Field::residual,
                                  Field::wall_values};
    const auto of_field = [&](const char* name, int number) {
        return presence(name, job.has(optional[number]), job.boxes_of(job.used(optional[number])));
    };
    const std::array common = require_same(
        ranks,
        {of_field("whether the acceleration is given", 0),
         of_field("whether face_gradient[0] is given", 1),
         of_field("whether face_gradient[1] is given", 2),
         of_field("whether face_gradient[2] is given", 3),
         of_field("whether earlier_potential is given", 4),
         of_field("whether the residual is given", 5),
         of_field("whether wall_values is given", 6),
         presence("whether particle_potential is given", fields.particle_potential != nullptr,
                  particles),
         presence("whether particle_acceleration is given", fields.particle_acceleration != nullptr,
                  particles),
         presence("whether open faces are wanted", true, job.wants_open_faces),
         // A rank without boxes has no status array to give.
         presence("whether failures are reported", true,
                  job.reports_failure ? job.cover.boxes() : 0),
         {"which face potentials are given", given},
         {"gravitational_constant", fields.gravitational_constant},
         {"the scale factors", scale_factors},
         {"background_density", fields.background_density},
         {"density_floor", fields.density_floor},
         {"the levels to solve", fields.levels.first, std::min(fields.levels.last, levels - 1)},
         {"earlier_weight", fields.earlier_weight},
         {"warm_start", fields.warm_start},
         {"whether a state is given", fields.state != nullptr},
         {"potential_ghost", fields.potential_ghost},
         {"plain_source", fields.plain_source},
         {"the tolerances", fields.tolerance, fields.absolute_tolerance},
         {"evaluate_only", fields.evaluate_only},
         {"average_face_gradients", fields.average_face_gradients}});
    for (std::size_t number = 0; number < optional.size(); ++number)
        job.given[int(optional[number])] = common[number];
    job.wants_open_faces = common[optional.size() + 2];
    static Real no_values;
    if (particles == 0) {
        fields.particle_potential = common[optional.size()] ? &no_values : nullptr;
        fields.particle_acceleration = common[optional.size() + 1] ? &no_values : nullptr;
    }
    job.reports_failure = common[optional.size() + 3];
}

template void agree_on(Submission<float>&, Ranks&, const GravityFaces&);
template void agree_on(Submission<double>&, Ranks&, const GravityFaces&);

}  // namespace poisson_gravity::detail
