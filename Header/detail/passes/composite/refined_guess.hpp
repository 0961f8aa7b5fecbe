// A refined level's first guess: cubics through the coarser level. Lines and parabolas leave a
// ripple whose residual misleads the first cycle, which is then as good as lost.
#pragma once

#include <array>

#include "detail/mesh/freshness.hpp"
#include "detail/passes/composite/oct.hpp"

namespace poisson_gravity::detail {

// An item is a block of the level, and a part is the octs of one line along x.
struct GuessFromCoarser {
    static constexpr int parts = octant_side * octant_side;
    LevelStack stack;
    FreshBlocks fresh;  // in a warm start, they alone need a guess

    static constexpr int radius = 2;  // in coarse cells
    static constexpr std::array reach{Reach{Halo::under, Region::coarse, radius, 1}};
    static constexpr int taps = 2 * radius + 1;
    using Weights = std::array<double, taps>;
    using Line = std::array<double, octant_side + 2 * radius>;  // of coarse cells along x

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Surroundings& block = stack.level.surroundings[item];
        if (fresh.is_warm() && !fresh.has(block.slot())) return;
        const Cell at = cell_of<octant_side>(part * octant_side);
        if (block.domain_faces == 0) return guess<false>(block, at[1], at[2]);
        guess<true>(block, at[1], at[2]);
    }

    template <bool AtFaces>
    PG_INLINE void guess(const Surroundings& block, int j, int k) const {
        const std::array<Line, 4> lines = refine_across<AtFaces>(block, j, k);
        PG_UNROLL
        for (int i = 0; i < octant_side; ++i) {
            const std::array along_x = children<AtFaces>(block, 0, i);
            OctValues<double> values{};
            PG_UNROLL
            for (int cell = 0; cell < 8; ++cell) {
                PG_UNROLL
                for (int tap = 0; tap < taps; ++tap)
                    values[cell] += along_x[cell % 2][tap] * lines[cell / 2][i + tap];
            }
            const Oct oct(block, {i, j, k});
            if constexpr (AtFaces) meet_face_values(oct, values);
            store_oct(stack.level.potential + oct.index(), values);
        }
    }

    // The four children of a line of coarse cells, along y and z.
    template <bool AtFaces>
    PG_INLINE std::array<Line, 4> refine_across(const Surroundings& block, int j, int k) const {
        const std::array along_y = children<AtFaces>(block, 1, j);
        const std::array along_z = children<AtFaces>(block, 2, k);
        std::array<Line, 4> lines{};
        for (int z = 0; z < taps; ++z) {
            std::array<Line, 2> in_plane{};
            PG_UNROLL
            for (int y = 0; y < taps; ++y) {
                const Line line = coarse_line<AtFaces>(block, j + y - radius, k + z - radius);
                add(in_plane[0], along_y[0][y], line);
                add(in_plane[1], along_y[1][y], line);
            }
            PG_UNROLL
            for (int child = 0; child < 4; ++child)
                add(lines[child], along_z[child / 2][z], in_plane[child % 2]);
        }
        return lines;
    }

    PG_INLINE static void add(Line& sum, double weight, const Line& line) {
        PG_UNROLL
        for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += weight * line[i];
    }

    // Cells beyond the domain have no weight, so any inside it may stand in for them.
    template <bool AtFaces>
    PG_INLINE Line coarse_line(const Surroundings& block, int j, int k) const {
        const auto inside = [&](int axis, int cell) {
            return AtFaces && block.leaves_domain(axis, blocks_to(2 * cell)) ? 0 : cell;
        };
        Line line;
        PG_UNROLL
        for (int i = 0; i < int(line.size()); i += 2) {
            const Pack<double, 2> pair = load_pack<2>(
                stack.coarser.potential +
                block.coarse_index({inside(0, i - radius), inside(1, j), inside(2, k)}));
            line[i] = pair.values[0];
            line[i + 1] = pair.values[1];
        }
        return line;
    }

    // The weights of the cells around this coarse one, for its lower and its upper child.
    template <bool AtFaces>
    PG_INLINE std::array<Weights, 2> children(const Surroundings& block, int axis, int cell) const {
        constexpr Weights lower{-5.0 / 128, 35.0 / 128, 105.0 / 128, -7.0 / 128, 0};
        std::array<Weights, 2> both{lower, {lower[4], lower[3], lower[2], lower[1], lower[0]}};
        if constexpr (AtFaces)
            for (int side = 0; side < 2; ++side)
                if (block.on_domain_face(face_number(axis, side)))
                    for (Weights& weights : both)
                        fold_back(weights, radius + side * (octant_side - 1) - cell, 1 - 2 * side,
                                  stack.faces[face_number(axis, side)]);
        return both;
    }

    // Beyond the tap at the domain's edge, cells are mirror images or continue a straight line.
    PG_INLINE static void fold_back(Weights& weights, int edge, int inward, GravityFace face) {
        for (int depth = 1, tap = edge - inward; 0 <= tap && tap < taps; ++depth, tap -= inward) {
            if (face == GravityFace::mirror) {
                weights[edge + inward * (depth - 1)] += weights[tap];
            } else {
                weights[edge] += (1 + depth) * weights[tap];
                weights[edge + inward] -= depth * weights[tap];
            }
            weights[tap] = 0;
        }
    }

    // A cell on a face lies a third of the way from the face to the next cell.
    PG_INLINE void meet_face_values(const Oct& oct, OctValues<double>& guess) const {
        for_each_face([&](auto axis, auto side) {
            const int face = face_number(axis, side);
            if (!oct.ends_block(axis, side) || !oct.block.on_domain_face(face) ||
                stack.faces[face] == GravityFace::mirror)
                return;
            const Quad<double> given = oct.wall_values(stack.level, axis, side);
            PG_UNROLL
            for (int spot = 0; spot < 4; ++spot)
                guess[oct_cell(axis, side, spot)] =
                    given[spot] + (guess[oct_cell(axis, 1 - side, spot)] - given[spot]) / 3;
        });
    }
};

}  // namespace poisson_gravity::detail
