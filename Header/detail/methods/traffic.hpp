// Which of the caller's arrays a solve reads and writes on each level.
#pragma once

#include "detail/methods/engine.hpp"
#include "detail/strided_field.hpp"

namespace poisson_gravity::detail {

// A field that is not read or written there is absent.
template <class Real>
struct LevelInput {
    StridedField<const Real> density;
    StridedField<const Real> potential;
    StridedField<const Real> earlier_potential;
    StridedField<const Real> acceleration;
};

template <class Real>
struct Traffic {
    const HierarchyFields<Real>& fields;
    int patch_size;
    Levels levels;
    bool reads_coarser_density;

    int first_read() const { return levels.first > 0 ? levels.first - 1 : 0; }

    LevelInput<Real> input(int level) const {
        const bool under = level < levels.first;
        const auto when = [&](bool used, const Real* first, const Strides& strides,
                              int components) {
            return strided(used ? first : nullptr, strides, patch_size, components);
        };
        return {when(!under || reads_coarser_density, fields.density, fields.density_strides, 1),
                when(under || fields.warm_start, fields.potential, fields.potential_strides, 1),
                when(under, fields.earlier_potential, fields.potential_strides, 1),
                // A particle's cloud may reach into the coarser level.
                when(under && fields.particle_acceleration != nullptr, fields.acceleration,
                     fields.acceleration_strides, 3)};
    }

    StridedField<Real> potential() const {
        return strided(fields.potential, fields.potential_strides, patch_size);
    }
    StridedField<Real> acceleration() const {
        return strided(fields.acceleration, fields.acceleration_strides, patch_size, 3);
    }
};

template <class Real>
bool wants_samples(const HierarchyFields<Real>& fields) {
    return fields.particle_potential != nullptr || fields.particle_acceleration != nullptr;
}

// Whether a field's cubes of this side follow one another without gaps.
inline bool is_packed(const Strides& given, int components, int side) {
    const Strides found = or_packed(given, side, components);
    const Strides packed = block_strides(side, components);
    return found.x == packed.x && found.y == packed.y && found.z == packed.z &&
           found.patch == packed.patch && (components == 1 || found.component == packed.component);
}

}  // namespace poisson_gravity::detail
