// The stages of the transforms of a block's lines, in shared memory.
#pragma once

#include "GPU_Solver/block/block.cuh"
#include "GPU_Solver/root/sweep.hpp"

namespace poisson_gravity::gpu {

using detail::FftStage;

// Equally spaced values in the grid. Those beyond the count are padding.
template <class Real>
struct GridValues {
    Complex<Real>* first;
    std::size_t stride;
    int count;

    template <int Radix>
    PG_DEVICE void load(Complex<Real> (&values)[Radix]) const {
        const Complex<Real>* from = first;
        PG_UNROLL
        for (int r = 0; r < Radix; ++r, from += stride)
            values[r] = r < count ? *from : Complex<Real>{};
    }

    template <int Radix>
    PG_DEVICE void store(const Complex<Real> (&values)[Radix]) const {
        Complex<Real>* to = first;
        PG_UNROLL
        for (int r = 0; r < Radix; ++r, to += stride)
            if (r < count) *to = values[r];
    }
};

// Neighbouring threads take the same butterfly of neighbouring lines, which along y and z lie side
// by side in the grid. There the first stage reads or writes the cells itself, and along z the last
// stage the modes, in their natural order.
template <class Real, int Axis, Way Ways>
class Stages {
    using Value = Complex<Real>;

public:
    PG_DEVICE explicit Stages(const Sweep<Real>& work) : work_(work) {
        if (Axis == 0) return;
        const detail::FftGrid& grid = work.grid;
        const unsigned number = (blockIdx.x << work.log_lines) + lane_;
        const int kx = number % grid.pitch;
        const int row = number / grid.pitch;
        constexpr bool along_y = Axis == 1;
        const bool exists = kx < work.spectrum.columns && row < (along_y ? grid.planes : grid.rows);
        const unsigned plane = grid.pitch * grid.rows;
        line_ = work.modes + number;
        stride_ = plane;
        cells_ = !exists ? 0 : along_y ? grid.cells[1] : grid.cells[2];
        if (along_y) {
            // Opposite planes share their factors, so they follow each other.
            const int kz = row % 2 == 0 ? row / 2 : grid.planes - 1 - row / 2;
            line_ = work.modes + std::size_t(kz) * plane + kx;
            stride_ = grid.pitch;
            factors_ =
                exists ? work.spectrum.row(grid, 0, work.first_kz + kz) + kx : work.spectrum.values;
        }
    }

    PG_DEVICE void run() const {
        const int count = work_.line.stage_count - (Ways == Way::both ? 1 : 0);
        if constexpr (Ways != Way::back)
            for (int index = 0; index < count; ++index) run<Way::there>(index);
        if constexpr (Ways == Way::both) run<Way::both>(count);
        if constexpr (Ways != Way::there)
            for (int index = count - 1; index >= 0; --index) run<Way::back>(index);
    }

private:
    template <Way way>
    PG_DEVICE void run(int index) const {
        const FftStage stage = work_.line.stages[index];
        detail::with_radix(stage.radix, [&](auto radix) {
#pragma unroll 1
            for (int number = unhoisted(threadIdx.x >> work_.log_lines); number < stage.butterflies;
                 number += blockDim.x >> work_.log_lines)
                butterfly<way, decltype(radix)::value>(stage, number, index == 0);
        });
        __syncthreads();
    }

    template <Way way, int Radix>
    PG_DEVICE void butterfly(const FftStage& stage, int number, bool is_first) const {
        const int stride = way == Way::both ? 1 : stage.stride;
        const int group = way == Way::both ? number : strides_in(number, stage);
        const int offset = number - group * stride;
        const int first = group * stride * Radix + offset;
        const bool has_cells = Axis != 0 && is_first;
        const bool has_modes = Axis == 2 && stride == 1;

        Value values[Radix];
        if (way != Way::back && has_cells)
            cells(stage, first).load(values);
        else if (way == Way::back && has_modes)
            modes(stage, first).load(values);
        else {
            PG_UNROLL
            for (int r = 0; r < Radix; ++r) values[r] = shared_[first + r * stride];
        }

        if constexpr (way == Way::both)
            multiply(values, mode_at(first), stage.butterflies);
        else
            work_.line.template butterfly<way == Way::back>(values, stage, offset);

        if (way != Way::there && has_cells)
            cells(stage, first).store(values);
        else if (way == Way::there && has_modes)
            modes(stage, first).store(values);
        else {
            PG_UNROLL
            for (int r = 0; r < Radix; ++r) shared_[first + r * stride] = values[r];
        }
    }

    // The last stage of the way there, the product, and the first stage of the way back.
    template <int Radix>
    PG_DEVICE void multiply(Value (&values)[Radix], int first_mode, int step) const {
        detail::SmallFourier<Real, Real>::transform(values);
        PG_UNROLL
        for (int r = 0; r < Radix; ++r) {
            const int ky = first_mode + r * step;
            const unsigned row = min(ky, work_.line.length - ky) * work_.spectrum.columns;
            values[r] = values[r].conjugate() * __ldg(factors_ + row);
        }
        detail::SmallFourier<Real, Real>::transform(values);
    }

    // Those of the butterfly that starts at this position, in the first and in the last stage.
    PG_DEVICE GridValues<Real> cells(const FftStage& stage, int first) const {
        return along_line(first, stage.stride,
                          strides_in(cells_ - first + stage.stride - 1, stage));
    }
    PG_DEVICE GridValues<Real> modes(const FftStage& stage, int first) const {
        return along_line(mode_at(first), stage.butterflies, cells_ > 0 ? stage.radix : 0);
    }

    PG_DEVICE GridValues<Real> along_line(unsigned first, unsigned step, int count) const {
        return {line_ + std::size_t{first} * stride_, std::size_t{step} * stride_, count};
    }
    PG_DEVICE static int strides_in(int distance, const FftStage& stage) {
        return __umulhi(2 * distance, stage.inverse_stride);
    }
    PG_DEVICE int mode_at(int position) const { return __ldg(work_.line.mode_at + position); }

    const Sweep<Real>& work_;
    int lane_ = threadIdx.x & ((1 << work_.log_lines) - 1);
    Value* shared_ = &shared_storage<Value>() + lane_ * work_.line_pitch;
    Value* line_ = nullptr;  // in the grid
    unsigned stride_ = 0;
    int cells_ = 0;  // 0 if the thread has no line
    const Real* factors_ = nullptr;
};

}  // namespace poisson_gravity::gpu
