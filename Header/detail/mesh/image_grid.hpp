// Any domain becomes periodic once it is joined with its images, so that one FFT serves all faces.
// Along one axis, with > for the domain and < for its reflection:
//
//   periodic             |>|                  mirror, dirichlet    |>|-<|->|<|
//   mirror, mirror       |>|<|                open, open           |>|0|
//   dirichlet twice      |>|-<|               mirror, open         |<|>|0|0|
//
// A folded axis leaves out the half that is a reflection of the other.
#pragma once

#include <array>

#include "detail/mesh/fft_grid.hpp"
#include "detail/numerics/faces.hpp"

namespace poisson_gravity::detail {

struct ImageAxis {
    int cells;  // of the domain
    GravityFace lower;
    GravityFace upper;
    Fold fold = Fold::none;

    PG_INLINE bool open() const { return lower == GravityFace::open || upper == GravityFace::open; }

    // Of the transform; along an open axis, its least. A single cell has too short a one for its
    // ghost cells, or for any transform.
    PG_INLINE int length() const {
        if (lower == GravityFace::periodic) return cells > 1 ? cells : 2;
        return lower != upper || (open() && cells == 1) ? 4 * cells : 2 * cells;
    }

    // The cells that hold a source or a result. An open face keeps its ghost cell.
    PG_INLINE int span() const {
        return (open() ? length() / 2 + 2 : length()) / (fold == Fold::none ? 1 : 2);
    }

    // Where the domain starts.
    PG_INLINE int offset() const {
        if (lower == GravityFace::open) return 1;
        return open() && fold == Fold::none ? 1 + cells : 0;
    }

    PG_INLINE Image<int> image_at(int index) const {
        return image_of(index - offset(), cells, lower, upper);
    }
};

using ImageAxes = std::array<ImageAxis, 3>;

inline std::array<int, 3> offsets_of(const ImageAxes& axes) {
    return {axes[0].offset(), axes[1].offset(), axes[2].offset()};
}

PG_INLINE std::size_t face_cells(const ImageAxes& axes, int face) {
    return std::size_t(axes[first_tangent(face / 2)].cells) * axes[second_tangent(face / 2)].cells;
}

inline ImageAxes image_axes(const std::array<int, 3>& cells, const GravityFaces& faces) {
    ImageAxes axes{};
    for (int axis = 0; axis < 3; ++axis)
        axes[axis] = {cells[axis], faces[face_number(axis, 0)], faces[face_number(axis, 1)]};
    return axes;
}

}  // namespace poisson_gravity::detail
