#include "src/library/ranks/frontier.hpp"

#include <optional>

namespace poisson_gravity::detail {

Frontier::Frontier(const Atlas& atlas) : atlas_(atlas), owned_throughout_(atlas.tree().finest + 1) {
    for (int level = atlas.tree().finest; level >= 0; --level)
        for (Slot piece = 0; piece < Slot(atlas[level].starts.back()); ++piece) {
            bool owned = atlas.is_own(level, piece);
            for (int octant = 0; owned && octant < octants; ++octant) {
                const Slot child = atlas.tree().child({level, piece}, octant);
                owned = child == no_slot || owned_throughout_[level + 1][child];
            }
            owned_throughout_[level].push_back(owned);
        }
}

std::vector<Corner> Frontier::pieces(int level) const {
    if (level <= 0) return atlas_[level].own_pieces;
    std::vector<std::optional<bool>> is_inland(owned_throughout_[level - 1].size());  // by parent
    std::vector<Corner> near_others;
    for (const Corner& corner : atlas_[level].own_pieces) {
        const Place parent = parent_of(place_of(corner));
        std::optional<bool>& inland = is_inland[atlas_.find(level - 1, parent)];
        if (!inland) inland = owns_all_around(level - 1, parent);
        if (!*inland) near_others.push_back(corner);
    }
    return near_others;
}

bool Frontier::owns_all_around(int level, const Place& place) const {
    for (int direction = 0; direction < directions; ++direction) {
        const Slot piece = atlas_.find(level, neighbour_of(place, direction));
        if (piece != no_slot && !owned_throughout_[level][piece]) return false;
    }
    return true;
}

}  // namespace poisson_gravity::detail
