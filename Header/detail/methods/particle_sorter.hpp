// Sorts a solve's particles by block. It has room in proportion to the mesh, and takes more
// particles than that in batches.
#pragma once

#include "detail/mesh/buffer.hpp"
#include "detail/passes/composite/sorting.hpp"

namespace poisson_gravity::detail {

class ParticleSorter {
public:
    void fit(MemorySpace& space, std::size_t blocks, std::size_t expected_particles) {
        constexpr std::size_t least_room = 1 << 16, per_cell = 2;
        const std::size_t room =
            std::min(expected_particles, std::max(per_cell * blocks * block_cells, least_room));
        blocks_.resize(space, blocks);
        bins_.resize(space, 2 * blocks + 1);
        totals_.resize(space, 1);
        places_.resize(space, room);
        particles_.resize(space, room);
        chunks_.resize(space, 2 * most_chunks(room));
    }

    // For FindPlainOctants, which comes first.
    ParticleBlock* blocks() const { return blocks_.data(); }

    SortedParticles sorted() const {
        return {{chunks_.data(), chunks_.data() + chunks_.size() / 2},
                totals_.data(),
                blocks_.data(),
                std::uint32_t(blocks_.size()),
                bins_.data(),
                places_.data(),
                particles_.data()};
    }

    // Of either kind.
    std::size_t most_chunks(std::size_t particles) const {
        return std::min(blocks_.size() + 1, particles) + particles / ParticleChunk::most;
    }

    bool takes_at_once(const Particles& particles) const {
        return particles.count <= particles_.size();
    }

    // Calls use(first, count) once each batch is sorted.
    template <class Engine, class Use>
    void sort(Engine& engine, const Clouds& clouds, int coarsest, const Use& use) const {
        const Particles& all = clouds.particles;
        const auto [x, y, z] = all.position;
        for (std::size_t first = 0; first < all.count; first += particles_.size()) {
            const std::size_t count = std::min(all.count - first, particles_.size());
            Clouds batch = clouds;
            batch.particles = {count, all.mass + first, {x + first, y + first, z + first}};
            engine.clear(bins_.data(), bins_.size());
            engine.clear(totals_.data(), 1);
            engine.run(CountParticles{batch, coarsest, sorted()}, count);
            engine.run(AllotBins{sorted()}, bins_.size());
            engine.run(PlaceParticles{batch, sorted()}, count);
            use(first, count);
        }
    }

private:
    Buffer<ParticleBlock> blocks_;
    Buffer<Word> bins_;
    Buffer<SortedParticles::Totals> totals_;
    Buffer<Word> places_;
    Buffer<SortedParticle> particles_;
    Buffer<ParticleChunk> chunks_;
};

}  // namespace poisson_gravity::detail
