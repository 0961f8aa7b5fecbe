#include "GPU_API/root/cufft_transforms.hpp"

#include <cufft.h>
#include <cufftXt.h>

#include <algorithm>
#include <type_traits>
#include <vector>

#include "GPU_API/level/engine.hpp"
#include "GPU_API/root/copy_rows.hpp"
#include "GPU_API/root/device_spectrum.hpp"
#include "detail/require.hpp"

namespace poisson_gravity::gpu {
namespace {

using detail::divide_up;

// Cuts a grid's rows or planes into equal batches, each enough to fill a GPU.
int batch_of(int count, const detail::FftGrid& grid) {
    constexpr std::size_t batch_values = 1 << 24;
    return int(divide_up(count, divide_up(grid.size(), batch_values)));
}

int rounded_up(int count, int step) { return int(divide_up(count, step)) * step; }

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

// Clears all but the first `kept` values of each run.
template <class Real>
void clear_ends(Real* values, std::size_t runs, std::size_t size, std::size_t kept,
                cudaStream_t stream) {
    if (kept == size) return;
    check(cudaMemset2DAsync(values + kept, size * sizeof(Real), 0, (size - kept) * sizeof(Real),
                            runs, stream),
          "clear an array");
}

// Clears each of the source's planes from `row` on, and all planes beyond them.
template <class Real>
void clear_beyond(const detail::FftGrid& grid, int row, Real* values, cudaStream_t stream) {
    const int nz = grid.cells[2];
    clear_ends(values, nz, grid.plane_size(), grid.index(0, row, 0), stream);
    Engine(stream).clear(values + grid.index(0, 0, nz), grid.size() - grid.index(0, 0, nz));
}

template <class Real>
void clear_padding(const detail::FftGrid& grid, Real* values, cudaStream_t stream) {
    const auto [nx, ny, nz] = grid.cells;
    clear_ends(values, std::size_t(grid.rows) * nz, grid.row_size(), nx, stream);
    clear_beyond(grid, ny, values, stream);
}

}  // namespace

FftPlan::FftPlan() { check_fft(cufftCreate(&handle_), "plan"); }
FftPlan::~FftPlan() { cufftDestroy(handle_); }

template <class Real>
CufftTransforms<Real>::CufftTransforms(detail::MemorySpace& space,
                                       const detail::GreenFunction& green,
                                       const detail::OwnSlab& own)
    : transposition_(own.across_layers()),
      // Every batch then starts on 16 bytes.
      batch_planes_(rounded_up(batch_of(green.grid.cells[2], green.grid), 2)),
      slab_(own.part_of(green.grid)),
      batch_(green.grid),
      share_(transposition_.share_of(slab_.rows)),
      own_(transposition_.own(slab_.rows, share_)),
      spectrum_(device_spectrum<Real>(space, green, detail::part_for_rows(green.grid, own_))) {
    slab_.planes = rounded_up(slab_.planes, batch_planes_);
    batch_.rows = batch_of(slab_.rows, green.grid);
    const bool in_place = share_ == batch_.rows;
    const int share_planes = in_place ? batch_.planes : batch_.cells[2];
    values_ = {space, std::max(slab_.size(), slab_.row_size() * share_ * share_planes)};
    if (!in_place) lines_ = {space, batch_.size()};
    work_area_ = {space, make_plans()};
    transposition_.reserve(1, slab_.plane_size() * sizeof(Real),
                           share_ * slab_.row_size() * sizeof(Real));
}

template <class Real>
std::size_t CufftTransforms<Real>::make_plans() {
    std::size_t work_bytes = 0;
    constexpr bool single = std::is_same_v<Real, float>;
    constexpr cudaDataType real = single ? CUDA_R_32F : CUDA_R_64F;
    constexpr cudaDataType complex = single ? CUDA_C_32F : CUDA_C_64F;
    const auto [nx, ny, nz] = slab_.length;
    const long long row = slab_.pitch;
    const long long plane = row * slab_.rows;
    const long long lines = row * batch_.rows;
    const auto plan = [&](const FftPlan& which, const Extents& lengths, long long batch,
                          const Layout& from, const Layout& to) {
        work_bytes = std::max(work_bytes, make(which, lengths, batch, from, to, complex));
    };
    const Layout cells{real, {ny, 2 * row}, 1, 2 * plane};
    const Layout modes{complex, {ny, row}, 1, plane};
    plan(planes_forward_, {ny, nx}, batch_planes_, cells, modes);
    plan(planes_backward_, {ny, nx}, batch_planes_, modes, cells);
    const Layout columns{complex, {nz}, lines, 1};
    plan(along_z_, {nz}, lines, columns, columns);
    return work_bytes;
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
void CufftTransforms<Real>::convolve(cudaStream_t stream) {
    if (stream != stream_) attach(stream);
    clear_padding(slab_, values(), stream);
    transform_planes(planes_forward_, CUFFT_FORWARD);
    transposition_.with_share(values(), CopyRows{stream}, [&] {
        for (int ky = own_.first; ky < own_.end; ky += batch_.rows)
            convolve_along_z({ky, std::min(ky + batch_.rows, own_.end)});
    });
    transform_planes(planes_backward_, CUFFT_INVERSE);
}

template <class Real>
void CufftTransforms<Real>::transform_planes(const FftPlan& plan, int direction) const {
    for (int k = 0; k < slab_.planes; k += batch_planes_)
        run(plan, values() + slab_.index(0, 0, k), direction);
}

template <class Real>
void CufftTransforms<Real>::convolve_along_z(detail::CellRange ky) const {
    const Engine engine(stream_);
    const CopyRows copy{stream_};
    const std::size_t rows = ky.end - ky.first;
    const std::size_t planes = batch_.cells[2];
    const std::size_t row_bytes = batch_.row_size() * sizeof(Real);
    Real* in_share = values() + (ky.first - own_.first) * batch_.row_size();
    const bool in_place = lines_.size() == 0;
    Real* lines = in_place ? in_share : lines_.data();

    if (!in_place)
        copy({lines, batch_.rows * row_bytes, in_share, share_ * row_bytes, rows * row_bytes,
              planes});
    // cuFFT also reads the rows that a short batch lacks.
    clear_beyond(batch_, int(rows), lines, stream_);
    run(along_z_, lines, CUFFT_FORWARD);
    engine.run(
        MultiplyModes<Real>{{batch_, reinterpret_cast<Complex<Real>*>(lines), spectrum_.view()},
                            ky},
        rows * batch_.planes);
    run(along_z_, lines, CUFFT_INVERSE);
    if (!in_place)
        copy({in_share, share_ * row_bytes, lines, batch_.rows * row_bytes, rows * row_bytes,
              planes});
}

template class CufftTransforms<float>;
template class CufftTransforms<double>;

}  // namespace poisson_gravity::gpu
