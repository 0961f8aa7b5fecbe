// Translates the C interface's structs. Everything here throws Error (invalid_argument) for a null
// pointer, an impossible struct_size or an unknown constant.
#pragma once

#include <algorithm>
#include <cstring>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "detail/require.hpp"
#include "poisson_gravity/poisson_gravity.h"
#include "poisson_gravity/poisson_gravity.hpp"

struct pg_field_state : poisson_gravity::FieldState {};

namespace poisson_gravity::detail {

template <class T>
T& required(T* pointer, const char* name) {
    if (!pointer) fail(ErrorKind::invalid_argument, name, " is null");
    return *pointer;
}

template <class T>
std::optional<T> unless_default(T value) {
    if (value == static_cast<int>(PG_DEFAULT)) return std::nullopt;
    return value;
}

// Fills as much of the caller's struct as both sides know.
template <class Struct>
void write_struct(Struct* to, std::size_t size, Struct values) {
    values.struct_size = size;
    if (to) std::memcpy(to, &values, std::min(size, sizeof values));
}

// Each C constant has the number of its C++ enumerator.
template <class Enum>
struct Constant {
    consteval Constant(int c_number, Enum cpp_value) : number(c_number) {
        if (c_number != static_cast<int>(cpp_value)) throw "the C and C++ constants differ";
    }
    int number;
};

template <class Enum>
Enum checked(const char* name, std::int32_t number, std::initializer_list<Constant<Enum>> allowed) {
    for (const auto& constant : allowed)
        if (constant.number == number) return static_cast<Enum>(number);
    std::string choices;
    for (const auto& constant : allowed)
        choices += (choices.empty() ? "" : ", ") + std::to_string(constant.number);
    fail(ErrorKind::invalid_argument, name, " is ", number, "; allowed: ", choices);
}

// The caller's struct, completed with defaults for the members that its version lacks.
template <class Struct>
Struct complete(const Struct* given, void (*init)(Struct*, std::size_t), const char* name) {
    std::size_t size = 0;
    std::memcpy(&size, &required(given, name), sizeof size);
    require(size > 0 && size <= sizeof(Struct) && size % alignof(Struct) == 0, name,
            " has struct_size ", size, "; fill it with ", name,
            "_init, and use a header that is no newer than the library");
    Struct result{};
    init(&result, sizeof result);
    std::memcpy(&result, given, size);
    return result;
}

pg_batch_config completed(const pg_batch_config* config);
pg_batch completed(const pg_batch* batch);
pg_hierarchy_config completed(const pg_hierarchy_config* config);
pg_hierarchy_fields completed(const pg_hierarchy_fields* fields);

constexpr Strides to_strides(const pg_strides& given) {
    return {given.x, given.y, given.z, given.component, given.patch};
}

bool is_double(std::int32_t precision);
Placement to_placement(std::int32_t placement);
BatchConfig to_batch_config(const pg_batch_config& config, const pg_options* options);
std::vector<std::vector<Corner>> to_levels(std::size_t count, const std::size_t* level_patches,
                                           const std::int64_t* corners);
std::vector<std::vector<Box>> to_levels(std::size_t count, const std::size_t* level_boxes,
                                        const pg_box* boxes);
Execution to_execution(const pg_options* options);
KickConfig to_kick_config(std::int32_t cells, const pg_options* options);
Hierarchy to_hierarchy(const pg_hierarchy_config& config);
HierarchyConfig to_hierarchy_config(const pg_hierarchy_config& config, const pg_options* options);

template <class Real>
Batch<Real> to_batch(const pg_batch& batch) {
    return {.patches = batch.patches,
            .cell_size = batch.cell_size,
            .poisson_coefficient = batch.poisson_coefficient,
            .time_step = batch.time_step,
            .density = static_cast<const Real*>(batch.density),
            .coarse_potential = static_cast<const Real*>(batch.coarse_potential),
            .potential = static_cast<Real*>(batch.potential),
            .fluid = static_cast<Real*>(batch.fluid),
            .iterations = batch.iterations,
            .status = reinterpret_cast<PatchStatus*>(batch.status)};
}

// From a list for each field to the fields of each box. Returns null if there is no list.
template <class Real>
const BoxFields<Real>* to_box_fields(const pg_hierarchy_fields& fields, std::size_t boxes,
                                     std::vector<BoxFields<Real>>& storage) {
    storage.clear();
    const auto take = [&](const auto* views, const auto& member_of) {
        if (views == nullptr) return;
        storage.resize(boxes);
        for (std::size_t box = 0; box < boxes; ++box) {
            auto& view = std::invoke(member_of, storage[box]);
            view = {static_cast<decltype(view.first)>(views[box].values),
                    to_strides(views[box].strides)};
        }
    };
    using Fields = BoxFields<Real>;
    take(fields.box_density, &Fields::density);
    take(fields.box_potential, &Fields::potential);
    take(fields.box_acceleration, &Fields::acceleration);
    for (int axis = 0; axis < 3; ++axis)
        take(
            fields.box_face_gradient[axis], [axis](Fields & box) -> auto& {
                return box.face_gradient[axis];
            });
    take(fields.box_residual, &Fields::residual);
    take(fields.box_earlier_potential, &Fields::earlier_potential);
    take(fields.box_wall_values, &Fields::wall_values);
    return storage.empty() ? nullptr : storage.data();
}

// The result points into `storage`.
template <class Real>
HierarchyFields<Real> to_fields(const pg_hierarchy_fields& fields, std::size_t boxes,
                                std::vector<BoxFields<Real>>& storage) {
    const auto& position = fields.particle_position;
    HierarchyFields<Real> result{
        .gravitational_constant = fields.gravitational_constant,
        .scale_factors = fields.scale_factors,
        .background_density = fields.background_density,
        .density_floor = fields.density_floor,
        .density = static_cast<const Real*>(fields.density),
        .particles = {.count = fields.particles,
                      .mass = fields.particle_mass,
                      .position = {position[0], position[1], position[2]}},
        .potential = static_cast<Real*>(fields.potential),
        .acceleration = static_cast<Real*>(fields.acceleration),
        .iterations = fields.iterations,
        .status = reinterpret_cast<PatchStatus*>(fields.status),
        .particle_potential = static_cast<Real*>(fields.particle_potential),
        .particle_acceleration = static_cast<Real*>(fields.particle_acceleration),
        .levels = {fields.first_level, fields.last_level},
        .earlier_potential = static_cast<const Real*>(fields.earlier_potential),
        .earlier_weight = fields.earlier_weight,
        .warm_start = fields.warm_start != 0,
        .density_strides = to_strides(fields.density_strides),
        .potential_strides = to_strides(fields.potential_strides),
        .acceleration_strides = to_strides(fields.acceleration_strides),
        .potential_ghost = fields.potential_ghost,
        .state = fields.state,
        .boxes = to_box_fields(fields, boxes, storage),
        .plain_source = fields.plain_source != 0,
        .tolerance = unless_default(fields.tolerance),
        .absolute_tolerance = fields.absolute_tolerance,
        .evaluate_only = fields.evaluate_only != 0,
        .average_face_gradients = fields.average_face_gradients != 0};
    for (std::size_t face = 0; face < result.face_potential.size(); ++face) {
        result.face_potential[face] = static_cast<const Real*>(fields.face_potential[face]);
        result.open_face_potential[face] = static_cast<Real*>(fields.open_face_potential[face]);
    }
    return result;
}

}  // namespace poisson_gravity::detail
