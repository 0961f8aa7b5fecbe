#include <cmath>
#include <limits>
#include <type_traits>

#include "detail/arithmetic.hpp"
#include "detail/kick/fields.hpp"
#include "detail/kick/kicker.hpp"
#include "detail/strided_field.hpp"
#include "poisson_gravity/kick.hpp"
#include "src/library/failures.hpp"
#include "src/library/footprint.hpp"
#include "src/library/settings.hpp"
#include "src/library/solver_handle.hpp"

namespace poisson_gravity {
namespace {

using detail::ArraySpan;
using detail::Footprint;
using detail::require;

template <class Real>
void require_in_range(const char* name, double value) {
    require(std::abs(value) <= std::numeric_limits<Real>::max(), name, " is ", value,
            "; allowed: a number that is finite in the plan's precision");
}

// Each admit() checks a kick's numbers, and drops the gravity that it does not read.
template <class Real>
void admit_for_gas(KickGravity<Real>& gravity, const char* name, const KickStep& step) {
    require(gravity.potential.values || gravity.acceleration.values ||
                gravity.external_potential.values || gravity.external_acceleration.values,
            name, " has neither a potential nor an acceleration");
    if (gravity.acceleration.values) gravity.potential = {};
    require(std::isfinite(step.cell_size) && step.cell_size > 0, "cell_size is ", step.cell_size,
            "; allowed: a finite number above 0");
    require_in_range<Real>("time_step", step.time_step);
    require_in_range<Real>("time_step / cell_size", step.time_step / step.cell_size);
}

template <class Real>
void admit(SplitKick<Real>& kick) {
    admit_for_gas(kick.gravity, "gravity", kick.step);
}

template <class Real>
void admit(UnsplitKick<Real>& kick) {
    admit_for_gas(kick.gravity, "gravity", kick.step);
    admit_for_gas(kick.old_gravity, "old_gravity", kick.step);
    if (kick.energy_floor != -std::numeric_limits<double>::infinity())
        require_in_range<Real>("energy_floor", kick.energy_floor);
}

template <template <class> class OfWaves, class Real>
void admit(OfWaves<Real>& kick) {
    require(kick.gravity.potential.values || kick.gravity.external_potential.values,
            "gravity has no potential, which waves need");
    require(!kick.gravity.external_acceleration.values,
            "waves feel no external_acceleration; give its external_potential");
    require(std::isfinite(kick.eta), "eta is not finite");
    require(std::isfinite(kick.lambda), "lambda is not finite");
    require_in_range<Real>("eta time_step", kick.eta * kick.step.time_step);
    require_in_range<Real>("eta time_step lambda", kick.eta * kick.step.time_step * kick.lambda);
}

// Spells out the strides of packed fields, and checks where all of them lie.
template <class Kick>
void admit_fields(Kick& kick, const KickConfig& config) {
    std::array<Footprint, detail::max_kick_fields> footprints;
    std::array<ArraySpan, detail::max_kick_fields> spans;
    std::size_t count = 0;
    detail::for_each_field(kick, [&]<class T>(KickField<T>& field, const detail::FieldRole& role) {
        require(field.values || !role.required, "the kick has no ", role.name, " array");
        if (!field.values) return;
        field.strides = detail::or_packed(field.strides, config.cells, role.components);
        const Footprint added(role.name, field.values, field.strides,
                              {kick.step.patches,
                               role.components,
                               {config.cells, config.cells, config.cells},
                               role.ghost(config),
                               sizeof(T)},
                              std::is_const_v<T> ? ArraySpan::input : ArraySpan::output);
        for (const Footprint& earlier : std::span(footprints).first(count))
            earlier.require_apart_from(added);
        footprints.at(count) = added;
        spans.at(count++) = added.span();
    });
    if (config.execution.memory == Memory::device)
        detail::require_on_device(spans, config.execution);
}

}  // namespace

template <class Real>
KickPlan<Real>::KickPlan(const KickConfig& config) : config_(config) {
    const detail::DefaultArithmetic arithmetic;
    detail::validate_patch_size(config.cells);
    detail::validate_gradient(config.gradient);
    config_.execution = detail::checked_execution(config.execution);
    kicker_ = detail::held(config.execution.backend == Backend::gpu
                               ? detail::make_gpu_kicker<Real>(config_)
                               : detail::make_cpu_kicker<Real>(config_),
                           config.execution);
}

template <class Real>
KickPlan<Real>::KickPlan(KickPlan&&) noexcept = default;
template <class Real>
KickPlan<Real>& KickPlan<Real>::operator=(KickPlan&&) noexcept = default;
template <class Real>
KickPlan<Real>::~KickPlan() = default;

template <class Real>
template <class Kick>
void KickPlan<Real>::submit_checked(Kick kick) {
    const detail::DefaultArithmetic arithmetic;
    detail::Kicker<Real>& kicker = detail::present(kicker_);
    if (kick.step.patches == 0) return;
    detail::require_within("patches", kick.step.patches, std::size_t{0}, max_batch_patches);
    require(std::isfinite(kick.step.time_step), "time_step is not finite");
    admit(kick);
    admit_fields(kick, config_);
    kicker.submit(kick);
}

template <class Real>
void KickPlan<Real>::submit(const SplitKick<Real>& kick) {
    submit_checked(kick);
}
template <class Real>
void KickPlan<Real>::submit(const UnsplitKick<Real>& kick) {
    submit_checked(kick);
}
template <class Real>
void KickPlan<Real>::submit(const WaveKick<Real>& kick) {
    submit_checked(kick);
}
template <class Real>
void KickPlan<Real>::submit(const HybridKick<Real>& kick) {
    submit_checked(kick);
}

template <class Real>
Timings KickPlan<Real>::wait() {
    return detail::wait_for_patches(detail::present(kicker_));
}

template class KickPlan<float>;
template class KickPlan<double>;

}  // namespace poisson_gravity
