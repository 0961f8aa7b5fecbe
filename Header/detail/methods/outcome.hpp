// How a solve ended, in the caller's numbers.
#pragma once

#include "detail/mesh/box_cover.hpp"
#include "detail/ranks/ranks.hpp"

namespace poisson_gravity::detail {

struct Outcome {
    Convergence convergence;  // without the location
    std::size_t culprit = 0;  // a bad particle among those of all ranks, or else a GlobalName

    // On a distributed plan, `particle_starts` says where each rank's particles start.
    Convergence located(const BoxCover& cover, Cuts particle_starts) const {
        Convergence result = convergence;
        if (result.status == SolveStatus::bad_particle) {
            if (!particle_starts.empty()) result.rank = rank_of(culprit, particle_starts);
            result.particle =
                culprit - (particle_starts.empty() ? 0 : particle_starts[result.rank]);
            return result;
        }
        const auto [level, rank, index] = GlobalName::numbered(culprit);
        result.rank = rank;
        result.level = level;
        result.patch = cover.is_listed() ? index : Tiling::of(cover.patch_size).patches(index);
        return result;
    }
};

}  // namespace poisson_gravity::detail
