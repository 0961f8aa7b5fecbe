// A set of a block's cells.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <functional>
#include <numeric>

#include "detail/mesh/block.hpp"

namespace poisson_gravity::detail {

// Cells of one block.
struct CellSpan {
    Cell first;
    Cell size;

    int cells() const { return size[0] * size[1] * size[2]; }
};

class CellMask {
public:
    CellMask() = default;
    explicit CellMask(const CellSpan& span) { add(span); }

    void add(const CellSpan& span) {
        if (span.cells() <= 0) return;
        const std::uint64_t plane = plane_of(span);
        for (int k = span.first[2]; k < span.first[2] + span.size[2]; ++k) planes_[k] |= plane;
    }

    // By its index within the block.
    void add(int cell) { planes_[cell / block_area] |= std::uint64_t{1} << cell % block_area; }
    bool has(int cell) const { return (planes_[cell / block_area] >> cell % block_area & 1) != 0; }

    template <class Visit>
    void for_each(const Visit& visit) const {
        for (int k = 0; k < block_side; ++k)
            for (std::uint64_t rest = planes_[k]; rest != 0; rest &= rest - 1)
                visit(k * block_area + std::countr_zero(rest));
    }

    bool empty() const {
        return std::reduce(planes_.begin(), planes_.end(), std::uint64_t{0}, std::bit_or()) == 0;
    }
    int count() const {
        int cells = 0;
        for (const std::uint64_t plane : planes_) cells += std::popcount(plane);
        return cells;
    }
    bool holds(const CellSpan& span) const { return (CellMask(span) - *this).empty(); }
    bool operator==(const CellMask&) const = default;

    friend CellMask operator|(CellMask a, const CellMask& b) {
        for (int k = 0; k < block_side; ++k) a.planes_[k] |= b.planes_[k];
        return a;
    }
    friend CellMask operator-(CellMask a, const CellMask& b) {
        for (int k = 0; k < block_side; ++k) a.planes_[k] &= ~b.planes_[k];
        return a;
    }
    friend CellMask operator&(const CellMask& a, const CellMask& b) { return a - (a - b); }

    // In array order. It is not empty.
    Cell first_cell() const {
        int k = 0;
        while (planes_[k] == 0) ++k;
        return cell_of<block_side>(k * block_area + std::countr_zero(planes_[k]));
    }

    // Cuts it into boxes. Each starts at the first cell that is left, and is as long as can be
    // along x, then y, then z.
    template <class Visit>
    void for_each_span(const Visit& visit) const {
        std::array rest = planes_;
        for (int k = 0; k < block_side; ++k)
            while (rest[k] != 0) {
                const int first = std::countr_zero(rest[k]), i = first % block_side,
                          j = first / block_side;
                CellSpan span{{i, j, k},
                              {std::min(std::countr_one(rest[k] >> first), block_side - i), 1, 0}};
                const std::uint64_t row = plane_of(span);
                while (j + span.size[1] < block_side &&
                       (row << block_side * span.size[1] & ~rest[k]) == 0)
                    ++span.size[1];
                const std::uint64_t plane = plane_of(span);
                for (int next = k; next < block_side && (plane & ~rest[next]) == 0;
                     ++next, ++span.size[2])
                    rest[next] &= ~plane;
                visit(span);
            }
    }

    // Without the cells that would leave the block.
    CellMask moved(int axis, int by) const {
        CellSpan staying{{}, {block_side, block_side, block_side}};
        staying.first[axis] = std::max(-by, 0);
        staying.size[axis] -= std::abs(by);
        const CellMask kept = *this & CellMask(staying);
        const int bits = axis == 0 ? by : axis == 1 ? by * block_side : 0;
        CellMask moved;
        for (int k = 0; k < block_side; ++k)
            moved.planes_[within_block(axis == 2 ? k + by : k)] = std::rotl(kept.planes_[k], bits);
        return moved;
    }

    // Of the cells in this octant.
    CellMask children_in(int octant) const {
        const Cell at = cell_of<2>(octant);
        CellMask children;
        for (int k = 0; k < block_side; ++k) {
            std::uint64_t bits =
                planes_[k / 2 + octant_side * at[2]] >> octant_side * cell_index(at[0], at[1], 0) &
                0x0f0f0f0f;
            // Spreads them to every other bit of every other row.
            bits = (bits | bits << 16) & 0x00000f0f00000f0f;
            bits = (bits | bits << 8) & 0x000f000f000f000f;
            bits = (bits | bits << 2) & 0x0033003300330033;
            bits = (bits | bits << 1) & 0x0055005500550055;
            children.planes_[k] = bits * 0x303;
        }
        return children;
    }

    // The parents, in this octant of the coarser block, of which it has any child.
    CellMask parents_of_any(int octant) const {
        const Cell at = cell_of<2>(octant);
        CellMask parents;
        for (int k = 0; k < octant_side; ++k) {
            std::uint64_t any = planes_[2 * k] | planes_[2 * k + 1];
            any |= any >> 1;
            any |= any >> block_side;
            // Gathers every other bit of every other row.
            any &= 0x0055005500550055;
            any = (any | any >> 1) & 0x0033003300330033;
            any = (any | any >> 2) & 0x000f000f000f000f;
            any = (any | any >> 8) & 0x00000f0f00000f0f;
            any = (any | any >> 16) & 0x0f0f0f0f;
            parents.planes_[k + octant_side * at[2]] = any
                                                       << octant_side * cell_index(at[0], at[1], 0);
        }
        return parents;
    }

    CellMask parents_of_all(int octant) const {
        const CellMask lacking = CellMask({{}, {block_side, block_side, block_side}}) - *this;
        return parents_of_any(octant) - lacking.parents_of_any(octant);
    }

private:
    static std::uint64_t plane_of(const CellSpan& span) {
        const std::uint64_t row = ((std::uint64_t{1} << span.size[0]) - 1) << span.first[0];
        const std::uint64_t rows = 0x0101010101010101 >> block_side * (block_side - span.size[1]);
        return row * rows << block_side * span.first[1];
    }

    std::array<std::uint64_t, block_side> planes_{};
};

}  // namespace poisson_gravity::detail
