// The kicks of a KickPlan. Their strides are spelt out, and they hold only the gravity they read.
#pragma once

#include "detail/failure.hpp"
#include "detail/kick/cells.hpp"
#include "detail/numerics/unsplit_kick.hpp"
#include "detail/numerics/wave_kick.hpp"

namespace poisson_gravity::detail {

// a dt, summed over the fields that are present.
template <class Real>
class VelocityGain {
public:
    VelocityGain(const KickStep& step, Gradient gradient)
        : gradient_(gradient),
          per_slope_(kick_scale<Real>(step.time_step, step.cell_size)),
          time_step_(Real(step.time_step)) {}

    template <class Cells>
    PG_INLINE auto operator()(const KickGravity<Real>& gravity, const Cells& cells) const {
        std::array<typename Cells::Value, 3> gain{};
        const auto add = [&](Real factor, const auto& term) {
            PG_UNROLL
            for (int axis = 0; axis < 3; ++axis) gain[axis] += factor * term[axis];
        };
        const auto add_potential = [&](const KickField<const Real>& field) {
            if (field.values != nullptr)
                add(per_slope_, potential_slopes<Real>(cells.around(field), 0, 0, 0, gradient_));
        };
        const auto add_acceleration = [&](const KickField<const Real>& field) {
            if (field.values != nullptr) add(time_step_, cells.load_vector(field));
        };
        add_potential(gravity.potential);
        add_potential(gravity.external_potential);
        add_acceleration(gravity.acceleration);
        add_acceleration(gravity.external_acceleration);
        return gain;
    }

private:
    Gradient gradient_;
    Real per_slope_;
    Real time_step_;
};

template <class Real, class Cells>
PG_INLINE FluidCell<typename Cells::Value> load_gas(const KickedGas<Real>& gas,
                                                    const Cells& cells) {
    return {cells.load(gas.density), cells.load_vector(gas.momentum), cells.load(gas.energy)};
}

template <class Real, class Cells>
PG_INLINE void store_gas(const KickedGas<Real>& gas, Cells& cells,
                         const FluidCell<typename Cells::Value>& fluid) {
    PG_UNROLL
    for (int axis = 0; axis < 3; ++axis) cells.store(gas.momentum, fluid.momentum[axis], axis);
    cells.store(gas.energy, fluid.energy);
}

template <class Real, class Cells>
PG_INLINE auto whole_potential(const KickGravity<Real>& gravity, const Cells& cells) {
    return cells.load_or_zero(gravity.potential) + cells.load_or_zero(gravity.external_potential);
}

// What a kick does to some KickedCells.
template <class Kick>
class KickAction;

template <class Real>
class KickAction<SplitKick<Real>> {
public:
    KickAction(const SplitKick<Real>& kick, Gradient gradient)
        : kick_(kick), gain_(kick.step, gradient) {}

    template <class Cells>
    PG_INLINE void operator()(Cells& cells) const {
        auto fluid = load_gas(kick_.gas, cells);
        kick(fluid, gain_(kick_.gravity, cells), Real(1));
        store_gas(kick_.gas, cells, fluid);
    }

private:
    SplitKick<Real> kick_;
    VelocityGain<Real> gain_;
};

template <class Real>
class KickAction<UnsplitKick<Real>> {
public:
    KickAction(const UnsplitKick<Real>& kick, Gradient gradient)
        : kick_(kick), gain_(kick.step, gradient), floor_(Real(kick.energy_floor)) {}

    template <class Cells>
    PG_INLINE void operator()(Cells& cells) const {
        using Value = typename Cells::Value;
        auto fluid = load_gas(kick_.gas, cells);
        const StepStart<Value> start{cells.load(kick_.old_density),
                                     cells.load_vector(kick_.old_momentum),
                                     gain_(kick_.old_gravity, cells)};
        const EnergyRule<Value> rule{cells.load_or_zero(kick_.keep_internal_energy),
                                     cells.load_or_zero(kick_.magnetic_energy), Value{} + floor_};
        const auto took_new = unsplit_kick<Real>(fluid, gain_(kick_.gravity, cells), start, rule);
        store_gas(kick_.gas, cells, fluid);
        if (kick_.took_new_energy.values != nullptr)
            cells.store(kick_.took_new_energy, took_new ? Value{} + Real(1) : Value{});
    }

private:
    UnsplitKick<Real> kick_;
    VelocityGain<Real> gain_;
    Real floor_;
};

template <class Real>
class KickAction<WaveKick<Real>> {
public:
    KickAction(const WaveKick<Real>& kick, Gradient)
        : kick_(kick), loss_(kick.eta, kick.lambda, kick.step.time_step) {}

    template <class Cells>
    PG_INLINE void operator()(Cells& cells) const {
        const auto psi = wave_kick({cells.load(kick_.real), cells.load(kick_.imaginary)},
                                   whole_potential(kick_.gravity, cells), loss_);
        cells.store(kick_.real, psi.real);
        cells.store(kick_.imaginary, psi.imaginary);
    }

private:
    WaveKick<Real> kick_;
    PhaseLoss<Real> loss_;
};

template <class Real>
class KickAction<HybridKick<Real>> {
public:
    KickAction(const HybridKick<Real>& kick, Gradient)
        : kick_(kick), loss_(kick.eta, kick.lambda, kick.step.time_step) {}

    template <class Cells>
    PG_INLINE void operator()(Cells& cells) const {
        const auto lost =
            loss_(whole_potential(kick_.gravity, cells), cells.load_or_zero(kick_.density));
        cells.store(kick_.phase, cells.load(kick_.phase) - lost);
    }

private:
    HybridKick<Real> kick_;
    PhaseLoss<Real> loss_;
};

// An item is a block.
template <class Kick, class Lanes>
struct KickPass {
    static constexpr int parts = block_cells / Lanes::count;

    Tiling tiling;
    KickAction<Kick> action;
    FailureWatch watch;

    PG_INLINE void operator()(std::size_t block, int part) const {
        KickedCells<Lanes> cells(tiling.cell(block, cell_of<block_side>(part * Lanes::count)));
        action(cells);
        if (cells.stored_non_finite()) watch.report(SolveStatus::not_finite, tiling.patches(block));
    }
};

template <class Lanes, class Engine, class Kick>
void run_kick(const Engine& engine, const Kick& kick, const KickConfig& config,
              const FailureWatch& watch) {
    const KickPass<Kick, Lanes> pass{Tiling::of(config.cells), {kick, config.gradient}, watch};
    engine.run(pass, pass.tiling.blocks(kick.step.patches));
}

}  // namespace poisson_gravity::detail
