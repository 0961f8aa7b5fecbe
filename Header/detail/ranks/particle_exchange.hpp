// Takes a rank's particles to the ranks that need them, and their results back. A *far* one lies
// where its rank knows too little of the mesh, and takes two hops more:
//
//   its rank --> the keeper of that part of the LeafDirectory --> the owner of its leaf --> ...
#pragma once

#include <array>

#include "detail/ranks/particle_hop.hpp"

namespace poisson_gravity::detail {

template <class Real>
class ParticleExchange {
public:
    ParticleExchange(MemorySpace& space, const Mesh& mesh, const HaloExchange& halo)
        : space_(space),
          mesh_(mesh),
          halo_(halo),
          hops_{{{space, halo}, {space, halo}, {space, halo}}} {}

    // Where each rank's particles start among all, in the latest solve that had any.
    const std::vector<std::size_t>& starts() const { return starts_; }

    void forget_mesh() { has_directory_ = false; }

    // Forwards the far ones, and allocates for what will arrive. It may throw.
    template <class Engine>
    void prepare(Engine& engine, const Clouds& own, int coarsest, bool every_level,
                 bool has_tiles) {
        Ranks& ranks = halo_.ranks();
        starts_ = Ranks::starts_of(ranks.gather(own.particles.count));
        if (starts_.back() == 0) return;
        Destinations destinations{own,
                                  coarsest,
                                  every_level,
                                  has_tiles,
                                  ranks.rank(),
                                  ranks.size(),
                                  halo_.partition.owners.data(),
                                  first_owners()};
        ParticleNumbers numbers{nullptr, starts_.back() - starts_[ranks.rank()]};
        forwards_ = ranks.sum(hops_.back().count(engine, destinations, numbers)) > 0;
        if (forwards_) {
            if (!has_directory_) load_directory();
            for (std::size_t hop = 0; hop < directory_.size(); ++hop)
                forward(engine, hops_[hop], directory_[hop], destinations, numbers);
            hops_.back().count(engine, destinations, numbers);
        }
        hops_.back().reserve(*engine.messages());
    }

    template <class Engine>
    ParticleLoad deliver(Engine& engine) {
        if (starts_.empty() || starts_.back() == 0) return {};
        return hops_.back().deliver(engine, starts_.back());
    }

    // find(outputs) samples the particles that were delivered. `callers` are for the rank's own.
    template <class Engine, class Find>
    void sample(Engine& engine, const SampleOutputs<Real>& callers, const Find& find) {
        find(hops_.back().samples(callers));
        std::size_t hop = hops_.size() - 1;
        for (; forwards_ && hop > 0; --hop)
            hops_[hop].send_back(engine, callers, hops_[hop - 1].samples(callers));
        hops_[hop].send_back(engine, callers, callers);
    }

private:
    std::array<std::uint32_t, max_levels> first_owners() const {
        std::array<std::uint32_t, max_levels> first{};
        for (int level = 1; level < mesh_.levels(); ++level)
            first[level] = first[level - 1] + mesh_.tiling().patches(mesh_[level - 1].known());
        return first;
    }

    void load_directory() {
        const auto [keepers, owners] = halo_.sharing().share_leaf_directory(halo_.partition);
        const auto load = [&](Buffer<Signpost>& table, const std::vector<Signpost>& signposts) {
            table.resize(space_, signposts.size(), Holds::table);
            table.assign(signposts);
        };
        load(directory_[0], keepers);
        load(directory_[1], owners);
        halo_.ranks().agree();  // so that all have it, or none
        has_directory_ = true;
    }

    // Afterwards, the last two arguments are of the particles that the rank then has.
    template <class Engine>
    void forward(Engine& engine, ParticleHop<Real>& hop, const Buffer<Signpost>& signposts,
                 Destinations& destinations, ParticleNumbers& numbers) {
        Destinations onward = destinations;
        onward.forwards = true;
        onward.signposts = {signposts.data(), signposts.size(), mesh_.levels() - 1};
        hop.count(engine, onward, numbers);
        hop.reserve(*engine.messages());
        halo_.ranks().committed([&] {
            const ParticleLoad arrived = hop.deliver(engine, starts_.back());
            destinations.clouds.particles = arrived.here;
            numbers = {arrived.from_end};
        });
    }

    MemorySpace& space_;
    const Mesh& mesh_;
    const HaloExchange& halo_;
    std::vector<std::size_t> starts_;
    std::array<Buffer<Signpost>, 2> directory_;  // the keepers, and the owners in this rank's part
    std::array<ParticleHop<Real>, 3> hops_;
    bool has_directory_ = false;
    bool forwards_ = false;  // in the latest solve
};

}  // namespace poisson_gravity::detail
