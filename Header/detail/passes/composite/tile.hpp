// The formulas of the smoother's tile: a block and two layers around it, taken a row along x at a
// time. The inner layer is relaxed too, but for its eight corners, which stands in for exchanging
// ghost cells after every step. The rest keeps its interpolated values. Cells that the level lacks
// hold zero.
//
// Cells count from the block's first. `Enclosed` promises that the block has all its neighbours.
#pragma once

#include <array>

#include "detail/mesh/level_view.hpp"
#include "detail/numerics/interpolation.hpp"
#include "detail/pack.hpp"

namespace poisson_gravity::detail {

inline constexpr int tile_ghost = 2;
inline constexpr int tile_side = block_side + 2 * tile_ghost;
inline constexpr int coarse_tile_ghost = tile_ghost / 2 + 1;
inline constexpr int coarse_tile_side = octant_side + 2 * coarse_tile_ghost;

// The weights of the Jacobi steps started as Chebyshev's, and the rule as the parabola. Both were
// then tuned together on ragged and nested meshes. Other weights in every second cycle, or where a
// level ends, gain next to nothing. A fifth step saves 4% of the cycles, and costs more.
inline constexpr int smoothing_steps = 4;

PG_INLINE constexpr float step_weight(int step) {
    return std::array{0.533F, 0.743F, 1.149F, 2.178F}[step];
}

PG_INLINE constexpr InterpolationRule<float> correction_rule() { return {0.172F, 0.911F, -0.083F}; }

// The cells of the coarse tile, counted from its first, that a fine cell depends on.
PG_INLINE constexpr CoarseCells parents_of(int cell) {
    const int parent = (cell >> 1) + coarse_tile_ghost;
    const int toward = (cell & 1) != 0 ? 1 : -1;
    return {parent + toward, parent, parent - toward};
}

// Values that move 16 bytes at a time.
template <int Count>
struct alignas(16) Floats {
    float values[Count];

