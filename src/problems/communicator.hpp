// The processes that share a run. This class is a process on its own; src/mpi derives a job of
// many.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "poisson_gravity/hierarchy.hpp"
#include "problems/batch_data.hpp"

namespace poisson_gravity::app {

struct Failure {
    int exit_code = 0;
    std::string message;
};

// What goes to each rank, or has come from each.
template <class T>
using Parcels = std::vector<std::vector<T>>;

// Every rank makes the same calls in the same order, or else calls fail(). The others then throw
// the job's Failure from their next call, so no rank is ever left waiting.
class Communicator {
public:
    virtual ~Communicator() = default;

    virtual int rank() const { return 0; }
    virtual int size() const { return 1; }
    virtual int node() const { return 0; }  // named by its first rank
    virtual int rank_in_node() const { return 0; }
    virtual int ranks_in_node() const { return 1; }

    // Every rank's bytes, in the order of the ranks.
    virtual std::vector<std::string> gather_bytes(const std::string& own) const { return {own}; }

    // Returns the failure that ends the job, which is the same on every rank.
    virtual Failure fail(const Failure& own) const { return own; }

    bool is_first() const { return rank() == 0; }
    void barrier() const { gather_bytes({}); }

    template <class T>
    std::vector<T> gather(const T& own) const {
        static_assert(std::is_trivially_copyable_v<T>);
        std::vector<T> values;
        for (const std::string& bytes :
             gather_bytes(std::string(reinterpret_cast<const char*>(&own), sizeof(T))))
            std::memcpy(&values.emplace_back(), bytes.data(), sizeof(T));
        return values;
    }

    template <class T>
    T largest(T own) const {
        const std::vector<T> values = gather(own);
        return *std::max_element(values.begin(), values.end());
    }

    std::size_t total(std::size_t own) const {
        const std::vector<std::size_t> counts = gather(own);
        return std::reduce(counts.begin(), counts.end());
    }

    // Takes a parcel for each rank, and returns one from each.
    template <class T>
    Parcels<T> exchange(Parcels<T> sent) const {
        static_assert(std::is_trivially_copyable_v<T>);
        Parcels<T> received(size());
        std::vector<T> kept = std::exchange(sent[rank()], {});
        std::vector<std::size_t> counts;
        for (const std::vector<T>& parcel : sent) counts.push_back(parcel.size());
        transpose(counts);
        std::vector<std::span<const std::byte>> from;
        std::vector<std::span<std::byte>> to;
        for (int other = 0; other < size(); ++other) {
            received[other].resize(counts[other]);
            from.push_back(std::as_bytes(std::span(sent[other])));
            to.push_back(std::as_writable_bytes(std::span(received[other])));
        }
        deliver(from, to);
        received[rank()] = std::move(kept);
        return received;
    }

    // The plan's regrid() and submit() wait for all ranks and not for fail(), so each needs a
    // barrier() right before it. cuda_aware is that of MpiOptions.
    template <class Real>
    HierarchyPlan<Real> plan(const Hierarchy& own, const HierarchyConfig& config,
                             std::optional<bool> cuda_aware) const {
        return make_plan(own, config, cuda_aware, Real{});
    }

protected:
    virtual HierarchyPlan<float> make_plan(const Hierarchy& own, const HierarchyConfig& config,
                                           std::optional<bool> /*cuda_aware*/,
                                           float /*precision*/) const {
        return {own, config};
    }
    virtual HierarchyPlan<double> make_plan(const Hierarchy& own, const HierarchyConfig& config,
                                            std::optional<bool> /*cuda_aware*/,
                                            double /*precision*/) const {
        return {own, config};
    }

private:
    // The spans of transpose() and deliver() have an entry for each rank.
    virtual void transpose(std::span<std::size_t> /*counts*/) const {}
    virtual void deliver(std::span<const std::span<const std::byte>> /*from*/,
                         std::span<const std::span<std::byte>> /*to*/) const {}
};

inline const Communicator alone{};

// Part `index` of `parts` consecutive ranges whose sizes differ by at most one.
constexpr PatchRange even_part(std::size_t patches, std::size_t parts, std::size_t index) {
    const std::size_t larger = patches % parts;
    return {index * (patches / parts) + (index < larger ? index : larger),
            patches / parts + (index < larger ? 1 : 0)};
}

}  // namespace poisson_gravity::app
