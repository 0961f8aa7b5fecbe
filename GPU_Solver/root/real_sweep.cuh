// A sweep of real transforms: see mesh/fft_line.hpp. Its modes stay in their positions, and each
// complex value of a row holds two of them.
#pragma once

#include "GPU_Solver/root/row_pair.cuh"
#include "GPU_Solver/root/stages.cuh"

namespace poisson_gravity::gpu {

template <class Real>
class RealSweep {
    using Value = Complex<Real>;
    using Pair = detail::TwoModes<Real>;

public:
    PG_DEVICE explicit RealSweep(const Sweep<Real>& work) : work_(work), line_(work.line) {}

    PG_DEVICE void run() const {
        const auto [axis, way] = work_.kind;
        if (way != Way::back) {
            axis == 0 ? RowPair<Real, true>(work_).load_cells() : load_cells();
            Stages<Real, 0, Way::there>(work_).run();
            prime_stage(cells(), modes());
        }
        if (way == Way::there)
            return axis == 0 ? RowPair<Real, true>(work_).store_modes() : store_modes();
        if (way == Way::both)
            multiply();
        else
            axis == 0 ? RowPair<Real, true>(work_).load_modes() : load_modes();
        prime_stage(modes(), cells());
        Stages<Real, 0, Way::back>(work_).run();
        axis == 0 ? RowPair<Real, true>(work_).store_cells() : store_cells();
    }

private:
    // The thread's line along y or z.
    struct InGrid {
        Value* first;
        std::size_t stride;
        int kx;
        int row;  // along the other axis
        bool exists;

        PG_DEVICE Value& operator[](int index) const { return first[index * stride]; }
    };

    PG_DEVICE int lane() const { return threadIdx.x & ((1 << work_.log_lines) - 1); }
    PG_DEVICE Value* cells() const { return &shared_storage<Value>() + lane() * work_.line_pitch; }
    PG_DEVICE Value* modes() const { return cells() + work_.modes_offset(); }

    PG_DEVICE InGrid in_grid() const {
        const detail::FftGrid& grid = work_.grid;
        const unsigned number = (unhoisted_block() << work_.log_lines) + lane();
        const int kx = number % grid.pitch, row = number / grid.pitch;
        const std::size_t pitch = grid.pitch, plane = pitch * grid.rows;
        const bool along_y = work_.kind.axis == 1;
        return {work_.modes + row * (along_y ? plane : pitch) + kx, along_y ? pitch : plane, kx,
                row, 2 * kx < work_.spectrum.columns && row < (along_y ? grid.planes : grid.rows)};
    }

    template <int Loads, class Load, class Store>
    PG_DEVICE void move(int count, Load load, Store store) const {
        move_values<Loads>(threadIdx.x >> work_.log_lines, blockDim.x >> work_.log_lines, count,
                           load, store);
        __syncthreads();
    }

    PG_DEVICE void load_cells() const {
        const InGrid line = in_grid();
        move<8>(
            line_.length,
            [&](int cell) { return line.exists && cell < line_.cells ? line[cell] : Value{}; },
            [&](int cell, Value value) {
                const auto [position, sign] = line_.place_of(cell);
                cells()[position] = value * Real(sign);
            });
    }

    PG_DEVICE void store_cells() const {
        const InGrid line = in_grid();
        move<4>(
            line.exists ? line_.cells : 0,
            [&](int cell) {
                const auto [position, sign] = line_.place_of(cell);
                return cells()[position] * Real(sign);
            },
            [&](int cell, Value value) { line[cell] = value; });
    }

    // Takes each pair of opposite modes from one line, and puts change(pair, values) into another.
    template <class From, class To, class Change>
    PG_DEVICE void move_pairs(const InGrid& line, From from, To to, Change change) const {
        move<4>(
            line.exists ? line_.length / 2 + 1 : 0,
            [&](int pair) {
                const detail::OppositePositions at = line_.row_modes[pair];
                return change(pair, Pair{from[at.of_mode], from[at.of_opposite]});
            },
            [&](int pair, const Pair& values) {
                const detail::OppositePositions at = line_.row_modes[pair];
                to[at.of_opposite] = values.second;
                to[at.of_mode] = values.first;
            });
    }

    PG_DEVICE void store_modes() const {
        const InGrid line = in_grid();
        move_pairs(line, modes(), line,
                   [&](int pair, const Pair& values) { return line_.to_real(pair, values); });
    }

    PG_DEVICE void load_modes() const {
        const InGrid line = in_grid();
        for (int at = threadIdx.x >> work_.log_lines; !line.exists && at < line_.length;
             at += blockDim.x >> work_.log_lines)
            modes()[at] = {};
        move_pairs(line, line, modes(),
                   [&](int pair, const Pair& values) { return line_.from_real(pair, values); });
    }

    PG_DEVICE void multiply() const {
        const InGrid line = in_grid();
        const detail::FftGrid& grid = work_.grid;
        const int kz =
            line.exists ? grid.wave_of(2, work_.mode_along_z[work_.first_kz + line.row]) : 0;
        const auto* factors =
            reinterpret_cast<const Value*>(work_.spectrum.row(grid, 0, kz)) + line.kx;
        const auto factor_at = [&](int position) {
            return factors[grid.wave_of(1, line_.mode_at[position]) * (work_.spectrum.columns / 2)];
        };
        move_pairs(line, modes(), modes(), [&](int pair, const Pair& values) {
            const detail::OppositePositions at = line_.row_modes[pair];
            return line_.multiplied(pair, values, factor_at(at.of_mode), factor_at(at.of_opposite));
        });
    }

    PG_DEVICE void prime_stage(const Value* from, Value* to) const {
        const int radix = line_.last.radix;
        if (radix == 1) return;
        const int butterflies = line_.length / radix;
#pragma unroll 1
        for (int task = threadIdx.x >> work_.log_lines; task < butterflies * line_.last.groups();
             task += blockDim.x >> work_.log_lines) {
            const int first = task % butterflies * radix;
            line_.prime_butterfly(from + first, to + first, task / butterflies);
        }
        __syncthreads();
    }

    const Sweep<Real>& work_;
    const detail::FftLine<Real>& line_;
};

}  // namespace poisson_gravity::gpu