    PG_INLINE constexpr float& operator[](int index) { return values[index]; }
    PG_INLINE constexpr float operator[](int index) const { return values[index]; }
};

using RowValues = Floats<tile_side>;
using CoarseRow = Floats<coarse_tile_side>;

// Beyond the domain, the coarser level's correction is its own image.
PG_INLINE Image<int> coarse_image(const LevelStack& stack, const Surroundings& block, int axis,
                                  int cell) {
    const int side = int(cell >= 0);
    // It has no branch, so that the loads of a whole column are in flight at once.
    const bool is_outside = blocks_to(2 * cell) != 0;
    const bool on_face = block.on_domain_face(face_number(axis, side));
    const bool is_wall = face_at(stack.faces, axis, side) != GravityFace::mirror;
    const bool leaves = is_outside && on_face, turns = leaves && is_wall;
    return {leaves ? side * block_side - 1 - cell : cell, turns ? -1 : 1};
}

// Two cells of that correction along x. They count from the coarse tile's first, and i is even.
// `InDomain` promises that the block touches no face of the domain.
template <bool InDomain>
PG_INLINE Pack<float, 2> coarse_pair(const LevelStack& stack, const Surroundings& block, int i,
                                     int j, int k) {
    const auto image = [&](int axis, int cell) {
        cell -= coarse_tile_ghost;
        return InDomain ? Image<int>{cell, 1} : coarse_image(stack, block, axis, cell);
    };
    const Image<int> x = image(0, i), y = image(1, j), z = image(2, k);
    const auto [first, second] =
        load_pack<2>(stack.coarser.correction + block.coarse_index({x.cell & ~1, y.cell, z.cell}))
            .values;
    const auto sign = float(x.sign * y.sign * z.sign);
    const bool reversed = x.cell != i - coarse_tile_ghost;
    return {sign * (reversed ? second : first), sign * (reversed ? first : second)};
}

template <bool Enclosed>
PG_INLINE CoarseRow coarse_row(const LevelStack& stack, const Surroundings& block, int j, int k) {
    CoarseRow values;
    PG_UNROLL
    for (int i = 0; i < coarse_tile_side; i += 2) {
        const Pack<float, 2> pair = coarse_pair<Enclosed>(stack, block, i, j, k);
        values[i] = pair.values[0];
        values[i + 1] = pair.values[1];
    }
    return values;
}

// Interpolates along one axis, to this fine cell.
template <class CoarseAt>
PG_INLINE float refined_at(int cell, const CoarseAt& coarse_at) {
    const CoarseCells from = parents_of(cell);
    return correction_rule()(coarse_at(from.near), coarse_at(from.parent), coarse_at(from.far));
}

// The same for whole rows. Both children of a coarse row ask for the same rows in the same order,
// so a GPU reads them once.
template <class RowAt>
PG_INLINE CoarseRow blend_rows(int cell, const RowAt& row_at) {
    const int parent = parents_of(cell).parent;
    const CoarseRow lower = row_at(parent - 1), middle = row_at(parent), upper = row_at(parent + 1);
    InterpolationRule<float> rule = correction_rule();
    if ((cell & 1) != 0) rule = {rule.far_weight, rule.parent_weight, rule.near_weight};
    CoarseRow blended;
    PG_UNROLL
    for (int i = 0; i < coarse_tile_side; ++i) blended[i] = rule(lower[i], middle[i], upper[i]);
    return blended;
}

PG_INLINE RowValues refined_row(const CoarseRow& coarse) {
    RowValues values;
    PG_UNROLL
    for (int x = 0; x < tile_side; ++x)
        values[x] = refined_at(x - tile_ghost, [&](int parent) { return coarse[parent]; });
    return values;
}

// Fills the relaxed cells of a row, which are 1 to tile_side - 2.
template <bool Enclosed>
PG_INLINE void load_right_side(const LevelStack& stack, const Surroundings& block, int j, int k,
                               RowValues& right_side) {
    using Own = Floats<block_side>;
    const int middle = direction_of(0, blocks_to(j), blocks_to(k));
    const auto has = [&](int step) { return Enclosed || block.has(middle + step); };
    const auto cells = [&](int step) {
        const Address first{block.beside[middle + step], index_within_block(0, j, k)};
        return stack.level.residual + first.index();
    };
    const Own own = has(0) ? *reinterpret_cast<const Own*>(cells(0)) : Own{};
    PG_UNROLL
    for (int i = 0; i < block_side; ++i) right_side[tile_ghost + i] = own[i];
    right_side[tile_ghost - 1] = has(-1) ? cells(-1)[block_side - 1] : 0;
    right_side[tile_ghost + block_side] = has(1) ? cells(1)[0] : 0;
}

// Along one axis: lower * (the cell below) + upper * (the cell above) - own * itself.
struct LineWeights {
    float lower = 1;
    float upper = 1;
    float own = 2;
};

// The neighbour in the next block, for a cell at either end of a block.
PG_INLINE constexpr int next_outward(int cell) {
    return within_block(cell) == 0 ? cell - 1 : cell + 1;
}

// For a cell on this side of which the level ends.
PG_INLINE constexpr LineWeights weights_at_end(int side, GhostRule<float> rule) {
    const float inner = 1 + rule.inner_weight;
    return {side == 0 ? 0 : inner, side == 0 ? inner : 0, inner + rule.given_weight};
}

// `has_next` is whether the level has the cell's next_outward(). A wall may lie at any cell.
PG_INLINE LineWeights line_weights(const GravityFaces& faces, const Surroundings& block, int axis,
                                   int cell, bool has_next) {
    const GravityFace lower = faces[face_number(axis, 0)], upper = faces[face_number(axis, 1)];
    if (upper != GravityFace::periodic && cell == block.to_end[axis] - 1) {
        if (cell > 0 || !block.on_domain_face(face_number(axis, 0)))
            return weights_at_end(1, beside_wall<float>(upper));
        return {0, 0, between_two_walls(lower, upper)};
    }
    const int side = within_block(cell) == 0 ? 0 : 1;
    if (within_block(cell) != side * (block_side - 1) || has_next) return {};
    return weights_at_end(side, block.leaves_domain(axis, blocks_to(next_outward(cell)))
                                    ? beside_wall<float>(side == 0 ? lower : upper)
                                    : beside_coarse_leaf<float>());
}

// Of a cell that lies in the block at `direction`.
PG_INLINE LineWeights line_weights_in(const GravityFaces& faces, const Surroundings& block,
                                      int direction, int axis, int cell) {
    const int outward = direction_through(axis, int(within_block(cell) != 0));
    return line_weights(faces, block, axis, cell,
                        block.has(direction + outward - direction_of(0, 0, 0)));
}

// A single cell among mirrors has no equation. A GPU's exact division takes ten instructions.
template <class Value>
PG_INLINE Value inverse_or_zero(Value diagonal) {
#ifdef __CUDA_ARCH__
    return diagonal > 0 ? __fdividef(1, diagonal) : 0;
#else
    return diagonal > 0 ? 1 / diagonal : Value{};
#endif
}

// Along each axis, the cell below and the cell above.
template <class Value>
struct SixNeighbours {
    Value lower_x, upper_x, lower_y, upper_y, lower_z, upper_z;
};

// The value that would satisfy a cell's equation. `gain` is the inverse of its diagonal.
template <class Value>
PG_INLINE Value balanced_by(const SixNeighbours<Value>& weights, const SixNeighbours<Value>& n,
                            Value right_side, Value gain) {
    return (weights.lower_x * n.lower_x + weights.upper_x * n.upper_x +
            weights.lower_y * n.lower_y + weights.upper_y * n.upper_y +
            weights.lower_z * n.lower_z + weights.upper_z * n.upper_z - right_side) *
           gain;
}

// The same where the level ends nowhere near.
template <class Value>
PG_INLINE Value balanced_inside(const SixNeighbours<Value>& n, Value right_side) {
    return (n.lower_x + n.upper_x + n.lower_y + n.upper_y + n.lower_z + n.upper_z - right_side) *
           (1.0F / 6);
}

template <class Value>
PG_INLINE Value relaxed(Value value, Value balanced, float weight) {
    return value + weight * (balanced - value);
}

}  // namespace poisson_gravity::detail
