// validate() accepts, for each method, exactly the hierarchies that a plain reading of the rules
// accepts. Random meshes are almost never valid, so each starts plausible and is then damaged.
#include <fuzzer/FuzzedDataProvider.h>

#include <cstdlib>

#include "tests/fuzz/mesh_rules.hpp"

using namespace poisson_gravity;
using rules::Boxes;

namespace {

// These keep a run short.
constexpr std::size_t most_patches_on_a_level = 128;
constexpr std::int64_t most_refinement = 32;

auto& any_of(auto& values, FuzzedDataProvider& input) {
    return values[input.ConsumeIntegralInRange<std::size_t>(0, values.size() - 1)];
}

void choose_faces(Hierarchy& hierarchy, FuzzedDataProvider& input) {
    for (int axis = 0; axis < 3; ++axis)
        hierarchy.gas_faces[2 * axis] = hierarchy.gas_faces[2 * axis + 1] =
            static_cast<Boundary>(input.ConsumeIntegralInRange(0, 4));
    hierarchy.gravity_faces =
        all_faces(input.PickValueInArray({GravityFace::periodic, GravityFace::open}));
    if (input.ConsumeBool()) {
        for (GravityFace& face : *hierarchy.gravity_faces)
            face = static_cast<GravityFace>(input.ConsumeIntegralInRange(0, 3));
    }
}

// A tiled root, and children of its patches.
void choose_patches(Hierarchy& hierarchy, FuzzedDataProvider& input) {
    const std::int64_t side = hierarchy.patch_size = input.PickValueInArray({8, 16, 32});
    for (int& cells : hierarchy.root_cells)
        cells = hierarchy.patch_size * input.ConsumeIntegralInRange(1, 3);
    std::vector<Corner>& root = hierarchy.levels.emplace_back();
    for (std::int64_t z = 0; z < hierarchy.root_cells[2]; z += side)
        for (std::int64_t y = 0; y < hierarchy.root_cells[1]; y += side)
            for (std::int64_t x = 0; x < hierarchy.root_cells[0]; x += side)
                root.push_back({x, y, z});

    for (int levels = input.ConsumeIntegralInRange(0, 4); levels > 0; --levels) {
        std::vector<Corner> children;
        for (const auto& [x, y, z] : hierarchy.levels.back()) {
            const auto chosen = input.ConsumeIntegral<std::uint8_t>();
            for (int child = 0; child < 8; ++child)
                if ((chosen >> child & 1) && children.size() < most_patches_on_a_level)
                    children.push_back({2 * x + side * (child & 1), 2 * y + side * (child >> 1 & 1),
                                        2 * z + side * (child >> 2)});
        }
        if (children.empty()) break;
        hierarchy.levels.push_back(children);
    }
}

// Whole cells of any coarser level, anywhere.
Box choose_box(const Hierarchy& hierarchy, std::size_t level, FuzzedDataProvider& input) {
    const auto base = input.ConsumeIntegralInRange<std::size_t>(0, level - 1);
    const std::int64_t ratio =
        rules::refinement(hierarchy, level) / rules::refinement(hierarchy, base);
    Box box = rules::domain_on(hierarchy, base);
    for (int axis = 0; axis < 3; ++axis) {
        box.first[axis] = input.ConsumeIntegralInRange<std::int64_t>(0, box.end[axis] - 1);
        const auto size = input.ConsumeIntegralInRange<std::int64_t>(1, most_refinement / ratio);
        box.end[axis] = std::min(box.end[axis], box.first[axis] + size);
    }
    return rules::refined(box, ratio);
}

void remove_covered_cells(Hierarchy& hierarchy, std::size_t level) {
    Boxes holes, leaves;
    for (std::size_t finer = level + 1; finer < hierarchy.boxes.size(); ++finer)
        for (const Box& box : hierarchy.boxes[finer])
            holes.push_back(rules::coarsened(
                box, rules::refinement(hierarchy, finer) / rules::refinement(hierarchy, level)));
    for (const Box& box : hierarchy.boxes[level]) rules::add_remainder(leaves, box, holes);
    hierarchy.boxes[level] = leaves;
}

void cut_a_box(Boxes& level, FuzzedDataProvider& input) {
    if (level.empty()) return;
    Box& lower = any_of(level, input);
    const int axis = input.ConsumeIntegralInRange(0, 2);
    if (lower.end[axis] - lower.first[axis] < 2) return;
    Box upper = lower;
    upper.first[axis] = lower.end[axis] =
        input.ConsumeIntegralInRange(lower.first[axis] + 1, lower.end[axis] - 1);
    level.push_back(upper);
}

void choose_boxes(Hierarchy& hierarchy, FuzzedDataProvider& input) {
    for (int& cells : hierarchy.root_cells) cells = input.ConsumeIntegralInRange(1, 24);
    hierarchy.boxes = {{rules::domain_on(hierarchy, 0)}};
    for (std::size_t level = 1; input.ConsumeBool(); ++level) {
        hierarchy.ratios.push_back(input.PickValueInArray({2, 4, 8}));
        if (rules::refinement(hierarchy, level) > most_refinement) break;
        Boxes& boxes = hierarchy.boxes.emplace_back();
        for (int count = input.ConsumeIntegralInRange(0, 4); count > 0; --count)
            if (const Box box = choose_box(hierarchy, level, input); !rules::meets_any(box, boxes))
                boxes.push_back(box);
    }
    for (std::size_t level = 0; level < hierarchy.boxes.size(); ++level) {
        if (input.ConsumeBool()) remove_covered_cells(hierarchy, level);
        for (int cuts = input.ConsumeIntegralInRange(0, 3); cuts > 0; --cuts)
            cut_a_box(hierarchy.boxes[level], input);
    }
}

std::int64_t& any_coordinate(Corner& corner, FuzzedDataProvider& input) {
    return any_of(corner, input);
}
std::int64_t& any_coordinate(Box& box, FuzzedDataProvider& input) {
    return any_of(input.ConsumeBool() ? box.first : box.end, input);
}

// Of patches or of boxes.
void damage_level(auto& level, FuzzedDataProvider& input) {
    if (level.empty()) return;
    auto& item = any_of(level, input);
    switch (input.ConsumeIntegralInRange(0, 4)) {
        case 1: any_coordinate(item, input) = input.ConsumeIntegral<std::int64_t>(); break;
        case 2: any_coordinate(item, input) += input.ConsumeIntegral<std::int8_t>(); break;
        case 3: level.push_back(item); break;
        case 4: level.erase(level.begin() + (&item - level.data())); break;
        default: break;
    }
}

void damage_settings(Hierarchy& hierarchy, FuzzedDataProvider& input) {
    const int number = input.ConsumeIntegral<int>();
    // Widths that are valid differ by a factor of 4 at most, which the solver takes.
    const auto real = input.PickValueInArray<double>({1, 0.25, 4, 0, -1, INFINITY, NAN});
    switch (input.ConsumeIntegralInRange(0, 10)) {
        case 1: any_of(hierarchy.root_cells, input) = number; break;
        case 2:
            any_of(hierarchy.gas_faces, input) = static_cast<Boundary>(number);
            std::ranges::replace(hierarchy.gas_faces, Boundary::automatic, Boundary::periodic);
            break;
        case 3: any_of(*hierarchy.gravity_faces, input) = static_cast<GravityFace>(number); break;
        case 4: hierarchy.patch_size = number; break;
        case 5: hierarchy.patch_size = number % 64; break;
        case 6: hierarchy.ratios.push_back(number); break;
        case 7: hierarchy.ratios.insert(hierarchy.ratios.begin(), number % 10); break;
        case 8:
            any_of(hierarchy.root_cell_widths.emplace(hierarchy.root_widths()), input) = real;
            break;
        case 9: any_of(hierarchy.origin, input) = real; break;
        case 10: hierarchy.boxes.emplace_back(); break;
        default: break;
    }
}

bool is_accepted(const Hierarchy& hierarchy, Scheme scheme) {
    try {
        validate(hierarchy, scheme);
        return true;
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::invalid_argument) throw;
        return false;
    }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    FuzzedDataProvider input(data, size);
    Hierarchy hierarchy;
    choose_faces(hierarchy, input);
    if (input.ConsumeBool()) {
        choose_boxes(hierarchy, input);
        damage_level(any_of(hierarchy.boxes, input), input);
    } else {
        choose_patches(hierarchy, input);
        damage_level(any_of(hierarchy.levels, input), input);
    }
    if (input.ConsumeBool()) damage_settings(hierarchy, input);
    for (const Scheme scheme : {Scheme::direct, Scheme::composite})
        if (is_accepted(hierarchy, scheme) != rules::is_valid(hierarchy, scheme)) std::abort();
    return 0;
}
