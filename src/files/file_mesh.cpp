#include "files/file_mesh.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "files/attributes.hpp"
#include "files/batch_file.hpp"
#include "files/checked_numbers.hpp"

namespace poisson_gravity::app {
namespace {

constexpr const char* root_cells_path = "/hierarchy/root_cells";
constexpr const char* origin_path = "/hierarchy/origin";
constexpr const char* ratios_path = "/hierarchy/ratios";
constexpr const char* level_path = "/hierarchy/level";
constexpr const char* corner_path = "/hierarchy/corner";
constexpr const char* end_path = "/hierarchy/end";
constexpr const char* widths_name = "root_cell_size";

bool has_origin(const Hierarchy& hierarchy) { return hierarchy.origin != std::array<double, 3>{}; }

// The side of a patch, if the box is one.
std::optional<int> patch_side(const Box& box) {
    for (const int side : patch_sides)
        if (std::ranges::all_of(std::array{0, 1, 2},
                                [&](int axis) { return extent(box, axis) == std::size_t(side); }))
            return side;
    return std::nullopt;
}

void require_patches(const hdf5::Dataset& density) {
    const hdf5::Shape& shape = density.shape();
    for (const int side : patch_sides) {
        refuse_reversed_axes(density, side);
        if (!shape.empty() && shape.front() > 0 && shape == cubes_shape(shape.front(), side))
            return;
    }
    density.fail(fmt::format(
        "{} is {}, and must be [patches][P][P][P] with at least one patch, where the "
        "patch size P is {}; other boxes need the root attribute format_version = {}",
        density.name(), hdf5::format_shape(shape), all_patch_sides(), any_mesh_version));
}

std::vector<Corner> read_corners(const hdf5::File& file, const char* path, std::size_t boxes,
                                 const char* noun) {
    constexpr std::int64_t far = std::int64_t{1} << 53;  // validation tells what lies outside
    const std::vector<double> cells = read_whole(file, path, {boxes, 3}, noun, -far, far);
    std::vector<Corner> corners(boxes);
    for (std::size_t row = 0; row < boxes; ++row)
        std::copy_n(&cells[3 * row], 3, corners[row].begin());
    return corners;
}

// In the file's order. A density with four axes gives every box its size.
std::vector<Box> read_extents(const hdf5::File& file, int version, std::size_t count,
                              const char* noun) {
    const hdf5::Shape shape = file.dataset(density_path).shape();
    const bool are_equal = shape.size() == 4;
    const bool has_ends = !are_equal || (version >= any_mesh_version && file.has(end_path));
    const std::vector<Corner> corners = read_corners(file, corner_path, count, noun);
    const std::vector<Corner> ends = has_ends ? read_corners(file, end_path, count, noun) : corners;
    const auto misfit = [&](const std::string& cause) {
        file.fail(
            fmt::format("{}; {} is (x, y, z) of the first cell beyond each box", cause, end_path));
    };

    std::vector<Box> boxes;
    double cells = 0;
    for (std::size_t row = 0; row < count; ++row) {
        Box& box = boxes.emplace_back(Box{corners[row], ends[row]});
        for (int axis = 0; axis < 3; ++axis) {
            if (!has_ends) box.end[axis] += static_cast<std::int64_t>(shape[3 - axis]);
            const bool fits =
                are_equal ? extent(box, axis) == shape[3 - axis] : box.end[axis] > box.first[axis];
            if (!fits)
                misfit(fmt::format(
                    "box {} goes from ({}) to ({}), {}", row, fmt::join(box.first, ", "),
                    fmt::join(box.end, ", "),
                    are_equal ? fmt::format("and {} is {}", density_path, hdf5::format_shape(shape))
                              : "so it has no cells"));
        }
        cells += double(extent(box, 0)) * double(extent(box, 1)) * double(extent(box, 2));
    }
    if (!are_equal && cells != double(shape.front()))
        misfit(fmt::format("the boxes have {} cells, and {} has {} values", cells, density_path,
                           shape.front()));
    return boxes;
}

// Ratios that are all 2 are left out. One value serves every level.
std::vector<int> read_ratios(const hdf5::File& file, std::size_t levels) {
    if (levels == 1 || !file.has(ratios_path)) return {};
    const std::size_t given = hdf5::count_values(file.dataset(ratios_path).shape());
    const std::size_t count = given == 1 ? 1 : levels - 1;
    const std::vector<double> values = read_checked(
        file, ratios_path, {count}, "level", "2, 4 or 8",
        [](double ratio, std::size_t) { return ratio == 2 || ratio == 4 || ratio == 8; });
    std::vector<int> ratios(values.begin(), values.end());
    ratios.resize(levels - 1, ratios.front());
    return std::ranges::max(ratios) == 2 ? std::vector<int>() : ratios;
}

}  // namespace

int oldest_version_for(const Hierarchy& hierarchy) {
    const bool fits_first = has_patches(hierarchy) && hierarchy.ratios.empty() &&
                            !hierarchy.root_cell_widths && !has_origin(hierarchy);
    return fits_first ? 1 : any_mesh_version;
}

MeshSize read_mesh_size(const hdf5::File& file, int version) {
    const hdf5::Dataset density = file.dataset(density_path);
    const hdf5::Shape& shape = density.shape();
    if (version < any_mesh_version) require_patches(density);
    const double cells = std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies());
    if ((shape.size() != 1 && shape.size() != 4) || cells == 0)
        file.fail(
            fmt::format("{} is {}, and must be [cells], with the boxes one after the other, or "
                        "[boxes][z][y][x], with at least one cell",
                        density_path, hdf5::format_shape(shape)));
    density.require_shape(shape);
    if (shape.size() == 4) return {shape.front(), cells};
    const std::size_t boxes = hdf5::count_values(file.dataset(level_path).shape());
    if (boxes == 0)
        file.fail(fmt::format("{} is empty, and must have a value for each box", level_path));
    return {boxes, cells};
}

