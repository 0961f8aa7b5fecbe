// Moves rows between the grid and shared memory. Here neighbouring threads share a line.
#pragma once

#include "GPU_Solver/block/block.cuh"
#include "GPU_Solver/root/sweep.hpp"

namespace poisson_gravity::gpu {

// The thread takes every `step`th, and keeps this many loads in flight.
template <int Loads, class Load, class Store>
PG_DEVICE void move_values(int first, int step, int count, Load load, Store store) {
#pragma unroll 1
    for (; first < count; first += Loads * step) {
        decltype(load(0)) values[Loads];
        PG_UNROLL
        for (int n = 0; n < Loads; ++n)
            values[n] = load(first + n * step < count ? first + n * step : first);
        PG_UNROLL
        for (int n = 0; n < Loads; ++n)
            if (first + n * step < count) store(first + n * step, values[n]);
    }
}

template <class Real, bool MayFold>
class RowPair {
    using Value = Complex<Real>;

public:
    PG_DEVICE explicit RowPair(const Sweep<Real>& work) : work_(work) {
        const int line = threadIdx.x / threads_;
        // A row's bits depend on its partner, so pairs stay within a plane, whichever rank has it.
        const unsigned pair = (blockIdx.x << work.log_lines) + line;
        const unsigned pairs = (work.grid.rows + 1) / 2;
        const int j = 2 * (pair % pairs);
        const int k = pair / pairs;
        const std::size_t row = std::size_t(k) * work.grid.rows + j;
        shared_ = &shared_storage<Value>() + line * work.line_pitch;
        has_first_ = k < work.grid.cells[2] && j < work.grid.cells[1];
        has_second_ = has_first_ && j + 1 < work.grid.cells[1];
        first_ = work.modes + row * work.grid.pitch;
        second_ = first_ + work.grid.pitch;
        first_packed_ = row * work.grid.cells[0];
    }

    PG_DEVICE void load_cells() const {
        const auto [first, second] = rows_in(work_.packed.source);
        const Real scale = work_.packed.scale;
        move<8>(
            work_.line.length,
            [&, first = first, second = second](int x) {
                const bool inside = x < work_.grid.cells[0];
                return Value{inside && has_first_ ? first[x] : 0,
                             inside && has_second_ ? second[x] : 0};
            },
            [&](int x, Value value) {
                const auto [position, sign] = place_of(x);
                shared_[position] = value * (sign > 0 ? scale : -scale);
            });
        __syncthreads();
    }

    PG_DEVICE void store_cells() const {
        const auto [first, second] = rows_in(work_.packed.result);
        move<4>(
            work_.grid.cells[0],
            [&](int x) {
                const auto [position, sign] = place_of(x);
                return shared_[position] * Real(sign);
            },
            [&, first = first, second = second](int x, Value value) {
                if (has_first_) first[x] = value.x;
                if (has_second_) second[x] = value.y;
            });
    }

    PG_DEVICE void store_modes() const {
        move<4>(
            work_.line.length / 2 + 1,
            [&](int kx) {
                const detail::OppositePositions at = work_.line.row_modes[kx];
                return turned(detail::TwoModes<Real>{modes()[at.of_mode], modes()[at.of_opposite]}
                                  .template of_each_line<Real>(),
                              kx);
            },
            [&](int kx, const detail::TwoModes<Real>& modes) {
                if (has_first_) first_[kx] = modes.first;
                if (has_second_) second_[kx] = modes.second;
            });
    }

    PG_DEVICE void load_modes() const {
        struct Loaded {
            detail::TwoModes<Real> modes;
            detail::OppositePositions at;
        };
        move<6>(
            work_.line.length / 2 + 1,
            [&](int kx) {
                return Loaded{
                    {has_first_ ? first_[kx] : Value{}, has_second_ ? second_[kx] : Value{}},
                    work_.line.row_modes[kx]};
            },
            [&](int kx, const Loaded& loaded) {
                const detail::TwoModes<Real> both = turned(loaded.modes, kx).of_both_lines();
                modes()[loaded.at.of_opposite] = both.second;
                modes()[loaded.at.of_mode] = both.first;
            });
        __syncthreads();
    }

private:
    PG_DEVICE detail::Image<int> place_of(int x) const {
        return MayFold ? work_.line.place_of(x) : detail::Image<int>{x, 1};
    }
    PG_DEVICE detail::TwoModes<Real> turned(const detail::TwoModes<Real>& modes, int kx) const {
        return MayFold ? modes * work_.line.turns[kx] : modes;
    }
    PG_DEVICE Value* modes() const { return shared_ + (MayFold ? work_.modes_offset() : 0); }

    template <class Cell>
    PG_DEVICE std::array<Cell*, 2> rows_in(Cell* packed) const {
        if (packed == nullptr)
            return {reinterpret_cast<Real*>(first_), reinterpret_cast<Real*>(second_)};
        return {packed + first_packed_, packed + first_packed_ + work_.grid.cells[0]};
    }

    template <int Loads, class Load, class Store>
    PG_DEVICE void move(int count, Load load, Store store) const {
        move_values<Loads>(threadIdx.x % threads_, threads_, count, load, store);
    }

    const Sweep<Real>& work_;
    int threads_ = blockDim.x >> work_.log_lines;  // of a line
    Value* shared_;
    Value* first_;
    Value* second_;
    std::size_t first_packed_;
    bool has_first_;
    bool has_second_;
};

}  // namespace poisson_gravity::gpu
