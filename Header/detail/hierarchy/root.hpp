// The root level is a convolution, which each backend does by FFT. Periodic and isolated gravity
// differ only in the size of the grid and in the spectrum.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "detail/hierarchy/halos.hpp"
#include "detail/hierarchy/output.hpp"
#include "detail/stencils.hpp"

namespace poisson_gravity::detail {

// The source fills the low corner of the grid, and zeros the rest. It is transformed in place, so a
// row has room for the complex modes of its real values.
struct RootGrid {
    std::array<int, 3> cells;   // of the source
    std::array<int, 3> length;  // of the transforms

    PG_INLINE int modes(int axis) const { return length[axis] / 2 + 1; }
    PG_INLINE std::size_t row_size() const { return 2 * std::size_t(modes(0)); }
    PG_INLINE std::size_t plane_size() const { return row_size() * length[1]; }

    // The spectrum is real, and even along each axis, so one octant of it is stored.
    PG_INLINE std::size_t spectrum_size() const {
        return std::size_t(modes(0)) * modes(1) * modes(2);
    }
    PG_INLINE std::size_t spectrum_row(int ky, int kz) const {
        return (std::size_t(std::min(kz, length[2] - kz)) * modes(1) +
                std::min(ky, length[1] - ky)) *
               modes(0);
    }
};

inline RootGrid root_grid(const Hierarchy& hierarchy) {
    RootGrid grid{hierarchy.root_cells, hierarchy.root_cells};
    if (hierarchy.root_gravity == RootGravity::isolated)
        for (int& length : grid.length) length *= 2;
    return grid;
}

// What turns the modes of K h^2 rho into those of the potential, normalisation included.
std::vector<double> root_spectrum(const Hierarchy& hierarchy, const HierarchyConfig& config);

// The root's passes visit its places in array order, whatever the order of the patches.
struct RootLayout {
    RootGrid grid;
    LevelBox box;
    const Slot* patch_at;

    PG_INLINE Place place(std::size_t item) const {
        const unsigned row = unsigned(item) / unsigned(box.extent[0]);
        return {unsigned(item) % unsigned(box.extent[0]), row % unsigned(box.extent[1]),
                row / unsigned(box.extent[1])};
    }

    PG_INLINE static std::size_t item_of(const LevelBox& box, const Place& place) {
        return place[0] + box.extent[0] * (place[1] + box.extent[1] * place[2]);
    }

    PG_INLINE std::size_t grid_index(std::size_t item, int cell) const {
        const Place first = place(item);
        const Cell at = cell_of<patch_side>(cell);
        return (first[2] * patch_side + at[2]) * grid.plane_size() +
               (first[1] * patch_side + at[1]) * grid.row_size() + first[0] * patch_side + at[0];
    }
};

// Gathering and scattering move runs of 4 cells along x: the longest that always lie in one patch.
inline constexpr int run_cells = 4;

template <class Real>
struct GatherRoot {
    static constexpr int parts = patch_cells / run_cells;
    RootLayout root;
    const Real* density;
    Real background;
    SourceScale<Real> scale;
    Real* grid;
    LevelOutput<Real> output;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const std::size_t patch = root.patch_at[item];
        const Real* from = density + patch * patch_cells + part * run_cells;
        Real* to = grid + root.grid_index(item, part * run_cells);
        PG_UNROLL
        for (int i = 0; i < run_cells; ++i) to[i] = scale(from[i] - background);
        if (part == 0) output.report_exact(patch, false);
    }
};

template <class Real>
struct ScatterRoot {
    static constexpr int parts = patch_cells / run_cells;
    RootLayout root;
    const Real* grid;
    LevelOutput<Real> output;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Real* from = grid + root.grid_index(item, part * run_cells);
        const std::size_t patch = root.patch_at[item];
        HealthCheck<Real> health;
        PG_UNROLL
        for (int i = 0; i < run_cells; ++i)
            output.store_potential(patch, part * run_cells + i, from[i], health);
        output.report(patch, health);
    }
};

// Beyond a non-periodic face it sees the parabola that the refined levels see.
template <class Real>
struct DifferentiateRoot {
    static constexpr int parts = patch_cells;
    RootLayout root;
    LevelOutput<Real> output;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const Place place = root.place(item);
        const std::size_t patch = root.patch_at[item];
        const Real* own = output.potential + patch * patch_cells;
        const auto phi = [&](int i, int j, int k) {
            if (i >> 3 != 0) return outside(place, own, 0, i, cell_index(0, j, k));
            if (j >> 3 != 0) return outside(place, own, 1, j, cell_index(i, 0, k));
            if (k >> 3 != 0) return outside(place, own, 2, k, cell_index(i, j, 0));
            return own[cell_index(i, j, k)];
        };
        HealthCheck<Real> health;
        output.store_acceleration(patch, part, phi, health);
        output.report(patch, health);
    }

    // A cell past the end of the line that runs along `axis` from the patch's cell `start`.
    PG_INLINE Real outside(Place place, const Real* own, int axis, int cell, int start) const {
        const int stride = cell_index(axis == 0, axis == 1, axis == 2);
        place[axis] += cell >> 3;
        place = root.box.wrapped(place);
        if (place[axis] < 0 || place[axis] == root.box.extent[axis])
            return Real(extrapolate(cell, [&](int at) { return own[start + at * stride]; }));
        const std::size_t next = root.patch_at[RootLayout::item_of(root.box, place)];
        return output.potential[next * patch_cells + start + (cell & 7) * stride];
    }
};

}  // namespace poisson_gravity::detail
