#include "GPU_API/root/sweeps.hpp"

#include <algorithm>
#include <bit>

#include "GPU_API/runtime/launching.hpp"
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
    // Half or twice as many cost 5 to 20% on an H100.
    const int line_threads = std::max(8, int(std::bit_ceil(unsigned(length) / 24)));
    return {std::countr_zero(unsigned(lines)), pitch,
            std::min(lines * line_threads, most_sweep_threads),
            std::size_t(lines) * pitch * sizeof(Complex<Real>)};
}

// As wide as leaves room for a second block, whose arithmetic hides the first one's loads.
template <class Real>
SweepBlock best_block(int length) {
    int lines = lines_in<Real>(bank_bytes);
    while (lines > lines_in<Real>(sector_bytes) &&
           2 * block_of<Real>(lines, length).shared_bytes > most_shared_bytes())
        lines /= 2;
    return block_of<Real>(lines, length);
}

// It takes a kernel that was compiled for Hopper or later, and graphs take it from CUDA 12.4 on.
bool can_start_early(const void* kernel) {
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, kernel), "load a kernel");
    int driver = 0;
    check(cudaDriverGetVersion(&driver), "tell the driver's version");
    return attributes.ptxVersion >= 90 && std::min(driver, CUDART_VERSION) >= 12040;
}

// The kernel starts while the one before it runs, and waits for that itself.
void enqueue_early(const Launch& launch, std::size_t blocks, void* argument, cudaStream_t stream) {
    cudaLaunchAttribute early{};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config{
        dim3(unsigned(blocks)), dim3(launch.threads), launch.shared_bytes, stream, &early, 1};
    check(cudaLaunchKernelExC(&config, launch.function, &argument), "launch a kernel");
}

}  // namespace

template <class Real>
bool Sweeps<Real>::can_take(const detail::FftGrid& grid) {
    // Plans share the kernel, so each allows it all the shared memory.
    return detail::has_radices(grid) &&
           best_block<Real>(std::ranges::max(grid.length)).shared_bytes <= most_shared_bytes() &&
           prepare({sweep_kernel<Real>(), most_sweep_threads, most_shared_bytes()});
}

// Lines along y are padded on chip. Rows start on a pair of sectors.
template <class Real>
detail::FftGrid Sweeps<Real>::laid_out(detail::FftGrid grid) {
    constexpr int step = lines_in<Real>(2 * sector_bytes);
    grid.rows = grid.cells[1];
    grid.pitch = int(divide_up(grid.modes(0), step)) * step;
    return grid;
}

template <class Real>
Sweeps<Real>::Sweeps(detail::MemorySpace& space, const detail::FftGrid& grid)
    : tables_{{{space, grid.length[0]}, {space, grid.length[1]}, {space, grid.length[2]}}},
      starts_early_(can_start_early(sweep_kernel<Real>())) {
    std::ranges::transform(grid.length, blocks_.begin(), best_block<Real>);
}

template <class Real>
void Sweeps<Real>::convolve(const ModesWork<Real>& work, cudaStream_t stream) const {
    sweep(work, 0, Way::there, stream);
    sweep(work, 2, Way::there, stream);
    sweep(work, 1, Way::both, stream);
    sweep(work, 2, Way::back, stream);
    sweep(work, 0, Way::back, stream);
}

template <class Real>
void Sweeps<Real>::sweep(const ModesWork<Real>& work, int axis, Way way,
                         cudaStream_t stream) const {
    const detail::FftGrid& grid = work.grid;
    const std::array lines{divide_up(std::size_t(grid.rows) * grid.cells[2], 2),
                           std::size_t(grid.pitch) * grid.planes,
                           std::size_t(grid.pitch) * grid.rows};
    const SweepBlock& block = blocks_[axis];
    Sweep<Real> argument{work, axis, way, tables_[axis].line(), block.log_lines, block.line_pitch};
    const bool follows_a_sweep = axis != 0 || way == Way::back;
    const auto start = starts_early_ && follows_a_sweep ? enqueue_early : enqueue;
    start({sweep_kernel<Real>(), block.threads, block.shared_bytes},
          divide_up(lines[axis], 1 << block.log_lines), &argument, stream);
}

template class Sweeps<float>;
template class Sweeps<double>;

}  // namespace poisson_gravity::gpu
