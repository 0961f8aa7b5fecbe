// All that the host works out for a composite solve. No regrid changes it.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "detail/mesh/fft_grid.hpp"
#include "detail/mesh/image_grid.hpp"
#include "detail/mesh/mesh.hpp"
#include "detail/mesh/tile_shape.hpp"
#include "detail/passes/composite/small_bottom.hpp"
#include "detail/passes/tables/surroundings.hpp"
#include "detail/ranks/partition.hpp"

namespace poisson_gravity::detail {

struct CompositeLayout {
    MeshFrame frame;
    ImageAxes root_axes;
    int added_levels;
    // An FFT solves the bottom.
    BottomGrid bottom;
    ImageAxes bottom_axes;
    GreenFunction bottom_green;
    std::vector<AxisModes> bottom_modes;      // which stand in for it, unless there are none
    std::optional<GreenFunction> root_green;  // where a transform can solve the root
    TileShape tiles;
    Sharing sharing;

    bool shares_bottom() const { return sharing.gathered < -added_levels - 1; }
};

inline bool has_face(const GravityFaces& faces, GravityFace kind) {
    return std::find(faces.begin(), faces.end(), kind) != faces.end();
}

inline bool fixes_potential(const GravityFaces& faces) {
    return has_face(faces, GravityFace::open) || has_face(faces, GravityFace::dirichlet);
}

}  // namespace poisson_gravity::detail
