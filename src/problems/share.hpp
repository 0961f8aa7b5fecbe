// Which rank holds which box of a hierarchy. A rank's arrays hold its own boxes one after the
// other, level by level.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "problems/communicator.hpp"
#include "problems/hierarchy_problem.hpp"

namespace poisson_gravity::app {

struct MeshBox : Box {
    std::uint32_t number;  // over all levels and ranks
    std::uint32_t level;
    int owner;
    // How many boxes, cells and cell faces come before it in its owner's arrays.
    std::uint32_t slot;
    std::size_t first_cell;
    std::size_t first_face;
};

// How many values an array has for each cell, each box and each cell face.
struct FieldLayout {
    std::size_t per_cell = 0;
    std::size_t per_box = 0;
    std::size_t per_face = 0;

    std::size_t size(const Box& box) const {
        return per_cell * count_cells(box) + per_box + per_face * count_cell_faces(box);
    }
    std::size_t start(const MeshBox& box) const {
        return per_cell * box.first_cell + per_box * box.slot + per_face * box.first_face;
    }
};

inline constexpr FieldLayout cell_scalars{.per_cell = 1};  // each box is [z][y][x]
inline constexpr FieldLayout cell_vectors{.per_cell = 3};  // [3][z][y][x]
inline constexpr FieldLayout box_scalars{.per_box = 1};
inline constexpr FieldLayout face_scalars{.per_face = 1};  // those across x, then y, then z

class Share {
public:
    Share() = default;
    // Every rank gives the same valid hierarchy. The communicator outlives this.
    explicit Share(const Hierarchy& whole, const Communicator& ranks = alone);

    const Communicator& ranks() const { return *ranks_; }
    const Hierarchy& own() const { return own_; }  // with this rank's boxes alone
    bool owns(const MeshBox& box) const { return box.owner == rank_; }

    // Of all ranks.
    std::span<const MeshBox> boxes() const { return boxes_; }
    std::span<const MeshBox> boxes(std::size_t level) const {
        return boxes().subspan(level_starts_[level],
                               level_starts_[level + 1] - level_starts_[level]);
    }

    const MeshBox& own_box(std::size_t slot) const { return boxes_[numbers_[slot]]; }
    // The length of this rank's array.
    std::size_t own_size(const FieldLayout& layout) const;
    // The place on its level of the box that `rank` has at `index` of that level. It searches.
    std::size_t place_on_level(std::size_t level, int rank, std::size_t index) const;

    // Calls visit(MeshBox) for this rank's boxes of a level, in parallel.
    template <class Visit>
    void for_boxes(std::size_t level, const Visit& visit) const {
        const std::size_t first = first_box(own_, level);
        const std::size_t end = first + count_boxes(own_, level);
#pragma omp parallel for schedule(dynamic)
        for (std::size_t slot = first; slot < end; ++slot) visit(own_box(slot));
    }

    // measure(MeshBox) gives a Sum, which is plain data. Sum::merge() joins those of all ranks in
    // the boxes' order, so neither the threads nor the ranks change a bit.
    template <class Sum, class Measure>
    Sum fold_boxes(std::size_t level, const Measure& measure) const {
        static_assert(std::is_trivially_copyable_v<Sum>);
        constexpr std::size_t boxes_at_once = std::size_t{1} << 14;
        const std::size_t first_slot = first_box(own_, level);
        std::vector<Sum> sums(count_boxes(own_, level));
        for_boxes(level, [&](const MeshBox& box) { sums[box.slot - first_slot] = measure(box); });

        Sum total{};
        const Sum* next = sums.data();
        for (std::span rest = boxes(level); !rest.empty();) {
            const std::span batch = rest.first(std::min(boxes_at_once, rest.size()));
            rest = rest.subspan(batch.size());
            const std::span own(next, std::ranges::count(batch, rank_, &MeshBox::owner));
            next += own.size();
            const std::vector<std::string> all = ranks().gather_bytes(
                std::string(reinterpret_cast<const char*>(own.data()), own.size_bytes()));
            std::vector<std::size_t> taken(all.size());
            for (const MeshBox& box : batch) {
                Sum sum;
                std::memcpy(&sum, &all[box.owner][sizeof(Sum) * taken[box.owner]++], sizeof(Sum));
                total.merge(sum);
            }
        }
        return total;
    }

private:
    const Communicator* ranks_ = &alone;
    int rank_ = 0;
    Hierarchy own_;
    std::vector<MeshBox> boxes_;
    std::vector<std::size_t> level_starts_;  // in boxes_, and its end
    std::vector<std::uint32_t> numbers_;     // of the rank's own boxes
};

}  // namespace poisson_gravity::app
