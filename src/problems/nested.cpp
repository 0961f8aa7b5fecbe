#include "problems/nested.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <tuple>
#include <utility>

#include "problems/plummer.hpp"

namespace poisson_gravity::app {
namespace {

using Point = std::array<double, 3>;

struct Sphere {
    Point centre;  // measured from the focus
    double mass;
    double core;
};

constexpr std::array spheres{Sphere{{0, 0, 0}, 1.0, 0.04}, Sphere{{0.2, 0.125, 0}, 0.5, 0.035},
                             Sphere{{-0.125, -0.2, 0.02}, 0.3, 0.03}};

struct Analytic {
    double density = 0;
    double potential = 0;
    Point acceleration{};
};

Analytic analytic_at(const Point& point) {
    Analytic sum;
    for (const Sphere& sphere : spheres) {
        Point offset;
        double softened = sphere.core * sphere.core;
        for (int axis = 0; axis < 3; ++axis) {
            offset[axis] = point[axis] - sphere.centre[axis];
            softened += offset[axis] * offset[axis];
        }
        const double inverse = 1 / std::sqrt(softened);
        const double pull = plummer_pull(sphere.mass, inverse);
        sum.density += plummer_density(sphere.mass, sphere.core, inverse);
        sum.potential += plummer_potential(sphere.mass, inverse);
        for (int axis = 0; axis < 3; ++axis) sum.acceleration[axis] -= pull * offset[axis];
    }
    return sum;
}

// The cells of one level. The focus is the corner of a root patch nearest the box's centre.
class LevelGrid {
public:
    LevelGrid(const Hierarchy& hierarchy, std::size_t level)
        : side_(hierarchy.patch_size),
          cells_(std::int64_t{hierarchy.root_cells[0]} << level),
          focus_(std::int64_t{hierarchy.root_cells[0] / (2 * side_) * side_} << level),
          faces_(*hierarchy.gravity_faces) {}

    int patch_size() const { return side_; }

    // A point given in cells from a patch's corner, measured from the focus.
    Point point(const Corner& corner, const Point& cells) const {
        Point point;
        for (int axis = 0; axis < 3; ++axis)
            point[axis] = (corner[axis] - focus_ + cells[axis]) / cells_;
        return point;
    }

    Point cell_centre(const Corner& corner, int cell) const {
        const int row = cell / side_;
        const int plane = row / side_;
        return point(corner, {cell % side_ + 0.5, row % side_ + 0.5, plane + 0.5});
    }

    bool touches_focus(const Corner& corner) const {
        return std::all_of(corner.begin(), corner.end(), [this](std::int64_t first) {
            return first == focus_ || first + side_ == focus_;
        });
    }

    bool contains(const Corner& corner) const {
        return std::all_of(corner.begin(), corner.end(),
                           [this](std::int64_t first) { return first >= 0 && first < cells_; });
    }

