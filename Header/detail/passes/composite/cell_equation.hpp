// The equation of one cell of the smoother's tile, in as few registers as its kind allows. A cell
// that the level lacks has no gain.
#pragma once

#include "detail/passes/composite/tile.hpp"

namespace poisson_gravity::detail {

// At an edge, the level ends at faces of blocks. In a padded tile, a wall may lie at any cell.
enum class TileKind { enclosed, at_edge, padded };

template <TileKind Kind>
struct CellEquation {
    PG_INLINE static CellEquation of(const GravityFaces&, const Surroundings&, const Cell&) {
        return {};
    }
    PG_INLINE float balanced(const SixNeighbours<float>& around, float right_side) const {
        return balanced_inside(around, right_side);
    }
};

// Cells that the level lacks hold zero, so both neighbours along an axis can have one weight.
template <>
struct CellEquation<TileKind::at_edge> {
    float weights[3];
    float gain;

    PG_INLINE static CellEquation of(const GravityFaces& faces, const Surroundings& block,
                                     const Cell& cell) {
        const int direction = direction_to(cell);
        const unsigned present = block.present, walls = block.domain_faces;
        CellEquation found{};
        float diagonal = 0;
        PG_UNROLL
        for (int axis = 2; axis >= 0; --axis) {
            const int side = int(within_block(cell[axis]) != 0);
            const int next = direction + direction_through(axis, side) - direction_of(0, 0, 0);
            const bool ends =
                within_block(cell[axis]) == side * (block_side - 1) && (present >> next & 1) == 0;
            const bool on_wall =
                blocks_to(cell[axis]) == 0 && (walls >> face_number(axis, side) & 1) != 0;
            const bool is_mirror = face_at(faces, axis, side) == GravityFace::mirror;
            // Selections of constants, where a GPU would branch round anything more.
            const auto pick = [&](float LineWeights::*weight) {
                constexpr LineWeights inside;
                constexpr LineWeights at_leaves = weights_at_end(0, beside_coarse_leaf<float>());
                constexpr LineWeights at_mirror =
                    weights_at_end(0, beside_wall<float>(GravityFace::mirror));
                constexpr LineWeights at_wall =
                    weights_at_end(0, beside_wall<float>(GravityFace::dirichlet));
                const float a = inside.*weight, b = at_leaves.*weight, c = at_mirror.*weight,
                            d = at_wall.*weight;
                return !ends ? a : !on_wall ? b : is_mirror ? c : d;
            };
            found.weights[axis] = pick(&LineWeights::upper);
            diagonal += pick(&LineWeights::own);
        }
        found.gain = block.has(direction) ? inverse_or_zero(diagonal) : 0;
        return found;
    }

    PG_INLINE float balanced(const SixNeighbours<float>& n, float right_side) const {
        return (weights[0] * (n.lower_x + n.upper_x) - right_side +
                weights[1] * (n.lower_y + n.upper_y) + weights[2] * (n.lower_z + n.upper_z)) *
               gain;
    }
};

template <>
struct CellEquation<TileKind::padded> {
    SixNeighbours<float> weights;
    float gain;

    PG_INLINE static CellEquation of(const GravityFaces& faces, const Surroundings& block,
                                     const Cell& cell) {
        const int direction = direction_to(cell);
        const auto along = [&](int axis) {
            return line_weights_in(faces, block, direction, axis, cell[axis]);
        };
        const LineWeights x = along(0), y = along(1), z = along(2);
        return {{x.lower, x.upper, y.lower, y.upper, z.lower, z.upper},
                block.has(direction) ? inverse_or_zero(x.own + y.own + z.own) : 0};
    }

    PG_INLINE float balanced(const SixNeighbours<float>& around, float right_side) const {
        return balanced_by(weights, around, right_side, gain);
    }
};

}  // namespace poisson_gravity::detail
