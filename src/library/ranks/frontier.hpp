// Which own pieces lie near those of other ranks. Most do not, and finding that out for each of
// them would take most of a regrid.
#pragma once

#include <vector>

#include "src/library/ranks/atlas.hpp"

namespace poisson_gravity::detail {

class Frontier {
public:
    explicit Frontier(const Atlas& atlas);

    // Leaves out a piece if the rank owns its parent, the 26 around that, and all over them.
    std::vector<Corner> pieces(int level) const;

private:
    bool owns_all_around(int level, const Place& place) const;

    const Atlas& atlas_;
    std::vector<std::vector<bool>> owned_throughout_;  // a piece and all over it, from the root on
};

}  // namespace poisson_gravity::detail