    Corner wrapped(Corner corner) const {
        for (int axis = 0; axis < 3; ++axis)
            if (faces_[2 * axis] == GravityFace::periodic)
                corner[axis] = (corner[axis] + cells_) % cells_;
        return corner;
    }

private:
    int side_;  // of a patch
    std::int64_t cells_;
    std::int64_t focus_;
    GravityFaces faces_;
};

bool in_array_order(const Corner& a, const Corner& b) {
    return std::tie(a[2], a[1], a[0]) < std::tie(b[2], b[1], b[0]);
}

// Appends the patches that fill a cube of `cells` a side, in array order.
void append_cube(const Corner& first, int cells, int patch_size, std::vector<Corner>& patches) {
    for (int z = 0; z < cells; z += patch_size)
        for (int y = 0; y < cells; y += patch_size)
            for (int x = 0; x < cells; x += patch_size)
                patches.push_back({first[0] + x, first[1] + y, first[2] + z});
}

bool has_all_neighbours(const Corner& patch, const std::vector<Corner>& level,
                        const LevelGrid& grid) {
    const int side = grid.patch_size();
    std::vector<Corner> around;
    append_cube({patch[0] - side, patch[1] - side, patch[2] - side}, 3 * side, side, around);
    return std::all_of(around.begin(), around.end(), [&](const Corner& beside) {
        const Corner neighbour = grid.wrapped(beside);
        return !grid.contains(neighbour) ||
               std::binary_search(level.begin(), level.end(), neighbour, in_array_order);
    });
}

// The children of the densest patches that may be refined. The eight at the focus come first:
// their children at the focus may be refined in turn, so no level is ever empty.
std::vector<Corner> refine(const std::vector<Corner>& level, const LevelGrid& grid,
                           std::size_t most_patches) {
    const int side = grid.patch_size();
    const double half = side / 2.0;
    std::vector<std::pair<double, Corner>> ranked;
    ranked.reserve(level.size());
    for (const Corner& patch : level)
        ranked.emplace_back(grid.touches_focus(patch)
                                ? std::numeric_limits<double>::infinity()
                                : analytic_at(grid.point(patch, {half, half, half})).density,
                            patch);
    std::sort(ranked.begin(), ranked.end(), std::greater{});

    std::vector<Corner> children;
    for (const auto& [density, patch] : ranked) {
        if (children.size() + cubed(2) > most_patches) break;
        if (has_all_neighbours(patch, level, grid))
            append_cube({2 * patch[0], 2 * patch[1], 2 * patch[2]}, 2 * side, side, children);
    }
    std::sort(children.begin(), children.end(), in_array_order);
    return children;
}

std::size_t most_level_patches(const NestedSize& size) {
    const std::size_t side = std::max(size.root_cells / size.patch_size, 4);
    return side * side * side;
}

template <class Real>
void fill(const Hierarchy& hierarchy, double Analytic::*quantity, std::span<Real> field) {
    const std::size_t patch_cells = cells_per_patch(hierarchy);
    for (std::size_t level = 0; level < hierarchy.levels.size(); ++level) {
        const std::vector<Corner>& corners = hierarchy.levels[level];
        const LevelGrid grid(hierarchy, level);
        Real* values = field.data() + first_box(hierarchy, level) * patch_cells;
#pragma omp parallel for
        for (std::size_t patch = 0; patch < corners.size(); ++patch)
            for (std::size_t cell = 0; cell < patch_cells; ++cell)
                values[patch * patch_cells + cell] =
                    analytic_at(grid.cell_centre(corners[patch], cell)).*quantity;
    }
}

// With their levels.
std::vector<std::pair<std::size_t, Corner>> unrefined_patches(const Hierarchy& hierarchy) {
    std::vector<std::pair<std::size_t, Corner>> patches;
    for (std::size_t level = 0; level < hierarchy.levels.size(); ++level)
        for (const auto& [x, y, z] : hierarchy.levels[level])
            if (level + 1 == hierarchy.levels.size() ||
                !std::ranges::binary_search(hierarchy.levels[level + 1],
                                            Corner{2 * x, 2 * y, 2 * z}, in_array_order))
                patches.emplace_back(level, Corner{x, y, z});
    return patches;
}

// A patch of this problem is refined whole or not at all.
bool is_refined(const Leaves* leaves, const MeshBox& patch) {
    return leaves != nullptr && leaves->finest_depth_within(patch) > patch.level;
}

// The largest h^2 / (r^2 + a^2) of any leaf and sphere, to which the truncation error is
// proportional.
double coarsest_leaf(const Leaves& leaves) {
    const Hierarchy& hierarchy = leaves.hierarchy();
    double most = 0;
    for (std::size_t level = 0; level < leaves.levels(); ++level) {
        const LevelGrid grid(hierarchy, level);
        const double h = cell_size(hierarchy, level);
        const double width = hierarchy.patch_size * h;
        for (const MeshBox& patch : leaves.share().boxes(level)) {
            if (is_refined(&leaves, patch)) continue;
            const Point low = grid.point(patch.first, {0, 0, 0});
            for (const Sphere& sphere : spheres) {
                double softened = sphere.core * sphere.core;
                for (int axis = 0; axis < 3; ++axis) {
                    const double centre = sphere.centre[axis];
                    softened +=
                        std::pow(centre - std::clamp(centre, low[axis], low[axis] + width), 2);
                }
                most = std::max(most, h * h / softened);
            }
        }
    }
    return most;
}

struct ErrorSums {
    double potential = 0;
    double potential_max = 0;
    double squared_difference = 0;
    double squared_acceleration = 0;
    std::size_t patches = 0;

