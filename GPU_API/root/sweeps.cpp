#include "GPU_API/root/sweeps.hpp"

#include <algorithm>
#include <bit>

#include "GPU_API/root/copy_rows.hpp"
#include "GPU_API/root/device_spectrum.hpp"
#include "GPU_API/runtime/launching.hpp"
#include "GPU_API/runtime/stream.hpp"
#include "detail/chunks.hpp"

namespace poisson_gravity::gpu {
namespace {

using detail::divide_up;

template <class Real>
constexpr int lines_in(int bytes) {
    return bytes / sizeof(Complex<Real>);
}

constexpr int bank_bytes = 128;   // of all banks of shared memory
constexpr int sector_bytes = 32;  // the least that is worth reading

std::size_t most_shared_bytes() {
    return device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
}

template <class Real>
SweepBlock block_of(int lines, int length) {
    // Neighbouring positions of all lines then meet no bank twice.
    const int skew = std::max(1, lines_in<Real>(bank_bytes) / lines);
    const int pitch = int(divide_up(length, skew) | 1) * skew;
    const int copies = detail::large_prime_of(length) > 1 ? 2 : 1;
    // Half or twice as many cost 5 to 20% on an H100.
    const int line_threads = copies * std::max(8, int(std::bit_ceil(unsigned(length) / 24)));
    return {std::countr_zero(unsigned(lines)), pitch,
            std::min(lines * line_threads, most_sweep_threads),
            std::size_t(lines) * copies * pitch * sizeof(Complex<Real>)};
}

// As wide as leaves room for a second block, whose arithmetic hides the first one's loads.
template <class Real>
SweepBlock best_block(int length, bool is_real) {
    int lines = lines_in<Real>(bank_bytes);
    while (lines > lines_in<Real>(sector_bytes) &&
           2 * block_of<Real>(lines, length).shared_bytes > most_shared_bytes())
        lines /= 2;
    while (lines > 1 && is_real && block_of<Real>(lines, length).shared_bytes > most_shared_bytes())
        lines /= 2;
    return block_of<Real>(lines, length);
}

bool takes_real_transforms(const detail::FftGrid& grid) {
    return grid.is_folded() || std::ranges::any_of(grid.length, [](int length) {
               return detail::large_prime_of(length) > 1;
           });
}

// Lines along y are padded on chip. Rows start on a multiple of `bytes`.
template <class Real>
detail::FftGrid with_rows(int rows, int modes, int bytes, detail::FftGrid grid) {
    grid.rows = rows;
    grid.pitch = int(divide_up(modes, lines_in<Real>(bytes))) * lines_in<Real>(bytes);
    return grid;
}

detail::FftGrid with_whole_rows(int planes, detail::FftGrid grid) {
    grid.rows = grid.cells[1];
    grid.planes = planes;
    return grid;
}

}  // namespace

template <class Real>
bool Sweeps<Real>::can_take(const detail::FftGrid& grid) {
    const bool is_real = takes_real_transforms(grid);
    const auto fits = [&](int axis) {
        return best_block<Real>(grid.line(axis), is_real).shared_bytes <= most_shared_bytes();
    };
    // Plans share the kernels, so each allows them all the shared memory.
    return detail::has_radices(grid) && fits(0) && fits(1) && fits(2) &&
           std::ranges::all_of(sweep_kernels<Real>(is_real), [](const void* kernel) {
               return prepare({kernel, most_sweep_threads, most_shared_bytes()});
           });
}

template <class Real>
Sweeps<Real>::Sweeps(detail::MemorySpace& space, const detail::GreenFunction& green,
                     const detail::OwnSlab& own)
    : layers_(own.across_layers()),
      strips_(own.across_strips(green.grid.planes)),
      is_real_(takes_real_transforms(green.grid)),
      slab_(with_rows<Real>(own.slabs().rows(), green.grid.row_modes(), 2 * sector_bytes,
                            own.part_of(green.grid))),
      // Finer steps keep the shares even.
      share_(with_rows<Real>(slab_.rows, layers_.share_of(slab_.row_modes()),
                             layers_.is_needed() ? sector_bytes : 2 * sector_bytes, green.grid)),
      whole_rows_(with_whole_rows(strips_.planes(), share_)),
      tables_{{{space, share_, 0}, {space, share_, 1}, {space, share_, 2}}},
      values_(space, std::max({slab_.size(), share_.size(), whole_rows_.size()})),
      spectrum_(device_spectrum<Real>(space, green, own_modes())),
      starts_early_(own.slabs().count() == 1 &&
                    can_start_early(sweep_kernels<Real>(is_real_).front())) {
    layers_.reserve(slab_.rows, slab_.row_size() * sizeof(Real), share_.row_size() * sizeof(Real));
    strips_.reserve(1, whole_rows_.plane_size() * sizeof(Real), share_.plane_size() * sizeof(Real));
    for (int axis = 0; axis < 3; ++axis)
        blocks_[axis] = best_block<Real>(share_.line(axis), is_real_);
    // No sweep writes the rows' padding, but it travels with them.
    if (own.slabs().count() > 1 && values() != nullptr)
        clear_and_wait(values(), values_.size() * sizeof(Real), cudaStreamPerThread);
}

template <class Real>
detail::SpectrumPart Sweeps<Real>::own_modes() const {
    const detail::CellRange own = layers_.own(share_.row_modes(), share_.pitch);
    return {tables_[0].waves_in_row(own.first, own.end, is_real_), 0, share_.modes(1)};
}

template <class Real>
void Sweeps<Real>::convolve(cudaStream_t stream, const PackedCells<Real>& packed) const {
    const CopyRows copy{stream};
    sweep(0, stream, packed);
    layers_.with_share(values(), copy, [&] {
        if (spectrum_.view().columns == 0) return;
        sweep(1, stream);
        strips_.to_slab(values(), copy);
        if (whole_rows_.planes > 0) sweep(2, stream);
        strips_.to_share(values(), copy);
        sweep(3, stream);
    });
    sweep(4, stream, packed);
}

template <class Real>
void Sweeps<Real>::sweep(std::size_t kind, cudaStream_t stream,
                         const PackedCells<Real>& packed) const {
    const int axis = sweep_kinds[kind].axis;
    const detail::FftGrid& grid = axis == 0 ? slab_ : axis == 1 ? whole_rows_ : share_;
    const std::array lines{divide_up(grid.rows, 2) * grid.planes,
                           std::size_t(grid.pitch) * grid.planes,
                           std::size_t(grid.pitch) * grid.rows};
    const SweepBlock& block = blocks_[axis];
    Sweep<Real> argument{{grid, reinterpret_cast<Complex<Real>*>(values()), spectrum_.view()},
                         tables_[axis].line(),
                         block.log_lines,
                         block.line_pitch,
                         packed,
                         sweep_kinds[kind],
                         tables_[2].line().mode_at,
                         strips_.first_plane()};
    enqueue({.function = sweep_kernels<Real>(is_real_)[kind],
             .threads = block.threads,
             .shared_bytes = block.shared_bytes,
             .starts_early = starts_early_ && kind > 0},
            divide_up(lines[axis], 1 << block.log_lines), &argument, stream);
}

template class Sweeps<float>;
template class Sweeps<double>;

}  // namespace poisson_gravity::gpu
