// One of many ranks, alone on the GPU. The messages that make its plan are recorded from all ranks.
// Those of its solve have their true peers and sizes, take the time of a stated link, and hold
// zeros.
#include <cmath>
#include <deque>
#include <map>

#include "detail/device_calls.hpp"
#include "detail/passes/composite/verdict.hpp"
#include "detail/ranks/ranks.hpp"
#include "rehearsal/rehearsal.hpp"
#include "support/ranks/stream_work.hpp"
#include "support/ranks/thread_ranks.hpp"

namespace poisson_gravity::test {
namespace {

using detail::Cuts;
using detail::NcclCalls;
using detail::Word;

constexpr int patches_along_share = 24;
constexpr int cycles = 8;
constexpr int candidates = 8;  // for the busiest rank

// An exchange takes the latency, a microsecond for each message, and its bytes in the busier
// direction. A collective takes the latency for each doubling of the ranks, and its bytes.
struct Link {
    double latency;
    double bytes_a_second;
};

using CycleSum = detail::TallySum<detail::CycleMaxima>;

// Beside zeros, a rank's part diverges. These from another rank hide that from the verdict, which
// then takes the cycles of a solve that is far from converging.
Array<CycleSum> overwhelming_sums() {
    std::array<CycleSum, refined_levels + 1> sums{};
    for (CycleSum& of_level : sums) of_level.largest.residual = of_level.largest.potential = 1e25F;
    Array<CycleSum> on_device(sums.size(), Placement::device);
    copy_with_device(on_device.data(), sums.data(), sums.size(), 0);
    return on_device;
}

// There is one replay at a time.
struct Replay {
    Array<CycleSum> first_ranks_sums = overwhelming_sums();
    std::unique_ptr<StreamWork> work = work_on_gpu();
    int rank;
    int ranks;
    Link link{};
    std::size_t messages = 0, sent = 0, received = 0;  // from here on, of the open group
    std::span<std::byte> arriving{};
    NcclCalls::Stream stream = nullptr;

    NcclCalls::Result collect(std::size_t bytes, NcclCalls::Stream in) const {
        work->delay(link.latency * std::log2(ranks) + double(bytes) / link.bytes_a_second, in);
        return NcclCalls::success;
    }
}* replay = nullptr;

constexpr NcclCalls replayed_calls{
    .get_unique_id = [](NcclCalls::UniqueId*) { return NcclCalls::success; },
    .init_rank = [](NcclCalls::Communicator*, int, NcclCalls::UniqueId,
                    int) { return NcclCalls::success; },
    .destroy = nullptr,  // these three need a communicator
    .get_async_error = nullptr,
    .get_error_string = nullptr,
    .group_start =
        [] {
            replay->messages = replay->sent = replay->received = 0;
            replay->arriving = {};
            return NcclCalls::success;
        },
    .group_end =
        [] {
            const Replay& group = *replay;
            if (!group.arriving.empty())
                group.work->clear(group.arriving.data(), group.arriving.size(), group.stream);
            group.work->delay(
                group.link.latency + 1e-6 * double(group.messages) +
                    double(std::max(group.sent, group.received)) / group.link.bytes_a_second,
                group.stream);
            return NcclCalls::success;
        },
    .send =
        [](const void*, std::size_t bytes, NcclCalls::Type, int peer, NcclCalls::Communicator,
           NcclCalls::Stream stream) {
            replay->stream = stream;
            if (peer != replay->rank) ++replay->messages, replay->sent += bytes;
            return NcclCalls::success;
        },
    .receive =
        [](void* to, std::size_t bytes, NcclCalls::Type, int peer, NcclCalls::Communicator,
           NcclCalls::Stream stream) {
            auto* first = static_cast<std::byte*>(to);  // messages follow one another
            replay->arriving = {replay->arriving.empty() ? first : replay->arriving.data(),
                                first + bytes};
            replay->stream = stream;
            if (peer != replay->rank) replay->received += bytes;
            return NcclCalls::success;
        },
    .all_reduce =
        [](const void*, void*, std::size_t words, NcclCalls::Type, NcclCalls::Operation,
           NcclCalls::Communicator,
           NcclCalls::Stream stream) { return replay->collect(2 * words * sizeof(Word), stream); },
    .all_gather =
        [](const void*, void* all, std::size_t bytes, NcclCalls::Type, NcclCalls::Communicator,
           NcclCalls::Stream stream) {
            auto* own = static_cast<std::byte*>(all) + replay->rank * bytes;
            replay->work->clear(all, replay->rank * bytes, stream);
            replay->work->clear(own + bytes, (replay->ranks - replay->rank - 1) * bytes, stream);
            if (const Array<CycleSum>& sums = replay->first_ranks_sums;
                bytes == sums.size() * sizeof(CycleSum))
                replay->work->copy(all, sums.data(), bytes, stream);
            return replay->collect(replay->ranks * bytes, stream);
        }};

using Tape = std::deque<std::vector<std::byte>>;

// With a network it records what that brings, up to the first failure. Without one it plays that
// back, and afterwards answers as if all ranks were like this one.
class TapedNetwork final : public detail::Network {
public:
    TapedNetwork(std::unique_ptr<Network> live, Tape& tape, int rank, int size)
        : live_(std::move(live)), tape_(tape), rank_(rank), size_(size) {}

