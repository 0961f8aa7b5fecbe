#pragma once

#include <algorithm>
#include <cmath>

#include "draft.hpp"
#include "problems/hierarchy_problem.hpp"

namespace poisson_gravity::app {

// A hierarchy file with a rough density and open faces. The root has 24 patches in a box of
// 2 x 3 x 4, level 1 a cube of 8, and level 2 a lone patch that only the composite solve allows.
struct HierarchyDraft : FileDraft {
    using Point = std::array<double, 3>;

    static constexpr std::size_t lone_patch = 32;

    explicit HierarchyDraft(bool with_lone_patch = true, int patch_size = 8) : side(patch_size) {
        numbers = {{"root_cell_size", root_cell_size}};
        texts = {{"gravity_faces", "open"}};
        datasets["hierarchy/root_cells"] = {{3}, {root_cells.begin(), root_cells.end()}};
        for (int patch = 0; patch < 24; ++patch)
            add_patch_at(0, {patch % 2, patch / 2 % 3, patch / 6});
        for (int patch = 0; patch < 8; ++patch)
            add_patch_at(1, {1 + patch % 2, 1 + patch / 2 % 2, 1 + patch / 4});
        if (with_lone_patch) add_patch_at(2, {3, 3, 3});
    }

    std::size_t patch_cells() const { return cubed(side); }

    // The place is counted in patches.
    void add_patch_at(int level, const Corner& place) {
        add_patch(level, {side * place[0], side * place[1], side * place[2]});
    }

    void add_patch(int level, const Corner& corner) {
        std::mt19937 engine(levels().size());
        std::vector<double> values(patch_cells());
        for (double& value : values) value = 1 + (engine() % 1024) / 1024.0;  // exact as floats
        append("hierarchy/density", Shape(3, side), values);
        append("hierarchy/level", {}, {1.0 * level});
        append("hierarchy/corner", {3}, {corner.begin(), corner.end()});
    }

    void add_particle(double mass, const Point& position) {
        append("particles/mass", {}, {mass});
        append("particles/position", {3}, {position.begin(), position.end()});
    }

    // Gives every face the potential at the centres of its root cells.
    template <class Potential>
    void hold_faces(const Potential& potential) {
        texts["gravity_faces"] = "dirichlet";
        for (int face = 0; face < 6; ++face) {
            const int axis = face / 2;
            const int fast = axis == 0 ? 1 : 0;
            const int slow = axis == 2 ? 1 : 2;
            Values& given =
                datasets[std::string("faces/") + "xyz"[axis] + (face % 2 == 0 ? "_low" : "_high")];
            given.shape = {hsize_t(root_cells[slow]), hsize_t(root_cells[fast])};
            Point point;
            point[axis] = face % 2 * root_cells[axis] * root_cell_size;
            for (int row = 0; row < root_cells[slow]; ++row)
                for (int column = 0; column < root_cells[fast]; ++column) {
                    point[slow] = (row + 0.5) * root_cell_size;
                    point[fast] = (column + 0.5) * root_cell_size;
                    given.values.push_back(potential(point));
                }
        }
    }

    void reverse_patches() {
        for (std::vector<double>* rows : {&levels(), &corners(), &density()})
            *rows = reversed_rows(*rows, datasets["hierarchy/level"].shape.front());
    }

    static std::vector<double> reversed_rows(std::vector<double> values, std::size_t rows) {
        std::reverse(values.begin(), values.end());
        const auto size = static_cast<std::ptrdiff_t>(values.size() / rows);
        for (auto row = values.begin(); row != values.end(); row += size)
            std::reverse(row, row + size);
        return values;
    }

    Point cell_centre(std::size_t patch, std::size_t cell) {
        Point centre;
        for (int axis = 0; axis < 3; ++axis, cell /= side)
            centre[axis] = (corners()[3 * patch + axis] + cell % side + 0.5) * root_cell_size /
                           std::exp2(levels()[patch]);
        return centre;
    }

    std::vector<double>& levels() { return datasets["hierarchy/level"].values; }
    std::vector<double>& corners() { return datasets["hierarchy/corner"].values; }
    std::vector<double>& density() { return datasets["hierarchy/density"].values; }

    int side;  // of a patch
    std::array<int, 3> root_cells{2 * side, 3 * side, 4 * side};
    double root_cell_size = 1.0 / side;

private:
    void append(const std::string& name, Shape shape, const std::vector<double>& row) {
        Values& rows = datasets[name];
        rows.values.insert(rows.values.end(), row.begin(), row.end());
        shape.insert(shape.begin(), rows.values.size() / row.size());
        rows.shape = shape;
    }
};

}  // namespace poisson_gravity::app
