// How a solve ended, in the caller's numbers.
#pragma once

#include "detail/ranks/borders.hpp"

namespace poisson_gravity::detail {

struct Outcome {
    Convergence convergence;  // without the place
    std::size_t culprit = 0;  // a bad particle or else a piece, among those of all levels and ranks

    // On a distributed plan, `particle_starts` says where each rank's particles start.
    Convergence located(const Mesh& mesh, const Borders& borders, Cuts particle_starts) const {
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
        std::size_t piece = culprit;
        int level = 0;
        while (level < mesh.finest() && piece >= std::size_t(mesh[level].known()))
            piece -= mesh[level++].known();
        result.level = level;
        result.patch = mesh.tiling().patches(on_its_rank(piece, borders[level].starts));
        return result;
    }
};

}  // namespace poisson_gravity::detail
