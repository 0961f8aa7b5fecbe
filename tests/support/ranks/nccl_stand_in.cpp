#include "support/ranks/nccl_stand_in.hpp"

#include <bit>
#include <cstring>
#include <random>
#include <utility>

#include "support/ranks/mailboxes.hpp"
#include "support/ranks/stream_work.hpp"
#include "support/ranks/thread_ranks.hpp"

namespace poisson_gravity::test {

#ifndef HAS_CUDA
std::unique_ptr<StreamWork> work_on_gpu() { std::abort(); }  // no plan has a GPU
#endif

namespace {

using detail::NcclCalls;
using detail::Word;

void insist(bool holds, const char* otherwise) {
    if (holds) return;
    std::cerr << "NCCL would fail: " << otherwise << '\n';
    std::abort();
}

class WorkOnHost final : public StreamWork {
    Mark mark(Stream) override { return nullptr; }
    void wait_for(Mark, Stream) override {}
    void copy(void* to, const void* from, std::size_t bytes, Stream) override {
        std::memmove(to, from, bytes);
    }
    void clear(void* to, std::size_t bytes, Stream) override { std::memset(to, 0, bytes); }
    void combine(Word* to, const Word* from, std::size_t count, int terms, bool is_sum,
                 Stream) override {
        for (std::size_t at = 0; at < count; ++at)
            to[at] = combined(from + at, count, terms, is_sum);
    }
    void delay(double, Stream) override {}
    std::byte* scratch(std::size_t bytes) override {
        scratch_.resize(bytes);
        return scratch_.data();
    }

    std::vector<std::byte> scratch_;
};

enum class Purpose { message, sum, largest, gathering };

struct Offer {
    Purpose purpose;
    const void* from;
    std::size_t bytes;
    StreamWork::Mark ready;
};

// It outlives its ranks, and so do their marks.
struct Clique {
    explicit Clique(int ranks) : offers(ranks), receipts(ranks), work(ranks) {}

    Mailboxes<Offer> offers;
    Mailboxes<StreamWork::Mark> receipts;
    std::vector<std::unique_ptr<StreamWork>> work;
};

struct Operation {
    int peer;
    const void* from;  // one of the two is null
    void* to;
    std::size_t bytes;
};

class Member {
public:
    Member(std::shared_ptr<Clique> clique, int rank, StandIn kind)
        : clique_(std::move(clique)),
          rank_(rank),
          delays_(kind == StandIn::on_gpu_with_delays),
          random_(rank) {
        clique_->work[rank] =
            kind == StandIn::on_host ? std::make_unique<WorkOnHost>() : work_on_gpu();
    }

    int rank() const { return rank_; }
    int ranks() const { return int(clique_->work.size()); }
    StreamWork& work() const { return *clique_->work[rank_]; }

    void run(Purpose purpose, std::span<const Operation> operations, NcclCalls::Stream stream) {
        dawdle(stream);
        const StreamWork::Mark ready = work().mark(stream);
        for (const auto& [peer, from, to, bytes] : operations) {
            insist(0 <= peer && peer < ranks(), "there is no such peer");
            if (from != nullptr) clique_->offers.put(rank_, peer, {purpose, from, bytes, ready});
        }
        dawdle(stream);
        for (const auto& [peer, from, to, bytes] : operations) {
            if (to == nullptr) continue;
            const Offer offer = clique_->offers.take(peer, rank_);
            insist(offer.purpose == purpose, "two ranks are in different operations");
            insist(offer.bytes == bytes, "a message is not of the size that its receiver expects");
            work().wait_for(offer.ready, stream);
            work().copy(to, offer.from, bytes, stream);
        }
        const StreamWork::Mark done = work().mark(stream);
        for (const Operation& operation : operations)
            if (operation.to != nullptr) clique_->receipts.put(rank_, operation.peer, done);
        for (const Operation& operation : operations)
            if (operation.from != nullptr)
                work().wait_for(clique_->receipts.take(operation.peer, rank_), stream);
    }

    void gather(Purpose purpose, const void* own, std::byte* all, std::size_t bytes,
                NcclCalls::Stream stream) {
        ++traffic.collectives;
        traffic.bytes += bytes;
        std::vector<Operation> operations;
        for (int peer = 0; peer < ranks(); ++peer) {
            if (all + peer * bytes == own) continue;
            operations.push_back({peer, own, nullptr, bytes});
            operations.push_back({peer, nullptr, all + peer * bytes, bytes});
        }
        run(purpose, operations, stream);
    }

private:
    // Long enough for a small pass to overtake a message that it has not waited for.
    void dawdle(NcclCalls::Stream stream) {
        if (delays_ && random_() % 4 == 0) work().delay(1e-6 * double(random_() % 200), stream);
    }