    void merge(const ErrorSums& other) {
        potential += other.potential;
        potential_max = std::max(potential_max, other.potential_max);
        squared_difference += other.squared_difference;
        squared_acceleration += other.squared_acceleration;
        patches += other.patches;
    }
};

template <class Real>
ErrorSums patch_error(const LevelGrid& grid, const Corner& corner, const Real* potential,
                      const Real* acceleration) {
    const std::size_t patch_cells = cubed(grid.patch_size());
    ErrorSums sums{.patches = 1};
    for (std::size_t cell = 0; cell < patch_cells; ++cell) {
        const Analytic exact = analytic_at(grid.cell_centre(corner, cell));
        const double error = std::abs(potential[cell] / exact.potential - 1);
        sums.potential += error;
        sums.potential_max = std::max(sums.potential_max, error);
        for (int axis = 0; axis < 3; ++axis) {
            const double wanted = exact.acceleration[axis];
            sums.squared_difference +=
                std::pow(acceleration[axis * patch_cells + cell] - wanted, 2);
            sums.squared_acceleration += wanted * wanted;
        }
    }
    return sums;
}

template <class Real>
ErrorSums level_error(const Share& share, std::size_t level, std::span<const Real> potential,
                      std::span<const Real> acceleration, const Leaves* leaves) {
    const LevelGrid grid(share.own(), level);
    return share.fold_boxes<ErrorSums>(level, [&](const MeshBox& patch) {
        if (is_refined(leaves, patch)) return ErrorSums{};
        return patch_error(grid, patch.first, &potential[cell_scalars.start(patch)],
                           &acceleration[cell_vectors.start(patch)]);
    });
}

}  // namespace

std::size_t NestedSize::most_patches() const {
    return most_level_patches(*this) * (refined_levels + 1);
}

HierarchyProblem nested_problem(const NestedSize& size, const std::optional<GravityFaces>& faces) {
    HierarchyProblem problem;
    Hierarchy& hierarchy = problem.hierarchy;
    hierarchy.patch_size = size.patch_size;
    hierarchy.root_cells.fill(size.root_cells);
    hierarchy.root_cell_size = 1.0 / size.root_cells;
    hierarchy.gravity_faces = faces.value_or(all_faces(GravityFace::open));
    problem.config.source_as_in_gamer = true;  // each level samples the same density
    problem.has_gas = true;
    let_gas_follow_gravity(hierarchy);
    append_cube({0, 0, 0}, size.root_cells, size.patch_size, hierarchy.levels.emplace_back());
    for (int level = 0; level < size.refined_levels; ++level)
        hierarchy.levels.push_back(
            refine(hierarchy.levels.back(), LevelGrid(hierarchy, level), most_level_patches(size)));
    return problem;
}

void add_nested_particles(int in_each_leaf, const Communicator& ranks, HierarchyProblem& problem) {
    const Hierarchy& hierarchy = problem.hierarchy;
    const std::vector leaves = unrefined_patches(hierarchy);
    const std::size_t patch_cells = cells_per_patch(hierarchy), cells = leaves.size() * patch_cells;
    auto stride = std::size_t(double(cells) / std::numbers::phi);
    while (std::gcd(stride, cells) != 1) ++stride;

    const PatchRange own = even_part(in_each_leaf * cells, ranks.size(), ranks.rank());
    problem.config.deposit = Deposit::tsc;
    problem.particle_mass.resize(own.count);
    for (std::vector<double>& column : problem.particle_position) column.resize(own.count);
#pragma omp parallel for
    for (std::size_t row = 0; row < own.count; ++row) {
        const std::size_t number = own.first + row;
        const auto cell = std::size_t(__uint128_t{number} * stride % cells);
        const auto& [level, corner] = leaves[cell / patch_cells];
        const LevelGrid grid(hierarchy, level);
        const double h = cell_size(hierarchy, level);
        const double density =
            analytic_at(grid.cell_centre(corner, int(cell % patch_cells))).density;
        problem.particle_mass[row] = 1e-3 * density * h * h * h / in_each_leaf;
        std::size_t rest = cell % patch_cells;
        for (int axis = 0; axis < 3; ++axis, rest /= hierarchy.patch_size) {
            const double within =
                std::fmod(double(number) * std::sqrt(std::array{2.0, 3.0, 7.0}[axis]), 1);
            problem.particle_position[axis][row] =
                (double(corner[axis] + rest % hierarchy.patch_size) + within) * h;
        }
    }
}

// The orders are those of the schemes, and the factors lie 10% to 50% above the largest measured.
std::vector<NestedBound> nested_bounds(const Hierarchy& hierarchy, const Leaves* leaves) {
    constexpr double of_outside_mass = 0.008;
    std::vector<NestedBound> bounds(hierarchy.levels.size());
    if (leaves != nullptr) {
        const double coarseness = coarsest_leaf(*leaves);
        std::fill(bounds.begin(), bounds.end(),
                  NestedBound{of_outside_mass + 0.075 * coarseness, 0.002 + 0.13 * coarseness});
        return bounds;
    }
    // Every level inherits the root's error, and adds one at its patches' edges that does not fall.
    const auto coarseness = [&](std::size_t level) {
        return std::pow(cell_size(hierarchy, level) / spheres.back().core, 2);
    };
    const double root = coarseness(0);
    for (std::size_t level = 0; level < bounds.size(); ++level)
        bounds[level] = {of_outside_mass + 0.025 * root + 0.01 * root * root,
                         0.01 + 0.005 * root + 0.13 * coarseness(level)};
    return bounds;
}

double nested_deepest_potential() { return -analytic_at({0, 0, 0}).potential; }

template <class Real>
void fill_nested_density(const Hierarchy& hierarchy, std::span<Real> density) {
    fill(hierarchy, &Analytic::density, density);
}

template <class Real>
void fill_nested_potential(const Hierarchy& hierarchy, std::span<Real> potential) {
    fill(hierarchy, &Analytic::potential, potential);
}

template <class Real>
NestedError nested_error(const Share& share, std::size_t level, std::span<const Real> potential,
                         std::span<const Real> acceleration, const Leaves* leaves) {
    const ErrorSums sums = level_error(share, level, potential, acceleration, leaves);
    if (sums.patches == 0) return {};
    const auto cells = static_cast<double>(sums.patches * cells_per_patch(share.own()));
    return {sums.potential / cells,
            std::isnan(sums.potential) ? sums.potential : sums.potential_max,
            std::sqrt(sums.squared_difference / sums.squared_acceleration),
            std::sqrt(sums.squared_acceleration / cells), sums.patches};
}

template void fill_nested_density(const Hierarchy&, std::span<float>);
template void fill_nested_density(const Hierarchy&, std::span<double>);
template void fill_nested_potential(const Hierarchy&, std::span<float>);
template void fill_nested_potential(const Hierarchy&, std::span<double>);
template NestedError nested_error(const Share&, std::size_t, std::span<const float>,
                                  std::span<const float>, const Leaves*);
template NestedError nested_error(const Share&, std::size_t, std::span<const double>,
                                  std::span<const double>, const Leaves*);

}  // namespace poisson_gravity::app
