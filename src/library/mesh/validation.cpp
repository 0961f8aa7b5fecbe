#include <algorithm>
#include <cmath>

#include "detail/arithmetic.hpp"
#include "detail/require.hpp"
#include "src/library/mesh/layout.hpp"
#include "src/library/settings.hpp"

namespace poisson_gravity {
namespace detail {
namespace {

constexpr std::array axis_names{'x', 'y', 'z'};

void validate_axis(const Hierarchy& hierarchy, int axis) {
    const int cells = hierarchy.root_cells[axis];
    const int side = hierarchy.patch_size;
    require(cells >= side && cells <= max_root_cells && cells % side == 0, "the root level has ",
            cells, " cells along ", axis_names[axis], "; allowed: a multiple of ", side, " from ",
            side, " to ", max_root_cells);
}

void validate_gas_faces(const std::array<Boundary, 6>& gas) {
    for (int axis = 0; axis < 3; ++axis) {
        const Boundary lower = gas[2 * axis];
        const Boundary upper = gas[2 * axis + 1];
        for (const Boundary face : {lower, upper})
            require(Boundary::periodic <= face && face <= Boundary::vacuum,
                    "unknown boundary along ", axis_names[axis],
                    "; allowed: periodic, outflow, reflecting, diode, vacuum");
        require((lower == Boundary::periodic) == (upper == Boundary::periodic),
                "only one face along ", axis_names[axis], " is periodic; allowed: both or neither");
    }
}

void validate_for_patch_method(const GravityFaces& faces) {
    require(faces == all_faces(GravityFace::periodic) || faces == all_faces(GravityFace::open),
            "the patch method needs six periodic or six open gravity faces; the composite scheme "
            "solves these");
}

void validate_box(const Hierarchy& hierarchy) {
    validate_patch_size(hierarchy.patch_size);
    for (int axis = 0; axis < 3; ++axis) validate_axis(hierarchy, axis);
    require(hierarchy.gravity_faces.has_value(),
            "gravity_faces must be given: six of periodic, mirror, dirichlet and open");
    require(std::isfinite(hierarchy.root_cell_size) && hierarchy.root_cell_size > 0,
            "the root cell size is ", hierarchy.root_cell_size,
            "; allowed: a finite number above 0");
    require_within("the number of levels", hierarchy.levels.size(), std::size_t{1}, max_levels);
}

// Checks a mesh without starting threads.
struct SerialEngine {
    template <class Pass>
    void run(const Pass& pass, std::size_t items) const {
        for (std::size_t item = 0; item < items; ++item) pass(item, 0);
    }
    void clear(auto* array, std::size_t count, int value = 0) const {
        std::fill_n(array, count, value);
    }
    void write(auto* to, const auto* from, std::size_t count) const {
        std::copy_n(from, count, to);
    }
    void read(auto* to, const auto* from, std::size_t count) const { std::copy_n(from, count, to); }
};

}  // namespace

void validate_gravity_faces(const GravityFaces& faces) {
    for (int axis = 0; axis < 3; ++axis) {
        const GravityFace lower = faces[face_number(axis, 0)];
        const GravityFace upper = faces[face_number(axis, 1)];
        for (const GravityFace face : {lower, upper})
            require(GravityFace::periodic <= face && face <= GravityFace::open,
                    "unknown gravity face along ", axis_names[axis],
                    "; allowed: periodic, mirror, dirichlet, open");
        require((lower == GravityFace::periodic) == (upper == GravityFace::periodic),
                "only one gravity face along ", axis_names[axis],
                " is periodic; allowed: both or neither");
    }
    require(!has_face(faces, GravityFace::open) || !has_face(faces, GravityFace::dirichlet),
            "the gravity faces mix open and dirichlet; allowed: either, with periodic and mirror");
}

std::array<Boundary, 6> gas_faces(const Hierarchy& hierarchy) {
    std::array<Boundary, 6> gas = hierarchy.faces;
    for (int face = 0; face < 6; ++face)
        if (gas[face] == Boundary::automatic)
            gas[face] = (*hierarchy.gravity_faces)[face] == GravityFace::periodic
                            ? Boundary::periodic
                            : Boundary::outflow;
    return gas;
}

MeshFrame mesh_frame(const Hierarchy& hierarchy, Scheme scheme) {
    const bool composite = scheme == Scheme::composite || scheme == Scheme::automatic;
    validate_box(hierarchy);
    validate_gravity_faces(*hierarchy.gravity_faces);
    const std::array<Boundary, 6> gas = gas_faces(hierarchy);
    validate_gas_faces(gas);
    if (!composite) validate_for_patch_method(*hierarchy.gravity_faces);

    MeshFrame frame{{},
                    hierarchy.root_cell_size,
                    composite ? Nesting::touching_cells : Nesting::parents_neighbours,
                    *hierarchy.gravity_faces,
                    Tiling::of(hierarchy.patch_size)};
    // The patch method's levels wrap with the gas, and know no mirror.
    for (int face = 0; face < 6 && !composite; ++face)
        frame.faces[face] =
            gas[face] == Boundary::periodic ? GravityFace::periodic : GravityFace::open;
    for (int axis = 0; axis < 3; ++axis) {
        frame.root_box.extent[axis] = hierarchy.root_cells[axis] / patch_side;
        frame.root_box.wraps[axis] = frame.faces[2 * axis] == GravityFace::periodic;
    }
    return frame;
}

// Too many would overlap or lie outside, which is found later with their names.
void require_root_tiled(const MeshFrame& frame, std::size_t root_patches) {
    const std::size_t needed = frame.tiling.patches(frame.root_box.size());
    require(root_patches >= needed, "the root level has ", root_patches, " patches, but it takes ",
            needed, " to tile the box");
}

}  // namespace detail

void validate(const Hierarchy& hierarchy, Scheme scheme) {
    detail::MemorySpace space;
    const detail::SerialEngine engine;
    const detail::MeshFrame frame = detail::mesh_frame(hierarchy, scheme);
    detail::require_root_tiled(frame, hierarchy.levels[0].size());
    detail::Mesh(space, frame).replace(engine, 0, hierarchy.levels);
}

}  // namespace poisson_gravity