void read_domain(const hdf5::File& file, int version, Hierarchy& hierarchy) {
    std::ranges::copy(read_whole(file, root_cells_path, {3}, "axis", 1, max_root_cells),
                      hierarchy.root_cells.begin());
    if (version >= any_mesh_version && file.has(origin_path))
        std::ranges::copy(read_finite(file, origin_path, {3}, "axis"), hierarchy.origin.begin());
    if (version >= any_mesh_version && file.has_attribute("root_cell_widths"))
        file.fail(
            fmt::format("root_cell_widths is not read; {} takes one width or three", widths_name));

    const std::optional<std::array<double, 3>> widths = file.vector_attribute(widths_name);
    if (!widths) {
        hierarchy.root_cell_size = positive_attribute(file, widths_name);
        return;
    }
    if (!std::ranges::all_of(*widths, [](double h) { return std::isfinite(h) && h > 0; }))
        file.fail(fmt::format("{} is ({}), and must be finite and positive", widths_name,
                              fmt::join(*widths, ", ")));
    hierarchy.root_cell_size = widths->front();
    if (std::ranges::count(*widths, widths->front()) < 3) hierarchy.root_cell_widths = widths;
}

BoxOrder read_boxes(const hdf5::File& file, int version, Hierarchy& hierarchy) {
    const std::size_t count = read_mesh_size(file, version).boxes;
    const char* noun = version < any_mesh_version ? "patch" : "box";
    const std::vector<double> stored =
        read_whole(file, level_path, {count}, noun, 0, max_levels - 1);
    const std::vector<std::size_t> levels(stored.begin(), stored.end());
    const std::vector<Box> boxes = read_extents(file, version, count, noun);

    const std::optional<int> side = patch_side(boxes.front());
    const bool are_patches =
        side && std::ranges::all_of(boxes, [&](const Box& box) { return patch_side(box) == side; });
    if (are_patches) {
        hierarchy.patch_size = *side;
        hierarchy.levels.resize(std::ranges::max(levels) + 1);
    } else {
        hierarchy.boxes.resize(std::ranges::max(levels) + 1);
    }
    std::vector<std::size_t> numbers(count);
    for (std::size_t row = 0; row < count; ++row) {
        numbers[row] = count_boxes(hierarchy, levels[row]);
        if (are_patches)
            hierarchy.levels[levels[row]].push_back(boxes[row].first);
        else
            hierarchy.boxes[levels[row]].push_back(boxes[row]);
    }
    for (std::size_t row = 0; row < count; ++row) numbers[row] += first_box(hierarchy, levels[row]);
    if (version >= any_mesh_version) hierarchy.ratios = read_ratios(file, count_levels(hierarchy));
    return BoxOrder(std::move(numbers));
}

std::vector<std::string> unread_mesh_items(const hdf5::File& file, int version) {
    std::vector<std::string> paths;
    for (const char* path : {end_path, ratios_path, origin_path})
        if (version < any_mesh_version && file.has(path)) paths.emplace_back(path);
    return paths;
}

void write_mesh(const hdf5::File& file, const Share& share, const Hierarchy& whole,
                const BoxOrder& order) {
    std::vector<std::int64_t> corners;
    std::vector<std::int64_t> ends;
    std::vector<std::int32_t> levels;
    for (const std::size_t number : order.numbers()) {
        const MeshBox& box = share.boxes()[number];
        corners.insert(corners.end(), box.first.begin(), box.first.end());
        ends.insert(ends.end(), box.end.begin(), box.end.end());
        levels.push_back(static_cast<std::int32_t>(box.level));
    }
    if (whole.root_cell_widths)
        file.set_attribute(widths_name, *whole.root_cell_widths);
    else
        file.set_attribute(widths_name, whole.root_cell_size);
    file.write(root_cells_path, {3}, whole.root_cells.data());
    file.write(corner_path, {levels.size(), 3}, corners.data());
    file.write(level_path, {levels.size()}, levels.data());
    if (!has_patches(whole)) file.write(end_path, {levels.size(), 3}, ends.data());
    if (!whole.ratios.empty()) file.write(ratios_path, {whole.ratios.size()}, whole.ratios.data());
    if (has_origin(whole)) file.write(origin_path, {3}, whole.origin.data());
}

hdf5::Shape field_shape(const Hierarchy& hierarchy, std::size_t components) {
    if (!has_patches(hierarchy)) return {components * count_cells(hierarchy)};
    hdf5::Shape shape = cubes_shape(hierarchy.patches(), hierarchy.patch_size);
    if (components > 1) shape.insert(shape.begin() + 1, components);
    return shape;
}

}  // namespace poisson_gravity::app
