#pragma once

#include <cassert>

#include "detail/portability.hpp"

namespace poisson_gravity::detail {

// Cells along one axis.
struct CellRange {
    int first;
    int end;

    PG_INLINE bool holds(int cell) const { return first <= cell && cell < end; }
};

// A cube of values, indexed (x, y, z). Every stencil takes any type with this call operator.
template <class Value>
class CubeView {
public:
    PG_INLINE CubeView(Value* values, int side) : CubeView(values, side, side, side * side) {}
    PG_INLINE CubeView(Value* values, int side, int row, int plane)
        : values_(values), side_(side), row_(row), plane_(plane) {}

    PG_INLINE Value& operator()(int i, int j, int k) const {
        assert(holds(i) && holds(j) && holds(k));
        // In this order, the cells of a column share one address and differ by constants.
        return (values_ + (i + j * row_))[k * plane_];
    }

private:
    PG_INLINE bool holds(int index) const { return 0 <= index && index < side_; }

    Value* values_;
    int side_;
    int row_;
    int plane_;
};

// Another view, with its origin moved along the diagonal.
template <class View>
struct ShiftedView {
    View view;
    int shift;

    PG_INLINE decltype(auto) operator()(int i, int j, int k) const {
        return view(i + shift, j + shift, k + shift);
    }
};

template <class View>
PG_INLINE ShiftedView<View> shifted(View view, int shift) {
    return {view, shift};
}

}  // namespace poisson_gravity::detail
