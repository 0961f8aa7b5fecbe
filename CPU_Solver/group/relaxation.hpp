// Red-black sweeps, and the SOR scheme.
#pragma once

#include "CPU_Solver/group/input.hpp"
#include "detail/stopping.hpp"

namespace poisson_gravity::cpu {

// The rows of a band, in the four planes that a sweep works on, fit a 32 KB cache.
inline constexpr int band_rows = 4;

// One iteration, which calls observe(residual, updated potential) for each black cell. Black trails
// red by a row and a plane, so that one pass through the cube updates both.
template <class V, class Observe>
PG_INLINE void sweep(const Group<V>& group, RealOf<V> step, const Observe& observe) {
    const int n = group.setup.geometry.density_side();
    const Cube<V> phi = group.potential();
    const Cube<V> source = group.source();
    const Mask<V> active = group.active;
    const auto relax_rows = [&](int colour, int first_row, int k, const auto& report) {
        if (k < 1 || k > n) return;
        const int end_row = first_row + band_rows <= n ? first_row + band_rows : n + 1;
        for (int j = first_row < 1 ? 1 : first_row; j < end_row; ++j)
            for (int i = detail::colour_of(1, j, k) == colour ? 1 : 2; i <= n; i += 2) {
                const V residual =
                    detail::residual_at<RealOf<V>>(phi, i, j, k, source(i - 1, j - 1, k - 1));
                V& value = phi(i, j, k);
                value = active != 0 ? value + step * residual : value;
                report(residual, value);
            }
    };
    for (int band = 1; band <= n + 1; band += band_rows)
        for (int k = 1; k <= n + 1; ++k) {
            relax_rows(detail::red, band, k, [](V, V) {});
            relax_rows(detail::black, band - 1, k - 1, observe);
        }
}

// Sets up the right side, the boundary and the initial guess.
template <class V>
void start_iterating(Group<V>& group) {
    const PatchGeometry geometry = group.setup.geometry;
    for (int k = 0; k < geometry.solve_side(); ++k) interpolate_plane<2>(group, k);
    for (int k = 0; k < geometry.density_side(); ++k) load_source_plane(group, k, group.source());
    group.active = ~Mask<V>{};
}

// The sizes of the residual and of the potential that a scheme's monitor takes.
template <class V>
struct Norms {
    V residual{};
    V potential{};
};

template <class V>
[[gnu::noinline]] Norms<V> sor_iteration(const Group<V>& group) {
    V largest_residual{};
    V largest_potential{};
    sweep(group, group.setup.settings.sor.step, [&](V residual, V potential) {
        largest_residual = larger(largest_residual, magnitude(residual));
        largest_potential = larger(largest_potential, magnitude(potential));
    });
    return {largest_residual, largest_potential};
}

template <class V>
void solve_by_sor(Group<V>& group) {
    const auto& sor = group.setup.settings.sor;
    const int probe = detail::sor_probe_cell(group.setup.geometry);
    const auto potential = group.potential();
    const V& probed = potential(probe, probe, probe);
    detail::SorMonitor<RealOf<V>> monitors[lane_count<V>];
    const auto converged = [&](int lane, const Norms<V>& largest) {
        return monitors[lane].converged(sor, largest.residual[lane], largest.potential[lane],
                                        probed[lane] + group.reference[lane]) &&
               group.iterations[lane] >= sor.min_iterations;
    };
    const auto iterate = [&] { return sor_iteration(group); };
    group.iterate_until(sor.max_iterations, iterate, converged);
}

}  // namespace poisson_gravity::cpu
