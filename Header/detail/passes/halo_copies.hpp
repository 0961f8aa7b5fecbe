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

struct CopyTable {
    const BoxCopy* copies;
    std::size_t count;
    const std::size_t* cells_before;  // each rank, and the end
};

// One field's share of an exchange. At most one of the two is present.
struct HaloPart {
    CopyTable table{};
    std::size_t cell_bytes = 0;
    BlockField<float> floats{};
    BlockField<double> doubles{};
};

// A message holds its parts one after the other. An item is a BoxCopy of any part, whose values the
// lanes take in turn.
template <int Lanes, bool ToMessage>
struct CopyHalos {
    static constexpr int parts = Lanes;
    static constexpr int most_fields = 3;
    std::array<HaloPart, most_fields> fields;
    std::byte* messages;

    std::size_t items() const {
        return fields[0].table.count + fields[1].table.count + fields[2].table.count;
    }

    PG_INLINE void operator()(std::size_t item, int lane) const {
        PG_UNROLL
        for (int number = 0; number < most_fields; ++number) {
            const HaloPart& part = fields[number];
            if (item < part.table.count) {
                const BoxCopy copy = part.table.copies[item];
                std::byte* values = values_of(copy, number);
                return part.floats ? move(part.floats, copy, values, lane)
                                   : move(part.doubles, copy, values, lane);
            }
            item -= part.table.count;
        }
    }

    PG_INLINE std::byte* values_of(const BoxCopy& copy, int field) const {
        std::byte* values = messages + copy.cells_before * fields[field].cell_bytes;
        PG_UNROLL
        for (int other = 0; other < most_fields; ++other)
            if (const HaloPart& part = fields[other]; other != field && part.cell_bytes > 0)
                values += part.table.cells_before[copy.rank + int(other < field)] * part.cell_bytes;
        return values;
    }

    template <class Value>
    PG_INLINE static void move(const BlockField<Value>& field, const BoxCopy& copy,
                               std::byte* values, int lane) {
        for (int component = 0; component < field.components; ++component) {
            const CellView<Value> block = field(copy.slot, component);
            move_cells(copy, reinterpret_cast<Value*>(values) + component * copy.cells(),
                       &block(copy.first[0], copy.first[1], copy.first[2]), block.y, block.z, lane);
        }
    }

    template <class Value>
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
