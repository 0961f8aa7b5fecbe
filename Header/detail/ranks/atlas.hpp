// The whole mesh and its owners, for a rank that has particles far from its own blocks. No other
// needs it.
#pragma once

#include "detail/passes/routing.hpp"
#include "detail/ranks/partition.hpp"

namespace poisson_gravity::detail {

class Atlas {
public:
    // With all ranks. Those that do not want it get null.
    template <class Engine>
    static std::unique_ptr<Atlas> gather(Engine& engine, MemorySpace& space, const MeshFrame& frame,
                                         const Partition& partition, Ranks& ranks, bool is_wanted) {
        std::vector<std::vector<Corner>> corners;
        std::vector<int> owners;
        for (int level = 0; level < partition.levels; ++level) {
            const LevelBlocks& known = partition.blocks(level);
            const std::vector own(known.corners.begin(),
                                  known.corners.begin() + std::ptrdiff_t(known.share.own));
            const std::vector<std::size_t> starts = Ranks::starts_of(ranks.gather(own.size()));
            std::vector<Corner> all = ranks.allgatherv(own, starts);
            if (!is_wanted) continue;
            for (int rank = 0; rank < ranks.size(); ++rank)
                owners.insert(owners.end(), starts[rank + 1] - starts[rank], rank);
            corners.push_back(std::move(all));
        }
        if (!is_wanted) return nullptr;
        auto atlas = std::make_unique<Atlas>(space, frame, owners);
        atlas->mesh.replace(engine, 0, corners);
        return atlas;
    }

    Atlas(MemorySpace& space, const MeshFrame& frame, const std::vector<int>& of_patches)
        : mesh(space, frame), owners(space, of_patches.size(), Holds::table) {
        owners.assign(of_patches);
    }

    Mesh mesh;
    Buffer<int> owners;
};

}  // namespace poisson_gravity::detail