    int rank() const override { return rank_; }
    int size() const override { return size_; }
    bool takes_device_memory() const override { return false; }
    const NcclCalls* stand_in_for_nccl() const override {
        return live_ ? live_->stand_in_for_nccl() : &replayed_calls;
    }

    void gather(std::byte* all, Cuts cuts) override {
        if (live_) live_->gather(all, cuts);
        take({all, cuts.back()});
    }
    void reduce(std::span<Word> words, detail::Reduction reduction) override {
        if (live_) live_->reduce(words, reduction);
        has_failed_ |= live_ && words[0] > 0;
        if (live_ || !tape_.empty()) return take(std::as_writable_bytes(words));
        for (Word& word : words) word *= size_;
    }
    void transpose(std::span<Word> words) override {
        if (live_) live_->transpose(words);
        take(std::as_writable_bytes(words));
    }
    void start(const std::byte* from, Cuts sent, std::byte* to, Cuts received) override {
        if (live_) live_->start(from, sent, to, received), live_->finish();
        take({to, received.back()});
    }
    void finish() override {}
    [[noreturn]] void end_job(const std::string& message) override {
        throw std::runtime_error(message);
    }

private:
    void take(std::span<std::byte> bytes) {
        if (live_ && !has_failed_) tape_.emplace_back(bytes.begin(), bytes.end());
        if (live_) return;
        if (tape_.empty() || tape_.front().size() != bytes.size())
            end_job("the replay has left its tape");
        std::ranges::copy(tape_.front(), bytes.begin());
        tape_.pop_front();
    }

    std::unique_ptr<Network> live_;
    Tape& tape_;
    int rank_;
    int size_;
    bool has_failed_ = false;
};

// No rank has memory for its fields, which it finds out once all its tables are made.
std::map<int, Tape> record_plans(const std::vector<Hierarchy>& shares, HierarchyConfig config) {
    const auto ranks = int(shares.size());
    std::map<int, Tape> tapes;
    for (const int rank : most_linked_ranks(shares, candidates)) tapes[rank] = {};
    if (ranks == 1) return tapes;
    config.execution.device_memory_limit = 1;
    config.execution.threads = 1;
    const auto make_plan = [&](int rank, const Connect& connect) {
        std::unique_ptr<detail::Network> network = connect();
        if (tapes.contains(rank))
            network =
                std::make_unique<TapedNetwork>(std::move(network), tapes.at(rank), rank, ranks);
        try {
            HierarchyPlan<double>(shares[rank], config, std::move(network));
        } catch (const Error& error) {
            if (!std::string_view(error.what()).starts_with("rank 0: the hierarchy needs")) throw;
        }
    };
    on_ranks(ranks, make_plan, Carrier::nccl);
    return tapes;
}

Figures replay_rank(const std::vector<Hierarchy>& shares, int subject, Tape& tape,
                    const HierarchyConfig& config) {
    const auto ranks = int(shares.size());
    const Hierarchy& own = shares[subject];
    Replay state{.rank = subject, .ranks = ranks};
    replay = &state;
    HierarchyPlan<double> plan =
        ranks > 1 ? HierarchyPlan<double>(
                        own, config, std::make_unique<TapedNetwork>(nullptr, tape, subject, ranks))
                  : HierarchyPlan<double>(own, config);
    DeviceFields arrays(own);
    Figures figures{{"ranks", ranks},
                    {"rank", subject},
                    {"root", own.root_cells[0]},
                    {"patches_a_rank", own.patches()}};
    for (const Link link :
         {Link{0, 1e30}, Link{10e-6, 100e9}, Link{20e-6, 50e9}, Link{50e-6, 25e9}}) {
        state.link = link;
        const double ms = median_ms([] {},
                                    [&] {
                                        plan.submit(arrays.fields());
                                        plan.wait();
                                    });
        if (plan.convergence().cycles != cycles)
            throw std::runtime_error("a replayed solve has ended early");
        figures["links"].push_back({{"latency_us", link.latency * 1e6},
                                    {"gb_a_second", link.bytes_a_second / 1e9},
                                    {"solve_ms", ms}});
    }
    const Communication sent = plan.communication();
    figures["solve_messages"] = sent.solve.count;
    figures["solve_mb"] = 1e-6 * double(sent.solve.bytes);
    figures["cycle_messages"] = sent.cycle.count;
    figures["cycle_mb"] = 1e-6 * double(sent.cycle.bytes);
    figures["device_mb"] = 1e-6 * double(plan.info().device_bytes);
    replay = nullptr;
    return figures;
}

}  // namespace

// The slowest of the candidates under the fastest real link.
Figures replay_busiest_rank(int side, Dealing deal) {
    HierarchyConfig config = config_on_gpu();
    config.solver.composite = {.tolerance = 0, .max_cycles = cycles};
    const std::vector<Hierarchy> shares = concentric_shares(side, patches_along_share, deal);
    std::vector<Figures> replays;
    for (auto& [rank, tape] : record_plans(shares, config))
        replays.push_back(replay_rank(shares, rank, tape, config));
    Figures busiest{{"deal", name_of(deal)}};
    busiest.update(std::ranges::max(
        replays, {}, [](const Figures& of) { return double(of["links"][1]["solve_ms"]); }));
    return busiest;
}

}  // namespace poisson_gravity::test
