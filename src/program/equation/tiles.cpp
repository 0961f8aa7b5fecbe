#include "program/equation/tiles.hpp"

#include <algorithm>

namespace poisson_gravity::app {
namespace {

constexpr int octant_side = Leaves::block_side / 2;

// Calls visit(cell) for a cell of each octant in and around a block. Beyond a face that is not
// periodic the mesh repeats that at the face, or there is none.
template <class Visit>
void for_octants_around(const Leaves& leaves, const Site& block, const Visit& visit) {
    for (int octant = 0; octant < 64; ++octant) {
        Corner cell = block.cell;
        for (int axis = 0; axis < 3; ++axis)
            cell[axis] += octant_side * ((octant >> 2 * axis & 3) - 1);
        visit(leaves.nearest_inside(block.depth, cell));
    }
}

bool ends_padded_level(const Leaves& leaves, const Site& block) {
    bool is_padded = false;
    bool ends = false;
    for (int axis = 0; axis < 3; ++axis) {
        const std::int64_t cells = leaves.cells_along(block.depth, axis);
        is_padded |= cells % Leaves::block_side != 0;
        ends |=
            block.cell[axis] == 0 || cells - block.cell[axis] < Leaves::block_side + octant_side;
    }
    return is_padded && ends;
}

void raise_to(std::atomic<double>& most, double value) {
    double known = most.load(std::memory_order_relaxed);
    while (known < value && !most.compare_exchange_weak(known, value)) {
    }
}

}  // namespace

Tiles::Tiles(const Leaves& leaves, Discretisation discretisation)
    : leaves_(leaves), has_(leaves.blocks() + 1), within_(has_.size()), around_(has_.size()) {
    if (discretisation == Discretisation::amrex || leaves.finest_depth() == 0) return;
    leaves.for_blocks([&](const Site& block) {
        bool is_near_edge = ends_padded_level(leaves, block);
        for_octants_around(leaves, block, [&](const Corner& cell) {
            const std::optional<Site> site = leaves.find(block.depth, cell);
            is_near_edge = is_near_edge || !site || leaves.is_refined(*site);
        });
        has_[block.block] = is_near_edge ? 1 : 0;
    });
}

void Tiles::add_roughness(const Site& leaf, double roughness) {
    raise_to(within_[leaf.block], roughness);
    if (!leaves_.is_refined(leaf)) return;
    for (int octant = 0; octant < 8; ++octant)
        add_roughness(leaves_.child(leaf, octant), roughness);
}

void Tiles::complete() {
    struct OfBlock {
        std::size_t block;
        double roughness;
    };
    std::vector<OfBlock> own;
    for (std::size_t block = 0; block < within_.size(); ++block)
        if (within_[block] > 0) own.push_back({block, within_[block]});
    const Communicator& ranks = leaves_.share().ranks();
    for (const auto& of_rank : ranks.exchange(Parcels<OfBlock>(ranks.size(), own)))
        for (const auto [block, roughness] : of_rank) raise_to(within_[block], roughness);

    // Finer blocks come first, so each passes on that of all the finer ones over it.
    leaves_.for_blocks([&](const Site& block) {
        raise_to(within_[leaves_.parent_block(block)], within_[block.block]);
    });
    leaves_.for_blocks([&](const Site& block) {
        if (!has(block.block)) return;
        double& most = around_[block.block];
        for_octants_around(leaves_, block, [&](const Corner& cell) {
            most =
                std::max<double>(most, within_[leaves_.find_or_coarser(block.depth, cell).block]);
        });
    });
}

}  // namespace poisson_gravity::app
