#include "bench/mesh_fields.hpp"

#include <algorithm>
#include <numbers>

#include "program/measure/checks.hpp"

namespace poisson_gravity::bench {
namespace {

constexpr int box_ghost = 2;

// Calls visit(cell, offset from the first own cell).
void for_each_cell(const Box& box, const Strides& strides, const auto& visit) {
    const auto& [first, end] = box;
    for (std::int64_t z = first[2]; z < end[2]; ++z)
        for (std::int64_t y = first[1]; y < end[1]; ++y)
            for (std::int64_t x = first[0]; x < end[0]; ++x)
                visit(Corner{x, y, z},
                      x - first[0] + (y - first[1]) * strides.y + (z - first[2]) * strides.z);
}

}  // namespace

template <class Real>
MeshFields<Real>::MeshFields(const MeshShape& shape, const Residence& residence)
    : shape_(shape), solution_(shape), filler_(residence.filler()) {
    const int ghost = has_patches() ? 0 : box_ghost;
    for (int level = 0; level < shape.levels; ++level)
        for (const Box& box : shape.boxes(level)) {
            const auto side = [&](int axis) { return box.end[axis] - box.first[axis] + 2 * ghost; };
            const std::ptrdiff_t row = side(0), plane = row * side(1);
            boxes_.push_back(
                {box, level, {1, row, plane, plane * side(2)}, ghost * (1 + row + plane)});
        }

    if (has_patches()) {
        allocations_.push_back(residence.allocate<Real>(slots() * std::size_t(shape.cells())));
    } else {
        for (const PlacedBox& box : boxes_)
            allocations_.push_back(residence.allocate<Real>(slots() * box.strides.component));
        poison_ = residence.allocate<Real>(slots() * cubed(shape.box_side + 2 * ghost));
        filler_.poison(poison_.span());
    }
    fill_density();
}

template <class Real>
Real* MeshFields<Real>::slot_of(std::size_t box, int slot) {
    const std::size_t values = boxes_[box].strides.component;
    if (!has_patches()) return allocations_[box].data() + slot * values;
    const std::size_t before = slot < acceleration
                                   ? slot * boxes_.size() + box
                                   : acceleration * boxes_.size() + 3 * box + (slot - acceleration);
    return allocations_.front().data() + before * values;
}

template <class Real>
void MeshFields<Real>::fill_density() {
    std::vector<std::size_t> starts{0};
    for (const PlacedBox& box : boxes_) starts.push_back(starts.back() + box.strides.component);
    Array<Real> on_host(starts.back());
    app::Filler().poison(on_host.span());  // no ghost cell may be read
#pragma omp parallel for schedule(dynamic)
    for (std::size_t number = 0; number < boxes_.size(); ++number) {
        const PlacedBox& box = boxes_[number];
        Real* first = on_host.data() + starts[number] + box.first_own;
        for_each_cell(box.cells, box.strides, [&](const Corner& cell, std::ptrdiff_t at) {
            first[at] = Real(solution_.source(box.level, cell));
        });
    }
    const std::size_t run = has_patches() ? boxes_.size() : 1;
    for (std::size_t box = 0; box < boxes_.size(); box += run)
        filler_.copy(std::span(slot_of(box, density), starts[box + run] - starts[box]),
                     on_host.data() + starts[box]);
}

template <class Real>
HierarchyFields<Real> MeshFields<Real>::fields() {
    HierarchyFields<Real> fields;
    fields.gravitational_constant = 1 / (4 * std::numbers::pi);
    if (has_patches()) {
        fields.density = slot_of(0, density);
        fields.potential = slot_of(0, potential);
        fields.acceleration = slot_of(0, acceleration);
        return fields;
    }
    views_.clear();
    for (std::size_t box = 0; box < boxes_.size(); ++box) {
        const auto view = [&](int slot) -> BoxView<Real> {
            return {slot_of(box, slot) + boxes_[box].first_own, boxes_[box].strides};
        };
        views_.push_back(
            {{view(density).first, view(density).strides}, view(potential), view(acceleration)});
        for (int axis = 0; axis < 3 && shape_.face_gradients; ++axis)
            views_.back().face_gradient[axis] = view(face_gradient + axis);
    }
    fields.boxes = views_.data();
    return fields;
}

template <class Real>
void MeshFields<Real>::poison_outputs() {
    const std::size_t first =
        std::ranges::find(boxes_, shape_.first_solved, &PlacedBox::level) - boxes_.begin();
    const auto end_of = [&](std::size_t allocation) {
        return std::to_address(allocations_[allocation].span().end());
    };
    if (has_patches()) {
        filler_.poison(std::span(slot_of(first, potential), slot_of(0, acceleration)));
        filler_.poison(std::span(slot_of(first, acceleration), end_of(0)));
        return;
    }
    // One copy is the fewest calls to a GPU, which add up for thousands of boxes.
    for (std::size_t box = first; box < boxes_.size(); ++box)
        filler_.copy(std::span(slot_of(box, potential), end_of(box)), poison_.data());
}

template <class Real>
double MeshFields<Real>::error_in(std::size_t number) {
    const PlacedBox& box = boxes_[number];
    const Box covered = shape_.covered();
    std::vector<Real> values(box.strides.component);
    app::Largest error;
    const auto compare = [&](int slot, double unit, const auto& exact) {
        filler_.copy(std::span(values), slot_of(number, slot));
        for_each_cell(box.cells, box.strides, [&](const Corner& cell, std::ptrdiff_t at) {
            if (box.level > 0 || !holds(covered, cell))
                error.add((values[box.first_own + at] - exact(cell)) / unit);
        });
    };
    compare(potential, 1, [&](const Corner& cell) { return solution_.potential(box.level, cell); });
    for (int axis = 0; axis < 3; ++axis) {
        const double unit = solution_.wavenumber(axis);
        compare(acceleration + axis, unit,
                [&](const Corner& cell) { return -solution_.gradient(box.level, cell, axis); });
        if (shape_.face_gradients)
            compare(face_gradient + axis, unit, [&](const Corner& cell) {
                return solution_.lower_face_gradient(box.level, cell, axis);
            });
    }
    return error.value;
}

template <class Real>
double MeshFields<Real>::error() {
    app::Largest error;
    // At most two million cells. A prime count keeps the boxes from lying on a line.
    const std::size_t count = std::min<std::size_t>(shape_.box_side > 32 ? 7 : 61, boxes_.size());
    for (std::size_t sample = 1; sample <= count; ++sample)
        error.add(error_in(sample * boxes_.size() / count - 1));
    return error.value;
}

template class MeshFields<float>;
template class MeshFields<double>;

}  // namespace poisson_gravity::bench
