// A refined level's first guess: cubics through the coarser level. Lines and parabolas leave a
// ripple whose residual misleads the first cycle, which is then as good as lost.
#pragma once

#include <array>

#include "detail/mesh/freshness.hpp"
#include "detail/passes/composite/oct.hpp"

namespace poisson_gravity::detail {

// An item is a block of the level. Its coarse cells become its own, an axis at a time.
struct GuessFromCoarser {
    static constexpr int threads = block_area;
    static constexpr int registers = 64;
    LevelStack stack;
    FreshBlocks fresh;  // in a warm start, they alone need a guess

    static constexpr int radius = 2;  // in coarse cells
    static constexpr std::array reach{Reach{Halo::under, Region::coarse, radius, 1}};
    static constexpr int taps = 2 * radius + 1;
    static_assert(octant_side + 2 * radius == block_side);
    using Weights = std::array<double, taps>;
    using Line = std::array<double, block_side>;

    struct Shared {
        double cells[block_side][block_side][block_side + 1];  // which spares bank conflicts

        PG_INLINE double& at(int axis, int normal, int spot) {
            const auto [i, j, k] = oriented(axis, normal, spot % block_side, spot / block_side);
            return cells[k][j][i];
        }
    };

    template <class Team>
    PG_INLINE void run(const Team& team, Shared& cube, std::size_t item) const {
        const Surroundings& block = stack.level.surroundings[item];
        if (fresh.is_warm() && !fresh.has(block.slot())) return;
        if (block.domain_faces == 0) {
            refine<false>(team, cube, block);
        } else {
            refine<true>(team, cube, block);
            meet_face_values(team, cube, block);
        }
        double* potential = stack.level.potential + Address{block.slot(), 0}.index();
        team.template each_cell<block_area, block_side>(
            [&](int spot, int k) { potential[spot + k * block_area] = cube.at(2, k, spot); });
    }

    template <bool AtFaces, class Team>
    PG_INLINE void refine(const Team& team, Shared& cube, const Surroundings& block) const {
        for_each_face([&](auto axis, auto side) {
            if (side == 1) return team.sync();
            team.share(block_area, [&](int spot) {
                Line line;
                if (axis == 0)
                    line = coarse_line<AtFaces>(block, spot % block_side - radius,
                                                spot / block_side - radius);
                PG_UNROLL
                for (int cell = 0; cell < block_side && axis > 0; ++cell)
                    line[cell] = cube.at(axis, cell, spot);
                PG_UNROLL
                for (int cell = 0; cell < block_side; ++cell) {
                    const Weights weights = weights_of<AtFaces>(block, axis, cell);
                    double sum = 0;
                    PG_UNROLL
                    for (int tap = 0; tap < taps; ++tap) sum += weights[tap] * line[cell / 2 + tap];
                    cube.at(axis, cell, spot) = sum;
                }
            });
        });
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

    // Of the coarse cells around this one's parent. Beyond the domain's edge, those are mirror
    // images or continue a straight line.
    template <bool AtFaces>
    PG_INLINE Weights weights_of(const Surroundings& block, int axis, int cell) const {
        constexpr Weights lower{-5.0 / 128, 35.0 / 128, 105.0 / 128, -7.0 / 128, 0};
        Weights weights =
            cell % 2 == 0 ? lower : Weights{lower[4], lower[3], lower[2], lower[1], lower[0]};
        const int side = cell / octant_side, inward = 1 - 2 * side;
        if (!AtFaces || !block.on_domain_face(face_number(axis, side))) return weights;
        const int edge = radius + side * (octant_side - 1) - cell / 2;
        PG_UNROLL
        for (int depth = 1; depth <= radius; ++depth) {
            const int tap = edge - inward * depth;
            if (tap < 0 || tap >= taps) continue;
            if (stack.faces[face_number(axis, side)] == GravityFace::mirror) {
                weights[edge + inward * (depth - 1)] += weights[tap];
            } else {
                weights[edge] += (1 + depth) * weights[tap];
                weights[edge + inward] -= depth * weights[tap];
            }
            weights[tap] = 0;
        }
        return weights;
    }

    // A cell on a face lies a third of the way from the face to the next cell.
    template <class Team>
    PG_INLINE void meet_face_values(const Team& team, Shared& cube,
                                    const Surroundings& block) const {
        for_each_face([&](auto axis, auto side) {
            const int face = face_number(axis, side);
            if (!block.on_domain_face(face) || stack.faces[face] == GravityFace::mirror) return;
            const double* given = stack.level.face_values + block.domain_face_start(face);
            const int last = side * (block_side - 1);
            team.share(block_area, [&](int spot) {
                cube.at(axis, last, spot) =
                    given[spot] + (cube.at(axis, last + 1 - 2 * side, spot) - given[spot]) / 3;
            });
            team.sync();
        });
    }
};

}  // namespace poisson_gravity::detail
