// Solves a batch that is already on the device: one launch, unless memory limits the scratch.
#include "GPU_API/batch/batch_kernel.hpp"
#include "GPU_API/batch/batch_solvers.hpp"
#include "GPU_API/runtime/capture.hpp"
#include "GPU_API/runtime/phase_clock.hpp"
#include "GPU_API/runtime/pinned_value.hpp"
#include "detail/chunks.hpp"

namespace poisson_gravity::gpu {
namespace {

template <class Real>
class ResidentSolver final : public detail::BatchSolver<Real> {
public:
    explicit ResidentSolver(const BatchConfig& config)
        : config_(config),
          kernel_(config),
          launch_patches_(
              patches_that_fit(config.max_patches, config.execution,
                               [this](std::size_t patches) { return bytes_for(patches); })),
          scratch_(kernel_.scratch_values(launch_patches_), Placement::device,
                   config.execution.device),
          clock_(config.execution.profile ? 1 : 0),
          done_(config.execution.stream) {}

    void submit(const Batch<Real>& batch, const detail::FailureWatch& watch) override {
        const DeviceScope scope(config_.execution.device);
        const detail::Chunks chunks(batch.patches, launch_patches_, 1);
        clock_.restart(!done_.begin());
        clock_.span(Phase::kernel, stream(), [&] {
            for (std::size_t index = 0; index < chunks.count(); ++index) {
                const detail::Chunk chunk = chunks[index];
                kernel_.enqueue(detail::slice(batch, config_.geometry, chunk.first, chunk.patches),
                                scratch_.data(), stream(), watch.from(chunk.first));
            }
        });
        done_.event().record(stream());
    }

    std::optional<Timings> wait() override {
        const DeviceScope scope(config_.execution.device);
        return done_.wait() ? std::optional(clock_.timings()) : std::nullopt;
    }

    detail::FailureLog* failure_log() override { return failures_.get(); }

    PlanInfo info() const override {
        return {.kernel = kernel_.name(),
                .streams = 1,
                .chunk_patches = launch_patches_,
                .device_bytes = bytes_for(launch_patches_)};
    }

    // The caller's stream may still be using the tables and the scratch.
    ~ResidentSolver() override { done_.wait_quietly(); }

private:
    std::size_t bytes_for(std::size_t patches) const {
        return kernel_.table_bytes() + kernel_.scratch_values(patches) * sizeof(Real);
    }

    cudaStream_t stream() const { return static_cast<cudaStream_t>(config_.execution.stream); }

    BatchConfig config_;
    BatchKernel<Real> kernel_;
    std::size_t launch_patches_;
    Array<Real> scratch_;
    PhaseClock clock_;
    Completion done_;
    PinnedValue<detail::FailureLog> failures_{config_.execution.device};
};

}  // namespace

template <class Real>
std::unique_ptr<detail::BatchSolver<Real>> make_resident_solver(const BatchConfig& config) {
    return std::make_unique<ResidentSolver<Real>>(config);
}

template std::unique_ptr<detail::BatchSolver<float>> make_resident_solver(const BatchConfig&);
template std::unique_ptr<detail::BatchSolver<double>> make_resident_solver(const BatchConfig&);

}  // namespace poisson_gravity::gpu
