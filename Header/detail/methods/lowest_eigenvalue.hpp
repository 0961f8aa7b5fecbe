// Estimates from below the lowest eigenvalue of a level with one cell for each block, whose
// correction is zero beyond its fixed faces. Only counts are known, which all ranks share.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "detail/methods/composite_level.hpp"
#include "detail/numerics/stencil_weights.hpp"

namespace poisson_gravity::detail {

// With its mirror images, in a periodic domain. Lengths are in blocks.
struct ReflectedLevel {
    static constexpr double pi = std::numbers::pi;
    std::array<double, 3> periods{};  // the shortest first
    double volume;
    double fixed_area;

    ReflectedLevel(const BlockGrid& grid, const GravityFaces& faces, const LevelTotals& totals)
        : volume(double(totals.blocks)), fixed_area(double(totals.fixed_faces)) {
        for (int axis = 0; axis < 3; ++axis) {
            const bool reflects = face_at(faces, axis, 0) == GravityFace::mirror ||
                                  face_at(faces, axis, 1) == GravityFace::mirror;
            const int copies = reflects ? 2 : 1;
            periods[axis] = double(grid.extent[axis] * copies);
            volume *= copies;
            fixed_area *= copies;
        }
        std::ranges::sort(periods);
    }

    bool is_small() const { return 4 * volume <= periods[0] * periods[1] * periods[2]; }

    // A small one does no worse than a ball of its volume (Faber and Krahn), or than a rod or a
    // slab that goes all the way through.
    double by_volume() const {
        constexpr double bessel_zero = 2.405;
        const double ball = std::cbrt(3 * volume / (4 * pi));
        const double rod = std::sqrt(volume / (pi * periods[0]));
        const double slab = volume / (periods[0] * periods[1]);
        return std::pow(std::min({pi / ball, bessel_zero / rod, pi / slab}), 2);
    }

    // A large one drains into its holes, whose capacitance goes with the root of their area. The
    // way to them through a flat or a long domain adds to the resistance.
    double by_holes() const {
        const double width = std::max(periods[0], fixed_area / (pi * periods[0]));
        const double resistance =
            1 / (3.5 * std::sqrt(fixed_area)) +
            std::log(std::max(periods[1] / width, 1.0)) / (2 * pi * periods[0]) +
            (periods[2] - periods[1]) / (12 * periods[0] * periods[1]);
        return 1 / (resistance * volume);
    }
};

inline double lowest_eigenvalue(const LevelShape& shape, const GravityFaces& faces,
                                const LevelTotals& totals) {
    const ReflectedLevel level(shape.grid, faces, totals);
    const double of_whole_cubes =
        level.is_small() ? level.by_volume() : std::min(level.by_volume(), level.by_holes());
    // The slivers that padding leaves weigh more in the diagonal than in the sum.
    return std::min(of_whole_cubes / (shape.is_padded ? 2 : 1), 3.0) * weakest_share(shape.weights);
}

}  // namespace poisson_gravity::detail
