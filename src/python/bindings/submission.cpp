#include "src/python/bindings/submission.hpp"

#include <cstring>

#include "detail/require.hpp"

namespace poisson_gravity::python {

using detail::require;

Particles read_particles(Arguments& arguments, Arrays& arrays) {
    Particles particles;
    arguments.read("particles", particles.count);
    const auto count = std::int64_t(particles.count);
    particles.mass = arrays.packed<const double>("particle_mass", {count});
    if (const auto* x = arrays.packed<const double>("particle_position", {3 * count}))
        particles.position = {x, x + count, x + 2 * count};
    return particles;
}

template <class Real>
Submission<Real>::Submission(const HierarchySetup& setup, nb::object state, const nb::kwargs& given)
    : state_(std::move(state)), arguments_(given), arrays_(arguments_, setup.config.execution) {
    fields_.state = nb::cast<FieldState*>(state_);
    read_settings();
    read_scale_factors(setup.sizes.levels());

    bool as_boxes = false;
    std::optional<int> ghost;
    arguments_.read("as_boxes", as_boxes);
    arguments_.read("potential_ghost", ghost);
    const auto count = std::ssize(setup.sizes.all());
    if (as_boxes)
        read_boxes(setup.sizes.all(), ghost);
    else
        read_patches(count, setup.mesh.patch_size, ghost);
    fields_.iterations = arrays_.packed<std::int32_t>("iterations", {count});
    fields_.status =
        reinterpret_cast<PatchStatus*>(arrays_.packed<std::int32_t>("status", {count}));

    read_faces(setup.mesh);
    read_particle_fields();
    arguments_.require_all_taken();
}

template <class Real>
void Submission<Real>::read_settings() {
    arguments_.read_finite("G", fields_.gravitational_constant);
    arguments_.read("background_density", fields_.background_density);
    arguments_.read("density_floor", fields_.density_floor);
    arguments_.read("first_level", fields_.levels.first);
    std::optional<std::size_t> last;
    arguments_.read("last_level", last);
    fields_.levels.last = last.value_or(fields_.levels.last);
    arguments_.read("earlier_weight", fields_.earlier_weight);
    arguments_.read("warm_start", fields_.warm_start);
    arguments_.read("plain_source", fields_.plain_source);
    arguments_.read_composite_tolerance(fields_.tolerance);
    arguments_.read("absolute_tolerance", fields_.absolute_tolerance);
    arguments_.read("evaluate_only", fields_.evaluate_only);
    arguments_.read("average_face_gradients", fields_.average_face_gradients);
    arguments_.read("raises", raises_);
}

template <class Real>
void Submission<Real>::read_scale_factors(std::size_t levels) {
    std::vector<double> factors{1};
    arguments_.read("scale_factor", factors);
    require(factors.size() == 1 || factors.size() == levels, "scale_factor has ", factors.size(),
            " values; allowed: one, or one for each of the ", levels, " levels");
    scale_factors_ = factors.size() == 1 ? std::vector(levels, factors[0]) : factors;
    fields_.scale_factors = scale_factors_.data();
}

template <class Real>
void Submission<Real>::read_patches(std::int64_t count, int side, std::optional<int> ghost) {
    const auto density = arrays_.field<const Real>("density", {count, side});
    int& layers = fields_.potential_ghost;
    const auto potential = arrays_.field<Real>(
        "potential", {count, side, 1, ghost.value_or(0), ghost.value_or(max_potential_ghost)},
        &layers);
    const auto earlier =
        arrays_.field<const Real>("earlier_potential", {count, side, 1, layers, layers});
    require(
        !earlier.values || std::memcmp(&earlier.strides, &potential.strides, sizeof(Strides)) == 0,
        "earlier_potential must have the strides of the potential");
    const auto acceleration = arrays_.field<Real>("acceleration", {count, side, 3});
    fields_.density = density.values;
    fields_.density_strides = density.strides;
    fields_.potential = potential.values;
    fields_.potential_strides = potential.strides;
    fields_.earlier_potential = earlier.values;
    fields_.acceleration = acceleration.values;
    fields_.acceleration_strides = acceleration.strides;
}

template <class Real>
void Submission<Real>::read_boxes(std::span<const Corner> sizes, std::optional<int> ghost) {
    using Fields = BoxFields<Real>;
    boxes_.resize(sizes.size());
    fields_.boxes = boxes_.data();
    BoxArrays arrays(arguments_, arrays_, sizes);
    const auto read = [&](const char* name, auto member, const BoxExtras& extras) {
        return arrays.read(
            name, extras, [&](std::size_t box) -> auto& { return boxes_[box].*member; });
    };
    const BoxExtras any_ghost{.most_ghost = max_potential_ghost};
    read("density", &Fields::density, {});
    if (fields_.evaluate_only) {
        std::vector<BoxView<const Real>> given(sizes.size());
        arrays.read(
            "potential", any_ghost, [&](std::size_t box) -> auto& { return given[box]; });
        for (std::size_t box = 0; box < given.size(); ++box)  // the library only reads it
            boxes_[box].potential = {const_cast<Real*>(given[box].first), given[box].strides};
        fields_.potential_ghost = ghost.value_or(0);
    } else {
        fields_.potential_ghost =
            read("potential", &Fields::potential,
                 ghost ? BoxExtras{.least_ghost = *ghost, .most_ghost = *ghost} : any_ghost);
    }
    read("acceleration", &Fields::acceleration, {.components = 3});
    read("residual", &Fields::residual, {});
    read("earlier_potential", &Fields::earlier_potential, any_ghost);
    read("wall_values", &Fields::wall_values,
         {.least_ghost = 1, .most_ghost = max_potential_ghost});
    for (int axis = 0; axis < 3; ++axis)
        arrays.read(
            detail::text_of("face_gradient.along[", axis, "]"),
            {.staggered_axis = axis}, [&](std::size_t box) -> auto& {
                return boxes_[box].face_gradient[axis];
            });
}

template <class Real>
void Submission<Real>::read_faces(const Hierarchy& mesh) {
    for (int face = 0; face < 6; ++face) {
        Shape shape(mesh.root_cells.rbegin(), mesh.root_cells.rend());
        shape.erase(shape.begin() + (2 - face / 2));
        const std::string name = "face_potential[" + std::to_string(face) + "]";
        fields_.face_potential[face] = arrays_.packed<const Real>(name.c_str(), shape);
        require(
            !fields_.face_potential[face] || (*mesh.gravity_faces)[face] == GravityFace::dirichlet,
            name, " is given, but that face is not dirichlet");
    }
}

template <class Real>
void Submission<Real>::read_particle_fields() {
    fields_.particles = read_particles(arguments_, arrays_);
    const auto count = std::int64_t(fields_.particles.count);
    fields_.particle_potential = arrays_.packed<Real>("particle_potential", {count});
    fields_.particle_acceleration = arrays_.packed<Real>("particle_acceleration", {count, 3});
}

template class Submission<float>;
template class Submission<double>;

}  // namespace poisson_gravity::python
