#include "src/library/ranks/atlas.hpp"

#include <algorithm>

#include "src/library/mesh/layout.hpp"

namespace poisson_gravity::detail {

Atlas::Atlas(Ranks& ranks, const MeshFrame& frame, LevelCorners own, int added_levels)
    : rank_(ranks.rank()),
      coarsest_(-added_levels),
      levels_(added_levels + own.size()),
      tree_{frame.root_box, frame.root_cell_size, 0, frame.tiling, {}, {}, {}} {
    std::size_t patches = 0;
    for (int number = 0; number < int(own.size()); ++number) {
        Level& level = levels_[number - coarsest_];
        level.starts = Ranks::starts_of(ranks.gather(own[number].size()));
        require_few_enough(patches += level.starts.back(), frame.tiling);
        if (number == 0) require_root_tiled(frame, level.starts.back());
        level.patches = ranks.join(own[number], level.starts);
        for (std::size_t& start : level.starts) start = frame.tiling.pieces(start);
        // The next gather shares a fault, before it can make orphans on a finer level.
        index_and_check(number, frame.nesting);
    }
    ranks.agree();
    for (int number = -1; number >= coarsest_; --number) add_level(number);
}

void Atlas::index_and_check(int number, Nesting nesting) {
    Level& level = levels_[number - coarsest_];
    const Tiling tiling = tree_.tiling;
    std::vector<Corner> pieces(level.starts.back());
    level.index.assign(
        number > 0 ? entry_of(Slot((*this)[number - 1].starts.back()), 0) : tree_.root_box.size(),
        no_slot);
    tree_.index[number] = level.index.data();
    if (!pieces.empty()) tree_.finest = number;

    const LevelRules rules{tree_, number, pieces.data(), nesting};
    const CutPatches cut{tiling, level.patches.data(), pieces.data()};
    const IndexPatches list{rules, level.index.data()};
    for (std::size_t piece = 0; piece < pieces.size(); ++piece) {
        cut(piece, 0);
        list(piece, 0);
    }
    for (std::size_t piece = level.starts[rank_]; piece < level.starts[rank_ + 1]; ++piece) {
        level.own_pieces.push_back(pieces[piece]);
        const MeshFault fault = rules.fault_of(Slot(piece));
        if (fault.rule == MeshFault::none) continue;
        const LevelShape shape{number, 0, 0, 0, tree_.box(number), tiling};
        const PatchName name{shape, tiling.patches(piece - level.starts[rank_]),
                             level.patches[tiling.patches(piece)]};
        if (fault.rule != MeshFault::overlaps) refuse(name, fault, nesting);
        const int other = rank_of(fault.other, level.starts);
        fail(ErrorKind::invalid_argument, name, " overlaps patch ",
             tiling.patches(fault.other - level.starts[other]), " of rank ", other);
    }
}

void Atlas::add_level(int number) {
    Level& level = levels_[number - coarsest_];
    const std::vector<std::size_t>& finer_starts = (*this)[number + 1].starts;
    const LevelBox box = tree_.box(number);
    std::vector<int> owners(box.size());
    std::vector<std::size_t> counts(finer_starts.size() - 1);
    for (std::size_t at = 0; at < owners.size(); ++at) {
        const auto [x, y, z] = box.place_numbered(at);
        owners[at] = rank_of(find(number + 1, {2 * x, 2 * y, 2 * z}), finer_starts);
        ++counts[owners[at]];
        if (owners[at] == rank_)
            level.own_pieces.push_back({x * patch_side, y * patch_side, z * patch_side});
    }
    level.starts = Ranks::starts_of(counts);
    std::vector<std::size_t> next = level.starts;
    for (const int owner : owners) level.index.push_back(Slot(next[owner]++));
}

}  // namespace poisson_gravity::detail
