#include <algorithm>
#include <cmath>

#include "CPU_Solver/team/team.hpp"
#include "detail/arithmetic.hpp"
#include "detail/hierarchy_solver.hpp"
#include "detail/require.hpp"
#include "poisson_gravity/hierarchy.hpp"
#include "src/library/arrays.hpp"
#include "src/library/failures.hpp"
#include "src/library/field_state.hpp"
#include "src/library/mesh/layout.hpp"
#include "src/library/ranks/agreement.hpp"
#include "src/library/ranks/divide.hpp"
#include "src/library/settings.hpp"
#include "src/library/solver_handle.hpp"

namespace poisson_gravity {
namespace {

using detail::present;
using detail::require;

// With the default count of threads filled in, since OpenMP's may change or differ among threads.
HierarchyConfig validated(HierarchyConfig config) {
    const detail::DefaultArithmetic arithmetic;
    config.solver = detail::checked_options(config.solver, Scheme::composite);
    config.execution = detail::checked_execution(config.execution);
    require(std::isfinite(config.self_cell_weight), "self_cell_weight is not finite");
    require(std::isfinite(config.limiter) && config.limiter >= 0, "the limiter is ", config.limiter,
            "; allowed: a finite number, at least 0");
    detail::require_within("max_particles", config.max_particles, std::size_t{0},
                           max_hierarchy_particles);
    require(Deposit::ngp <= config.deposit && config.deposit <= Deposit::tsc,
            "unknown deposit; allowed: ngp, cic, tsc");
    config.execution.threads = cpu::thread_count(config.execution);
    return config;
}

void validate_particles(const Particles& particles, std::size_t max_particles) {
    require(particles.count <= max_particles, "there are ", particles.count,
            " particles; the plan was made for at most ", max_particles);
    const auto& [x, y, z] = particles.position;
    for (const double* array : {particles.mass, x, y, z})
        require(particles.count == 0 || array != nullptr,
                "particles need the mass array and three position arrays");
}

template <class Real>
void validate_fields(const HierarchyFields<Real>& fields, std::size_t levels, bool has_patches) {
    require(!has_patches || (fields.density != nullptr && fields.potential != nullptr),
            "a hierarchy needs the density and potential arrays");
    require(
        !has_patches || fields.particle_acceleration == nullptr || fields.acceleration != nullptr,
        "particle_acceleration is interpolated from the acceleration array, which is null");
    require(std::isfinite(fields.gravitational_constant), "gravitational_constant is not finite");
    require(std::isfinite(fields.background_density), "background_density is not finite");
    require(fields.density_floor < INFINITY, "density_floor is ", fields.density_floor,
            "; allowed: a finite number, or minus infinity for none");
    for (std::size_t level = 0; fields.scale_factors != nullptr && level < levels; ++level)
        require(std::isfinite(fields.scale_factors[level]) && fields.scale_factors[level] > 0,
                "the scale factor of level ", level, " is ", fields.scale_factors[level],
                "; allowed: a finite number above 0");
    detail::require_within("levels.first", fields.levels.first, std::size_t{0},
                           std::min(fields.levels.last, levels - 1));
    require(std::isfinite(fields.earlier_weight), "earlier_weight is not finite");
    require(!has_patches || fields.earlier_weight == 0 || fields.earlier_potential != nullptr,
            "earlier_weight is ", fields.earlier_weight, ", but earlier_potential is null");
    detail::require_within("potential_ghost", fields.potential_ghost, 0, max_potential_ghost);
}

template <class Real>
void validate_composite_fields(const HierarchyFields<Real>& fields, Scheme scheme) {
    const auto given = [](const auto& faces) { return std::ranges::count(faces, nullptr) < 6; };
    require(scheme == Scheme::composite ||
                !(given(fields.face_potential) || given(fields.open_face_potential)),
            "only the composite scheme has face potentials");
}

template <class Real>
void validate_submission(const HierarchyFields<Real>& fields, const detail::FieldCounts& counts,
                         const HierarchyConfig& config) {
    const detail::DefaultArithmetic arithmetic;
    validate_fields(fields, counts.levels, counts.patches_before[counts.levels] > 0);
    validate_particles(fields.particles, config.max_particles);
    validate_composite_fields(fields, config.solver.scheme);
    detail::validate_arrays(fields, counts, config.execution);
}

void count_levels(detail::FieldCounts& counts, std::size_t first, detail::LevelCorners levels) {
    counts.levels = first;
    for (const std::vector<Corner>& level : levels) {
        counts.patches_before[counts.levels + 1] =
            counts.patches_before[counts.levels] + level.size();
        ++counts.levels;
    }
}

// For a valid hierarchy.
detail::FieldCounts counts_of(const Hierarchy& hierarchy) {
    detail::FieldCounts counts{
        0, {}, *hierarchy.gravity_faces, {}, hierarchy.patch_size, hierarchy.root_cell_size};
    count_levels(counts, 0, hierarchy.levels);
    for (int face = 0; face < 6; ++face) counts.face_cells[face] = hierarchy.face_cells(face);
    return counts;
}

// On its way from double precision to the solver.
template <class Real>
std::size_t spectrum_bytes(const detail::GreenFunction& green) {
    return green.grid.spectrum_size() * (sizeof(double) + sizeof(Real));
}

template <class Real>
std::size_t bytes_while_planning(const detail::PatchLayout& layout) {
    return spectrum_bytes<Real>(layout.root);
}

template <class Real>
std::size_t bytes_while_planning(const detail::CompositeLayout& layout) {
    return std::max(spectrum_bytes<float>(layout.bottom_green),
                    layout.open ? spectrum_bytes<double>(*layout.open) : 0);
}

// A GPU plan's host has nothing to share among threads, once the plan is made.
int working_threads(const Execution& execution) {
    return execution.backend == Backend::cpu ? cpu::thread_count(execution) : 1;
}

// Calls use(layout) with that of the config's method. The patches are those of `ranks`, if any.
template <class Use>
void with_layout(const Hierarchy& hierarchy, const HierarchyConfig& config, detail::Ranks* ranks,
                 const Use& use) {
    const auto check_and_use = [&](auto layout) {
        const std::size_t own = hierarchy.levels[0].size();
        detail::require_root_tiled(layout.frame, ranks != nullptr ? ranks->sum(own) : own);
        use(layout);
    };
    cpu::with_team(cpu::thread_count(config.execution), [&] {
        if (config.solver.scheme == Scheme::composite)
            check_and_use(detail::composite_layout(hierarchy, config));
        else
            check_and_use(detail::patch_layout(hierarchy, config));
    });
}

template <class Real, class Layout>
detail::SolverPointer<Real> make_solver(const Layout& layout, detail::LevelCorners levels,
                                        const HierarchyConfig& config) {
    return config.execution.backend == Backend::gpu
               ? detail::make_gpu_solver<Real>(layout, levels, config)
               : detail::make_cpu_solver<Real>(layout, levels, config);
}

}  // namespace

template <class Real>
HierarchyPlan<Real>::HierarchyPlan(const Hierarchy& hierarchy, const HierarchyConfig& config)
    : config_(validated(config)), counts_{} {
    with_layout(hierarchy, config_, nullptr, [&](const auto& layout) {
        solver_ =
            detail::held(make_solver<Real>(layout, hierarchy.levels, config_), config_.execution);
    });
    counts_ = counts_of(hierarchy);
}

template <class Real>
HierarchyPlan<Real>::HierarchyPlan(const Hierarchy& own, const HierarchyConfig& config,
                                   std::unique_ptr<detail::Network> network)
    : counts_{} {
    const auto ranks = std::make_shared<detail::Ranks>(std::move(network));
    ranks->together([&] {
        config_ = validated(config);
        detail::require_same_plan(*ranks, own, config_, sizeof(Real));
        // A rank without particles of its own still gets those of others.
        const bool has_particles = ranks->sum(config_.max_particles) > 0;
        HierarchyConfig shared = config_;
        shared.max_particles = std::max(shared.max_particles, std::size_t{has_particles});
        with_layout(own, config_, ranks.get(), [&](auto& layout) {
            detail::share(layout, ranks, has_particles);
            solver_ =
                detail::held(make_solver<Real>(layout, own.levels, shared), config_.execution);
        });
    });
    counts_ = counts_of(own);
}

template <class Real>
std::size_t HierarchyPlan<Real>::host_bytes(const Hierarchy& hierarchy,
                                            const HierarchyConfig& config) {
    const HierarchyConfig valid = validated(config);
    std::size_t bytes = 0;
    with_layout(hierarchy, valid, nullptr, [&](const auto& layout) {
        bytes = bytes_while_planning<Real>(layout);
        if (valid.execution.backend == Backend::cpu)
            bytes += detail::cpu_solver_bytes<Real>(layout, hierarchy.levels, valid);
        else
            validate(hierarchy, valid.solver.scheme);
    });
    return bytes;
}

template <class Real>
HierarchyPlan<Real>::HierarchyPlan(HierarchyPlan&&) noexcept = default;
template <class Real>
HierarchyPlan<Real>& HierarchyPlan<Real>::operator=(HierarchyPlan&&) noexcept = default;
template <class Real>
HierarchyPlan<Real>::~HierarchyPlan() = default;

template <class Real>
void HierarchyPlan<Real>::regrid(std::size_t first,
                                 const std::vector<std::vector<Corner>>& levels) {
    detail::HierarchySolver<Real>& solver = present(solver_);
    detail::Ranks* ranks = solver.ranks();
    wait();  // a failure names a patch of the mesh that it met
    const auto replace = [&](std::size_t least_first) {
        detail::require_within("the first level to replace", first, least_first, counts_.levels);
        detail::require_within("the number of levels", first + levels.size(), std::size_t{1},
                               max_levels);
        cpu::with_team(working_threads(config_.execution),
                       [&] { solver.regrid(int(first), levels); });
        count_levels(counts_, first, levels);
    };
    if (ranks == nullptr) return replace(1);
    ranks->together([&] {
        detail::require_same_regrid(*ranks, first, levels.size());
        replace(0);
    });
}

template <class Real>
void HierarchyPlan<Real>::submit(const HierarchyFields<Real>& fields) {
    submit(fields, fields.status == nullptr);
}

template <class Real>
void HierarchyPlan<Real>::submit(const HierarchyFields<Real>& fields, bool reports_failure) {
    detail::HierarchySolver<Real>& solver = present(solver_);
    detail::Ranks* ranks = solver.ranks();
    const auto solve = [&](const HierarchyFields<Real>& agreed) {
        validate_submission(agreed, counts_, config_);
        const detail::StateKeeper keeper(counts_, config_);
        const bool fills_state = agreed.state != nullptr && agreed.levels.first == 0;
        if (fills_state)
            keeper.reserve(*agreed.state);
        else if (agreed.state != nullptr)
            keeper.require_fit(*agreed.state);
        cpu::with_team(working_threads(config_.execution),
                       [&] { solver.submit(agreed, reports_failure); });
        if (fills_state) keeper.mark_filled(*agreed.state);
    };
    if (ranks == nullptr) return solve(fields);
    ranks->count(&Communication::solve, [&] {
        ranks->together([&] {
            reports_failure = detail::any_reports_failure(*ranks, reports_failure, counts_);
            solve(detail::agreed_fields(*ranks, fields, counts_));
        });
    });
}

template <class Real>
Timings HierarchyPlan<Real>::wait() {
    detail::HierarchySolver<Real>& solver = present(solver_);
    const std::optional<Timings> timings = solver.wait();
    if (!timings) return {};
    if (const std::optional<Convergence> failure = solver.take_failure())
        detail::throw_failure(*failure, config_.solver.scheme, solver.ranks() != nullptr);
    return *timings;
}

template <class Real>
PlanInfo HierarchyPlan<Real>::info() const {
    return present(solver_).info();
}

template <class Real>
std::vector<double> HierarchyPlan<Real>::level_seconds() const {
    return present(solver_).level_seconds();
}

template <class Real>
Convergence HierarchyPlan<Real>::convergence() const {
    require(config_.solver.scheme == Scheme::composite,
            "only the composite scheme converges as a whole; the others give each patch a status");
    return present(solver_).convergence();
}

template <class Real>
Communication HierarchyPlan<Real>::communication() const {
    const detail::Ranks* ranks = present(solver_).ranks();
    return ranks != nullptr ? ranks->latest() : Communication{};
}

template class HierarchyPlan<float>;
template class HierarchyPlan<double>;

}  // namespace poisson_gravity
