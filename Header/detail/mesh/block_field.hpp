// The one way to a field's cells, wherever they lie: by the caller's boxes, or by blocks.
#pragma once

#include <limits>

#include "detail/mesh/block_tree.hpp"
#include "detail/mesh/box_map.hpp"
#include "detail/strided_field.hpp"

namespace poisson_gravity::detail {

// The first boxes are patches in one array, and the others have a view each.
template <class Value>
struct BoxField {
    StridedField<Value> patches{};
    std::size_t patch_count = std::numeric_limits<std::size_t>::max();
    const BoxView<Value>* views = nullptr;

    // All components of a box, as patch 0.
    PG_INLINE StridedField<Value> of(std::size_t box) const {
        if (box < patch_count) return {patches.cube(box).origin, patches.strides};
        const BoxView<Value> view = views[box - patch_count];
        return {view.first, view.strides};
    }

    PG_INLINE CellView<Value> operator()(std::size_t box, int component = 0) const {
        return of(box).cube(0, component);
    }
};

// An own block lies in a box, whose rows are contiguous, or among the packed copies. The ghost
// blocks are packed too.
template <class Value>
struct BlockField {
    BoxField<Value> boxes{};
    BoxMap map{};
    int components = 0;        // 0 if the field is absent
    std::ptrdiff_t first = 0;  // the map's number for block 0
    Slot own = std::numeric_limits<Slot>::max();
    Value* ghosts = nullptr;
    Value* copies = nullptr;

    PG_INLINE explicit operator bool() const { return components > 0; }

    // All components of a block, as patch 0.
    PG_INLINE StridedField<Value> of(Slot block) const {
        const auto packed = [&](Value* blocks, std::size_t number) -> StridedField<Value> {
            return {blocks + number * components * block_cells, block_strides(block_side, 1)};
        };
        if (block >= own) return packed(ghosts, block - own);
        const auto [number, at] = map.home_of(first + block);
        if (number == BlockHome::copied) return packed(copies, at[0]);
        StridedField<Value> box = boxes.of(number);
        box.strides.x = 1;
        return {&box.cube(0)(at[0], at[1], at[2]), box.strides};
    }

    PG_INLINE CellView<Value> operator()(Slot block, int component = 0) const {
        return of(block).cube(0, component);
    }

    // Of a field that has copies of some blocks or of all: whether this one needs none.
    PG_INLINE bool stays(Slot block) const {
        return map.homes != nullptr && map.homes[first + block].box != BlockHome::copied;
    }

    // From a field by BlockTree::number_of() to one by the slots of a level.
    BlockField on(const LevelShape& level) const {
        BlockField by_slot = *this;
        by_slot.first = std::ptrdiff_t(level.first);
        by_slot.own = level.blocks;
        if (ghosts != nullptr) by_slot.ghosts += level.first_ghost * components * block_cells;
        return by_slot;
    }

    // Of a field that is packed.
    PG_INLINE Value* data() const { return boxes.patches.first; }
};

// One of the plan's arrays, which has a slot for each ghost block too.
template <class Value>
BlockField<Value> blocks_in(Value* values, const Strides& strides = block_strides(block_side, 1),
                            int components = 1) {
    return {{{values, strides}}, {}, components};
}

// An array [patch][component][z][y][x] that starts with this slot.
template <class Value>
BlockField<Value> patches_in(Value* values, Tiling tiling, Slot first_slot = 0,
                             int components = 1) {
    return {
        {{values, block_strides(tiling.side(), components)}}, {tiling}, components, -first_slot};
}

}  // namespace poisson_gravity::detail
