// A mesh of boxes as a caller of the C interface holds it, with a solution that is known exactly.
#pragma once

#include <deque>
#include <functional>

#include "c_api/caller.hpp"

namespace poisson_gravity::test {

using Cell = std::array<int, 3>;
using Position = std::array<double, 3>;

// One field of one box, in memory of its own, with a ghost layer and room for three components.
template <class Real>
struct BoxArray {
    explicit BoxArray(const Cell& size) {
        const std::ptrdiff_t row = size[0] + 2, plane = row * (size[1] + 2);
        strides = {1, row, plane, plane * (size[2] + 2), 0};
        values.assign(3 * strides.component, NAN);
    }

    Real& operator()(const Cell& cell, int component = 0) {
        return values[cell[0] + 1 + (cell[1] + 1) * strides.y + (cell[2] + 1) * strides.z +
                      component * strides.component];
    }

    pg_strides strides{};
    std::vector<Real> values;
};

// A root of 16 x 8 x 8 cells between dirichlet faces, with a slab across x that is 4 times finer.
// The equation is exact for the potential x^2 + 2 y - 3 z, whose plain source is 2.
template <class Real = double>
class Boxes {
public:
    struct Arrays {
        void for_each_cell(const std::function<void(const Cell&)>& visit, int ghost = 0) const {
            for (int k = -ghost; k < size[2] + ghost; ++k)
                for (int j = -ghost; j < size[1] + ghost; ++j)
                    for (int i = -ghost; i < size[0] + ghost; ++i) visit({i, j, k});
        }
        Position centre(const Cell& cell) const {
            return {low[0] + (cell[0] + 0.5) * width[0], low[1] + (cell[1] + 0.5) * width[1],
                    low[2] + (cell[2] + 0.5) * width[2]};
        }

        int level;
        Cell size;
        Position low, width;
        BoxArray<Real> density{size}, potential{size}, acceleration{size}, residual{size};
        BoxArray<Real> earlier_potential{size}, wall_values{size};
        std::array<BoxArray<Real>, 3> face_gradient{density, density, density};
    };

    static constexpr std::array<int32_t, 3> root_cells{16, 8, 8};
    static constexpr Position origin{-0.5, 0.25, -1}, cubic{0.0625, 0.0625, 0.0625};
    static constexpr int32_t ratio = 4;
    static constexpr std::array<pg_box, 5> all{{{{0, 0, 0}, {5, 8, 8}},
                                                {{5, 0, 0}, {16, 8, 8}},
                                                {{24, 0, 0}, {36, 13, 32}},
                                                {{24, 13, 0}, {36, 32, 7}},
                                                {{24, 13, 7}, {36, 32, 32}}}};

    static double potential_at(const Position& at) { return at[0] * at[0] + 2 * at[1] - 3 * at[2]; }
    static Position gradient_at(const Position& at) { return {2 * at[0], 2, -3}; }

    // Of the chosen boxes. Without any, all its arrays are null.
    explicit Boxes(const std::vector<int>& chosen = {0, 1, 2, 3, 4}, Position root_width = cubic) {
        for (const int number : chosen) add(all.at(number), number < 2 ? 0 : 1, root_width);
        config.levels = level_boxes.size();
        config.level_patches = level_boxes.data();
        config.boxes = boxes.data();
        config.ratios = &ratio;
        config.ratio_count = 1;
        config.precision = sizeof(Real);
        std::ranges::copy(root_cells, config.root_cells);
        std::ranges::copy(root_width, config.root_cell_widths);
        std::ranges::copy(origin, config.origin);
        std::ranges::fill(config.gravity_faces, PG_GRAVITY_FACE_DIRICHLET);

        fields.plain_source = 1;
        fields.box_density = views<pg_input_field>(&Arrays::density);
        fields.box_wall_values = views<pg_input_field>(&Arrays::wall_values);
        fields.box_potential = views<pg_output_field>(&Arrays::potential);
        fields.box_acceleration = views<pg_output_field>(&Arrays::acceleration);
        for (int axis = 0; axis < 3; ++axis)
            fields.box_face_gradient[axis] = views<pg_output_field>([axis](Arrays & box) -> auto& {
                return box.face_gradient[axis];
            });
    }
    Boxes(const Boxes&) = delete;

    template <class View>
    const View* views(const auto& field_of) {
        std::vector<View>& list = std::get<std::deque<std::vector<View>>>(lists_).emplace_back();
        for (Arrays& box : arrays) {
            BoxArray<Real>& field = std::invoke(field_of, box);
            list.push_back({&field({}), field.strides});
        }
        return list.data();
    }

    // The largest in the acceleration, the face gradients and the finer level's potential. A root
    // cell may have the mean potential of finer ones. NaN counts as infinite.
    double error() {
        double largest = 0;
        const auto compare = [&](double found, double exact) {
            largest = std::isnan(found) ? INFINITY : std::max(largest, std::abs(found - exact));
        };
        for (Arrays& box : arrays)
            box.for_each_cell([&](const Cell& cell) {
                const Position at = box.centre(cell);
                if (box.level == 1) compare(box.potential(cell), potential_at(at));
                for (int axis = 0; axis < 3; ++axis) {
                    compare(box.acceleration(cell, axis), -gradient_at(at)[axis]);
                    for (const int side : {0, 1}) {
                        Cell face = cell;
                        Position on_face = at;
                        face[axis] += side;
                        on_face[axis] += (side - 0.5) * box.width[axis];
                        compare(box.face_gradient[axis](face), gradient_at(on_face)[axis]);
                    }
                }
            });
        return largest;
    }

    // The force's documented accuracy, times the largest component of the gradient.
    static constexpr double error_bound = 3 * (sizeof(Real) == PG_DOUBLE ? 1e-7 : 3e-4);

    std::array<size_t, 2> level_boxes{};
    std::vector<pg_box> boxes;
    std::vector<Arrays> arrays;
    pg_hierarchy_config config = initialised(pg_hierarchy_config_init);
    pg_hierarchy_fields fields = initialised(pg_hierarchy_fields_init);

private:
    void add(const pg_box& box, int level, const Position& root_width) {
        Cell size{};
        Position low{}, width{};
        for (int axis = 0; axis < 3; ++axis) {
            size[axis] = int(box.end[axis] - box.first[axis]);
            width[axis] = root_width[axis] / (level == 0 ? 1 : ratio);
            low[axis] = origin[axis] + double(box.first[axis]) * width[axis];
        }
        ++level_boxes.at(level);
        boxes.push_back(box);
        Arrays& added = arrays.emplace_back(Arrays{level, size, low, width});
        std::ranges::fill(added.density.values, 2);
        added.for_each_cell(
            [&](const Cell& cell) {
                Position at = added.centre(cell);
                for (int axis = 0; axis < 3; ++axis)
                    at[axis] = std::clamp(at[axis], origin[axis],
                                          origin[axis] + root_cells[axis] * root_width[axis]);
                added.wall_values(cell) = Real(potential_at(at));
            },
            1);
    }

    std::tuple<std::deque<std::vector<pg_input_field>>, std::deque<std::vector<pg_output_field>>>
        lists_;
};

}  // namespace poisson_gravity::test
