#include "src/library/ranks/global_mesh.hpp"

#include <algorithm>

#include "src/library/mesh/layout.hpp"

namespace poisson_gravity::detail {

GlobalMesh::GlobalMesh(Ranks& ranks, const MeshFrame& frame, LevelCorners own, int added_levels)
    : rank_(ranks.rank()),
      coarsest_(-added_levels),
      levels_(added_levels + own.size()),
      tree_{frame.root_grid, frame.domain, 0, frame.tiling, {}, {}, {}} {
    std::size_t patches = 0;
    for (int number = 0; number < int(own.size()); ++number) {
        Level& level = levels_[number - coarsest_];
        level.starts = Ranks::starts_of(ranks.gather(own[number].size()));
        require_few_enough(patches += level.starts.back(), frame.tiling);
        if (number == 0) require_root_tiled(frame.root_grid, frame.tiling, level.starts.back());
        level.patches = ranks.allgatherv(own[number], level.starts);
        for (std::size_t& start : level.starts) start = frame.tiling.blocks(start);
        // The next gather shares a fault, before it can make orphans on a finer level.
        index_and_check(number, frame.nesting);
    }
    ranks.agree();
    for (int number = -1; number >= coarsest_; --number) add_level(number);
}

void GlobalMesh::index_and_check(int number, Nesting nesting) {
    Level& level = levels_[number - coarsest_];
    const Tiling tiling = tree_.tiling;
    std::vector<Corner> blocks(level.starts.back());
    level.index.assign(
        number > 0 ? entry_of(Slot((*this)[number - 1].starts.back()), 0) : tree_.root_grid.size(),
        no_slot);
    tree_.index[number] = level.index.data();
    if (!blocks.empty()) tree_.finest = number;

    const LevelRules rules{tree_, number, blocks.data(), nesting};
    const CutPatches cut{tiling, level.patches.data(), blocks.data()};
    const IndexBlocks list{rules, level.index.data()};
    for (std::size_t block = 0; block < blocks.size(); ++block) {
        cut(block, 0);
        list(block, 0);
    }
    for (std::size_t block = level.starts[rank_]; block < level.starts[rank_ + 1]; ++block) {
        level.own_blocks.push_back(blocks[block]);
        const MeshFault fault = rules.fault_of(Slot(block));
        if (fault.rule == MeshFault::none) continue;
        const LevelShape shape = tree_.shape(number, 0);
        const PatchName name{shape, tiling.patches(block - level.starts[rank_]),
                             level.patches[tiling.patches(block)]};
        if (fault.rule != MeshFault::overlaps) refuse(name, fault, nesting);
        const int other = rank_of(fault.other, level.starts);
        fail(ErrorKind::invalid_argument, name, " overlaps patch ",
             tiling.patches(fault.other - level.starts[other]), " of rank ", other);
    }
}

void GlobalMesh::add_level(int number) {
    Level& level = levels_[number - coarsest_];
    const std::vector<std::size_t>& finer_starts = (*this)[number + 1].starts;
    const BlockGrid grid = tree_.grid(number);
    std::vector<int> owners(grid.size());
    std::vector<std::size_t> counts(finer_starts.size() - 1);
    for (std::size_t at = 0; at < owners.size(); ++at) {
        const auto [x, y, z] = grid.coord_numbered(at);
        owners[at] = rank_of(find(number + 1, {2 * x, 2 * y, 2 * z}), finer_starts);
        ++counts[owners[at]];
        if (owners[at] == rank_)
            level.own_blocks.push_back({x * block_side, y * block_side, z * block_side});
    }
    level.starts = Ranks::starts_of(counts);
    std::vector<std::size_t> next = level.starts;
    for (const int owner : owners) level.index.push_back(Slot(next[owner]++));
}

}  // namespace poisson_gravity::detail
