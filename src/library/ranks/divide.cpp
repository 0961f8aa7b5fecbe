#include "src/library/ranks/divide.hpp"

#include <climits>

#include "detail/passes/composite/tile.hpp"
#include "src/library/ranks/curve.hpp"
#include "src/library/ranks/slab_orders.hpp"

namespace poisson_gravity::detail {
namespace {

// The room that a cell of a list takes in the post. Two lists may travel together.
constexpr std::size_t value_room = 2 * sizeof(double);
constexpr std::size_t octant_room = 4 * sizeof(double);  // the potential and the acceleration
constexpr std::size_t cube_room = cubed(octant_side) * sizeof(float);

constexpr Cell no_periods{INT_MAX, INT_MAX, INT_MAX};

// From the atlas's numbers to a rank's own. It borrows the caller's patches whole.
class Numbering {
public:
    Numbering(const Atlas::Level& level, int rank, Tiling tiling, const LevelWishes& wishes)
        : tiling_(tiling),
          first_own_(tiling.patches(level.starts[rank])),
          own_(tiling.patches(level.own_pieces.size())) {
        for (const Wishes* wished :
             {&wishes.beside, &wishes.under, &wishes.outputs, &wishes.fluxes})
            for (const auto& [piece, boxes] : wished->boxes)
                borrowed_.push_back(tiling.patches(piece));
        std::ranges::sort(borrowed_);
        borrowed_.erase(std::unique(borrowed_.begin(), borrowed_.end()), borrowed_.end());
    }

    LevelShare share() const { return {own_, borrowed_.size(), first_own_}; }

    Slot slot_of(Slot piece) const {
        const std::size_t patch = tiling_.patches(piece);
        return Slot(tiling_.pieces(number_of(patch)) + (piece - tiling_.pieces(patch)));
    }

    std::size_t number_of(std::size_t patch) const {
        if (first_own_ <= patch && patch < first_own_ + own_) return patch - first_own_;
        const auto next = std::ranges::lower_bound(borrowed_, patch);
        const std::size_t borrowed_before = next - borrowed_.begin();
        if (next != borrowed_.end() && *next == patch) return own_ + borrowed_before;
        return borrowed_.size() - borrowed_before + patch + (patch < first_own_ ? own_ : 0);
    }

private:
    Tiling tiling_;
    std::size_t first_own_;
    std::size_t own_;
    std::vector<std::size_t> borrowed_;
};

class Divider {
public:
    Divider(Ranks& ranks, MemorySpace& space, const MeshFrame& frame, LevelCorners own,
            int added_levels)
        : ranks_(ranks),
          space_(space),
          atlas_(ranks, frame, own, added_levels),
          levels_(int(own.size())),
          finest_(atlas_.tree().finest),
          partition_(added_levels) {}

    Partition for_patch_method(GridSlabs slabs, bool has_particles) && {
        renumber(patch_method_wishes(atlas_), has_particles);
        for (int level = 0; level <= finest_; ++level) share_cells(level);
        for (int level = 0; level < finest_; ++level)
            partition_[level].octants = settled(orders(level, &LevelWishes::octants), value_room);
        partition_.root.cells =
            settled(grid_orders(ranks_, *slabs.root, root_pieces({}), no_periods), sizeof(double));
        return std::move(partition_);
    }

    Partition for_composite(const CompositeLayout& layout, GridSlabs slabs, bool has_particles) && {
        renumber(composite_wishes(atlas_, layout.added_levels), has_particles);
        for (int level = partition_.coarsest; level <= finest_; ++level) {
            SharedLevel& shared = partition_[level];
            order_rows(level, share_cells(level));
            if (level > 0) shared.cubes = settled(orders(level, &LevelWishes::cubes), cube_room);
            if (level == finest_) break;
            shared.octants = settled(orders(level, &LevelWishes::octants), octant_room);
            shared.fluxes = settled(orders(level + 1, &LevelWishes::fluxes), value_room);
        }
        share_bottom(layout.bottom, layout.bottom_axes, *slabs.bottom);
        if (slabs.root != nullptr) share_open_root(layout.root_axes, *slabs.root);
        return std::move(partition_);
    }

private:
    const Numbering& numbering(int level) const { return numberings_[level - partition_.coarsest]; }

    void renumber(std::vector<LevelWishes> wishes, bool has_particles) {
        wishes_ = std::move(wishes);
        wishes_.resize(levels_ - partition_.coarsest);
        std::vector<int> owners;
        for (int level = partition_.coarsest; level < levels_; ++level) {
            const Atlas::Level& all = atlas_[level];
            const Tiling tiling = level < 0 ? Tiling{} : atlas_.tree().tiling;
            numberings_.emplace_back(all, ranks_.rank(), tiling,
                                     wishes_[level - partition_.coarsest]);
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
                    owners[first_owner + number] = rank_of(tiling.pieces(patch), all.starts);
            }
        }
        partition_.owners = table_of(space_, owners);
    }

    void index_added_level(int level) {
        std::vector<Slot> slots = atlas_[level].index;
        for (Slot& slot : slots) slot = numbering(level).slot_of(slot);
        SharedLevel& shared = partition_[level];
        shared.slots = table_of(space_, slots);
        shared.corners = table_of(space_, atlas_[level].own_pieces);
        shared.borrowed = Slot(numbering(level).share().borrowed);
    }

