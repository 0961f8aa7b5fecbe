// The device's copy of one field that lives on the host: its boxes, without gaps between them.
#pragma once

#include <vector>

#include "GPU_API/runtime/stream.hpp"
#include "detail/mesh/buffer.hpp"
#include "detail/methods/submission.hpp"

namespace poisson_gravity::gpu {

template <class Real>
class FieldCopy {
public:
    void resize(detail::MemorySpace& space, const detail::BoxCover& cover,
                const detail::FieldShape& shape) {
        shape_ = shape;
        patch_values_ = cover.has_only_patches() ? values_of(cover.size_of(0)) : 0;
        starts_.assign(cover.has_only_patches() ? 0 : 1, 0);
        for (const detail::Cell& size : cover.sizes)
            starts_.push_back(starts_.back() + values_of(size));
        values_.resize(space, start_of(cover.boxes()));
    }

    BoxView<Real> view(const detail::BoxCover& cover, std::size_t box) const {
        Strides strides = detail::packed_strides(padded(cover.size_of(box)));
        strides.patch = std::ptrdiff_t(patch_values_);
        return {values_.data() + start_of(box) + ghost_offset(strides), strides};
    }

    // So that no upload allocates.
    void reserve_staging(const detail::Submission<Real>& job, detail::Field field) {
        if (job.fields.boxes != nullptr || !lies_alike(job, field, 0))
            staging_.reserve(values_.size());
    }

    // Boxes with gaps, and small ones, pass through a buffer on the host and wait for the stream.
    void upload(const detail::Submission<Real>& job, detail::Field field, int level,
                cudaStream_t stream) {
        const auto copy = [&](Real* on_host, std::size_t start, std::size_t count) {
            copy_async(values_.data() + start, on_host, count, stream);
        };
        if (copy_directly(job, field, level, copy)) return;
        synchronize(stream);
        staging_.resize(values_on(job, level));
        for_each_value(job, field, level, [](Real& staged, Real value) { staged = value; });
        copy(staging_.data(), start_of(job.cover.first_box[level]), staging_.size());
    }

    void download(const detail::Submission<Real>& job, detail::Field field, int level,
                  cudaStream_t stream) {
        const auto copy = [&](Real* on_host, std::size_t start, std::size_t count) {
            copy_async(on_host, values_.data() + start, count, stream);
        };
        if (copy_directly(job, field, level, copy)) return;
        staging_.resize(values_on(job, level));
        copy(staging_.data(), start_of(job.cover.first_box[level]), staging_.size());
        synchronize(stream);
        for_each_value(job, field, level, [](Real staged, Real& value) { value = staged; });
    }

private:
    // For a smaller box, starting a copy takes longer than staging it.
    static constexpr std::size_t least_direct_bytes = 64 << 10;

    detail::Cell padded(const detail::Cell& box_size) const {
        detail::Cell size = shape_.values_in(box_size);
        for (int& values : size) values += 2 * shape_.ghost;
        return size;
    }
    std::size_t values_of(const detail::Cell& box_size) const {
        return shape_.components * detail::packed_strides(padded(box_size)).component;
    }
    std::ptrdiff_t ghost_offset(const Strides& strides) const {
        return shape_.ghost * (strides.x + strides.y + strides.z);
    }
    std::size_t start_of(std::size_t box) const {
        return starts_.empty() ? box * patch_values_ : starts_[box];
    }
    std::size_t values_on(const detail::Submission<Real>& job, int level) const {
        return start_of(job.cover.first_box[level + 1]) - start_of(job.cover.first_box[level]);
    }

    bool lies_alike(const detail::Submission<Real>& job, detail::Field field,
                    std::size_t box) const {
        const Strides theirs = job.view(field, box).strides, ours = view(job.cover, box).strides;
        return theirs.x == ours.x && theirs.y == ours.y && theirs.z == ours.z &&
               (shape_.components == 1 || theirs.component == ours.component) &&
               (job.fields.boxes != nullptr || theirs.patch == ours.patch);
    }

    // Calls copy(on_host, start, count) for each run of the level's values, if that pays.
    template <class Copy>
    bool copy_directly(const detail::Submission<Real>& job, detail::Field field, int level,
                       const Copy& copy) const {
        const std::size_t first = job.cover.first_box[level], end = job.cover.first_box[level + 1];
        const std::size_t run = job.fields.boxes != nullptr ? 1 : end - first;
        if (job.fields.boxes != nullptr &&
            values_on(job, level) * sizeof(Real) < (end - first) * least_direct_bytes)
            return false;
        for (std::size_t box = first; box < end; box += run)
            if (!lies_alike(job, field, box)) return false;
        for (std::size_t box = first; box < end; box += run) {
            const BoxView<Real> theirs = job.view(field, box);
            copy(theirs.first - ghost_offset(theirs.strides), start_of(box),
                 start_of(box + run) - start_of(box));
        }
        return true;
    }

    template <class Visit>
    void for_each_value(const detail::Submission<Real>& job, detail::Field field, int level,
                        const Visit& visit) {
        Real* staged = staging_.data();
        const int ghost = shape_.ghost;
        for (std::size_t box = job.cover.first_box[level]; box < job.cover.first_box[level + 1];
             ++box) {
            const BoxView<Real> theirs = job.view(field, box);
            const detail::Cell size = shape_.values_in(job.cover.size_of(box));
            for (int component = 0; component < shape_.components; ++component) {
                const detail::CellView<Real> cells =
                    detail::StridedField<Real>{theirs.first, theirs.strides}.cube(0, component);
                for (int k = -ghost; k < size[2] + ghost; ++k)
                    for (int j = -ghost; j < size[1] + ghost; ++j)
                        for (int i = -ghost; i < size[0] + ghost; ++i)
                            visit(*staged++, cells(i, j, k));
            }
        }
    }

    detail::FieldShape shape_;
    std::size_t patch_values_ = 0;
    std::vector<std::size_t> starts_;  // of each box, unless all are patches
    detail::Buffer<Real> values_;
    std::vector<Real> staging_;
};

}  // namespace poisson_gravity::gpu
