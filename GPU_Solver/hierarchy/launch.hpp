// The kernels that solve a hierarchy.
#pragma once

#include "GPU_Solver/launch.hpp"
#include "detail/hierarchy/refined.hpp"

namespace poisson_gravity::gpu {

template <class Pass>
struct PassWork {
    Pass pass;
    std::size_t items;
};

// It takes a PassWork, and a thread for each part of each item.
template <class Pass>
Launch pass_launch();

// An item is a row of the transformed root grid, which a warp walks along.
template <class Real>
struct MultiplyModes {
    static constexpr int parts = 32;
    detail::RootGrid grid;
    Real* values;
    const Real* spectrum;

    struct alignas(2 * sizeof(Real)) Mode {
        Real real;
        Real imaginary;
    };

    PG_INLINE void operator()(std::size_t row, int part) const {
        Mode* __restrict__ modes = reinterpret_cast<Mode*>(values) + row * grid.modes(0);
        const Real* __restrict__ factors =
            spectrum + grid.spectrum_row(int(row % grid.length[1]), int(row / grid.length[1]));
        for (int kx = part; kx < grid.modes(0); kx += parts) {
            const Mode mode = modes[kx];
            modes[kx] = {factors[kx] * mode.real, factors[kx] * mode.imaginary};
        }
    }
};

template <class Real>
struct LevelWork {
    detail::RefinedLevel<Real> level;
    detail::SolverSettings<Real> settings;
    detail::SourceScale<Real> source_scale;
    LineTables<Real> tables;
};

// It takes a LevelWork, and a block for each patch. `reach` is that of the gradient, or 0 if no
// acceleration is wanted.
template <class Real>
Launch direct_level_launch(int reach);

}  // namespace poisson_gravity::gpu