    std::shared_ptr<Clique> clique_;
    int rank_;
    bool delays_;
    std::minstd_rand random_;
};

struct Group {
    bool is_open = false;
    Member* member = nullptr;
    NcclCalls::Stream stream = nullptr;
    std::vector<Operation> operations;
};
thread_local Group group;

NcclCalls::Result add_to_group(const Operation& operation, NcclCalls::Type type,
                               NcclCalls::Communicator communicator, NcclCalls::Stream stream) {
    insist(group.is_open, "a send or a receive outside a group may wait for ever");
    insist(group.member == nullptr || group.stream == stream, "a group has several streams");
    insist(type == NcclCalls::uint8, "a message is not of bytes");
    group.member = static_cast<Member*>(communicator);
    group.stream = stream;
    group.operations.push_back(operation);
    if (operation.from != nullptr && operation.peer != group.member->rank())
        traffic.bytes += operation.bytes;
    return NcclCalls::success;
}

// Each rank keeps its clique alive for the others, until the last has joined.
std::shared_ptr<Clique> join(const NcclCalls::UniqueId& id, int ranks) {
    static std::mutex mutex;
    static std::map<std::array<char, 128>, std::pair<std::shared_ptr<Clique>, int>> forming;
    const std::lock_guard lock(mutex);
    auto& [forming_one, joined] = forming[id.bytes];
    if (joined == 0) forming_one = std::make_shared<Clique>(ranks);
    std::shared_ptr<Clique> clique = forming_one;
    if (++joined == ranks) forming.erase(id.bytes);
    return clique;
}

template <StandIn Kind>
constexpr NcclCalls calls_of{
    .get_unique_id =
        [](NcclCalls::UniqueId* id) {
            *id = stand_in_id();
            return NcclCalls::success;
        },
    .init_rank =
        [](NcclCalls::Communicator* made, int ranks, NcclCalls::UniqueId id, int rank) {
            *made = new Member(join(id, ranks), rank, Kind);
            return NcclCalls::success;
        },
    .destroy =
        [](NcclCalls::Communicator communicator) {
            delete static_cast<Member*>(communicator);
            return NcclCalls::success;
        },
    .get_async_error = [](NcclCalls::Communicator,
                          NcclCalls::Result* error) { return *error = NcclCalls::success; },
    .get_error_string = [](NcclCalls::Result) { return "an error of the stand-in"; },
    .group_start =
        [] {
            insist(!std::exchange(group.is_open, true), "a group lies within another");
            return NcclCalls::success;
        },
    .group_end =
        [] {
            const Group ended = std::exchange(group, {});
            insist(ended.member != nullptr, "a group is empty");
            ++traffic.exchanges;
            ended.member->run(Purpose::message, ended.operations, ended.stream);
            return NcclCalls::success;
        },
    .send =
        [](const void* from, std::size_t count, NcclCalls::Type type, int peer,
           NcclCalls::Communicator communicator, NcclCalls::Stream stream) {
            return add_to_group({peer, from, nullptr, count}, type, communicator, stream);
        },
    .receive =
        [](void* to, std::size_t count, NcclCalls::Type type, int peer,
           NcclCalls::Communicator communicator, NcclCalls::Stream stream) {
            return add_to_group({peer, nullptr, to, count}, type, communicator, stream);
        },
    .all_reduce =
        [](const void* from, void* to, std::size_t count, NcclCalls::Type type,
           NcclCalls::Operation operation, NcclCalls::Communicator communicator,
           NcclCalls::Stream stream) {
            insist(type == NcclCalls::uint64, "a reduction is not of words");
            Member& member = *static_cast<Member*>(communicator);
            const bool is_sum = operation == NcclCalls::sum;
            std::byte* terms = member.work().scratch(member.ranks() * count * sizeof(Word));
            member.gather(is_sum ? Purpose::sum : Purpose::largest, from, terms,
                          count * sizeof(Word), stream);
            member.work().combine(static_cast<Word*>(to), reinterpret_cast<Word*>(terms), count,
                                  member.ranks(), is_sum, stream);
            return NcclCalls::success;
        },
    .all_gather =
        [](const void* from, void* to, std::size_t count, NcclCalls::Type type,
           NcclCalls::Communicator communicator, NcclCalls::Stream stream) {
            insist(type == NcclCalls::uint8, "what is gathered is not bytes");
            static_cast<Member*>(communicator)
                ->gather(Purpose::gathering, from, static_cast<std::byte*>(to), count, stream);
            return NcclCalls::success;
        }};

}  // namespace

const NcclCalls& nccl_stand_in(StandIn kind) {
    if (kind == StandIn::on_host) return calls_of<StandIn::on_host>;
    return kind == StandIn::on_gpu ? calls_of<StandIn::on_gpu>
                                   : calls_of<StandIn::on_gpu_with_delays>;
}

NcclCalls::UniqueId stand_in_id() {
    static std::atomic<Word> count = 0;
    return std::bit_cast<NcclCalls::UniqueId>(std::array<Word, 16>{++count});
}

}  // namespace poisson_gravity::test
