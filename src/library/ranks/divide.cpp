#include "src/library/ranks/divide.hpp"

#include <climits>

#include "detail/methods/composite_method.hpp"
#include "detail/methods/patch_method.hpp"
#include "src/library/ranks/curve.hpp"
#include "src/library/ranks/slab_copies.hpp"

namespace poisson_gravity::detail {
namespace {

// The most that a cell of a copy list adds to the messages of an exchange, in which two lists may
// travel together.
constexpr std::size_t cell_bytes_of(Halo halo) {
    if (halo == Halo::outputs) return 0;  // few solves exchange them, and those reserve for it
    if (halo == Halo::cubes) return cubed(octant_side) * sizeof(float);
    return (halo == Halo::octants ? 4 : 2) * sizeof(double);
}

constexpr Cell no_periods{INT_MAX, INT_MAX, INT_MAX};

// From the global mesh's numbers to a rank's own. A patch of the patch method is a ghost as a
// whole.
class Numbering {
public:
    Numbering(const GlobalMesh::Level& level, int rank, Tiling tiling,
              const LevelRequests& requests)
        : tiling_(tiling),
          first_own_(tiling.patches(level.starts[rank])),
          own_(tiling.patches(level.own_blocks.size())) {
        for (const GhostRequests& of_halo : requests)
            for (const auto& [block, boxes] : of_halo.boxes)
                ghosts_.push_back(tiling.patches(block));
        std::ranges::sort(ghosts_);
        ghosts_.erase(std::unique(ghosts_.begin(), ghosts_.end()), ghosts_.end());
    }

    LevelShare share() const { return {own_, ghosts_.size(), first_own_}; }

    Slot slot_of(Slot block) const {
        const std::size_t patch = tiling_.patches(block);
        return Slot(tiling_.blocks(number_of(patch)) + (block - tiling_.blocks(patch)));
    }

    std::size_t number_of(std::size_t patch) const {
        if (first_own_ <= patch && patch < first_own_ + own_) return patch - first_own_;
        const auto next = std::ranges::lower_bound(ghosts_, patch);
        const std::size_t ghosts_before = next - ghosts_.begin();
        if (next != ghosts_.end() && *next == patch) return own_ + ghosts_before;
        return ghosts_.size() - ghosts_before + patch + (patch < first_own_ ? own_ : 0);
    }

private:
    Tiling tiling_;
    std::size_t first_own_;
    std::size_t own_;
    std::vector<std::size_t> ghosts_;
};

class Divider {
public:
    Divider(Ranks& ranks, MemorySpace& space, const MeshFrame& frame, LevelCorners own,
            int added_levels)
        : ranks_(ranks),
          space_(space),
          mesh_(ranks, frame, own, added_levels),
          levels_(int(own.size())),
          finest_(mesh_.tree().finest),
          partition_(added_levels) {}

    Partition for_patch_method(GridSlabs slabs, bool has_particles) && {
        renumber(PatchMethod<double>::reach(), has_particles);
        for (int level = 0; level <= finest_; ++level) plan_halos(level);
        partition_.root.cells =
            settled(grid_copies(ranks_, *slabs.root, root_blocks({}), no_periods), sizeof(double));
        return std::move(partition_);
    }

    Partition for_composite(const CompositeLayout& layout, GridSlabs slabs, bool has_particles) && {
        renumber(CompositeMethod<double>::reach(layout), has_particles);
        for (int level = partition_.coarsest; level <= finest_; ++level)
            order_blocks(level, plan_halos(level));
        share_bottom(layout.bottom, layout.bottom_axes, *slabs.bottom);
        if (slabs.root != nullptr) share_root(layout.root_axes, *slabs.root);
        return std::move(partition_);
    }

private:
    const Numbering& numbering(int level) const { return numberings_[level - partition_.coarsest]; }

