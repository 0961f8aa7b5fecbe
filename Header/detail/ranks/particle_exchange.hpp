// Takes a rank's particles to the ranks that need them, and their results back.
#pragma once

#include <algorithm>
#include <limits>
#include <vector>

#include "detail/methods/particle_load.hpp"
#include "detail/ranks/atlas.hpp"
#include "detail/ranks/halo_exchange.hpp"

namespace poisson_gravity::detail {

template <class Real>
class ParticleExchange {
public:
    ParticleExchange(MemorySpace& space, const Mesh& mesh, const HaloExchange& halo)
        : space_(space), mesh_(mesh), halo_(halo) {}

    // Where each rank's particles start among all, in the latest solve that had any.
    const std::vector<std::size_t>& starts() const { return starts_; }

    void forget_mesh() { atlas_ = nullptr; }

    // Finds out what will arrive, and allocates for it. It may throw.
    template <class Engine>
    void prepare(Engine& engine, const Clouds& own, int coarsest, bool every_level,
                 bool has_tiles) {
        Ranks& ranks = halo_.ranks();
        starts_ = Ranks::starts_of(ranks.gather(own.particles.count));
        if (starts_.back() == 0) return;
        next_.resize(space_, ranks.size() + 1);
        home_record_.resize(space_, own.particles.count);
        require_countable(own.particles.count);
        counts_.resize(next_.size());
        const auto count_records = [&] {
            const Mesh& known = atlas_ ? atlas_->mesh : mesh_;
            pass_ = {{{own.particles, own.deposit, own.faces, known.tree(own.tree.finest)},
                      coarsest,
                      every_level,
                      has_tiles,
                      ranks.rank(),
                      ranks.size(),
                      (atlas_ ? atlas_->owners : halo_.partition.owners).data(),
                      first_owners(known)},
                     next_.data(),
                     nullptr,
                     home_record_.data(),
                     starts_.back() - starts_[ranks.rank()]};
            engine.clear(next_.data(), next_.size());
            engine.run(pass_, own.particles.count);
            engine.read(counts_.data(), next_.data(), counts_.size());
        };
        count_records();
        if (const bool has_strays = counts_.back() > 0; ranks.sum(std::size_t{has_strays}) > 0) {
            if (auto atlas = Atlas::gather(engine, space_, mesh_.frame(), halo_.partition, ranks,
                                           has_strays)) {
                atlas_ = std::move(atlas);
                count_records();
            }
        }
        std::vector<Word> counts(counts_.begin(), counts_.end() - 1);
        leaving_ = Ranks::starts_of(counts);
        require_countable(leaving_.back());
        ranks.agree();
        ranks.transpose(counts);
        arriving_ = Ranks::starts_of(counts);
        sent_.resize(leaving_.size());
        received_.resize(leaving_.size());
        columns_.resize(space_, SpreadRecords::parts * arrivals());
        samples_.resize(space_, 4 * arrivals());
        engine.messages()->reserve(std::max(leaving_.back(), arrivals()) * sizeof(ParticleRecord));
    }

    template <class Engine>
    ParticleLoad deliver(Engine& engine) {
        if (starts_.empty() || starts_.back() == 0) return {};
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
        return {
            {arrivals(), column(0), {column(1), column(2), column(3)}}, starts_.back(), column(4)};
    }

    // find(outputs) samples the particles that were delivered. `callers` are for the rank's own.
    template <class Engine, class Find>
    void sample(Engine& engine, const SampleOutputs<Real>& callers, const Find& find) {
        const SampleOutputs<Real> ours{
            callers.potential != nullptr ? samples_.data() : nullptr,
            callers.acceleration != nullptr ? samples_.data() + arrivals() : nullptr};
        find(ours);
        if (callers.potential != nullptr) send_back(engine, ours.potential, callers.potential, 1);
        if (callers.acceleration != nullptr)
            send_back(engine, ours.acceleration, callers.acceleration, 3);
    }

private:
    std::size_t arrivals() const { return arriving_.back(); }

    static void require_countable(std::size_t records) {
        constexpr std::size_t most = std::numeric_limits<std::int32_t>::max();
        require(records <= most, "it would send ", records, " particles; allowed: at most ", most);
    }

    static std::array<std::uint32_t, max_levels> first_owners(const Mesh& mesh) {
        std::array<std::uint32_t, max_levels> first{};
        for (int level = 1; level < mesh.levels(); ++level)
            first[level] = first[level - 1] + mesh.tiling().patches(mesh[level - 1].known());
        return first;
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
    const Mesh& mesh_;
    const HaloExchange& halo_;
    std::unique_ptr<Atlas> atlas_;
    RouteParticles pass_{};
    std::vector<std::size_t> starts_;
    std::vector<std::int32_t> counts_;
    std::vector<std::size_t> leaving_, arriving_;  // where the records of each rank start
    std::vector<std::size_t> sent_, received_;     // the same in bytes
    Buffer<std::int32_t> next_;
    Buffer<std::int32_t> home_record_;
    Buffer<double> columns_;
    Buffer<Real> samples_;
};

}  // namespace poisson_gravity::detail
