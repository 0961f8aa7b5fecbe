// The ranks that share a plan: what they do together, and how they fail together.
#pragma once

#include <algorithm>
#include <exception>
#include <memory>
#include <optional>
#include <type_traits>
#include <vector>

#include "detail/mesh/global_name.hpp"
#include "detail/mesh/mesh_errors.hpp"
#include "detail/ranks/network.hpp"
#include "detail/require.hpp"

namespace poisson_gravity::detail {

class NcclLink;

// Every rank has it, so none needs telling.
struct SharedError : Error {
    using Error::Error;
};

template <class T>
using ByRank = std::vector<std::vector<T>>;

template <class T>
std::vector<T> joined(const ByRank<T>& lists) {
    std::vector<T> all;
    for (const std::vector<T>& list : lists) all.insert(all.end(), list.begin(), list.end());
    return all;
}

// What ranks add up in one collective.
using Sums = std::array<Word, 3 * max_levels>;

// The rank whose run holds this number, given where each starts.
inline int rank_of(std::size_t number, std::span<const std::size_t> starts) {
    return int(std::upper_bound(starts.begin(), starts.end() - 1, number) - starts.begin()) - 1;
}

class Ranks {
public:
    explicit Ranks(std::unique_ptr<Network> network)
        : network_(std::move(network)), cuts_(size() + 1), message_(most_message_bytes, '\0') {
        require_within("the number of ranks", size(), 1, max_ranks);
    }

    int rank() const { return network_->rank(); }
    int size() const { return network_->size(); }
    Network& network() const { return *network_; }

    // Empty until the first solver on a GPU has chosen; then null if the network carries all.
    std::optional<std::shared_ptr<NcclLink>> nccl;

    // Keeps what work() sends as that of the latest solve, or of a cycle within it.
    template <class Work>
    void count(Messages Communication::*span, const Work& work) {
        latest_.cycle = {};
        const Messages before = sent_;
        work();
        latest_.*span = {sent_.count - before.count, sent_.bytes - before.bytes,
                         sent_.collectives - before.collectives};
        latest_.through_nccl = nccl && *nccl;
    }
    const Communication& latest() const { return latest_; }

    // Whatever carries them.
    void count_collective() { ++sent_.collectives; }
    void count_messages(Cuts sent) {
        for (int other = 0; other < size(); ++other) {
            if (other == rank() || sent[other + 1] == sent[other]) continue;
            ++sent_.count;
            sent_.bytes += sent[other + 1] - sent[other];
        }
    }

    // If work() throws on any rank, every rank throws the error of the first such. A rank that
    // fails meets the others at their next agree() or sum(), so work() calls one before anything
    // else that it does with them.
    template <class Work>
    void together(const Work& work) {
        if (const std::optional<Failure> failure = attempt(work)) share({}, &*failure);
        agree();
    }
    void agree() { sum(Sums{}); }
    Sums sum(const Sums& own) { return share(own, nullptr); }
    std::size_t sum(std::size_t own) { return sum(Sums{own})[0]; }

    // For work that exchanges without agreeing, and fails only if the hardware does.
    template <class Work>
    void committed(const Work& work) {
        agree();
        or_end_job(work);
    }

    // For committed() work. `all` has an equal share for each rank, which fills its own.
    void gather_in_place(std::span<std::byte> all) {
        for (int other = 0; other <= size(); ++other) cuts_[other] = other * (all.size() / size());
        network_->gather(all.data(), cuts_);
    }

    // Once they have agreed. It turns what this rank has for each into what each has for this one.
    void transpose(std::span<Word> words) {
        network_->transpose(words);
        count_collective();
    }

    // Once they have agreed, too. It takes make()'s lists for each rank, and returns those from
    // each. A rank that has failed, here or before, offers nothing and keeps its `failure`, so that
    // one agreement serves many rounds.
    template <class T, class Make>
    ByRank<T> alltoallv(std::exception_ptr& failure, const Make& make) {
        static_assert(std::is_trivially_copyable_v<T>);
        ByRank<T> lists;
        unless_failed(failure, [&] { lists = make(); });
        or_end_job([&] { trade(lists); });
        return lists;
    }

    // For the work between such rounds.
    template <class Work>
    static void unless_failed(std::exception_ptr& failure, const Work& work) {
        try {
            if (!failure) work();
        } catch (...) {
            failure = std::current_exception();
        }
    }

    // These agree first, and are for work that is done together().
    void keep_largest(std::span<Word> words) {
        agree();
        network_->reduce(words, Reduction::largest);
        count_collective();
    }

    template <class T>
    std::vector<T> gather(const T& own) {
        static_assert(std::is_trivially_copyable_v<T>);
        std::vector<T> all(size());
        all[rank()] = own;
        agree();
        gather_in_place(std::as_writable_bytes(std::span(all)));
        count_collective();
        return all;
    }

