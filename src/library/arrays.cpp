#include "src/library/arrays.hpp"

#include <cstdint>

#include "detail/batch_solver.hpp"
#include "detail/device_calls.hpp"
#include "detail/require.hpp"
#include "detail/strided_field.hpp"
#include "src/library/footprint.hpp"

namespace poisson_gravity::detail {
namespace {

constexpr auto input = ArraySpan::input;
constexpr auto output = ArraySpan::output;

bool starts_within(const ArraySpan& array, const ArraySpan& other) {
    return std::uintptr_t(array.first) - std::uintptr_t(other.first) < other.bytes;
}

// Arrays that are only read may share their memory.
void require_apart(const ArraySpan& a, const ArraySpan& b) {
    if (a.bytes == 0 || b.bytes == 0 || (a.use == input && b.use == input)) return;
    require(a.first != b.first, a, " and ", b, " are the same array");
    require(!starts_within(a, b) && !starts_within(b, a), a, " and ", b, " overlap: they take ",
            a.bytes, " and ", b.bytes, " bytes");
}

// The first few may be known to lie apart from one another.
void validate_spans(std::span<const ArraySpan> arrays, const Execution& execution,
                    std::size_t known = 0) {
    for (std::size_t later = known; later < arrays.size(); ++later)
        for (const ArraySpan& earlier : arrays.first(later)) require_apart(earlier, arrays[later]);
    if (execution.memory == Memory::device) require_on_device(arrays, execution);
}

}  // namespace

template <class Real>
void validate_arrays(const Batch<Real>& batch, const BatchConfig& config) {
    const std::size_t patches = batch.patches;
    const PatchGeometry geometry = config.geometry;
    const ArraySpan arrays[]{
        {"density", batch.density, patches * geometry.density_size(), input},
        {"coarse_potential", batch.coarse_potential, patches * geometry.coarse_size(), input},
        {"potential", batch.potential, patches * geometry.output_size(),
         solves(config.operation) ? output : input},
        {"fluid", batch.fluid, patches * geometry.fluid_size(), output},
        {"iterations", batch.iterations, patches, output},
        {"status", batch.status, patches, output}};
    validate_spans(arrays, config.execution);
}

template <class Real>
void validate_arrays(const HierarchyFields<Real>& fields, const FieldCounts& counts,
                     const Execution& execution) {
    const std::size_t patches = counts.patches_before[counts.levels];
    const auto field = [&](const char* name, const Real* first, const Strides& strides,
                           int components, int ghost, ArraySpan::Use use) {
        if (first == nullptr || patches == 0) return Footprint();
        return Footprint(name, first, or_packed(strides, counts.patch_size, components),
                         {patches, components, counts.patch_size, ghost, sizeof(Real)}, use);
    };
    const int ghost = fields.potential_ghost;
    const std::array grids{
        field("density", fields.density, fields.density_strides, 1, 0, input),
        field("potential", fields.potential, fields.potential_strides, 1, ghost, output),
        field("earlier_potential", fields.earlier_potential, fields.potential_strides, 1, ghost,
              input),
        field("acceleration", fields.acceleration, fields.acceleration_strides, 3, 0, output)};
    for (std::size_t later = 1; later < grids.size(); ++later)
        for (const Footprint& earlier : std::span(grids).first(later))
            earlier.require_apart_from(grids[later]);

    const std::size_t particles = fields.particles.count;
    const auto position = [&](int axis) {
        return ArraySpan("particles.position", fields.particles.position[axis], particles, input,
                         axis);
    };
    // A face of another kind leaves its array alone.
    const auto cells_if = [&](GravityFace kind, int face) {
        return counts.faces[face] == kind ? counts.face_cells[face] : 0;
    };
    const auto given = [&](int face) {
        return ArraySpan("face_potential", fields.face_potential[face],
                         cells_if(GravityFace::dirichlet, face), input, face);
    };
    const auto open = [&](int face) {
        return ArraySpan("open_face_potential", fields.open_face_potential[face],
                         cells_if(GravityFace::open, face), output, face);
    };
    const ArraySpan arrays[]{
        grids[0].span(),
        grids[1].span(),
        grids[2].span(),
        grids[3].span(),
        {"iterations", fields.iterations, patches, output},
        {"status", fields.status, patches, output},
        {"particles.mass", fields.particles.mass, particles, input},
        position(0),
        position(1),
        position(2),
        {"particle_potential", fields.particle_potential, particles, output},
        {"particle_acceleration", fields.particle_acceleration, 3 * particles, output},
        given(0),
        given(1),
        given(2),
        given(3),
        given(4),
        given(5),
        open(0),
        open(1),
        open(2),
        open(3),
        open(4),
        open(5)};
    validate_spans(arrays, execution, grids.size());

    // This one is on the host wherever the others are.
    const ArraySpan scale_factors("scale_factors", fields.scale_factors, counts.levels, input);
    for (const ArraySpan& array : arrays) require_apart(scale_factors, array);
}

template void validate_arrays(const Batch<float>&, const BatchConfig&);
template void validate_arrays(const Batch<double>&, const BatchConfig&);
template void validate_arrays(const HierarchyFields<float>&, const FieldCounts&, const Execution&);
template void validate_arrays(const HierarchyFields<double>&, const FieldCounts&, const Execution&);

}  // namespace poisson_gravity::detail
