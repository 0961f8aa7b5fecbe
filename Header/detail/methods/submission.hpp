// One call of submit(): the caller's fields, and which of them it reads and writes on each level.
#pragma once

#include <algorithm>
#include <bitset>
#include <numbers>

#include "detail/mesh/box_cover.hpp"
#include "detail/strided_field.hpp"

namespace poisson_gravity::detail {

// The members of BoxFields.
enum class Field {
    density,
    potential,
    acceleration,
    gradient_x,
    gradient_y,
    gradient_z,
    residual,
    earlier_potential,
    wall_values,
};
inline constexpr std::array all_fields{
    Field::density,    Field::potential,         Field::acceleration,
    Field::gradient_x, Field::gradient_y,        Field::gradient_z,
    Field::residual,   Field::earlier_potential, Field::wall_values};
inline constexpr std::array field_names{"density",          "potential",         "acceleration",
                                        "face_gradient[0]", "face_gradient[1]",  "face_gradient[2]",
                                        "residual",         "earlier_potential", "wall_values"};

constexpr Field gradient_along(int axis) { return Field(int(Field::gradient_x) + axis); }

// Calls visit(view) with the member, whose type differs between inputs and outputs.
template <class Fields, class Visit>
auto with_view(Fields& box, Field field, const Visit& visit) {
    switch (field) {
        case Field::density: return visit(box.density);
        case Field::potential: return visit(box.potential);
        case Field::acceleration: return visit(box.acceleration);
        case Field::residual: return visit(box.residual);
        case Field::earlier_potential: return visit(box.earlier_potential);
        case Field::wall_values: return visit(box.wall_values);
        default: return visit(box.face_gradient[int(field) - int(Field::gradient_x)]);
    }
}

// What a field has beyond one value in each cell of a box.
struct FieldShape {
    int components = 1;
    int ghost = 0;
    int staggered_axis = -1;  // along which it has one more value

    // Without the ghost cells.
    Cell values_in(Cell box_size) const {
        if (staggered_axis >= 0) ++box_size[staggered_axis];
        return box_size;
    }
};

inline bool all_zero(const Strides& strides) {
    return (strides.x | strides.y | strides.z | strides.component) == 0;
}

inline Strides packed_strides(const Cell& size) {
    const std::ptrdiff_t plane = std::ptrdiff_t(size[0]) * size[1];
    return {1, size[0], plane, plane * size[2], 0};
}

// 4 pi G a, on one of the caller's levels.
template <class Real>
double poisson_coefficient(const HierarchyFields<Real>& fields, int level) {
    if (fields.plain_source) return 1;
    const double scale_factor = fields.scale_factors != nullptr ? fields.scale_factors[level] : 1;
    return 4 * std::numbers::pi * fields.gravitational_constant * scale_factor;
}

// Inputs lose their const here, so that one type of view serves all fields.
template <class Real>
struct Submission {
    Submission(const HierarchyFields<Real>& callers, const BoxCover& cover,
               const HierarchyConfig& config)
        : fields(callers),
          cover(cover),
          box_levels{int(fields.levels.first),
                     int(std::min<std::size_t>(fields.levels.last, cover.finest_box_level))},
          levels{cover.block_level[box_levels.first], cover.block_level[box_levels.last]},
          is_composite_(config.solver.scheme == Scheme::composite),
          is_polished_(is_composite_ && config.discretisation == Discretisation::polished) {
        for (const Field field : all_fields)
            given[int(field)] = fields.boxes == nullptr ? bool(of_patches(field))
                                                        : boxes_of(used(field)) > 0 &&
                                                              first_view(field).first != nullptr;
        given[int(Field::density)] = given[int(Field::potential)] = true;
    }

    bool has(Field field) const { return given[int(field)]; }
    bool wants_samples() const {
        return fields.particle_potential != nullptr || fields.particle_acceleration != nullptr;
    }
    // A root alone has no edge.
    bool polishes() const {
        return is_polished_ && levels.last > 0 &&
               (has(Field::acceleration) || fields.particle_potential != nullptr);
    }
    // Whether a margin may lie beside covered cells, and so needs their means.
    bool keeps_means() const {
        return kept_margins != nullptr && levels.first < levels.last &&
               cover.reaches_margin(levels.first + 1);
    }
    bool reads_solved_potential() const { return fields.warm_start || fields.evaluate_only; }

    // The solver's level under a range. It is empty if the range starts at the root.
    Levels under() const { return {std::max(levels.first - 1, 0), levels.first - 1}; }
    // With that one.
    Levels touched() const { return {under().first, levels.last}; }
    // The level under a range, and the coarser ones from which its added cells descend.
    Levels given_levels() const {
        return {cover.block_level[coarsest_source(under())], levels.first - 1};
    }

