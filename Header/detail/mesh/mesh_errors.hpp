// Puts a fault of a mesh into words.
#pragma once

#include <ostream>

#include "detail/mesh/indexing.hpp"
#include "detail/require.hpp"

namespace poisson_gravity::detail {

struct MeshError : Error {
    MeshError(int level, const std::string& message)
        : Error(ErrorKind::invalid_argument, message), level(level) {}

    int level;
};

struct PatchName {
    const LevelShape& level;
    std::size_t number;
    const Corner& corner;

    friend std::ostream& operator<<(std::ostream& out, const PatchName& patch) {
        return out << "patch " << patch.number << " of level " << patch.level.number
                   << ", at cell (" << patch.corner[0] << ", " << patch.corner[1] << ", "
                   << patch.corner[2] << "),";
    }
};

inline void require_few_enough(std::size_t patches, Tiling tiling) {
    const std::size_t most = tiling.patches(max_hierarchy_patches);
    require(patches <= most, "the hierarchy has ", patches, " patches; allowed: at most ", most);
}

[[noreturn]] inline void refuse(const PatchName& patch, const MeshFault& fault, Nesting nesting) {
    const BlockCoord& extent = patch.level.grid.extent;
    const int coarser = patch.level.number - 1;
    const Tiling tiling = patch.level.tiling;
    const auto lacking = [&](int axis) {
        return (fault.lacking[axis] >> tiling.bits) * tiling.side();
    };
    const auto refuse_if = [&](MeshFault::Rule rule, const auto&... parts) {
        if (fault.rule == rule) throw MeshError(patch.level.number, text_of(patch, parts...));
    };
    refuse_if(MeshFault::misaligned, " does not start at a multiple of ", tiling.side());
    refuse_if(MeshFault::outside, " lies outside the domain of ", extent[0] * block_side, " x ",
              extent[1] * block_side, " x ", extent[2] * block_side, " cells");
    refuse_if(MeshFault::overlaps, " overlaps patch ", tiling.patches(fault.other));
    refuse_if(MeshFault::orphan, " is not properly nested: it has no parent on level ", coarser);
    throw MeshError(patch.level.number, text_of(patch, " is not properly nested: ",
                                                nesting == Nesting::parents_neighbours
                                                    ? "its parent has no neighbour"
                                                    : "every coarse cell that touches it by a "
                                                      "face, an edge or a corner must exist, and "
                                                      "there is no patch",
                                                " at cell (", lacking(0), ", ", lacking(1), ", ",
                                                lacking(2), ") of level ", coarser));
}

}  // namespace poisson_gravity::detail
