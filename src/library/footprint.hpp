// The bytes that a strided field takes, which need not be contiguous.
#pragma once

#include <array>
#include <cstddef>

#include "detail/array_span.hpp"
#include "poisson_gravity/strides.hpp"

namespace poisson_gravity::detail {

struct FieldExtent {
    std::size_t patches;
    int components;
    std::array<int, 3> cells;
    int ghost;  // layers that are used
    int value_bytes;
};

class Footprint {
public:
    Footprint() = default;
    // Throws Error (invalid_argument) if a stride is negative or too large, if the strides leave no
    // room for the ghost layers, or if cells of an output coincide.
    Footprint(const char* name, const void* first_own_cell, const Strides& strides,
              const FieldExtent& extent, ArraySpan::Use use, std::ptrdiff_t box = -1);

    // From its first byte to its last.
    const ArraySpan& span() const { return span_; }

    // Throws if the two share a byte, unless both are only read.
    void require_apart_from(const Footprint& other) const;

    struct Axis {
        std::ptrdiff_t stride;  // in bytes
        std::ptrdiff_t steps;   // one less than the count
    };

private:
    bool lies_beside_in_each_plane(const Footprint& other) const;
    bool shares_a_byte_with(const Footprint& other) const;

    std::array<Axis, 6> axes_{};  // a value's bytes, x, y, z, component, patch
    ArraySpan span_;
};

}  // namespace poisson_gravity::detail
