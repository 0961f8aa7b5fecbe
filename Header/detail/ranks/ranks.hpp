// The ranks that share a plan: what they do together, and how they fail together.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <type_traits>
#include <vector>

#include "detail/ranks/network.hpp"
#include "detail/require.hpp"
#include "poisson_gravity/hierarchy.hpp"

namespace poisson_gravity::detail {

// Every rank has it, so none needs telling.
struct SharedError : Error {
    using Error::Error;
};

template <class T>
using ByRank = std::vector<std::vector<T>>;

// The rank whose run holds this number, given where each starts.
inline int rank_of(std::size_t number, std::span<const std::size_t> starts) {
    return int(std::upper_bound(starts.begin(), starts.end() - 1, number) - starts.begin()) - 1;
}

class Ranks {
public:
    explicit Ranks(std::unique_ptr<Network> network)
        : network_(std::move(network)), cuts_(size() + 1), message_(most_message_bytes, '\0') {}

    int rank() const { return network_->rank(); }
    int size() const { return network_->size(); }
    bool take_device_memory() const { return network_->takes_device_memory(); }

    // Keeps what work() sends as that of the latest solve, or of a cycle within it.
    template <class Work>
    void count(Messages Communication::*span, const Work& work) {
        latest_.cycle = {};
        const Messages before = sent_;
        work();
        latest_.*span = {sent_.count - before.count, sent_.bytes - before.bytes,
                         sent_.collectives - before.collectives};
    }
    const Communication& latest() const { return latest_; }

    // If work() throws on any rank, every rank throws the error of the first such. A rank that
    // fails meets the others at their next agree(), so work() calls that before anything else
    // that it does with them.
    template <class Work>
    void together(const Work& work) {
        if (const std::optional<Error> failure = attempt(work)) share(&*failure);
        agree();
    }
    void agree() { share(nullptr); }

    // For work that exchanges without agreeing, and fails only if the hardware does.
    template <class Work>
    void committed(const Work& work) {
        agree();
        if (const std::optional<Error> failure = attempt(work))
            network_->end_job(named(rank()) + failure->what());
    }

    // From here to finish(), calls are for committed() work, and allocate nothing. `all` has an
    // equal share for each rank, which fills its own.
    template <class T>
    void gather_in_place(std::span<T> all) {
        static_assert(std::is_trivially_copyable_v<T>);
        for (int other = 0; other <= size(); ++other)
            cuts_[other] = other * (all.size_bytes() / size());
        network_->gather(std::as_writable_bytes(all).data(), cuts_);
        ++sent_.collectives;
    }
    void reduce(std::span<Word> words, Reduction reduction) {
        network_->reduce(words, reduction);
        ++sent_.collectives;
    }
    void start(const std::byte* from, Cuts sent, std::byte* to, Cuts received) {
        network_->start(from, sent, to, received);
        for (int other = 0; other < size(); ++other) {
            if (other == rank() || sent[other + 1] == sent[other]) continue;
            ++sent_.count;
            sent_.bytes += sent[other + 1] - sent[other];
        }
    }
    void finish() { network_->finish(); }

    // The rest agree first, and are for work that is done together().

    // Turns what this rank has for each rank into what each has for this one.
    void transpose(std::span<Word> words) {
        agree();
        network_->transpose(words);
        ++sent_.collectives;
    }

    template <class T>
    std::vector<T> gather(const T& own) {
        std::vector<T> all(size());
        all[rank()] = own;
        agree();
        gather_in_place(std::span(all));
        return all;
    }

    std::size_t sum(std::size_t own) {
        Word word = own;
        agree();
        reduce({&word, 1}, Reduction::sum);
        return word;
    }

    // Every rank's values, one after the other. `starts` says where each rank's lie.
    template <class T>
    std::vector<T> allgatherv(const std::vector<T>& own, std::span<const std::size_t> starts) {
        std::vector<T> all(starts.back());
        std::copy(own.begin(), own.end(), all.begin() + starts[rank()]);
        agree();
        for (int other = 0; other <= size(); ++other) cuts_[other] = starts[other] * sizeof(T);
        network_->gather(reinterpret_cast<std::byte*>(all.data()), cuts_);
        return all;
    }

    // From lists for each rank to lists from each rank.
    template <class T>
    ByRank<T> alltoallv(const ByRank<T>& offered) {
        static_assert(std::is_trivially_copyable_v<T>);
        std::vector<Word> counts;
        std::vector<T> from;
        for (const std::vector<T>& values : offered) {
            counts.push_back(values.size());
            from.insert(from.end(), values.begin(), values.end());
        }
        const std::vector<std::size_t> sent = starts_of(counts, sizeof(T));
        transpose(counts);
        const std::vector<std::size_t> received = starts_of(counts, sizeof(T));
        std::vector<T> to(received.back() / sizeof(T));
        agree();
        network_->start(reinterpret_cast<const std::byte*>(from.data()), sent,
                        reinterpret_cast<std::byte*>(to.data()), received);
        network_->finish();
        ByRank<T> taken;
        for (int other = 0; other < size(); ++other)
            taken.emplace_back(to.begin() + received[other] / sizeof(T),
                               to.begin() + received[other + 1] / sizeof(T));
        taken[rank()] = offered[rank()];
        return taken;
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

    template <class Work>
    static std::optional<Error> attempt(const Work& work) {
        try {
            work();
            return std::nullopt;
        } catch (const SharedError&) {
            throw;
        } catch (const Error& error) {
            return error;
        } catch (const std::bad_alloc&) {
            return Error(ErrorKind::out_of_memory, "the host is out of memory");
        } catch (const std::exception& error) {
            return Error(ErrorKind::runtime_failure, error.what());
        }
    }

    // Throws if any rank has a failure.
    void share(const Error* failure) {
        constexpr Word kinds = 256;
        Word first = failure != nullptr ? (size() - rank()) * kinds + Word(failure->kind()) : 0;
        reduce({&first, 1}, Reduction::largest);
        if (first == 0) return;
        const int teller = size() - int(first / kinds);
        message_.assign(most_message_bytes, '\0');
        if (failure != nullptr)
            std::string_view(failure->what()).copy(message_.data(), most_message_bytes - 1);
        for (int other = 0; other <= size(); ++other)
            cuts_[other] = other > teller ? most_message_bytes : 0;
        network_->gather(reinterpret_cast<std::byte*>(message_.data()), cuts_);
        throw SharedError(ErrorKind(first % kinds), named(teller) + message_.c_str());
    }

    std::unique_ptr<Network> network_;
    std::vector<std::size_t> cuts_;
    std::string message_;
    Messages sent_;  // so far
    Communication latest_;
};

}  // namespace poisson_gravity::detail
