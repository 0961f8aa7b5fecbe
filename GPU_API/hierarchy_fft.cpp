#include "GPU_API/hierarchy_fft.hpp"

#include <cufft.h>
#include <cufftXt.h>

#include <algorithm>
#include <array>
#include <type_traits>

#include "GPU_API/hierarchy_passes.hpp"
#include "detail/require.hpp"

namespace poisson_gravity::gpu {
namespace {

void check_fft(cufftResult status, const char* action) {
    if (status == CUFFT_SUCCESS) return;
    detail::fail(
        status == CUFFT_ALLOC_FAILED ? ErrorKind::out_of_memory : ErrorKind::runtime_failure,
        "cuFFT could not ", action, " the root level's transform: error ", int(status));
}

// Where the input or the output of a batch of transforms lies.
struct Layout {
    cudaDataType type;
    std::array<long long, 2> extents;  // slowest first
    long long stride;
    long long distance;
};

// Returns the size of the work area.
template <std::size_t Rank>
std::size_t make(const FftPlan& plan, std::array<long long, Rank> lengths, long long batch,
                 Layout from, Layout to, cudaDataType complex) {
    std::size_t work_bytes = 0;
    check_fft(cufftSetAutoAllocation(plan.get(), 0), "plan");
    check_fft(cufftXtMakePlanMany(plan.get(), Rank, lengths.data(), from.extents.data(),
                                  from.stride, from.distance, from.type, to.extents.data(),
                                  to.stride, to.distance, to.type, batch, &work_bytes, complex),
              "plan");
    return work_bytes;
}

void run(const FftPlan& plan, void* values, int direction) {
    check_fft(cufftXtExec(plan.get(), values, values, direction), "start");
}

}  // namespace

FftPlan::FftPlan() { check_fft(cufftCreate(&handle_), "plan"); }
FftPlan::~FftPlan() { cufftDestroy(handle_); }

template <class Real>
RootConvolution<Real>::RootConvolution(const detail::RootGrid& grid) : grid_(grid) {
    constexpr bool single = std::is_same_v<Real, float>;
    constexpr cudaDataType real = single ? CUDA_R_32F : CUDA_R_64F;
    constexpr cudaDataType complex = single ? CUDA_C_32F : CUDA_C_64F;
    const auto [nx, ny, nz] = grid.length;
    const auto plane_modes = static_cast<long long>(grid.plane_size() / 2);
    const Layout cells{real, {ny, 2 * grid.modes(0)}, 1, 2 * plane_modes};
    const Layout modes{complex, {ny, grid.modes(0)}, 1, plane_modes};
    const Layout columns{complex, {nz}, plane_modes, 1};
    work_bytes_ =
        std::max({make<2>(planes_forward_, {ny, nx}, grid.cells[2], cells, modes, complex),
                  make<1>(along_z_, {nz}, plane_modes, columns, columns, complex),
                  make<2>(planes_backward_, {ny, nx}, grid.cells[2], modes, cells, complex)});
}

template <class Real>
void RootConvolution<Real>::attach(std::byte* work_area, cudaStream_t stream) {
    stream_ = stream;
    for (const FftPlan* plan : {&planes_forward_, &along_z_, &planes_backward_}) {
        if (work_bytes_ > 0) check_fft(cufftSetWorkArea(plan->get(), work_area), "plan");
        check_fft(cufftSetStream(plan->get(), stream), "plan");
    }
}

template <class Real>
void RootConvolution<Real>::enqueue(Real* values, const Real* spectrum) const {
    run(planes_forward_, values, CUFFT_FORWARD);
    run(along_z_, values, CUFFT_FORWARD);
    enqueue_pass(MultiplyModes<Real>{grid_, values, spectrum},
                 std::size_t(grid_.length[1]) * grid_.length[2], stream_);
    run(along_z_, values, CUFFT_INVERSE);
    run(planes_backward_, values, CUFFT_INVERSE);
}

template class RootConvolution<float>;
template class RootConvolution<double>;

}  // namespace poisson_gravity::gpu
