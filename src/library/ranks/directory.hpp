// How ranks learn who has which patches, though none knows them all. Each patch has a home rank,
// which hears all claims to it and all questions about it, and answers those.
#pragma once

#include "detail/mesh/freshness.hpp"
#include "detail/ranks/ranks.hpp"
#include "src/library/ranks/patch_set.hpp"

namespace poisson_gravity::detail {

struct Notice {
    enum Kind : int {
        claim,
        question,  // its answer is the claims of other ranks to these patches
        former,    // a claim in the mesh before; it answers the claims to these patches now
    };

    Kind kind;
    int level;
    int rank;       // that gave it
    RegridAge age;  // of a former claim's patches
    BlockCoord region;
    CellMask patches;
};

// Of a cube of patches. Homes are spread evenly, however the mesh is refined.
int home_of(int level, const BlockCoord& cube, int ranks);

// The answers to make()'s notices. It takes two rounds of Ranks::alltoallv().
std::vector<Notice> consult_directory(Ranks& ranks, std::exception_ptr& failure,
                                      const std::function<std::vector<Notice>()>& make);

}  // namespace poisson_gravity::detail
