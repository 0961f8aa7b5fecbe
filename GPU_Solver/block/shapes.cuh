// The shapes that the on-chip kernels are compiled for: a range of patch sizes, every ghost size.
#pragma once

#include <optional>

#include "GPU_Solver/launch.hpp"

namespace poisson_gravity::gpu {

// The part of the geometry that sets a kernel's loop bounds; gra_ghost stays a run-time value.
template <int Cells, int Ghost>
struct Shape {
    static constexpr int unknowns = PatchGeometry{Cells, Ghost}.density_side();
    static constexpr int coarse_side = PatchGeometry{Cells, Ghost}.coarse_side();
    PG_INLINE static constexpr PatchGeometry with_gra_ghost(int gra_ghost) {
        return {Cells, Ghost, gra_ghost};
    }
};

// Calls describe(Shape) for the compiled shape that matches, if there is one.
template <int Cells = 8, int MostCells = 16, int Ghost = 1, class Describe>
std::optional<Launch> for_shape(PatchGeometry geometry, Describe describe) {
    if (geometry.cells == Cells && geometry.pot_ghost == Ghost)
        return describe(Shape<Cells, Ghost>{});
    if constexpr (Ghost < 5)
        return for_shape<Cells, MostCells, Ghost + 1>(geometry, describe);
    else if constexpr (Cells < MostCells)
        return for_shape<2 * Cells, MostCells>(geometry, describe);
    else
        return std::nullopt;
}

template <class Argument>
const void* address_of(void (*kernel)(Argument)) {
    return reinterpret_cast<const void*>(kernel);
}

}  // namespace poisson_gravity::gpu