    // Every rank's values, one after the other. `starts` says where each rank's lie.
    template <class T>
    std::vector<T> allgatherv(const std::vector<T>& own, std::span<const std::size_t> starts) {
        std::vector<T> all(starts.back());
        std::copy(own.begin(), own.end(), all.begin() + starts[rank()]);
        agree();
        for (int other = 0; other <= size(); ++other) cuts_[other] = starts[other] * sizeof(T);
        network_->gather(reinterpret_cast<std::byte*>(all.data()), cuts_);
        count_collective();
        return all;
    }
    template <class T>
    std::vector<T> allgatherv(const std::vector<T>& own) {
        return allgatherv(own, starts_of(gather(own.size())));
    }

    // Of runs that follow one another, and where the last one ends.
    template <class Count>
    static std::vector<std::size_t> starts_of(const std::vector<Count>& counts,
                                              std::size_t unit = 1) {
        std::vector<std::size_t> starts{0};
        for (const Count count : counts) starts.push_back(starts.back() + count * unit);
        return starts;
    }

private:
    static constexpr std::size_t most_message_bytes = 1024;

    static std::string named(int rank) { return "rank " + std::to_string(rank) + ": "; }

    // A fault of one level makes orphans on the next, and any other error may make faults.
    struct Failure {
        Error error;
        Word precedence = max_levels;
    };

    template <class Work>
    static std::optional<Failure> attempt(const Work& work) {
        try {
            work();
            return std::nullopt;
        } catch (const SharedError&) {
            throw;
        } catch (const MeshError& error) {
            return Failure{error, max_levels - 1 - error.level};
        } catch (const Error& error) {
            return Failure{error};
        } catch (const std::bad_alloc&) {
            return Failure{Error(ErrorKind::out_of_memory, "the host is out of memory")};
        } catch (const std::exception& error) {
            return Failure{Error(ErrorKind::runtime_failure, error.what())};
        }
    }

    template <class Work>
    void or_end_job(const Work& work) {
        if (const std::optional<Failure> failure = attempt(work))
            network_->end_job(named(rank()) + failure->error.what());
    }

    // Throws if any rank has a failure.
    Sums share(Sums own, const Failure* failure) {
        std::array<Word, std::tuple_size_v<Sums> + 1> words{Word{failure != nullptr}};
        std::ranges::copy(own, words.begin() + 1);
        network_->reduce(words, Reduction::sum);
        count_collective();
        if (words[0] > 0) throw_first(failure);
        std::copy(words.begin() + 1, words.end(), own.begin());
        return own;
    }

    [[noreturn]] void throw_first(const Failure* own) {
        constexpr Word kinds = 256, per_precedence = kinds * (max_ranks + 1);
        Word first = own != nullptr ? own->precedence * per_precedence + (size() - rank()) * kinds +
                                          Word(own->error.kind())
                                    : 0;
        network_->reduce({&first, 1}, Reduction::largest);
        const int teller = size() - int(first % per_precedence / kinds);
        message_.assign(most_message_bytes, '\0');
        if (own != nullptr)
            std::string_view(own->error.what()).copy(message_.data(), most_message_bytes - 1);
        for (int other = 0; other <= size(); ++other)
            cuts_[other] = other > teller ? most_message_bytes : 0;
        network_->gather(reinterpret_cast<std::byte*>(message_.data()), cuts_);
        throw SharedError(ErrorKind(first % kinds), named(teller) + message_.c_str());
    }

    template <class T>
    void trade(ByRank<T>& lists) {
        lists.resize(size());
        std::vector<Word> counts(size());
        std::vector<T> from;
        for (int other = 0; other < size(); ++other) {
            if (other == rank()) continue;
            counts[other] = lists[other].size();
            from.insert(from.end(), lists[other].begin(), lists[other].end());
        }
        const std::vector<std::size_t> sent = starts_of(counts, sizeof(T));
        transpose(counts);
        const std::vector<std::size_t> received = starts_of(counts, sizeof(T));
        std::vector<T> to(received.back() / sizeof(T));
        network_->start(reinterpret_cast<const std::byte*>(from.data()), sent,
                        reinterpret_cast<std::byte*>(to.data()), received);
        network_->finish();
        for (int other = 0; other < size(); ++other)
            if (other != rank())
                lists[other].assign(to.begin() + received[other] / sizeof(T),
                                    to.begin() + received[other + 1] / sizeof(T));
    }

    std::unique_ptr<Network> network_;
    std::vector<std::size_t> cuts_;
    std::string message_;
    Messages sent_;  // so far
    Communication latest_;
};

}  // namespace poisson_gravity::detail
