// Between the caller's arrays and packed ones.
#pragma once

#include "detail/mesh/tiling.hpp"
#include "detail/strided_field.hpp"

namespace poisson_gravity::detail {

// An item is a piece, counted from `first`. A part takes a column of each component.
template <class Real>
struct CopyPatches {
    static constexpr int parts = patch_area;
    StridedField<const Real> from;
    StridedField<Real> to;
    Tiling tiling;
    std::size_t first;
    int components = 1;
    StridedField<const Real> blended{};  // with `from`, if it is present
    Real weight = 0;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const PatchCell at = tiling.cell(first + item, cell_of<patch_side>(part));
        const auto column_of = [&](const StridedField<const Real>& field, int component) {
            return read<patch_side>(&field.cube(at.patch, component)(at.i, at.j, at.k),
                                    field.strides.z);
        };
        for (int component = 0; component < components; ++component) {
            std::array<Real, patch_side> column = column_of(from, component);
            if (blended) {
                const std::array<Real, patch_side> other = column_of(blended, component);
                PG_UNROLL
                for (int k = 0; k < patch_side; ++k) column[k] += weight * (other[k] - column[k]);
            }
            PG_UNROLL
            for (int k = 0; k < patch_side; ++k)
                to.cube(at.patch, component)(at.i, at.j, at.k + k) = column[k];
        }
    }
};

}  // namespace poisson_gravity::detail
