// The two-level V-cycle.
#pragma once

#include "CPU_Solver/group/direct.hpp"
#include "CPU_Solver/group/relaxation.hpp"

namespace poisson_gravity::cpu {

template <class V>
[[gnu::noinline, gnu::flatten]] void smooth(const Group<V>& group, int steps) {
    constexpr auto step = RealOf<V>(detail::relaxation_step(detail::smoothing_omega));
    for (int done = 0; done < steps; ++done) sweep(group, step, [](V, V) {});
}

// Fills the bottom level's right side, and returns the sums of |residual| and |potential|.
template <class V>
Norms<V> restrict_residual(const Group<V>& group) {
    using Real = RealOf<V>;
    const int bottom_side = group.setup.geometry.density_side() / 2;
    const auto unknowns = detail::shifted(group.potential(), 1);
    const Cube<V> source = group.source();
    const Cube<V> bottom = group.bottom();
    Norms<V> sums;
    const auto sum_of_children = [&](int a, int b, int c) {
        V sum{};
#pragma GCC unroll 8
        for (int child = 0; child < 8; ++child) {
            const int i = 2 * a + child % 2;
            const int j = 2 * b + child / 2 % 2;
            const int k = 2 * c + child / 4;
            const V residual = detail::residual_at<Real>(unknowns, i, j, k, source(i, j, k));
            sum += residual;
            sums.residual += magnitude(residual);
            sums.potential += magnitude(unknowns(i, j, k));
        }
        return sum;
    };
    for (int c = 0; c < bottom_side; ++c)
        for (int b = 0; b < bottom_side; ++b)
            for (int a = 0; a < bottom_side; ++a)
                bottom(a, b, c) = Real(detail::restriction_weight) * sum_of_children(a, b, c);
    return {sums.residual, sums.potential};
}

template <class V>
void subtract_prolonged_error(const Group<V>& group) {
    const int n = group.setup.geometry.density_side();
    const auto unknowns = detail::shifted(group.potential(), 1);
    const Cube<V> error = group.bottom();
    const Mask<V> active = group.active;
    const auto along = [n](int unknown) { return detail::prolongation<RealOf<V>>(unknown, n / 2); };
    V* const row = group.scratch_plane(0);
    for (int k = 0; k < n; ++k)
        for (int j = 0; j < n; ++j) {
            const auto y = along(j);
            const auto z = along(k);
            for (int a = 0; a < n / 2; ++a)
                row[a] = y(z(error(a, y.parent, z.parent), error(a, y.parent, z.near)),
                           z(error(a, y.near, z.parent), error(a, y.near, z.near)));
            for (int i = 0; i < n; ++i) {
                const auto x = along(i);
                V& value = unknowns(i, j, k);
                value = active != 0 ? value - x(row[x.parent], row[x.near]) : value;
            }
        }
}

template <class V>
Norms<V> v_cycle(const Group<V>& group) {
    const int bottom_side = group.setup.geometry.density_side() / 2;
    smooth(group, group.setup.settings.multigrid.pre_smoothing);
    const Norms<V> sums = restrict_residual(group);
    solve_cube(group, detail::shifted(group.bottom(), 0), bottom_side, 0, [](int) {});
    subtract_prolonged_error(group);
    smooth(group, group.setup.settings.multigrid.post_smoothing);
    return sums;
}

template <class V>
void solve_by_multigrid(Group<V>& group) {
    const auto& multigrid = group.setup.settings.multigrid;
    detail::MultigridMonitor<RealOf<V>> monitors[lane_count<V>];
    const auto converged = [&](int lane, const Norms<V>& sums) {
        return monitors[lane].converged(multigrid, sums.residual[lane], sums.potential[lane]);
    };
    const auto iterate = [&] { return v_cycle(group); };
    group.iterate_until(multigrid.max_cycles, iterate, converged);
}

}  // namespace poisson_gravity::cpu
