// The exact solve of n^3 unknowns on chip. Each of n^2 threads holds one line in registers and
// transforms it with compile-time coefficients; shared memory turns the cube between axes.
#pragma once

#include <array>
#include <type_traits>

#include "GPU_Solver/block/block.cuh"
#include "GPU_Solver/block/shared_layout.hpp"
#include "detail/numerics/line_solver.hpp"

namespace poisson_gravity::gpu {

template <class Real, int n>
using TransposeView = LayoutView<Real, TransposeLayout<Real, n>>;

template <class Real, int n, detail::Grid grid>
class DirectBlock {
public:
    using Line = Real[n];

    // `working` is false for the threads that a block has beyond n^2.
    PG_DEVICE DirectBlock(TransposeView<Real, n> cube, int thread, bool working)
        : cube_(cube), working_(working), a_(thread % n), b_(thread / n) {}

    // `line` is the right side at x = thread % n, y = thread / n. The same thread gets its column
    // of the solution through store(z, value), unless it lies in the `skip` outer layers.
    template <class Store>
    PG_DEVICE void solve(Line& line, const Real* factor_table, int skip, Store store) const {
        const auto along_y = [&](int j) -> Real& { return cube_(a_, j, b_); };
        const auto along_z = [&](int k) -> Real& { return cube_(a_, b_, k); };

        if (working_) to_modes(line, [&](int k, Real v) { along_z(k) = v; });
        __syncthreads();
        if (working_) load(line, along_y);
        solve_plane(line, factor_table, b_, skip, [&](int j, Real v) { along_y(j) = v; });
        __syncthreads();
        if (working_ && is_kept(a_, skip) && is_kept(b_, skip)) {
            load(line, along_z);
            from_modes(line, skip, store);
        }
    }

    // The middle of solve(): the plane of one mode along z, which n threads hold as lines along y
    // and get back the same way.
    template <class Store>
    PG_DEVICE void solve_plane(Line& line, const Real* factor_table, int z_mode, int skip,
                               Store store) const {
        const auto along_y = [&](int j) -> Real& { return cube_(a_, j, b_); };
        if (working_) to_modes(line, [&](int j, Real v) { along_y(j) = v; });
        sync_plane();
        if (working_) solve_along_x(line, detail::factors_of(factor_table, n, a_, z_mode));
        sync_plane();
        if (working_ && is_kept(a_, skip)) {
            load(line, along_y);
            from_modes(line, skip, store);
        }
    }

    PG_DEVICE static bool is_kept(int cell, int skip) { return skip <= cell && cell < n - skip; }

    template <class Cells>
    PG_DEVICE static void load(Line& line, Cells cells) {
        PG_UNROLL
        for (int index = 0; index < n; ++index) line[index] = cells(index);
    }

    template <class Store>
    PG_DEVICE static void to_modes(Line& line, Store store) {
        constexpr auto basis = make_basis();
        detail::to_modes(Size{}, basis, line, store);
    }

    template <class Store>
    PG_DEVICE static void from_modes(const Line& modes, int skip, Store store) {
        constexpr auto basis = make_basis();
        detail::from_modes(Size{}, basis, modes, skip, store);
    }

    PG_DEVICE static void solve_line(Line& line, detail::Strided<const Real> in_table) {
        detail::solve_line(Size{}, load_factors(in_table), line);
    }

private:
    using Size = std::integral_constant<int, n>;

    PG_INLINE static constexpr auto make_basis() {
        std::array<Real, n * detail::basis_row(n)> basis{};
        detail::fill_basis(basis.data(), grid, n);
        return basis;
    }

    // A plane often belongs to one warp.
    PG_DEVICE static void sync_plane() {
        if constexpr (warp_size % n == 0)
            __syncwarp();
        else
            __syncthreads();
    }

    PG_DEVICE static auto load_factors(detail::Strided<const Real> in_table) {
        std::array<Real, detail::factor_count(n)> factors;
        PG_UNROLL
        for (int index = 0; index < detail::factor_count(n); ++index)
            factors[index] = __ldg(&in_table[index]);
        return factors;
    }

    PG_DEVICE void solve_along_x(Line& line, detail::Strided<const Real> in_table) const {
        constexpr int width = n % 2 == 0 ? 2 : 1;
        const auto factors = load_factors(in_table);
        auto* row = reinterpret_cast<Pack<Real, width>*>(&cube_(0, a_, b_));
        PG_UNROLL
        for (int index = 0; index < n / width; ++index) {
            const auto pack = row[index];
            PG_UNROLL
            for (int lane = 0; lane < width; ++lane) line[index * width + lane] = pack.values[lane];
        }
        detail::solve_line(Size{}, factors, line);
        PG_UNROLL
        for (int index = 0; index < n / width; ++index) {
            Pack<Real, width> pack;
            PG_UNROLL
            for (int lane = 0; lane < width; ++lane) pack.values[lane] = line[index * width + lane];
            row[index] = pack;
        }
    }

    TransposeView<Real, n> cube_;
    bool working_;
    int a_;
    int b_;
};

}  // namespace poisson_gravity::gpu
