// The coarser level's correction on a smoother's tile, an axis at a time. It is compiled for each
// instruction set.
#pragma once

#include <array>

#include "CPU_Solver/level/tile_plane.hpp"
#include "detail/passes/composite/oct.hpp"

namespace poisson_gravity::cpu {

template <int vector_bytes>
class TileInterpolation {
public:
    using Plane = TilePlane<vector_bytes>;

    // It prefetches for `next`.
    PG_INLINE TileInterpolation(const detail::LevelStack& stack, const detail::Surroundings& block,
                                const detail::Surroundings& next) {
        std::array<Images, 3> images;
        for (int axis = 0; axis < 3; ++axis)
            for (int oct = 0; oct < octs; ++oct)
                images[axis][oct] =
                    detail::coarse_image(stack, block, axis, 2 * oct - detail::coarse_tile_ghost);
        alignas(64) const Lines shares = shares_along_x(images[0]);
        for (int z = 0; z < octs; ++z) {
            alignas(64) std::array<Lines, 2> rows;
            for (int y = 0; y < octs; ++y) {
                const detail::Image<int> j = images[1][y], k = images[2][z];
                std::array<const float*, octs> firsts;
                for (int x = 0; x < octs; ++x)
                    firsts[x] =
                        stack.coarser.correction +
                        block.coarse_index({images[0][x].cell & ~1, j.cell & ~1, k.cell & ~1});
                if (next.domain_faces == 0 && !next.is_padded()) prefetch(stack, next, y, z);
                along_x(firsts, shares, float(j.sign * k.sign), [&](int row) -> Line& {
                    return rows[(k.cell ^ row / 2) & 1][2 * y + ((j.cell ^ row) & 1)];
                });
            }
            along_y(rows[0], planes_[2 * z]);
            along_y(rows[1], planes_[2 * z + 1]);
        }
    }

    // Calls visit(first, vector) for all of the tile's plane k.
    template <class Visit>
    PG_INLINE void for_each_in(int k, const Visit& visit) const {
        const detail::CoarseCells z = detail::parents_of(k);
#pragma GCC unroll 7
        for (int first = 0; first < Plane::size; first += Plane::width)
            visit(first, blend(planes_[z.near].from(first), planes_[z.parent].from(first),
                               planes_[z.far].from(first)));
    }

private:
    static constexpr int coarse_side = detail::coarse_tile_side;
    static constexpr int octs = coarse_side / 2;
    using V = typename Plane::Vector;
    using Line = typename Plane::Line;
    using Lines = std::array<Line, coarse_side>;
    // Of each oct's first cell. An odd one tells that the oct is turned over.
    using Images = std::array<detail::Image<int>, octs>;

    PG_INLINE static V blend(V near, V parent, V far) {
        constexpr auto rule = detail::correction_rule();
        return rule(near, parent, far);
    }

    // What each cell of a coarse row gives to the cells of a fine one.
    static constexpr Lines plain_shares() {
        const auto rule = detail::correction_rule();
        Lines shares{};
        for (int x = 0; x < Plane::lanes; ++x) {
            const detail::CoarseCells from = detail::parents_of(Plane::cell_in_lane[x]);
            shares[from.near][x] = rule.near_weight;
            shares[from.parent][x] = rule.parent_weight;
            shares[from.far][x] = rule.far_weight;
        }
        return shares;
    }

    // The same for the cells in the order in which they are stored.
    PG_INLINE static Lines shares_along_x(const Images& images) {
        alignas(64) static constexpr Lines plain = plain_shares();
        Lines shares;
        for (int i = 0; i < coarse_side; ++i) {
            const detail::Image<int> image = images[i / 2];
            for (int x = 0; x < Plane::lanes; x += Plane::width)
                store(&shares[i][x],
                      float(image.sign) * load<V>(plain[i ^ (image.cell & 1)].values + x));
        }
        return shares;
    }

    PG_INLINE static void prefetch(const detail::LevelStack& stack,
                                   const detail::Surroundings& block, int y, int z) {
        constexpr int first = -detail::coarse_tile_ghost;
        for (const int i : {first, first + coarse_side - 1}) {
            const float* cell =
                stack.coarser.correction + block.coarse_index({i, first + 2 * y, first + 2 * z});
            __builtin_prefetch(cell, 0, 2);
            __builtin_prefetch(cell + detail::block_area, 0, 2);
        }
    }

    // The four rows of a line of octs.
    template <class LineOf>
    PG_INLINE static void along_x(const std::array<const float*, octs>& firsts, const Lines& shares,
                                  float sign, const LineOf& line_of) {
        constexpr int vectors = Plane::lanes / Plane::width;
        V sums[4][vectors]{};
#pragma GCC unroll 1
        for (int oct = 0; oct < octs; ++oct)
#pragma GCC unroll 8
            for (int cell = 0; cell < 8; ++cell) {
                const float value = firsts[oct][detail::pair_offset(cell / 2) + cell % 2];
#pragma GCC unroll 4
                for (int x = 0; x < vectors; ++x)
                    sums[cell / 2][x] +=
                        value * load<V>(shares[2 * oct + cell % 2].values + x * Plane::width);
            }
#pragma GCC unroll 4
        for (int row = 0; row < 4; ++row)
#pragma GCC unroll 4
            for (int x = 0; x < vectors; ++x)
                store(&line_of(row)[x * Plane::width], sign * sums[row][x]);
    }

    PG_INLINE static void along_y(const Lines& rows, Plane& plane) {
#pragma GCC unroll 12
        for (int j = -detail::tile_ghost; j < Plane::cells + detail::tile_ghost; ++j) {
            const detail::CoarseCells y = detail::parents_of(j);
            Line line;
            for (int x = 0; x < Plane::lanes; x += Plane::width)
                store(&line[x],
                      blend(load<V>(rows[y.near].values + x), load<V>(rows[y.parent].values + x),
                            load<V>(rows[y.far].values + x)));
            plane.set_row(j, line);
        }
    }

    std::array<Plane, coarse_side> planes_;
};

}  // namespace poisson_gravity::cpu