    Orders orders(int level, Wishes LevelWishes::*kind) const {
        const std::vector<std::size_t>& starts = atlas_[level].starts;
        Orders orders(ranks_);
        for (const auto& [piece, boxes] : (wishes_[level - partition_.coarsest].*kind).boxes) {
            const int owner = rank_of(piece, starts);
            const Slot slot = numbering(level).slot_of(piece);
            for (const CellBox& cells : boxes)
                orders.add(slot, cells, owner, Slot(piece - starts[owner]), cells.first);
        }
        return orders;
    }

    Pattern settled(Orders&& orders, std::size_t cell_room) { return settled(orders, cell_room); }
    Pattern settled(Orders& orders, std::size_t cell_room) {
        Pattern pattern = orders.settle(ranks_, space_);
        partition_.most_bytes = std::max(partition_.most_bytes, cell_room * pattern.most_cells());
        return pattern;
    }

    // Returns which own pieces other ranks' passes touch.
    std::vector<bool> share_cells(int level) {
        SharedLevel& shared = partition_[level];
        Orders beside = orders(level, &LevelWishes::beside);
        Orders under = orders(level, &LevelWishes::under);
        shared.beside = settled(beside, value_room);
        shared.under = settled(under, value_room);
        if (level >= 0) shared.outputs = settled(orders(level, &LevelWishes::outputs), 0);
        std::vector<bool> is_lent(atlas_[level].own_pieces.size());
        for (const Orders* orders : {&beside, &under})
            for (const std::vector<Part>& parts : orders->lent())
                for (const Part& part : parts) is_lent[part.slot] = true;
        return is_lent;
    }

    // Wishes are mutual, so a piece that is not lent needs nothing from its own level or the finer.
    void order_rows(int level, const std::vector<bool>& is_lent) {
        const std::vector<std::size_t> on_curve =
            along_curve(atlas_[level].own_pieces,
                        std::ranges::max(atlas_.tree().box(level).extent) * patch_side);
        std::vector<Slot> order(on_curve.begin(), on_curve.end());
        const auto lent = std::stable_partition(order.begin(), order.end(),
                                                [&](Slot at) { return !is_lent[at]; });
        partition_[level].inner = Slot(lent - order.begin());
        partition_[level].order = table_of(space_, order);
    }

    std::vector<PlacedCells> root_pieces(const Cell& offset) const {
        std::vector<PlacedCells> placed;
        for (const auto& [x, y, z] : atlas_[0].own_pieces)
            placed.push_back({Slot(placed.size()),
                              CellBox::cube({}, patch_side),
                              {x + offset[0], y + offset[1], z + offset[2]}});
        return placed;
    }

    void share_images(SlabPatterns& patterns, const Slabs& slabs, const ImageAxes& axes,
                      std::span<const PlacedCells> placed, std::size_t value_bytes) {
        patterns.images = settled(image_orders(ranks_, slabs, placed, axes), value_bytes);
        patterns.layers = layers_for(slabs, axes, ranks_.rank());
        patterns.layer_values = {space_, patterns.layers.box.size() * patch_cells * value_bytes};
    }

    void share_open_root(const ImageAxes& axes, const Slabs& slabs) {
        share_images(partition_.root, slabs, axes, root_pieces({}), sizeof(double));
        const Cell offset{axes[0].offset(), axes[1].offset(), axes[2].offset()};
        partition_.root.cells =
            settled(grid_orders(ranks_, slabs, root_pieces(offset), no_periods), sizeof(double));
    }

    // No rank owns the bottom. Each has a slot for the places that its coarsest patches reach.
    void share_bottom(const BottomBox& bottom, const ImageAxes& axes, const Slabs& slabs) {
        const std::vector<Corner>& above = atlas_[partition_.coarsest].own_pieces;
        Wishes reached;
        for (const Corner& corner : above) {
            const CellBox tile = CellBox::under(corner).grown(coarse_tile_ghost);
            tile.for_each_place([&](const Place& place) {
                if (const Slot at = bottom.find(place); at != no_slot)
                    reached.add(at, tile.within(place));
            });
        }

        std::vector<Slot> slots(bottom.box.size(), no_slot);
        std::vector<PlacedCells> corrections;
        for (const auto& [number, boxes] : reached.boxes) {
            slots[number] = partition_.bottom_places++;
            for (const CellBox& cells : boxes) {
                Corner at = bottom.box.place_numbered(number);
                for (int axis = 0; axis < 3; ++axis)
                    at[axis] = at[axis] * patch_side + cells.first[axis] - bottom.origin[axis];
                corrections.push_back({slots[number], cells, at});
            }
        }
        partition_.bottom_slots = table_of(space_, slots);
        const Cell periods{axes[0].length(), axes[1].length(), axes[2].length()};
        partition_.bottom.cells =
            settled(grid_orders(ranks_, slabs, corrections, periods), sizeof(float));

        std::vector<PlacedCells> residuals;
        for (const Corner& corner : above) {
            const CellBox under = CellBox::under(corner);
            const Place place = place_of(under.first);
            residuals.push_back({slots[bottom.find(place)], under.within(place), under.first});
        }
        share_images(partition_.bottom, slabs, axes, residuals, sizeof(float));
    }

    Ranks& ranks_;
    MemorySpace& space_;
    Atlas atlas_;
    int levels_;
    int finest_;
    std::vector<LevelWishes> wishes_;  // these two from the coarsest level on
    std::vector<Numbering> numberings_;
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
