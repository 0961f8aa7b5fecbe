// The way between one of the caller's fields and the passes that gather or scatter it. Those run
// on a block's rank, so for another rank's box they see a stand-in, which travels as a message.
#pragma once

#include <algorithm>
#include <vector>

#include "detail/methods/submission.hpp"
#include "detail/passes/box_copies.hpp"
#include "detail/ranks/message_buffers.hpp"

namespace poisson_gravity::detail {

// Written anew only when it changes, as a caller's arrays seldom move.
template <class T>
class UploadedTable {
public:
    template <class Engine, class Equal = std::ranges::equal_to>
    const T* update(Engine& engine, MemorySpace& space, const std::vector<T>& values,
                    const Equal& equal = {}) {
        if (!std::ranges::equal(values, on_host_, equal)) {
            engine.synchronize();  // an earlier upload may still be reading
            on_host_.clear();
            table_.resize(space, values.size());
            on_host_ = values;
            engine.write(table_.data(), on_host_.data(), on_host_.size());
        }
        return table_.data();
    }

private:
    std::vector<T> on_host_;
    Buffer<T> table_;
};

// The overlaps that use a route.
struct RouteUse {
    Field field;
    bool is_input;
    Levels levels;                   // of their blocks
    int least_finer_by = 0;          // of an input; an output has none that is finer
    Levels of_boxes{0, max_levels};  // as the solver counts levels

    bool operator==(const RouteUse&) const = default;

    bool takes(const SharedOverlap& shared) const {
        const int finer_by = shared.overlap.finer_by;
        return levels.has(shared.level) && of_boxes.has(shared.level - finer_by) &&
               (is_input ? finer_by >= least_finer_by : finer_by == 0);
    }
};

// The cells of its box that an overlap reads or writes.
inline BoxRegion region_of(const Overlap& overlap, const FieldShape& shape) {
    BoxRegion region{overlap.box, {}, {}, 0};
    const int margin = overlap.finer_by > 0 ? parabola_reach : 0;
    for (int axis = 0; axis < 3; ++axis) {
        const auto in_box = [&](int cell) {
            return int((overlap.in_box[axis] + cell) >> overlap.finer_by);
        };
        int first = std::max(in_box(0) - margin, 0);
        int end = std::min(in_box(overlap.size[axis] - 1) + 1 + margin, overlap.box_size[axis]);
        if (overlap.starts_box(axis)) first -= shape.ghost;
        if (overlap.ends_box(axis)) end += shape.ghost + (axis == shape.staggered_axis ? 1 : 0);
        region.first[axis] = first;
        region.size[axis] = end - first;
    }
    return region;
}

template <class Real>
class FieldRoute {
public:
    // It may throw, so it comes before any work.
    template <class Engine>
    void prepare(Engine& engine, MemorySpace& space, const Submission<Real>& job,
                 const RouteUse& use) {
        if (job.views_number != 0 && job.views_number == views_number_ && use == use_) return;
        views_number_ = 0;
        shape_ = job.shape(use.field);
        if (use.is_input && use.field != Field::wall_values) shape_.ghost = 0;
        is_shared_ = job.cover.shares_overlaps;
        const bool has_views = job.fields.boxes != nullptr;
        views_.assign(has_views ? job.cover.boxes() : 0, {});
        const Levels used = job.used(use.field);
        for (std::size_t count = 0; has_views && count < job.boxes_of(used); ++count) {
            const std::size_t box = job.cover.first_box[used.first] + count;
            views_[box] = job.view(use.field, box);
        }
        if (is_shared_) plan_messages(engine, space, job.cover, use);
        field_ = {job.of_patches(use.field), has_views ? 0 : job.cover.boxes(),
                  table_.update(engine, space, views_, same_view)};
        has_contiguous_rows_ = field_.patches
                                   ? field_.patches.strides.x == 1
                                   : std::ranges::all_of(views_, [](const BoxView<Real>& view) {
                                         return view.first == nullptr || view.strides.x == 1;
                                     });
        views_number_ = job.views_number;
        use_ = use;
    }

    // The engine's copies of host arrays may move in a regrid, even in one that is refused.
    void forget_views() { views_number_ = 0; }

