// The cells beyond the caller's open faces. It has no arrays for them, so a field's state keeps
// their potential. An item is a MarginBlock, counted from `first`, and a part is a cell.
#pragma once

#include "detail/mesh/block_field.hpp"
#include "detail/mesh/level_view.hpp"
#include "detail/passes/composite/state.hpp"

namespace poisson_gravity::detail {

struct MarginList {
    const MarginBlock* blocks;
    std::size_t first;
    Domain domain;

    PG_INLINE const MarginBlock& operator[](std::size_t item) const { return blocks[first + item]; }
    PG_INLINE Corner cell(std::size_t item, int part) const {
        return moved((*this)[item].corner, cell_of<block_side>(part));
    }
    PG_INLINE bool in_margin(std::size_t item, int part) const {
        return domain.in_margin(cell(item, part), (*this)[item].level);
    }
};

// Gives them the density that has no source.
template <class Real>
struct EmptyMargins {
    static constexpr int parts = block_cells;
    MarginList list;
    Real background;
    Real* density;  // of the level

    PG_INLINE void operator()(std::size_t item, int part) const {
        if (list.in_margin(item, part))
            density[Address{list[item].slot, part}.index()] = background;
    }
};

struct KeepMargins {
    static constexpr int parts = block_cells;
    MarginList list;
    const double* potential;
    double* kept;

    PG_INLINE void operator()(std::size_t item, int part) const {
        kept[(list.first + item) * block_cells + part] =
            potential[Address{list[item].slot, part}.index()];
    }
};

// The caller may have blended or corrected its potential since. A margin then follows the nearest
// given cell, so that the change has no step at the face.
template <class Real>
struct LoadMargins {
    static constexpr int parts = block_cells;
    MarginList list;
    const double* kept;
    bool follows;   // unless the level's boxes lack some cells
    bool is_guess;  // which a failed solve must not spoil
    const SolveState* state;
    double* potential;
    BlockField<Real> gathered;  // for ghost cells and particles; it may be absent

    PG_INLINE void operator()(std::size_t item, int part) const {
        if (!list.in_margin(item, part)) return;
        const MarginBlock& block = list[item];
        const auto [x, y, z] = list.domain.nearest_given(list.cell(item, part), block.level);
        const int nearest = index_within_block(x, y, z);
        const double now = potential[Address{list.blocks[block.inner].slot, nearest}.index()];
        double value = kept[(list.first + item) * block_cells + part];
        if (follows) value += now - kept[std::size_t(block.inner) * block_cells + nearest];
        // Without any source, LoadPotential has dropped the guess.
        if (is_guess && (state->all_zero || !std::isfinite(value))) value = now;
        potential[Address{block.slot, part}.index()] = value;
        const auto [i, j, k] = cell_of<block_side>(part);
        if (gathered) gathered(block.slot)(i, j, k) = Real(value);
    }
};

}  // namespace poisson_gravity::detail
