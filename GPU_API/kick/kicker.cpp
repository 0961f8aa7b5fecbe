// Launches a kick: on device arrays as they are, and on host arrays through pinned memory.
#include "detail/kick/kicker.hpp"

#include "GPU_API/level/engine.hpp"
#include "GPU_API/runtime/capture.hpp"
#include "GPU_API/runtime/phase_clock.hpp"
#include "GPU_API/runtime/pinned_value.hpp"
#include "detail/kick/staging.hpp"
#include "detail/passes/kicks.hpp"
#include "poisson_gravity/array.hpp"

namespace poisson_gravity::gpu {
namespace {

template <class Real>
class GpuKicker final : public detail::Kicker<Real> {
public:
    explicit GpuKicker(const KickConfig& config)
        : config_(config),
          staging_(from_host() ? detail::kick_staging_bytes : 0, Placement::pinned,
                   config.execution.device),
          clock_(config.execution.profile ? 1 : 0),
          done_(config.execution.stream) {}

    void submit(const detail::AnyKick<Real>& any) override {
        const DeviceScope scope(config_.execution.device);
        if (from_host()) refuse_capture(config_.execution.stream, "a kick of host arrays");
        clock_.restart(!done_.begin());
        std::visit([&](const auto& kick) { from_host() ? run_staged(kick) : run_in_place(kick); },
                   any);
    }

    std::optional<Timings> wait() override {
        const DeviceScope scope(config_.execution.device);
        return done_.wait() ? std::optional(clock_.timings()) : std::nullopt;
    }

    detail::FailureLog* failure_log() override { return failures_.get(); }

private:
    template <class Kick>
    void run_in_place(const Kick& kick) {
        clock_.span(Phase::kernel, stream(), [&] { launch(kick, 0); });
        done_.event().record(stream());
    }

    template <class Kick>
    void run_staged(const Kick& kick) {
        synchronize(stream());  // the caller's stream may still be writing the arrays
        detail::kick_through(staging_.span(), kick, config_,
                             [&](const Kick& piece, std::size_t first) {
                                 launch(piece, first);
                                 synchronize(stream());
                             });
    }

    template <class Kick>
    void launch(const Kick& kick, std::size_t first_patch) {
        detail::run_kick<detail::OneLane<Real>>(Engine(stream()), kick, config_,
                                                {failures_.get(), false, first_patch});
    }

    bool from_host() const { return config_.execution.memory == Memory::host; }

    cudaStream_t stream() const {
        void* callers = config_.execution.stream;
        return callers != nullptr ? static_cast<cudaStream_t>(callers) : own_stream_.get();
    }

    KickConfig config_;
    Array<std::byte> staging_;
    PhaseClock clock_;
    Completion done_;
    PinnedValue<detail::FailureLog> failures_{config_.execution.device};
    Stream own_stream_;
};

}  // namespace
}  // namespace poisson_gravity::gpu

namespace poisson_gravity::detail {

template <class Real>
std::unique_ptr<Kicker<Real>> make_gpu_kicker(const KickConfig& config) {
    const gpu::DeviceScope scope(config.execution.device);
    return std::make_unique<gpu::GpuKicker<Real>>(config);
}

template std::unique_ptr<Kicker<float>> make_gpu_kicker(const KickConfig&);
template std::unique_ptr<Kicker<double>> make_gpu_kicker(const KickConfig&);

}  // namespace poisson_gravity::detail
