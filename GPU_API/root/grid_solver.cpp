// Solves a uniform grid whose arrays are on the device.
#include "detail/grid_solver.hpp"

#include "GPU_API/level/engine.hpp"
#include "GPU_API/root/convolution.hpp"
#include "GPU_API/runtime/device_space.hpp"

namespace poisson_gravity::gpu {
namespace {

template <class Real, class Work>
class GpuGridSolver final : public detail::GridSolver<Real> {
public:
    GpuGridSolver(const detail::GridLayout& layout, const Execution& execution)
        : axes_(layout.axes), execution_(execution), space_(execution), fft_(space_, layout.green) {
        if (space_.overdrawn())
            detail::fail(ErrorKind::out_of_memory, "the grid needs ",
                         detail::megabytes(space_.used()), " MB of GPU memory, and ",
                         space_.limit() >> 20, " MB may be used");
    }

    void solve(const detail::GridFields<Real>& fields) override {
        const DeviceScope scope(execution_.device);
        if (execution_.stream != nullptr) {
            callers_work_.record(static_cast<cudaStream_t>(execution_.stream));
            callers_work_.hold(stream_.get());
        }
        if (!solve_without_copies(fields))
            detail::solve_grid<tuning::warp_size>(Engine(stream_.get()), axes_, fields, fft_,
                                                  [&] { fft_.convolve(stream_.get()); });
        stream_.synchronize();
    }

private:
    // The caller's packed arrays serve as the grid, if that has no images and no gradient is
    // wanted.
    bool solve_without_copies(const detail::GridFields<Real>& fields) {
        if constexpr (std::is_same_v<Real, Work>) {
            const auto is_whole = [](const detail::GridAxis& axis) {
                return axis.span() == axis.cells;
            };
            const std::ptrdiff_t row = axes_[0].cells;
            const bool is_packed = fields.density_strides ==
                                   std::array<std::ptrdiff_t, 3>{1, row, row * axes_[1].cells};
            const auto scale = Real(fields.source_scale());
            if (fft_.sweeps() == nullptr || !std::ranges::all_of(axes_, is_whole) || !is_packed ||
                fields.acceleration[0] != nullptr || !std::isnormal(scale))
                return false;
            fft_.sweeps()->convolve(stream_.get(), {fields.density, fields.potential, scale});
        }
        return std::is_same_v<Real, Work>;
    }

    detail::GridAxes axes_;
    Execution execution_;
    DeviceSpace space_;
    Convolution<Work> fft_;
    Event callers_work_;
    Stream stream_;
};

}  // namespace
}  // namespace poisson_gravity::gpu

namespace poisson_gravity::detail {

template <class Real>
std::unique_ptr<GridSolver<Real>> make_gpu_grid_solver(const GridLayout& layout,
                                                       const Execution& execution) {
    const gpu::DeviceScope scope(execution.device);
    if (layout.in_double)
        return std::make_unique<gpu::GpuGridSolver<Real, double>>(layout, execution);
    return std::make_unique<gpu::GpuGridSolver<Real, Real>>(layout, execution);
}

template std::unique_ptr<GridSolver<float>> make_gpu_grid_solver(const GridLayout&,
                                                                 const Execution&);
template std::unique_ptr<GridSolver<double>> make_gpu_grid_solver(const GridLayout&,
                                                                  const Execution&);

}  // namespace poisson_gravity::detail
