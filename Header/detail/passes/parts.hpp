// Between parts of a field and the messages that carry them to another rank.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "detail/mesh/tiling.hpp"
#include "detail/strided_field.hpp"

namespace poisson_gravity::detail {

// A box of cells, at most a piece's.
struct Part {
    Slot slot;
    int rank;  // that sends or receives it
    Cell first;
    std::array<std::uint8_t, 3> size;
    std::size_t cells_before;  // in its list

    PG_INLINE int cells() const { return size[0] * size[1] * size[2]; }
};

// Its rows are contiguous. The defaults are those of a plan's own fields.
template <class Value>
struct PartField {
    Value* values = nullptr;
    Slot first_slot = 0;  // that lies at `values`
    Strides strides = block_strides(patch_side, 1);
    Tiling tiling{};

    PG_INLINE Value* first_of(const Part& part, int component) const {
        const PatchCell at = tiling.cell(part.slot - first_slot, part.first);
        return &StridedField<Value>{values, strides}.cube(at.patch, component)(at.i, at.j, at.k);
    }
};

// A field that is laid out as the caller's packed arrays are.
template <class Value>
PartField<Value> tiled(Value* values, Tiling tiling, Slot first_slot = 0, int components = 1) {
    return {values, first_slot, block_strides(tiling.side(), components), tiling};
}

// Where a list's values lie among the messages. Each message may hold those of a second list too.
template <class Value>
struct Mail {
    const Part* parts;
    int components;
    std::byte* messages;
    const std::size_t* other_cells;  // for each rank: that list's, before these in all messages
    std::size_t other_cell_bytes;

    PG_INLINE Value* values_of(const Part& part) const {
        return reinterpret_cast<Value*>(messages + other_cells[part.rank] * other_cell_bytes) +
               part.cells_before * components;
    }
};

// Calls move(value in the message, value in the field) for every so many of a part's values.
template <int Lanes, class Sent, class Value, class Move>
PG_INLINE void move_part(const Mail<Sent>& mail, const PartField<Value>& field, std::size_t item,
                         int lane, const Move& move) {
    const Part part = mail.parts[item];
    const std::ptrdiff_t row = field.strides.y;
    const std::ptrdiff_t plane = field.strides.z;
    for (int component = 0; component < mail.components; ++component) {
        Sent* __restrict sent = mail.values_of(part) + component * part.cells();
        Value* __restrict cells = field.first_of(part, component);
        if constexpr (Lanes > 1) {
            for (int index = lane; index < part.cells(); index += Lanes) {
                const int line = index / part.size[0];
                move(sent[index], cells[index % part.size[0] + line % part.size[1] * row +
                                        line / part.size[1] * plane]);
            }
        } else {
            const auto by_rows = [&](int width) {
                for (int k = 0; k < part.size[2]; ++k)
                    for (int j = 0; j < part.size[1]; ++j, sent += width)
                        for (int i = 0; i < width; ++i)
                            move(sent[i], cells[i + j * row + k * plane]);
            };
            // Rows are too short for a loop of unknown length.
            switch (part.size[0]) {
                case 1: by_rows(1); break;
                case 2: by_rows(2); break;
                case octant_side: by_rows(octant_side); break;
                case patch_side: by_rows(patch_side); break;
                default: by_rows(part.size[0]);
            }
        }
    }
}

// In both passes an item is a Part, whose values the lanes take in turn.
template <class Value, int Lanes>
struct PackParts {
    static constexpr int parts = Lanes;
    PartField<const Value> from;
    Mail<Value> to;

    PG_INLINE void operator()(std::size_t item, int lane) const {
        move_part<Lanes>(to, from, item, lane, [](Value& sent, Value value) { sent = value; });
    }
};

template <class Sent, class Value, int Lanes>
struct UnpackParts {
    static constexpr int parts = Lanes;
    Mail<Sent> from;
    PartField<Value> to;

    PG_INLINE void operator()(std::size_t item, int lane) const {
        move_part<Lanes>(from, to, item, lane, [](Sent sent, Value& value) { value = sent; });
    }
};

}  // namespace poisson_gravity::detail
