// Between the cells of blocks and the messages that carry them to another rank.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "detail/mesh/block_field.hpp"

namespace poisson_gravity::detail {

// A box of cells, at most a block's.
struct BoxCopy {
    Slot slot;
    int rank;  // that sends or receives it
    Cell first;
    std::array<std::uint8_t, 3> size;
    std::size_t cells_before;  // in its list

    PG_INLINE int cells() const { return size[0] * size[1] * size[2]; }
};

// Where a list's values lie among the messages. Each message may hold those of a second list too.
template <class Value>
struct MessageLayout {
    const BoxCopy* copies;
    std::byte* messages;
    const std::size_t* other_cells;  // for each rank: that list's, before these in all messages
    std::size_t other_cell_bytes;

    PG_INLINE Value* values_of(const BoxCopy& copy, int components) const {
        return reinterpret_cast<Value*>(messages + other_cells[copy.rank] * other_cell_bytes) +
               copy.cells_before * components;
    }
};

// An item is a BoxCopy, whose values the lanes take in turn.
template <class Value, int Lanes, bool ToMessage>
struct CopyHalo {
    static constexpr int parts = Lanes;
    BlockField<Value> field;
    MessageLayout<Value> layout;

    PG_INLINE void operator()(std::size_t item, int lane) const {
        const BoxCopy copy = layout.copies[item];
        for (int component = 0; component < field.components; ++component) {
            const CellView<Value> block = field(copy.slot, component);
            move_cells(copy, layout.values_of(copy, field.components) + component * copy.cells(),
                       &block(copy.first[0], copy.first[1], copy.first[2]), block.y, block.z, lane);
        }
    }

    PG_INLINE static void move_cells(const BoxCopy& copy, Value* __restrict sent,
                                     Value* __restrict cells, std::ptrdiff_t row,
                                     std::ptrdiff_t plane, int lane) {
        const auto move = [](Value& in_message, Value& in_field) {
            ToMessage ? in_message = in_field : in_field = in_message;
        };
        if constexpr (Lanes > 1) {
            for (int index = lane; index < copy.cells(); index += Lanes) {
                const int line = index / copy.size[0];
                move(sent[index], cells[index % copy.size[0] + line % copy.size[1] * row +
                                        line / copy.size[1] * plane]);
            }
        } else {
            const auto by_rows = [&](int width) {
                for (int k = 0; k < copy.size[2]; ++k)
                    for (int j = 0; j < copy.size[1]; ++j, sent += width)
                        for (int i = 0; i < width; ++i)
                            move(sent[i], cells[i + j * row + k * plane]);
            };
            // Rows are too short for a loop of unknown length.
            switch (copy.size[0]) {
                case 1: by_rows(1); break;
                case 2: by_rows(2); break;
                case octant_side: by_rows(octant_side); break;
                case block_side: by_rows(block_side); break;
                default: by_rows(copy.size[0]);
            }
        }
    }
};

}  // namespace poisson_gravity::detail
