// Levels of blocks in host memory, refined by 2, in which each block has its parent.
#pragma once

#include <vector>

#include "detail/mesh/block_tree.hpp"
#include "src/library/analysis/large_vector.hpp"
#include "src/library/mesh/cell_box.hpp"

namespace poisson_gravity::detail {

// A value for each cell of all blocks, which are numbered level by level.
using CellValues = LargeVector<double>;

class BlockLevels {
public:
    explicit BlockLevels(const Domain& domain);

    // Adds the blocks that hold these cells. What lies beyond a face wraps round or is left out.
    void cover(int level, const CellBox& cells);

    const Domain& domain() const { return domain_; }
    int levels() const { return int(coords_.size()); }
    const std::vector<BlockCoord>& coords(int level) const { return coords_[level]; }
    std::size_t first(int level) const;  // the number of its first block
    std::size_t blocks() const { return first(levels()); }

    // It is valid until the next cover().
    BlockTree tree() const;

    // Calls visit(parent, children) with the numbers of a coarser cell and of the eight over it,
    // for all of a refined level. Threads share the blocks.
    template <class Visit>
    void for_each_oct(int level, int threads, const Visit& visit) const {
        const BlockTree all = tree();
#pragma omp parallel for num_threads(threads)
        for (Slot slot = 0; slot < Slot(coords_[level].size()); ++slot) {
            const BlockCoord& coord = coords_[level][slot];
            const std::size_t parent = all.number_of(all.descend(level - 1, parent_of(coord)));
            const Corner under = CellBox::under(corner_of(coord)).first;
            for (int oct = 0; oct < cubed(octant_side); ++oct) {
                const auto [i, j, k] = cell_of<octant_side>(oct);
                std::array<std::size_t, octants> children{};
                for (int child = 0; child < octants; ++child) {
                    const auto [x, y, z] = cell_of<2>(child);
                    children[child] = all.number_of({level, slot}) * block_cells +
                                      cell_index(2 * i + x, 2 * j + y, 2 * k + z);
                }
                visit(parent * block_cells +
                          index_within_block(under[0] + i, under[1] + j, under[2] + k),
                      children);
            }
        }
    }

private:
    Slot insert(int level, const BlockCoord& coord);

    Domain domain_;
    std::vector<std::vector<BlockCoord>> coords_;
    std::vector<std::vector<Slot>> index_;  // as in BlockTree
};

inline std::size_t cell_number(const BlockTree& tree, BlockTree::Node node, const Corner& cell) {
    return tree.number_of(node) * block_cells + index_within_block(cell[0], cell[1], cell[2]);
}

// Calls visit(number, i, j, k) for each cell of a box that the level covers, counted from its
// first.
template <class Visit>
void for_each_cell(const BlockTree& tree, int level, const CellBox& box, const Visit& visit) {
    box.for_each_block([&](const BlockCoord& coord) {
        const std::size_t first = tree.number_of(tree.descend(level, coord)) * block_cells;
        const CellBox part = box.within(coord);
        Corner offset = corner_of(coord);
        for (int axis = 0; axis < 3; ++axis) offset[axis] -= box.first[axis];
        for (auto k = int(part.first[2]); k < part.end[2]; ++k)
            for (auto j = int(part.first[1]); j < part.end[1]; ++j)
                for (auto i = int(part.first[0]); i < part.end[0]; ++i)
                    visit(first + cell_index(i, j, k), offset[0] + i, offset[1] + j, offset[2] + k);
    });
}

// Calls visit(i, j, k) for each cell of a box, counted from its first.
template <class Visit>
void for_each_cell(const CellBox& box, const Visit& visit) {
    for (std::int64_t k = 0; k < box.end[2] - box.first[2]; ++k)
        for (std::int64_t j = 0; j < box.end[1] - box.first[1]; ++j)
            for (std::int64_t i = 0; i < box.end[0] - box.first[0]; ++i) visit(i, j, k);
}

inline double mean_of(const CellValues& values, const std::array<std::size_t, octants>& cells) {
    double sum = 0;
    for (const std::size_t cell : cells) sum += values[cell];
    return sum / octants;
}

}  // namespace poisson_gravity::detail
