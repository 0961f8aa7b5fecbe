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
    BottomGrid bottom;
    ImageAxes bottom_axes;
    GreenFunction bottom_green;
    std::vector<AxisModes> bottom_modes;      // in its place, if a GPU has a small bottom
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
