// Takes particles from each rank to some others, and their results back.
#pragma once

#include <algorithm>
#include <limits>
#include <vector>

#include "detail/methods/particle_load.hpp"
#include "detail/passes/routing.hpp"

namespace poisson_gravity::detail {

// Its calls come in this order.
template <class Real>
class ParticleHop {
public:
    ParticleHop(MemorySpace& space, const HaloExchange& halo) : space_(space), halo_(halo) {}

    // Returns how many of them are far.
    template <class Engine>
    std::size_t count(Engine& engine, const Destinations& destinations,
                      const ParticleNumbers& numbers) {
        const std::size_t particles = destinations.clouds.particles.count;
        require_countable(particles);
        next_.resize(space_, halo_.ranks().size() + 1);
        home_record_.resize(space_, particles);
        counts_.resize(next_.size());
        pass_ = {destinations, numbers, next_.data(), nullptr, home_record_.data()};
        engine.clear(next_.data(), next_.size());
        engine.run(pass_, particles);
        engine.read(counts_.data(), next_.data(), counts_.size());
        return counts_.back();
    }

    // With all ranks, if none is far. It finds out what will arrive, and allocates for it.
    void reserve(MessageBuffers& messages) {
        std::vector<Word> counts(counts_.begin(), counts_.end() - 1);
        leaving_ = Ranks::starts_of(counts);
        require_countable(leaving_.back());
        halo_.ranks().agree();
        halo_.ranks().transpose(counts);
        arriving_ = Ranks::starts_of(counts);
        sent_.resize(leaving_.size());
        received_.resize(leaving_.size());
        columns_.resize(space_, SpreadRecords::parts * arrivals());
        samples_.resize(space_, 4 * arrivals());
        messages.reserve(std::max(leaving_.back(), arrivals()) * sizeof(ParticleRecord));
    }

    // It does not throw. `total` is of all ranks' particles.
    template <class Engine>
    ParticleLoad deliver(Engine& engine, std::size_t total) {
        MessageBuffers& messages = *engine.messages();
        std::copy_n(leaving_.begin(), counts_.size(), counts_.begin());
        engine.write(next_.data(), counts_.data(), counts_.size());
        pass_.records = reinterpret_cast<ParticleRecord*>(messages.outbox());
        engine.run(pass_, home_record_.size());
        carry(messages, messages.outbox(), leaving_, arriving_, sizeof(ParticleRecord));
        engine.run(SpreadRecords{reinterpret_cast<const ParticleRecord*>(messages.inbox()),
                                 arrivals(), columns_.data()},
                   arrivals());
        const auto column = [&](int number) { return columns_.data() + number * arrivals(); };
        return {{arrivals(), column(0), {column(1), column(2), column(3)}}, total, column(4)};
    }

    // Room for the results of those that have arrived, as far as the caller wants them.
    SampleOutputs<Real> samples(const SampleOutputs<Real>& callers) const {
        return {callers.potential != nullptr ? samples_.data() : nullptr,
                callers.acceleration != nullptr ? samples_.data() + arrivals() : nullptr};
    }

    // From samples() to the ranks that they came from. `wanted` is the same on all ranks.
    template <class Engine>
    void send_back(Engine& engine, const SampleOutputs<Real>& wanted,
                   const SampleOutputs<Real>& to) {
        const SampleOutputs<Real> from = samples(wanted);
        if (wanted.potential != nullptr) send_back(engine, from.potential, to.potential, 1);
        if (wanted.acceleration != nullptr)
            send_back(engine, from.acceleration, to.acceleration, 3);
    }

private:
    std::size_t arrivals() const { return arriving_.back(); }

    static void require_countable(std::size_t records) {
        constexpr std::size_t most = std::numeric_limits<std::int32_t>::max();
        require(records <= most, "it would send ", records, " particles; allowed: at most ", most);
    }

    void carry(MessageBuffers& messages, const std::byte* from, Cuts records_sent,
               Cuts records_received, std::size_t record_bytes) {
        const auto in_bytes = [record_bytes](std::size_t records) {
            return records * record_bytes;
        };
        std::ranges::transform(records_sent, sent_.begin(), in_bytes);
        std::ranges::transform(records_received, received_.begin(), in_bytes);
        messages.send(from, sent_, messages.inbox(), received_);
        messages.receive();
    }

    template <class Engine>
    void send_back(Engine& engine, const Real* samples, Real* to, int components) {
        MessageBuffers& messages = *engine.messages();
        carry(messages, reinterpret_cast<const std::byte*>(samples), arriving_, leaving_,
              components * sizeof(Real));
        engine.run(TakeSamples<Real>{reinterpret_cast<const Real*>(messages.inbox()),
                                     home_record_.data(), components, to},
                   home_record_.size());
    }

    MemorySpace& space_;
    const HaloExchange& halo_;
    RouteParticles pass_{};
    std::vector<std::int32_t> counts_;
    std::vector<std::size_t> leaving_, arriving_;  // where the records of each rank start
    std::vector<std::size_t> sent_, received_;     // the same in bytes
    Buffer<std::int32_t> next_;
    Buffer<std::int32_t> home_record_;
    Buffer<double> columns_;
    Buffer<Real> samples_;
};

}  // namespace poisson_gravity::detail
