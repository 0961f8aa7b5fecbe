// What a pass touches beyond the block that it works on. Each pass declares its reach, and the copy
// lists between ranks follow from those of a method's passes.
#pragma once

#include <array>
#include <climits>
#include <vector>

namespace poisson_gravity::detail {

// The copy lists of a level. Passes that name the same one share it, so one exchange serves them.
enum class Halo {
    beside,   // for stencils
    under,    // for interpolation to the finer level
    outputs,  // for particles and the caller's ghost cells
    octants,  // for averages of the finer level, which travel to the owner
    fluxes,   // of the finer level's blocks
    cubes,    // of CubeCycle
    images,   // for the padding of a level that is not whole blocks long
    tiles,    // for the polish
    walls,    // likewise: not a block's cells, but its face values
};
inline constexpr std::array all_halos{Halo::beside,  Halo::under,  Halo::outputs,
                                      Halo::octants, Halo::fluxes, Halo::cubes,
                                      Halo::images,  Halo::tiles,  Halo::walls};

// Seen from one block.
enum class Region {
    own,              // its cells
    face_neighbours,  // the first cell of each block across a face
    coarse,           // the coarser level's cells under it
    coarse_leaves,    // those across its faces, and the ring around them in their plane
    images,           // the cells of which its padding holds images
    finer_faces,      // the faces of finer blocks that its leaves touch, as flux_strides has them
};

struct Reach {
    Halo halo;
    Region region;
    int layers = 0;  // around Region::own or Region::coarse, or of Region::images
    // The pass runs on blocks of these levels.
    int first_level = INT_MIN;
    int last_level = INT_MAX;
    // Only on blocks that touch the edge of their level, or for Region::own, of the finer one.
    bool only_near_edges = false;
};

template <class... Passes>
std::vector<Reach> reach_of() {
    std::vector<Reach> all;
    (all.insert(all.end(), Passes::reach.begin(), Passes::reach.end()), ...);
    return all;
}

}  // namespace poisson_gravity::detail
