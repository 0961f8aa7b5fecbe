#include <algorithm>
#include <cmath>

#include "detail/arithmetic.hpp"
#include "detail/require.hpp"
#include "src/library/mesh/caller_mesh.hpp"
#include "src/library/mesh/layout.hpp"
#include "src/library/settings.hpp"

namespace poisson_gravity {
namespace detail {
namespace {

constexpr std::array axis_names{'x', 'y', 'z'};

void validate_axis(const Hierarchy& hierarchy, int axis, int multiple) {
    const int cells = hierarchy.root_cells[axis];
    require(cells >= multiple && cells <= max_root_cells && cells % multiple == 0,
            "the root level has ", cells, " cells along ", axis_names[axis],
            "; allowed: ", multiple > 1 ? text_of("a multiple of ", multiple, " ") : "", "from ",
            multiple, " to ", max_root_cells);
    const double width = hierarchy.root_widths()[axis];
    require(std::isfinite(width) && width > 0, "the root cell size is ", width,
            "; allowed: a finite number above 0");
    require(std::isfinite(hierarchy.origin[axis]), "the origin is not finite");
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

void validate_for_patch_method(const Hierarchy& hierarchy) {
    const GravityFaces& faces = *hierarchy.gravity_faces;
    require(faces == all_faces(GravityFace::periodic) || faces == all_faces(GravityFace::open),
            "the patch method needs six periodic or six open gravity faces; the composite scheme "
            "solves these");
    require(std::ranges::count(hierarchy.ratios, 2) == std::ssize(hierarchy.ratios),
            "the patch method needs ratios of 2; the composite scheme takes 4 and 8 too");
    require(least_of(shortness(hierarchy.root_widths())) > 1 - 1e-12,
            "the patch method needs cubic cells; the composite scheme takes unequal widths");
}

void validate_domain(const Hierarchy& hierarchy, bool composite) {
    validate_patch_size(hierarchy.patch_size);
    for (int axis = 0; axis < 3; ++axis)
        validate_axis(hierarchy, axis, composite ? 1 : hierarchy.patch_size);
    require(hierarchy.gravity_faces.has_value(),
            "gravity_faces must be given: six of periodic, mirror, dirichlet and open");
    require(hierarchy.levels.empty() || hierarchy.boxes.empty(),
            "the hierarchy has both levels of patches and boxes; allowed: either");
    for (const int ratio : hierarchy.ratios)
        require(ratio == 2 || ratio == 4 || ratio == 8, "a ratio is ", ratio, "; allowed: 2, 4, 8");
    const Vector3 widths = hierarchy.root_widths();
    const double aspect = 1 / least_of(shortness(widths));
    require(aspect <= max_cell_aspect * (1 + 1e-6), "the cells are ", aspect,
            " times as long as they are wide; allowed: at most ", max_cell_aspect);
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
    std::array<Boundary, 6> gas = hierarchy.gas_faces;
    for (int face = 0; face < 6; ++face)
        if (gas[face] == Boundary::automatic)
            gas[face] = (*hierarchy.gravity_faces)[face] == GravityFace::periodic
                            ? Boundary::periodic
                            : Boundary::outflow;
    return gas;
}

MeshFrame mesh_frame(const Hierarchy& hierarchy, Scheme scheme) {
    const bool composite = solves_all_levels_at_once(scheme);
    validate_domain(hierarchy, composite);
    validate_gravity_faces(*hierarchy.gravity_faces);
    const std::array<Boundary, 6> gas = gas_faces(hierarchy);
    validate_gas_faces(gas);
    if (!composite) validate_for_patch_method(hierarchy);

    MeshFrame frame{{},
                    {hierarchy.root_cells, hierarchy.root_widths(), hierarchy.origin, {}},
                    composite ? Nesting::touching_cells : Nesting::parents_neighbours,
                    *hierarchy.gravity_faces,
                    composite ? Tiling{} : Tiling::of(hierarchy.patch_size)};
    // The patch method's levels wrap with the gas, and know no mirror.
    for (int face = 0; face < 6 && !composite; ++face)
        frame.faces[face] =
            gas[face] == Boundary::periodic ? GravityFace::periodic : GravityFace::open;
    for (int axis = 0; axis < 3; ++axis)
        frame.domain.wraps[axis] = frame.faces[2 * axis] == GravityFace::periodic;
    frame.root_grid = frame.domain.grid(0);
    return frame;
}

// Too many would overlap or lie outside, which is found later with their names.
void require_root_tiled(const BlockGrid& root_grid, Tiling tiling, std::size_t root_patches) {
    const std::size_t needed = tiling.patches(root_grid.size());
    require(root_patches >= needed, "the root level has ", root_patches, " patches, but it takes ",
            needed, " to tile the domain");
}

}  // namespace detail

void validate(const Hierarchy& hierarchy, Scheme scheme) {
    detail::MemorySpace space;
    const detail::SerialEngine engine;
    detail::CallerMesh mesh(hierarchy, scheme, nullptr);
    mesh.replace(0, detail::levels_of(hierarchy), [&](const detail::MeshUpdate& update) {
        detail::Mesh(space, mesh.frame().with(update.cover->margins))
            .replace(engine, 0, update.corners);
    });
}

}  // namespace poisson_gravity
