// A field in a caller's array, indexed through its strides.
#pragma once

#include <cstddef>

#include "detail/portability.hpp"
#include "poisson_gravity/strides.hpp"

namespace poisson_gravity::detail {

// The caller's strides or, if all are zero, those of packed cubes of this side.
constexpr Strides or_packed(const Strides& given, int side, int components = 1) {
    const bool packed = (given.x | given.y | given.z | given.component | given.patch) == 0;
    return packed ? block_strides(side, components) : given;
}

// One component of one box or block, indexed (x, y, z) like a CubeView. Ghost cells may be
// negative.
template <class Value>
struct CellView {
    Value* origin;
    std::ptrdiff_t x, y, z;

    PG_INLINE Value& operator()(std::ptrdiff_t i, std::ptrdiff_t j, std::ptrdiff_t k) const {
        return origin[i * x + j * y + k * z];
    }
};

template <class Value>
struct StridedField {
    Value* first = nullptr;  // own cell of the first patch; null if the field is absent
    Strides strides;         // never all zero: see or_packed()

    PG_INLINE explicit operator bool() const { return first != nullptr; }

    PG_INLINE CellView<Value> cube(std::size_t patch, int component = 0) const {
        return {first + std::ptrdiff_t(patch) * strides.patch + component * strides.component,
                strides.x, strides.y, strides.z};
    }
};

template <class Value>
constexpr StridedField<Value> strided(Value* first, const Strides& given, int side,
                                      int components = 1) {
    return {first, or_packed(given, side, components)};
}

}  // namespace poisson_gravity::detail
