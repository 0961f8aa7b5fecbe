// The transform that takes a domain with its images.
#pragma once

#include "detail/mesh/fft_line.hpp"
#include "detail/mesh/image_grid.hpp"

namespace poisson_gravity::detail {

// More empty space changes nothing.
inline int transform_length(const ImageAxis& axis) {
    return axis.open() ? convenient_length(axis.length()) : axis.length();
}

inline FftGrid grid_of(const ImageAxes& axes) {
    const auto [x, y, z] = axes;
    return padded_grid({x.span(), y.span(), z.span()},
                       {transform_length(x), transform_length(y), transform_length(z)},
                       {x.fold, y.fold, z.fold});
}

inline Fold fold_between(GravityFace lower, GravityFace upper) {
    if (lower == GravityFace::mirror) return Fold::even;
    if (lower == GravityFace::dirichlet) return Fold::odd;
    return upper == GravityFace::mirror ? Fold::even_at_end : Fold::none;
}

// Only our own transforms fold, so all lines must be such that any backend's can take them.
inline ImageAxes folded_if_possible(const ImageAxes& axes) {
    constexpr int longest_line = 2000;  // twice, in double, in the 64 kB that Turing gives a block
    ImageAxes folded = axes;
    for (ImageAxis& axis : folded) axis.fold = fold_between(axis.lower, axis.upper);
    const FftGrid grid = grid_of(folded);
    for (int axis = 0; axis < 3; ++axis)
        if (axes[axis].cells < 2 || grid.line(axis) > longest_line) return axes;
    return has_radices(grid) ? folded : axes;
}

}  // namespace poisson_gravity::detail
