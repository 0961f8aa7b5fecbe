#include "GPU_API/root/cufft_transforms.hpp"

#include <cufft.h>
#include <cufftXt.h>

#include <algorithm>
#include <type_traits>
#include <vector>

#include "GPU_API/level/engine.hpp"
#include "detail/require.hpp"

namespace poisson_gravity::gpu {
namespace {

void check_fft(cufftResult status, const char* action) {
    if (status == CUFFT_SUCCESS) return;
    detail::fail(
        status == CUFFT_ALLOC_FAILED ? ErrorKind::out_of_memory : ErrorKind::runtime_failure,
        "cuFFT could not ", action, " the root level's transform: error ", int(status));
}

using Extents = std::vector<long long>;  // slowest first

// Where the input or the output of a batch of transforms lies.
struct Layout {
    cudaDataType type;
    Extents extents;
    long long stride;
    long long distance;
};

// Returns the size of the work area. cuFFT takes no pointers to const, hence the copies.
std::size_t make(const FftPlan& plan, Extents lengths, long long batch, Layout from, Layout to,
                 cudaDataType complex) {
    std::size_t work_bytes = 0;
    check_fft(cufftSetAutoAllocation(plan.get(), 0), "plan");
    check_fft(
        cufftXtMakePlanMany(plan.get(), int(lengths.size()), lengths.data(), from.extents.data(),
                            from.stride, from.distance, from.type, to.extents.data(), to.stride,
                            to.distance, to.type, batch, &work_bytes, complex),
        "plan");
    return work_bytes;
}

void run(const FftPlan& plan, void* values, int direction) {
    check_fft(cufftXtExec(plan.get(), values, values, direction), "start");
}

template <class Real>
void clear_padding(const detail::FftGrid& grid, Real* values, cudaStream_t stream) {
    const auto clear_ends = [&](std::size_t runs, std::size_t size, std::size_t kept) {
        if (kept == size) return;
        check(cudaMemset2DAsync(values + kept, size * sizeof(Real), 0, (size - kept) * sizeof(Real),
                                runs, stream),
              "clear an array");
    };
    const auto [nx, ny, nz] = grid.cells;
    clear_ends(std::size_t(grid.rows) * nz, grid.row_size(), nx);
    clear_ends(nz, grid.plane_size(), grid.index(0, ny, 0));
    Engine(stream).clear(values + grid.index(0, 0, nz), grid.size() - grid.index(0, 0, nz));
}

}  // namespace

FftPlan::FftPlan() { check_fft(cufftCreate(&handle_), "plan"); }
FftPlan::~FftPlan() { cufftDestroy(handle_); }

template <class Real>
CufftTransforms<Real>::CufftTransforms(detail::MemorySpace& space, const detail::FftGrid& grid) {
    std::size_t work_bytes = 0;
    constexpr bool single = std::is_same_v<Real, float>;
    constexpr cudaDataType real = single ? CUDA_R_32F : CUDA_R_64F;
    constexpr cudaDataType complex = single ? CUDA_C_32F : CUDA_C_64F;
    const auto [nx, ny, nz] = grid.length;
    const long long row = grid.pitch;
    const long long plane = row * grid.rows;
    const auto plan = [&](const FftPlan& which, const Extents& lengths, long long batch,
                          const Layout& from, const Layout& to) {
        work_bytes = std::max(work_bytes, make(which, lengths, batch, from, to, complex));
    };
    const Layout cells{real, {ny, 2 * row}, 1, 2 * plane};
    const Layout modes{complex, {ny, row}, 1, plane};
    plan(planes_forward_, {ny, nx}, grid.cells[2], cells, modes);
    plan(planes_backward_, {ny, nx}, grid.cells[2], modes, cells);
    const Layout columns{complex, {nz}, plane, 1};
    plan(along_z_, {nz}, plane, columns, columns);
    work_area_ = {space, work_bytes};
}

template <class Real>
void CufftTransforms<Real>::attach(cudaStream_t stream) {
    stream_ = stream;
    for (const FftPlan* plan : {&planes_forward_, &along_z_, &planes_backward_}) {
        if (work_area_.size() > 0)
            check_fft(cufftSetWorkArea(plan->get(), work_area_.data()), "plan");
        check_fft(cufftSetStream(plan->get(), stream), "plan");
    }
}

template <class Real>
void CufftTransforms<Real>::convolve(ModesWork<Real> work, cudaStream_t stream) {
    if (stream != stream_) attach(stream);
    clear_padding(work.grid, reinterpret_cast<Real*>(work.modes), stream);
    run(planes_forward_, work.modes, CUFFT_FORWARD);
    run(along_z_, work.modes, CUFFT_FORWARD);
    Engine(stream).run(MultiplyModes<Real>{work}, std::size_t(work.grid.planes) * work.grid.rows);
    run(along_z_, work.modes, CUFFT_INVERSE);
    run(planes_backward_, work.modes, CUFFT_INVERSE);
}

template class CufftTransforms<float>;
template class CufftTransforms<double>;

}  // namespace poisson_gravity::gpu