    void renumber(const std::vector<Reach>& reaches, bool has_particles) {
        for (const Halo halo : all_halos)
            if (std::ranges::count(reaches, halo, &Reach::halo) > 0) halos_.push_back(halo);
        requests_ = ghost_requests(mesh_, reaches);
        requests_.resize(levels_ - partition_.coarsest);
        std::vector<int> owners;
        for (int level = partition_.coarsest; level < levels_; ++level) {
            const GlobalMesh::Level& all = mesh_[level];
            const Tiling tiling = level < 0 ? Tiling{} : mesh_.tree().tiling;
            numberings_.emplace_back(all, ranks_.rank(), tiling,
                                     requests_[level - partition_.coarsest]);
            partition_[level].starts = all.starts;
            if (level < 0) {
                index_added_level(level);
                continue;
            }
            partition_.shares.push_back(numbering(level).share());
            std::vector<Corner>& corners = partition_.corners.emplace_back(all.patches.size());
            const std::size_t first_owner = owners.size();
            if (has_particles) owners.resize(first_owner + corners.size());
            for (std::size_t patch = 0; patch < corners.size(); ++patch) {
                const std::size_t number = numbering(level).number_of(patch);
                corners[number] = all.patches[patch];
                if (has_particles)
                    owners[first_owner + number] = rank_of(tiling.blocks(patch), all.starts);
            }
        }
        partition_.owners = table_of(space_, owners);
    }

    void index_added_level(int level) {
        std::vector<Slot> slots = mesh_[level].index;
        for (Slot& slot : slots) slot = numbering(level).slot_of(slot);
        SharedLevel& shared = partition_[level];
        shared.slots = table_of(space_, slots);
        shared.corners = table_of(space_, mesh_[level].own_blocks);
        shared.ghosts = Slot(numbering(level).share().ghosts);
    }

    CopyPlanBuilder copies_for(int level, Halo halo) const {
        const std::vector<std::size_t>& starts = mesh_[level].starts;
        CopyPlanBuilder builder(ranks_);
        for (const auto& [block, boxes] : requests_[level - partition_.coarsest][int(halo)].boxes) {
            const int owner = rank_of(block, starts);
            const Slot slot = numbering(level).slot_of(block);
            for (const CellBox& cells : boxes)
                builder.add(slot, cells, owner, Slot(block - starts[owner]), cells.first);
        }
        return builder;
    }

    CopyPlan settled(CopyPlanBuilder&& builder, std::size_t cell_bytes) {
        return settled(builder, cell_bytes);
    }
    CopyPlan settled(CopyPlanBuilder& builder, std::size_t cell_bytes) {
        CopyPlan plan = builder.settle(ranks_, space_);
        partition_.most_bytes = std::max(partition_.most_bytes, cell_bytes * plan.most_cells());
        return plan;
    }

    // Returns which own blocks the stencils of other ranks touch.
    std::vector<bool> plan_halos(int level) {
        std::vector<bool> is_shared(mesh_[level].own_blocks.size());
        for (const Halo halo : halos_) {
            CopyPlanBuilder builder = copies_for(level, halo);
            partition_[level].plans[int(halo)] = settled(builder, cell_bytes_of(halo));
            if (halo != Halo::beside && halo != Halo::under) continue;
            for (const std::vector<BoxCopy>& copies : builder.owned())
                for (const BoxCopy& copy : copies) is_shared[copy.slot] = true;
        }
        return is_shared;
    }

    // Requests are mutual, so a block that is not shared needs nothing from its own level or the
    // finer one.
    void order_blocks(int level, const std::vector<bool>& is_shared) {
        const std::vector<std::size_t> on_curve =
            along_curve(mesh_[level].own_blocks,
                        std::ranges::max(mesh_.tree().grid(level).extent) * block_side);
        std::vector<Slot> order(on_curve.begin(), on_curve.end());
        const auto shared = std::stable_partition(order.begin(), order.end(),
                                                  [&](Slot at) { return !is_shared[at]; });
        partition_[level].interior = Slot(shared - order.begin());
        partition_[level].order = table_of(space_, order);
    }

    std::vector<LocatedCells> root_blocks(const Cell& offset) const {
        std::vector<LocatedCells> located;
        const CellBox domain = CellBox::of(mesh_.tree().domain, 0);
        for (Slot slot = 0; slot < Slot(mesh_[0].own_blocks.size()); ++slot) {
            const auto [x, y, z] = mesh_[0].own_blocks[slot];
            const CellBox cells = domain.within(block_of({x, y, z}));
            if (!cells.empty())
                located.push_back({slot, cells, {x + offset[0], y + offset[1], z + offset[2]}});
        }
        return located;
    }

