// Streams a batch from the host through the device in chunks. Each stream is a lane with its own
// buffers, which computes and downloads its chunks. All uploads queue in one more stream: side by
// side they would share the link and arrive together, with nothing to overlap until then.
#include <cmath>
#include <optional>
#include <vector>

#include "GPU_API/batch/batch_kernel.hpp"
#include "GPU_API/batch/batch_solvers.hpp"
#include "GPU_API/batch/chunk_buffers.hpp"
#include "GPU_API/batch/staging.hpp"
#include "GPU_API/runtime/capture.hpp"
#include "GPU_API/runtime/phase_clock.hpp"
#include "GPU_API/runtime/pinned_value.hpp"
#include "detail/chunks.hpp"

namespace poisson_gravity::gpu {
namespace {

// Each chunk idles the link for about as long as this many bytes take: 10 us on an H100.
constexpr double chunk_cost_bytes = 512 * 1024;

// Small chunks pay that cost often; large ones leave more to finish after the last upload. The best
// count is not sharp, so it is rounded to give every stream the same number.
std::size_t best_chunk_patches(std::size_t patches, std::size_t upload_bytes_per_patch,
                               std::size_t streams) {
    const double best = std::sqrt(double(patches * upload_bytes_per_patch) / chunk_cost_bytes) / 2;
    const double count = best < double(streams)
                             ? std::ceil(best)
                             : std::round(best / double(streams)) * double(streams);
    return detail::divide_up(patches, std::size_t(count));
}

// The chunks as they travel. Nothing hides the end of the last one, so a third of it goes apart: 3%
// at 50 MB. Nor does anything hide the staging of the first one: 5% at 7 MB.
class Turns {
public:
    static constexpr std::size_t most_apart = 2;

    Turns(std::size_t patches, std::size_t largest, std::size_t lanes, bool staged)
        : chunks_(patches, largest, lanes),
          head_(lanes > 1 && staged ? chunks_[0].patches / 3 : 0),
          tail_(lanes > 1 ? chunks_[chunks_.count() - 1].patches / 3 : 0) {}

    std::size_t count() const { return chunks_.count() + (head_ > 0) + (tail_ > 0); }

    detail::Chunk operator[](std::size_t turn) const {
        return {start_of(turn), start_of(turn + 1) - start_of(turn)};
    }

private:
    std::size_t start_of(std::size_t turn) const {
        const std::size_t end = chunks_[chunks_.count()].first;
        if (turn == count()) return end;
        if (tail_ > 0 && turn == count() - 1) return end - tail_;
        if (head_ > 0 && turn > 0) return turn == 1 ? head_ : chunks_[turn - 1].first;
        return chunks_[turn].first;
    }

    detail::Chunks chunks_;
    std::size_t head_;
    std::size_t tail_;
};

template <class Real>
struct Lane {
    ChunkBuffers<Real> buffers;
    Array<Real> scratch;
    Event uploaded{};
    Event finished{};
    Stream stream{};
};

template <class Real>
class Pipeline final : public detail::BatchSolver<Real> {
public:
    Pipeline(const BatchConfig& config, const detail::CopyOnHost& copy)
        : config_(config), kernel_(config), clock_(0) {
        const Execution& execution = config.execution;
        const std::size_t streams = execution.streams.value_or(default_streams());
        const std::size_t wanted = std::min(
            config.max_patches,
            execution.chunk_patches.value_or(best_chunk_patches(
                config.max_patches, ChunkBuffers<Real>::upload_bytes_per_patch(config), streams)));
        // Streams beyond the number of chunks would have nothing to do.
        const std::size_t lanes =
            patches_that_fit(std::min(streams, detail::divide_up(config.max_patches, wanted)),
                             execution, [&](std::size_t count) { return bytes_for(count, 1); });
        chunk_patches_ =
            patches_that_fit(detail::Chunks(config.max_patches, wanted, lanes).largest(), execution,
                             [&](std::size_t patches) { return bytes_for(lanes, patches); });

        for (std::size_t lane = 0; lane < lanes; ++lane)
            lanes_.push_back({ChunkBuffers<Real>(config, chunk_patches_),
                              Array<Real>(kernel_.scratch_values(chunk_patches_), Placement::device,
                                          execution.device)});
        staging_.emplace(config, chunk_patches_, copy);
        const detail::Chunks finest(config.max_patches, staging_->fewest_patches(), lanes);
        if (execution.profile) clock_ = PhaseClock(3 * (finest.count() + Turns::most_apart));
    }

