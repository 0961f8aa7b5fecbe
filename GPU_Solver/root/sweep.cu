// Transforms lines of any length in shared memory. Their padding is never read or written.
#include <utility>

#include "GPU_Solver/block/block.cuh"
#include "GPU_Solver/block/shapes.cuh"
#include "GPU_Solver/root/sweep.hpp"

namespace poisson_gravity::gpu {
namespace {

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
            factors_ = exists ? work.spectrum.row(grid, 0, kz) + kx : work.spectrum.values;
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

// Moves rows between the grid and shared memory. Here neighbouring threads share a line.
template <class Real>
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
        has_first_ = k < work.grid.cells[2];
        has_second_ = has_first_ && j + 1 < work.grid.rows;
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
            [&](int x, Value value) { shared_[x] = value * scale; });
        __syncthreads();
    }

    PG_DEVICE void store_cells() const {
        const auto [first, second] = rows_in(work_.packed.result);
        move<4>(
            work_.grid.cells[0], [&](int x) { return shared_[x]; },
            [&, first = first, second = second](int x, Value value) {
                if (has_first_) first[x] = value.x;
                if (has_second_) second[x] = value.y;
            });
    }

    PG_DEVICE void store_modes() const {
        move<4>(
            work_.grid.modes(0),
            [&](int kx) {
                const detail::OppositePositions at = work_.line.row_modes[kx];
                return detail::TwoModes<Real>{shared_[at.of_mode], shared_[at.of_opposite]}
                    .template of_each_line<Real>();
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
            work_.grid.modes(0),
            [&](int kx) {
                return Loaded{
                    {has_first_ ? first_[kx] : Value{}, has_second_ ? second_[kx] : Value{}},
                    work_.line.row_modes[kx]};
            },
            [&](int, const Loaded& loaded) {
                const detail::TwoModes<Real> modes = loaded.modes.of_both_lines();
                shared_[loaded.at.of_opposite] = modes.second;
                shared_[loaded.at.of_mode] = modes.first;
            });
        __syncthreads();
    }

private:
    template <class Cell>
    PG_DEVICE std::array<Cell*, 2> rows_in(Cell* packed) const {
        if (packed == nullptr)
            return {reinterpret_cast<Real*>(first_), reinterpret_cast<Real*>(second_)};
        return {packed + first_packed_, packed + first_packed_ + work_.grid.cells[0]};
    }

    // Keeps this many loads of a thread in flight.
    template <int Loads, class Load, class Store>
    PG_DEVICE void move(int count, Load load, Store store) const {
#pragma unroll 1
        for (int first = threadIdx.x % threads_; first < count; first += Loads * threads_) {
            decltype(load(0)) values[Loads];
            PG_UNROLL
            for (int n = 0; n < Loads; ++n) values[n] = load(min(first + n * threads_, count - 1));
            PG_UNROLL
            for (int n = 0; n < Loads; ++n)
                if (first + n * threads_ < count) store(first + n * threads_, values[n]);
        }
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

// A butterfly of 16 needs 64 registers in single precision, and twice that in double. One kernel
// for all kinds would spill more of them, and take 3 to 7% longer on an H100.
template <class Real, int Axis, Way Ways>
__global__ __launch_bounds__(most_sweep_threads,
                             2 / tuning::words<Real>) void sweep(const Sweep<Real> work) {
    const Stages<Real, Axis, Ways> stages(work);
    wait_for_previous_kernel();
    if constexpr (Axis == 0 && Ways == Way::there) RowPair<Real>(work).load_cells();
    if constexpr (Axis == 0 && Ways == Way::back) RowPair<Real>(work).load_modes();
    stages.run();
    let_next_kernel_start();  // any sooner costs a root of 64^3 5%
    if constexpr (Axis == 0 && Ways == Way::there) RowPair<Real>(work).store_modes();
    if constexpr (Axis == 0 && Ways == Way::back) RowPair<Real>(work).store_cells();
}

template <class Real, std::size_t... Kind>
SweepKernels kernels_of(std::index_sequence<Kind...>) {
    return {address_of(sweep<Real, sweep_kinds[Kind].axis, sweep_kinds[Kind].way>)...};
}

}  // namespace

template <class Real>
SweepKernels sweep_kernels() {
    return kernels_of<Real>(std::make_index_sequence<sweep_kinds.size()>());
}

template SweepKernels sweep_kernels<float>();
template SweepKernels sweep_kernels<double>();

}  // namespace poisson_gravity::gpu
