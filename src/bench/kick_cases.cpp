#include "bench/kick_cases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "bench/require_accurate.hpp"
#include "bench/residence.hpp"
#include "files/names.hpp"
#include "poisson_gravity/kick.hpp"
#include "problems/host_memory.hpp"
#include "program/measure/checks.hpp"
#include "program/measure/timing.hpp"

namespace poisson_gravity::bench {
namespace {

constexpr int side = 8;
constexpr int cells = cubed(side);
constexpr int ghosted_cells = cubed(side + 2);
constexpr double time_step = 0.5;

// Where the fields start in a patch's block. Waves take the place of the energy and the momentum.
constexpr int energy = 0;
constexpr int momentum = energy + cells;
constexpr int density = momentum + 3 * cells;
constexpr int acceleration = density + cells;
constexpr int potential = acceleration + 3 * cells;
constexpr int old = potential + ghosted_cells;  // all of them again
constexpr int block_size = 2 * old;

// Gas at rest with a density and an energy of 1, or a wave of 1, in the potential -x.
template <class Real>
std::vector<Real> first_block() {
    std::vector<Real> block(block_size);
    for (const int start : {0, old}) {
        for (const int field : {energy, density, acceleration})
            std::fill_n(&block[start + field], cells, Real(1));
        for (int cell = 0; cell < ghosted_cells; ++cell)
            block[start + potential + cell] = Real(1 - cell % (side + 2));
    }
    return block;
}

// The first two fields after the kick.
std::array<double, 2> expected(KickCase::Kind kind, int x) {
    if (kind == KickCase::wave) return {std::cos(x * time_step), std::sin(x * time_step)};
    if (kind == KickCase::hybrid) return {1, x * time_step};
    return {1 + time_step * time_step / 2, time_step};
}

// What a kick must read and write in each patch.
int moved_values(const KickCase& timed) {
    constexpr int cross = cells + 6 * side * side;  // the stencil skips the edges
    const int gravity = timed.from_acceleration ? 3 * cells : cross;
    return std::array{9 * cells + gravity, 13 * cells + 2 * gravity, 5 * cells, 3 * cells}.at(
        timed.kind);
}

template <class Real>
app::Run timed_kick(KickPlan<Real>& plan, const KickCase& timed, Real* blocks) {
    const auto at = [&](int start) {
        return KickField<Real>{blocks + start, {1, side, side * side, cells, block_size}};
    };
    const auto read = [&](int start) {
        return KickField<const Real>{at(start).values, at(start).strides};
    };
    const auto gravity_at = [&](int start) -> KickGravity<Real> {
        if (timed.from_acceleration) return {.acceleration = read(start + acceleration)};
        KickField<const Real> field = with_ghosts(blocks + start + potential, side, 1);
        field.strides.patch = block_size;
        return {.potential = field};
    };
    const KickStep step{timed.patches, time_step};
    const KickGravity<Real> gravity = gravity_at(0);
    const KickedGas<Real> gas{read(density), at(momentum), at(energy)};
    switch (timed.kind) {
        case KickCase::split: return app::timed_solve(plan, SplitKick<Real>{step, gravity, gas});
        case KickCase::unsplit:
            return app::timed_solve(
                plan, UnsplitKick<Real>{step, gravity, gas, gravity_at(old), read(old + density),
                                        read(old + momentum)});
        case KickCase::wave:
            return app::timed_solve(plan, WaveKick<Real>{step, gravity, at(energy), at(momentum)});
        case KickCase::hybrid: break;
    }
    return app::timed_solve(plan, HybridKick<Real>{step, gravity, {}, at(momentum)});
}

// The largest, in the first patch and the last.
template <class Real>
double error_of(const KickCase& timed, const Array<Real>& blocks, app::Filler& filler) {
    app::Largest error;
    std::vector<Real> block(block_size);
    for (const std::size_t patch : {std::size_t{0}, timed.patches - 1}) {
        filler.copy(std::span(block), blocks.data() + patch * block_size);
        for (int cell = 0; cell < cells; ++cell) {
            const auto [first, second] = expected(timed.kind, cell % side);
            error.add(block[energy + cell] - first);
            error.add(block[momentum + cell] - second);
        }
    }
    return error.value;
}

template <class Real>
void measure_in(benchmark::State& state, const KickCase& timed, const app::Options& options,
                const app::Machine& machine) {
    const Residence residence(timed.backend, options, machine);
    const bool on_gpu = residence.on_gpu;
    const std::size_t values = timed.patches * block_size;
    if (!on_gpu) app::require_host_memory(double(values * sizeof(Real)), "a kick's fields");
    Array<Real> blocks = residence.allocate<Real>(values);
    app::Filler filler = residence.filler();
    KickConfig config{.execution = residence.execution};
    config.execution.profile = on_gpu;
    KickPlan<Real> plan(config);

    const std::vector<Real> pattern = first_block<Real>();
    const app::Runs runs = app::time_runs(
        options.repeat, [&] { filler.repeat<Real>(blocks.span(), pattern); },
        [&] { return timed_kick(plan, timed, blocks.data()); });
    const app::Timing timing =
        on_gpu ? summarise(runs, app::kernel_seconds) : summarise(runs, &app::Run::wall);

    // All is exact but the sine and the cosine, which CUDA gives to 2 ulp.
    const double error = error_of(timed, blocks, filler);
    require_accurate(error, 2 * std::numeric_limits<Real>::epsilon());

    state.counters = {{"ns_per_patch", app::ns_per_patch(timing.median, timed.patches)},
                      {"spread", timing.spread},
                      {"error", error}};
    if (on_gpu && machine.limits)
        state.counters["floor_ns_per_patch"] = app::ns_per_patch(
            double(moved_values(timed) * sizeof(Real)) / machine.limits->device, 1);
    while (state.KeepRunning()) state.SetIterationTime(timing.median);
}

}  // namespace

std::string KickCase::name() const {
    constexpr std::array kinds{"split", "unsplit", "wave", "hybrid"};
    return fmt::format("kick/{}/{}/{}/{}/patches:{}", kinds.at(kind), name_of(backend),
                       name_of(precision), from_acceleration ? "acceleration" : "potential",
                       patches);
}

void KickCase::measure(benchmark::State& state, const app::Options& options,
                       const app::Machine& machine) const {
    const auto in_precision =
        precision == app::Precision::float32 ? measure_in<float> : measure_in<double>;
    in_precision(state, *this, options, machine);
}

std::vector<KickCase> kick_cases(Backend backend) {
    const std::size_t patches = backend == Backend::gpu ? 32768 : 4096;
    std::vector<KickCase> cases;
    for (const auto precision : {app::Precision::float32, app::Precision::float64}) {
        for (const auto kind : {KickCase::split, KickCase::unsplit})
            for (const bool from_acceleration : {false, true})
                cases.push_back({kind, backend, precision, from_acceleration, patches});
        for (const auto kind : {KickCase::wave, KickCase::hybrid})
            cases.push_back({kind, backend, precision, false, patches});
    }
    return cases;
}

}  // namespace poisson_gravity::bench