    void submit(const Batch<Real>& batch, const detail::FailureWatch& watch) override {
        const DeviceScope scope(config_.execution.device);
        refuse_capture(config_.execution.stream, "a solve of host arrays");
        start_after_earlier_work();
        clock_.restart();
        const std::size_t staged = staging_->prepare_for(batch);
        const Turns turns(batch.patches,
                          staged > 0 ? std::min(staged, chunk_patches_) : chunk_patches_,
                          lanes_.size(), staged > 0);
        const auto chunk_at = [&](std::size_t turn) {
            return detail::slice(batch, config_.geometry, turns[turn].first, turns[turn].patches);
        };
        const auto send = [&](std::size_t turn, const Batch<Real>& chunk) {
            return enqueue(lanes_[turn % lanes_.size()], chunk, watch.from(turns[turn].first));
        };
        if (staged > 0) {
            callers_work_.synchronize();  // it is the host that reads the arrays
            staging_->run(turns.count(), std::cref(chunk_at), std::cref(send));
        } else {
            for (std::size_t turn = 0; turn < turns.count(); ++turn) send(turn, chunk_at(turn));
        }
        if (callers_stream() != nullptr)
            for (const Lane<Real>& lane : lanes_) lane.finished.hold(callers_stream());
    }

    std::optional<Timings> wait() override {
        const DeviceScope scope(config_.execution.device);
        for (const Lane<Real>& lane : lanes_) lane.stream.synchronize();
        in_flight_ = false;
        return clock_.timings();
    }

    detail::FailureLog* failure_log() override { return failures_.get(); }

    PlanInfo info() const override {
        return {.kernel = kernel_.name(),
                .streams = int(lanes_.size()),
                .chunk_patches = chunk_patches_,
                .device_bytes = bytes_for(lanes_.size(), chunk_patches_)};
    }

private:
    std::size_t bytes_for(std::size_t lanes, std::size_t patches) const {
        return kernel_.table_bytes() +
               lanes * (patches * ChunkBuffers<Real>::bytes_per_patch(config_) +
                        kernel_.scratch_values(patches) * sizeof(Real));
    }

    cudaStream_t callers_stream() const {
        return static_cast<cudaStream_t>(config_.execution.stream);
    }

    // An earlier batch, or the caller's own work, may still be writing this batch's input.
    void start_after_earlier_work() {
        if (callers_stream() != nullptr) {
            callers_work_.record(callers_stream());
            callers_work_.hold(uploads_.get());
        }
        if (in_flight_)
            for (const Lane<Real>& lane : lanes_) lane.finished.hold(uploads_.get());
        in_flight_ = true;
    }

    // Returns the stream in which the work ends.
    cudaStream_t enqueue(Lane<Real>& lane, const Batch<Real>& chunk,
                         const detail::FailureWatch& watch) {
        cudaStream_t stream = lane.stream.get();
        lane.finished.hold(uploads_.get());
        clock_.span(Phase::upload, uploads_.get(),
                    [&] { lane.buffers.upload(chunk, uploads_.get()); });
        lane.uploaded.record(uploads_.get());
        lane.uploaded.hold(stream);
        clock_.span(Phase::kernel, stream, [&] {
            kernel_.enqueue(lane.buffers.on_device(chunk), lane.scratch.data(), stream, watch);
        });
        clock_.span(Phase::download, stream, [&] { lane.buffers.download(chunk, stream); });
        lane.finished.record(stream);
        return stream;
    }

    BatchConfig config_;
    BatchKernel<Real> kernel_;
    std::size_t chunk_patches_ = 0;
    bool in_flight_ = false;
    PhaseClock clock_;
    Event callers_work_;
    PinnedValue<detail::FailureLog> failures_{config_.execution.device};
    std::optional<Staging<Real>> staging_;
    std::vector<Lane<Real>> lanes_;
    Stream uploads_;
};

}  // namespace

template <class Real>
std::unique_ptr<detail::BatchSolver<Real>> make_pipeline(const BatchConfig& config,
                                                         const detail::CopyOnHost& copy) {
    return std::make_unique<Pipeline<Real>>(config, copy);
}

template std::unique_ptr<detail::BatchSolver<float>> make_pipeline(const BatchConfig&,
                                                                   const detail::CopyOnHost&);
template std::unique_ptr<detail::BatchSolver<double>> make_pipeline(const BatchConfig&,
                                                                    const detail::CopyOnHost&);

}  // namespace poisson_gravity::gpu
