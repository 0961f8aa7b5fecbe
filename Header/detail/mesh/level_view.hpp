// What the composite solve's passes see of its levels. Below the caller's root, it adds coarser
// levels of its own, which have negative numbers and carry only corrections.
#pragma once

#include <type_traits>

#include "detail/mesh/block_tree.hpp"
#include "detail/mesh/reach.hpp"
#include "detail/mesh/surroundings.hpp"
#include "detail/pack.hpp"

namespace poisson_gravity::detail {

// A block's face borders this many coarse cells.
inline constexpr int fluxes_per_face = octant_side * octant_side;
// Seen as a field whose planes are the faces.
inline constexpr Strides flux_strides{1, octant_side, fluxes_per_face, 0, 6 * fluxes_per_face};

PG_INLINE std::size_t flux_index(Slot slot, int face, int a, int b) {
    return (std::size_t(slot) * 6 + face) * fluxes_per_face + a + octant_side * b;
}

// Of a cell, by its index within its block.
PG_INLINE constexpr int octant_of_cell(int index) {
    const auto [i, j, k] = cell_of<block_side>(index);
    return octant_of({i / octant_side, j / octant_side, k / octant_side});
}

// Fields are [slot][z][y][x].
struct LevelView {
    LevelShape shape;
    const Surroundings* surroundings;
    const Slot* children;  // the finer level's index; null if all its cells count as leaves
    double* potential;
    // Cycles work in single precision, in units of SolveState::unit.
    float* residual;  // h^2 times the source, minus the left side
    float* correction;
    double* fluxes;       // [slot][face][fluxes_per_face]: what coarser leaves lose to the block
    double* face_values;  // the potential on the domain, where the level's blocks touch it

    // A GPU would otherwise wait for its lines one after the other.
    PG_INLINE const Surroundings& prefetched(std::size_t item) const {
        const Surroundings& block = surroundings[item];
        prefetch(&block.coord);
        prefetch(&block.beside[direction_of(0, 0, 0)]);
        prefetch(&block.present);
        return block;
    }

    PG_INLINE Slot child(Slot slot, int octant) const {
        return children != nullptr ? children[entry_of(slot, octant)] : no_slot;
    }

    // The potential for a double, and the correction for a float.
    template <class Value>
    PG_INLINE const Value* unknowns() const {
        if constexpr (std::is_same_v<Value, double>)
            return potential;
        else
            return correction;
    }

    PG_INLINE double& flux(Slot slot, int face, int a, int b) const {
        return fluxes[flux_index(slot, face, a, b)];
    }
};

// A level between its two neighbours. The finest one has an empty `finer`.
struct LevelStack {
    LevelView coarser;
    LevelView level;
    LevelView finer;
    GravityFaces faces;
    Discretisation discretisation;
    std::size_t all_blocks;  // of the level, on all ranks
};

}  // namespace poisson_gravity::detail