    void share_images(SlabCopies& copies, const Slabs& slabs, const ImageAxes& axes,
                      std::span<const LocatedCells> located, std::size_t value_bytes) {
        copies.images = settled(image_copies(ranks_, slabs, located, axes), value_bytes);
        copies.layers = layers_for(slabs, axes, ranks_.rank());
        copies.layer_values = {space_, copies.layers.grid.size() * block_cells * value_bytes};
    }

    void share_root(const ImageAxes& axes, const Slabs& slabs) {
        share_images(partition_.root, slabs, axes, root_blocks({}), sizeof(double));
        const Cell offset{axes[0].offset(), axes[1].offset(), axes[2].offset()};
        partition_.root.cells =
            settled(grid_copies(ranks_, slabs, root_blocks(offset), no_periods), sizeof(double));
    }

    // No rank owns the bottom. Each has a slot for the blocks that its coarsest ones reach.
    void share_bottom(const BottomGrid& bottom, const ImageAxes& axes, const Slabs& slabs) {
        const std::vector<Corner>& above = mesh_[partition_.coarsest].own_blocks;
        const int layers = coarse_tile_ghost + (is_stretched(mesh_.tree().domain.cells) ? 1 : 0);
        GhostRequests reached;
        for (const Corner& corner : above) {
            const CellBox tile = CellBox::under(corner).grown(layers);
            tile.for_each_block([&](const BlockCoord& coord) {
                if (const Slot at = bottom.find(coord); at != no_slot)
                    reached.add(at, tile.within(coord));
            });
        }

        std::vector<Slot> slots(bottom.grid.size(), no_slot);
        std::vector<LocatedCells> corrections;
        for (const auto& [number, boxes] : reached.boxes) {
            slots[number] = partition_.bottom_blocks++;
            for (const CellBox& cells : boxes) {
                Corner at = bottom.grid.coord_numbered(number);
                for (int axis = 0; axis < 3; ++axis)
                    at[axis] = at[axis] * block_side + cells.first[axis] - bottom.origin[axis];
                corrections.push_back({slots[number], cells, at});
            }
        }
        partition_.bottom_slots = table_of(space_, slots);
        const Cell periods{axes[0].span(), axes[1].span(), axes[2].span()};
        partition_.bottom.cells =
            settled(grid_copies(ranks_, slabs, corrections, periods), sizeof(float));

        std::vector<LocatedCells> residuals;
        for (const Corner& corner : above) {
            const CellBox under =
                CellBox::under(corner).cut_to({{}, {axes[0].cells, axes[1].cells, axes[2].cells}});
            if (under.empty()) continue;
            const BlockCoord coord = block_of(under.first);
            residuals.push_back({slots[bottom.find(coord)], under.within(coord), under.first});
        }
        share_images(partition_.bottom, slabs, axes, residuals, sizeof(float));
    }

    Ranks& ranks_;
    MemorySpace& space_;
    GlobalMesh mesh_;
    int levels_;
    int finest_;
    std::vector<Halo> halos_;              // that the method uses
    std::vector<LevelRequests> requests_;  // from the coarsest level on
    std::vector<Numbering> numberings_;    // likewise
    Partition partition_;
};

}  // namespace

void share(PatchLayout& layout, const std::shared_ptr<Ranks>& ranks, bool has_particles) {
    layout.sharing = {
        ranks, [=, frame = layout.frame](MemorySpace& space, LevelCorners own, GridSlabs slabs) {
            return Divider(*ranks, space, frame, own, 0).for_patch_method(slabs, has_particles);
        }};
}

void share(CompositeLayout& layout, const std::shared_ptr<Ranks>& ranks, bool has_particles) {
    layout.sharing = {ranks, [=](MemorySpace& space, LevelCorners own, GridSlabs slabs) {
                          return Divider(*ranks, space, layout.frame, own, layout.added_levels)
                              .for_composite(layout, slabs, has_particles);
                      }};
}

}  // namespace poisson_gravity::detail
