// The device's copy of one field that lives on the host: cubes without gaps between them.
#pragma once

#include <vector>

#include "GPU_API/runtime/stream.hpp"
#include "detail/mesh/buffer.hpp"
#include "detail/methods/traffic.hpp"

namespace poisson_gravity::gpu {

template <class Real>
class FieldCopy {
public:
    explicit FieldCopy(detail::Tiling tiling, int components = 1)
        : tiling_(tiling), components_(components) {}

    void resize(detail::MemorySpace& space, std::size_t patches, int ghost = 0) {
        values_.resize(space, patches * components_ * cubed(tiling_.side() + 2 * ghost));
        ghost_ = ghost;
    }

    Strides strides() const { return block_strides(side(), components_); }
    Real* first_own_cell() const {
        return values_.data() + ghost_ * (1 + side() + side() * side());
    }

    void make_room_for_gaps(const Strides& callers) {
        if (!lies_alike(callers)) staging_.reserve(values_.size());
    }

    // These two do nothing if the field is absent. One with gaps passes through a buffer on the
    // host, and waits for the stream.
    void upload(const detail::StridedField<const Real>& from, const detail::LevelShape& level,
                cudaStream_t stream) {
        if (!from) return;
        if (lies_alike(from.strides))
            return copy_async(start_of(level), start_of(from, level), size_of(level), stream);
        synchronize(stream);
        for_each_value(from, level, [](Real& staged, Real value) { staged = value; });
        copy_async(start_of(level), staging_.data(), size_of(level), stream);
    }

    void download(const detail::StridedField<Real>& to, const detail::LevelShape& level,
                  cudaStream_t stream) {
        if (!to) return;
        if (lies_alike(to.strides))
            return copy_async(start_of(to, level), start_of(level), size_of(level), stream);
        staging_.resize(size_of(level));
        copy_async(staging_.data(), start_of(level), size_of(level), stream);
        synchronize(stream);
        for_each_value(to, level, [](Real staged, Real& value) { value = staged; });
    }

private:
    int side() const { return tiling_.side() + 2 * ghost_; }
    bool lies_alike(const Strides& other) const {
        return detail::is_packed(other, components_, side());
    }

    std::size_t size_of(const detail::LevelShape& level) const {
        return tiling_.patches(level.patches) * strides().patch;
    }
    Real* start_of(const detail::LevelShape& level) const {
        return values_.data() + tiling_.patches(level.first) * strides().patch;
    }
    template <class Value>
    Value* start_of(const detail::StridedField<Value>& field,
                    const detail::LevelShape& level) const {
        return &field.cube(tiling_.patches(level.first))(-ghost_, -ghost_, -ghost_);
    }

    template <class Value, class Visit>
    void for_each_value(const detail::StridedField<Value>& field, const detail::LevelShape& level,
                        const Visit& visit) {
        staging_.resize(size_of(level));
        Real* staged = staging_.data();
        const int end = tiling_.side() + ghost_;
        for (std::size_t patch = tiling_.patches(level.first); patch < tiling_.patches(level.end());
             ++patch)
            for (int component = 0; component < components_; ++component) {
                const detail::StridedCube<Value> cube = field.cube(patch, component);
                for (int k = -ghost_; k < end; ++k)
                    for (int j = -ghost_; j < end; ++j)
                        for (int i = -ghost_; i < end; ++i) visit(*staged++, cube(i, j, k));
            }
    }

    detail::Tiling tiling_;
    int components_;
    int ghost_ = 0;
    detail::Buffer<Real> values_;
    std::vector<Real> staging_;
};

}  // namespace poisson_gravity::gpu
