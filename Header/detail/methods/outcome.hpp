// How a solve ended, in the caller's numbers.
#pragma once

#include "detail/mesh/box_cover.hpp"
#include "detail/ranks/halo_exchange.hpp"

namespace poisson_gravity::detail {

struct Outcome {
    Convergence convergence;  // without the location
    std::size_t culprit = 0;  // a bad particle or else a block, among those of all levels and ranks

    // On a distributed plan, `particle_starts` says where each rank's particles start.
    Convergence located(const Mesh& mesh, const BoxCover& cover, const HaloExchange& halo,
                        Cuts particle_starts) const {
        Convergence result = convergence;
        const auto on_its_rank = [&result](std::size_t number, Cuts starts) {
            if (starts.empty()) return number;
            result.rank = rank_of(number, starts);
            return number - starts[result.rank];
        };
        if (result.status == SolveStatus::bad_particle) {
            result.particle = on_its_rank(culprit, particle_starts);
            return result;
        }
        std::size_t block = culprit;
        int level = 0;
        while (level < mesh.finest() && block >= std::size_t(mesh[level].known()))
            block -= mesh[level++].known();
        block = on_its_rank(block, halo[level].starts);
        const BoxName box =
            cover.is_listed() ? cover.levels[level].names[result.rank][block]
                              : BoxName{result.rank, level,
                                        std::uint32_t(Tiling::of(cover.patch_size).patches(block))};
        result.rank = box.rank;
        result.level = box.level;
        result.patch = box.index;
        return result;
    }
};

}  // namespace poisson_gravity::detail