    const BoxField<Real>& field() const { return field_; }

    bool has_contiguous_rows() const { return has_contiguous_rows_; }

    // Before an input is gathered.
    template <class Engine>
    void fetch(Engine& engine) const {
        if (!is_shared_) return;
        MessageBuffers& messages = *engine.messages();
        copy_regions(engine, messages.outbox(), true);
        messages.send(messages.outbox(), of_boxes_, stand_in_bytes(), of_blocks_);
        messages.receive();
    }

    // After an output has been scattered.
    template <class Engine>
    void send_home(Engine& engine) const {
        if (!is_shared_) return;
        MessageBuffers& messages = *engine.messages();
        messages.send(stand_in_bytes(), of_blocks_, messages.inbox(), of_boxes_);
        messages.receive();
        copy_regions(engine, messages.inbox(), false);
    }

private:
    static bool same_view(const BoxView<Real>& a, const BoxView<Real>& b) {
        return a.first == b.first && a.strides.x == b.strides.x && a.strides.y == b.strides.y &&
               a.strides.z == b.strides.z && a.strides.component == b.strides.component;
    }

    std::byte* stand_in_bytes() const { return reinterpret_cast<std::byte*>(stand_ins_.data()); }

    template <class Engine>
    void copy_regions(Engine& engine, std::byte* messages, bool to_message) const {
        engine.run(CopyRegions<Real>{regions_, field_, shape_.components,
                                     reinterpret_cast<Real*>(messages), to_message},
                   region_count_);
    }

    // One for each of the overlaps, which is empty unless it uses the route. `cuts` are in bytes.
    std::vector<BoxRegion> lay_out(const std::vector<SharedOverlap>& overlaps, const RouteUse& use,
                                   int ranks, std::vector<std::size_t>& cuts) const {
        std::vector<BoxRegion> regions;
        std::vector<std::size_t> of_rank(ranks);
        std::size_t values = 0;
        for (const SharedOverlap& shared : overlaps) {
            BoxRegion& region = regions.emplace_back();
            if (!use.takes(shared)) continue;
            region = region_of(shared.overlap, shape_);
            const std::size_t count = shape_.components * packed_strides(region.size).component;
            region.values_before = std::exchange(values, values + count);
            of_rank[shared.rank] += count;
        }
        cuts = Ranks::starts_of(of_rank, sizeof(Real));
        return regions;
    }

    template <class Engine>
    void plan_messages(Engine& engine, MemorySpace& space, const BoxCover& cover,
                       const RouteUse& use) {
        MessageBuffers& messages = *engine.messages();
        const int ranks = messages.ranks().size();
        std::vector<BoxRegion> own = lay_out(cover.exported, use, ranks, of_boxes_);
        const std::vector<BoxRegion> foreign = lay_out(cover.imported, use, ranks, of_blocks_);
        messages.reserve(std::max(of_boxes_.back(), of_blocks_.back()));
        stand_ins_.resize(space, of_blocks_.back() / sizeof(Real));
        for (const BoxRegion& region : foreign) {
            const Strides strides = packed_strides(region.size);
            const auto [i, j, k] = region.first;
            const std::ptrdiff_t of_first_cell =
                std::ptrdiff_t(region.values_before) - (i + j * strides.y + k * strides.z);
            views_.push_back({stand_ins_.data() + of_first_cell, strides});
        }
        std::erase(own, BoxRegion{});
        region_count_ = own.size();
        regions_ = region_table_.update(engine, space, own);
    }

    std::size_t views_number_ = 0;  // with use_, what it has been prepared for
    RouteUse use_{};
    FieldShape shape_;
    bool has_contiguous_rows_ = true;
    BoxField<Real> field_;
    std::vector<BoxView<Real>> views_;
    UploadedTable<BoxView<Real>> table_;

    bool is_shared_ = false;
    Buffer<Real> stand_ins_;
    std::vector<std::size_t> of_boxes_;  // the cuts of the messages on the side of the boxes
    std::vector<std::size_t> of_blocks_;
    UploadedTable<BoxRegion> region_table_;
    const BoxRegion* regions_ = nullptr;
    std::size_t region_count_ = 0;
};

}  // namespace poisson_gravity::detail
