#include "support/composite/leaves.hpp"

#include <algorithm>
#include <cmath>

namespace poisson_gravity::test {

Leaves::Leaves(const Hierarchy& hierarchy)
    : root_cells_(hierarchy.root_cells),
      root_cell_size_(hierarchy.root_cell_size),
      faces_(*hierarchy.gravity_faces),
      patch_at_(hierarchy.levels.size() + 1),
      covered_(hierarchy.patches() * 512) {
    recent_.fill({{-1, {}}, {}});
    for (int level = 0; level < std::ssize(hierarchy.levels); ++level)
        for (const Corner& corner : hierarchy.levels[level]) {
            patch_at_[level][corner] = first_cells_.size();
            first_cells_.push_back({level, corner});
        }
    for (std::size_t index = 0; index < size(); ++index) {
        covered_[index] = find(cell(index).child(0)).has_value();
        if (!covered_[index]) leaves_.push_back(index);
    }
}

MeshCell Leaves::cell(std::size_t index) const {
    const auto within = int(index % 512);
    return first_cells_[index / 512]
        .moved(0, within % 8)
        .moved(1, within / 8 % 8)
        .moved(2, within / 64);
}

std::optional<std::size_t> Leaves::find(MeshCell cell) const {
    std::size_t within = 0, hash = cell.level;
    for (int axis = 2; axis >= 0; --axis) {
        std::int64_t& at = cell.at[axis];
        const std::int64_t cells = cells_along(axis, cell.level);
        if (at < 0 || at >= cells) {
            if (face(axis, 1) != GravityFace::periodic) return {};
            at += at < 0 ? cells : -cells;
        }
        within = 8 * within + (at & 7);
        hash = 3 * hash + (at >> 3);
        at -= at & 7;
    }
    auto& [first, patch] = recent_[hash % recent_.size()];
    if (first.level != cell.level || first.at[0] != cell.at[0] || first.at[1] != cell.at[1] ||
        first.at[2] != cell.at[2]) {
        const auto found = patch_at_[cell.level].find(cell.at);
        first = cell;
        patch = found == patch_at_[cell.level].end() ? std::nullopt : std::optional(found->second);
    }
    if (!patch) return {};
    return 512 * *patch + within;
}

MeshCell Leaves::folded(MeshCell cell) const {
    for (int axis = 0; axis < 3; ++axis) {
        std::int64_t& at = cell.at[axis];
        const std::int64_t cells = cells_along(axis, cell.level);
        if (0 <= at && at < cells) continue;
        const bool wraps = face(axis, 1) == GravityFace::periodic;
        at = wraps ? (at + cells) % cells : at < 0 ? -1 - at : 2 * cells - 1 - at;
    }
    return cell;
}

bool Leaves::floats() const {
    return std::ranges::all_of(faces_, [](GravityFace face) {
        return face == GravityFace::periodic || face == GravityFace::mirror;
    });
}

bool Leaves::beyond_box(const MeshCell& cell, int axis) const {
    return face(axis, 1) != GravityFace::periodic &&
           (cell.at[axis] < 0 || cell.at[axis] >= cells_along(axis, cell.level));
}

double Leaves::width(int level) const { return root_cell_size_ / double(std::int64_t{1} << level); }

double Leaves::volume(std::size_t index) const { return std::ldexp(1.0, -3 * cell(index).level); }

Point Leaves::centre(std::size_t index) const {
    const auto [level, at] = cell(index);
    const double h = width(level);
    return {(at[0] + 0.5) * h, (at[1] + 0.5) * h, (at[2] + 0.5) * h};
}

// Neumaier's sum, so that its round-off does not grow with the mesh.
double Leaves::mean(const std::vector<double>& field) const {
    double sum = 0;
    double lost = 0;
    for (const std::size_t index : leaves_) {
        const double term = field[index] * volume(index);
        const double next = sum + term;
        lost += std::abs(sum) >= std::abs(term) ? (sum - next) + term : (term - next) + sum;
        sum = next;
    }
    return (sum + lost) / root_cells_[0] / root_cells_[1] / root_cells_[2];
}

}  // namespace poisson_gravity::test