    // Those whose density and wall values are needed.
    Levels with_source() const { return is_composite_ && !polishes() ? levels : touched(); }

    // Whether the level under a range gets the means of the range, as its boxes lack the covered
    // cells that ghost cells are interpolated from.
    bool completes_level_under() const {
        return levels.first > 0 && fields.potential_ghost > 0 && cover.is_listed() &&
               cover.levels[levels.first - 1].lacks_cells;
    }

    // read(), written() and used() are of the caller's levels, and hold for a field that is given.
    Levels read(Field field) const {
        const Levels coarser{coarsest_source(touched()), box_levels.first - 1};
        switch (field) {
            case Field::density:
            case Field::wall_values: return {coarsest_source(with_source()), box_levels.last};
            case Field::potential:
                return {coarser.first, reads_solved_potential() ? box_levels.last : coarser.last};
            case Field::earlier_potential: return coarser;
            // A particle's cloud may reach into the coarser level.
            case Field::acceleration:
                return fields.particle_acceleration != nullptr ? coarser : none;
            default: return none;
        }
    }

    Levels written(Field field) const {
        const bool is_input = field == Field::density || field >= Field::earlier_potential ||
                              (field == Field::potential && fields.evaluate_only);
        return is_input ? none : box_levels;
    }

    Levels used(Field field) const {
        const Levels in = read(field), out = written(field);
        return in.empty() ? out : Levels{in.first, out.empty() ? in.last : out.last};
    }

    std::size_t boxes_of(Levels of_caller) const {
        if (of_caller.empty()) return 0;
        return cover.first_box[of_caller.last + 1] - cover.first_box[of_caller.first];
    }

    FieldShape shape(Field field) const {
        switch (field) {
            case Field::density:
            case Field::residual: return {};
            case Field::potential: return {.ghost = fields.potential_ghost};
            case Field::acceleration: return {.components = 3};
            case Field::wall_values: return {.ghost = 1};
            case Field::earlier_potential:
                return {.ghost = fields.boxes == nullptr ? fields.potential_ghost : 0};
            default: return {.staggered_axis = int(field) - int(Field::gradient_x)};
        }
    }

    // The one array of all patches. It is absent if the boxes have views.
    StridedField<Real> of_patches(Field field) const {
        const auto array = [&](const Real* first, const Strides& strides) {
            return strided(fields.boxes == nullptr ? const_cast<Real*>(first) : nullptr, strides,
                           cover.patch_size, shape(field).components);
        };
        switch (field) {
            case Field::density: return array(fields.density, fields.density_strides);
            case Field::potential: return array(fields.potential, fields.potential_strides);
            case Field::acceleration:
                return array(fields.acceleration, fields.acceleration_strides);
            case Field::earlier_potential:
                return array(fields.earlier_potential, fields.potential_strides);
            default: return {};
        }
    }

    // Its strides are filled in.
    BoxView<Real> view(Field field, std::size_t box) const {
        if (fields.boxes == nullptr) {
            const StridedField<Real> patches = of_patches(field);
            return {patches.cube(box).origin, patches.strides};
        }
        return with_view(fields.boxes[box], field, [&](const auto& view) -> BoxView<Real> {
            return {const_cast<Real*>(view.first),
                    all_zero(view.strides)
                        ? packed_strides(shape(field).values_in(cover.size_of(box)))
                        : view.strides};
        });
    }

    HierarchyFields<Real> fields;
    const BoxCover& cover;
    Levels box_levels;                     // the caller's that are solved; empty if none has a box
    Levels levels;                         // the solver's
    std::bitset<all_fields.size()> given;  // on any rank
    bool reports_failure = true;
    bool wants_open_faces =
        std::ranges::count(fields.open_face_potential, nullptr) < 6;  // on any rank
    double* kept_margins = nullptr;  // see KeptMargins; null unless the levels reach a margin
    std::size_t views_number =
        0;  // unless it is 0, equal ones mean the same views of the same mesh

private:
    static constexpr Levels none{0, -1};

    BoxView<Real> first_view(Field field) const {
        return view(field, cover.first_box[used(field).first]);
    }

    int coarsest_source(Levels of_solver) const {
        int coarsest = cover.box_level_at(of_solver.first);
        for (int level = of_solver.first; cover.is_listed() && level <= of_solver.last; ++level)
            coarsest = std::min(coarsest, cover.levels[level].coarsest_source);
        return coarsest;
    }

    bool is_composite_;
    bool is_polished_;
};

// Whether a field's cubes of this side follow one another without gaps.
inline bool is_packed(const Strides& given, int components, int side) {
    const Strides found = or_packed(given, side, components);
    const Strides packed = block_strides(side, components);
    return found.x == packed.x && found.y == packed.y && found.z == packed.z &&
           found.patch == packed.patch && (components == 1 || found.component == packed.component);
}

}  // namespace poisson_gravity::detail
