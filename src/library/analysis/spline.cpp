#include "src/library/analysis/spline.hpp"

#include <cmath>
#include <span>
#include <utility>

#include "detail/numerics/faces.hpp"

namespace poisson_gravity::detail {
namespace {

using Cube = Spline::Cube;
constexpr int halo = Spline::halo, support = 2 * halo + 1;
using Weights = std::array<double, support>;  // of a cell and its neighbours along one axis

// Of a cell that is counted from the block's first own one.
constexpr int in_cube(int i, int j, int k) {
    return (i + halo) + Spline::side * ((j + halo) + Spline::side * (k + halo));
}

// At this offset from the middle cell's centre.
constexpr Weights spline_weights(double t) {
    const double square = t * t, low = (0.5 - t) * (0.5 - t), high = (0.5 + t) * (0.5 + t);
    const double even = 19.0 / 96 + square * (0.25 - square / 6),
                 odd = t * (11.0 / 24 - square / 6);
    return {low * low / 24, even - odd, 115.0 / 192 + square * (square / 4 - 0.625), even + odd,
            high * high / 24};
}

constexpr Weights slope_weights(double t) {
    const double square = t * t, low = 0.5 - t, high = 0.5 + t;
    const double odd = t * (0.5 - 2.0 / 3 * square), even = 11.0 / 24 - square / 2;
    return {-low * low * low / 6, odd - even, t * (square - 1.25), odd + even,
            high * high * high / 6};
}

// The spline exceeds its coefficients by this multiple of their second differences.
constexpr double blur = 5.0 / 24;

// For a lower child, from its parent's coefficients: its own coefficient, and its value.
constexpr Weights to_coefficient{0, 5.0 / 16, 10.0 / 16, 1.0 / 16, 0};
constexpr Weights to_value = spline_weights(-0.25);

double second_differences(const Cube& cube, int index) {
    double sum = 0;
    for (const int step : {1, Spline::side, Spline::side * Spline::side})
        sum += (cube[index - step] - cube[index]) + (cube[index + step] - cube[index]);
    return sum;
}

// Axis by axis. Only a value in the halo lacks a weight, and no leaf reads that one.
Cube refined(Cube cube, int octant, const Weights& weights) {
    constexpr int side = Spline::side;
    for (int axis = 0, step = 1; axis < 3; ++axis, step *= side) {
        const Cube coarse = cube;
        for (int fine = 0; fine < side; ++fine) {
            const int parent = (octant >> axis & 1) * octant_side + (fine + halo) / 2;
            std::array<int, support> sources{};
            for (int at = 0; at < support; ++at)
                sources[at] = step * std::clamp(parent + (fine % 2 == 0 ? at - halo : halo - at), 0,
                                                side - 1);
            for (int outer = 0; outer < cubed(side); outer += step * side) {
                for (int line = outer; line < outer + step; ++line) {
                    double sum = 0;
                    for (int at = 0; at < support; ++at)
                        sum += weights[at] * coarse[line + sources[at]];
                    cube[line + step * fine] = sum;
                }
            }
        }
    }
    return cube;
}

// Fills the cells around one block's own in the domain, wherever the level has their sources.
class CubeHalo {
public:
    CubeHalo(const BlockTree& tree, const GravityFaces& faces, int level, std::span<Cube> cubes,
             const BlockCoord& coord)
        : tree_(tree),
          faces_(faces),
          level_(level),
          cubes_(cubes),
          first_(corner_of(coord)),
          own_(cubes[tree.find(level, coord)]) {}

    void fill() {
        const CellBox domain = CellBox::of(tree_.domain, level_);
        const CellBox own = CellBox::cube(first_, block_side).cut_to(domain);
        for (int direction = 0; direction < directions; ++direction) {
            if (direction == direction_of(0, 0, 0)) continue;
            CellBox part = own;
            for (int axis = 0; axis < 3; ++axis) {
                const int side = cell_of<3>(direction)[axis];
                if (side == 0)
                    part.end[axis] = std::exchange(part.first[axis], own.first[axis] - halo);
                if (side == 2)
                    part.first[axis] = std::exchange(part.end[axis], own.end[axis] + halo);
            }
            if (part.cut_to(domain).size() == part.size() && !part.cut_to(domain).empty()) {
                copy(part);
                continue;
            }
            for_each_cell(part, [&](auto i, auto j, auto k) {
                const Corner cell = moved(part.first, {int(i), int(j), int(k)});
                in_own(cell) = value_at(cell);
            });
        }
    }

private:
    // Cells in the domain, which lie in one block.
    void copy(const CellBox& part) const {
        const BlockCoord coord = block_of(part.first);
        const Slot slot = tree_.find(level_, coord);
        if (slot == no_slot) return;
        const auto [x, y, z] = part.within(coord).first;
        const double* from = &cubes_[slot][in_cube(int(x), int(y), int(z))];
        double* to = &in_own(part.first);
        for_each_cell(part, [&](auto i, auto j, auto k) {
            const auto at = i + Spline::side * (j + Spline::side * k);
            to[at] = from[at];
        });
    }

    double& in_own(const Corner& cell) const {
        return own_[in_cube(int(cell[0] - first_[0]), int(cell[1] - first_[1]),
                            int(cell[2] - first_[2]))];
    }

    double value_at(const Corner& cell) {
        Corner image = cell;
        for (int axis = 0; axis < 3; ++axis) {
            const std::int64_t count = tree_.cells_along(axis, level_);
            if (0 <= cell[axis] && cell[axis] < count) continue;
            const GravityFace face = faces_[face_number(axis, cell[axis] < 0 ? 0 : 1)];
            if (!has_images(face)) return extrapolated(cell, axis, count);
            image[axis] = image_of(cell[axis], count, face, face).cell;
        }
        if (const BlockCoord coord = block_of(image); !same_coord(coord, found_coord_)) {
            found_coord_ = coord;
            found_ = tree_.find(level_, coord);
        }
        if (found_ == no_slot) return in_own(cell);
        return cubes_[found_][in_cube(within_block(image[0]), within_block(image[1]),
                                      within_block(image[2]))];
    }

    // By a parabola, if the axis has three cells.
    double extrapolated(Corner cell, int axis, std::int64_t count) {
        constexpr std::array<Vector3, 3> by_count{{{1, 0, 0}, {2, -1, 0}, {3, -3, 1}}};
        const int inward = cell[axis] < 0 ? 1 : -1, used = int(std::min<std::int64_t>(count, 3));
        double value = 0;
        for (int step = 0; step < used; ++step) {
            cell[axis] += inward;
            value += by_count[used - 1][step] * value_at(cell);
        }
        return value;
    }

    const BlockTree& tree_;
    const GravityFaces& faces_;
    int level_;
    std::span<Cube> cubes_;
    Corner first_;
    Cube& own_;
    BlockCoord found_coord_{-1, -1, -1};
    Slot found_ = no_slot;
};

// Whether any of a block's cube may have to come from the coarser level.
bool lacks_cells(const BlockTree& tree, int level, const BlockCoord& coord,
                 const CellValues& values) {
    for (int direction = 0; direction < directions; ++direction) {
        const BlockCoord beside = neighbour_of(coord, direction);
        const Corner far = moved(corner_of(beside), {halo, halo, halo});
        if (tree.domain.nearest_given(far, level) != far || tree.find(level, beside) == no_slot)
            return true;
    }
    const auto own =
        std::span(values).subspan(cell_number(tree, tree.descend(level, coord), {}), block_cells);
    return std::ranges::any_of(own, [](double value) { return std::isnan(value); });
}

}  // namespace

Spline::Spline(BlockLevels blocks, const GravityFaces& faces, const CellMeans& means, int threads)
    : blocks_(std::move(blocks)), tree_(blocks_.tree()), coefficients_(blocks_.blocks()) {
    const CellValues &values = means.values, &excess = means.excess;
    for (int level = 0; level < blocks_.levels(); ++level) {
        const std::vector<BlockCoord>& coords = blocks_.coords(level);
        const std::span own = std::span(coefficients_).subspan(tree_.first[level], coords.size());
        LargeVector<Cube> centres(coords.size());

        const auto each_block = [&](const auto& visit) {
#pragma omp parallel for num_threads(threads) schedule(dynamic, 16)
            for (Slot slot = 0; slot < Slot(coords.size()); ++slot) visit(slot);
        };
        // Sets each cell that the level has, and then the cells around each block.
        const auto update = [&](std::span<Cube> cubes, const auto& value_of) {
            each_block([&](Slot slot) {
                const std::size_t first = tree_.number_of({level, slot}) * block_cells;
                for (int cell = 0; cell < block_cells; ++cell) {
                    const auto [i, j, k] = cell_of<block_side>(cell);
                    const int index = in_cube(i, j, k);
                    if (!std::isnan(values[first + cell]))
                        cubes[slot][index] = value_of(centres[slot], index, first + cell);
                }
            });
            each_block(
                [&](Slot slot) { CubeHalo(tree_, faces, level, cubes, coords[slot]).fill(); });
        };

        if (level > 0)
            each_block([&](Slot slot) {
                if (!lacks_cells(tree_, level, coords[slot], values)) return;
                const BlockTree::Node parent = tree_.descend(level - 1, parent_of(coords[slot]));
                const Cube& coarse = coefficients_[tree_.number_of(parent)];
                own[slot] = refined(coarse, octant_of(coords[slot]), to_coefficient);
                centres[slot] = refined(coarse, octant_of(coords[slot]), to_value);
            });
        update(centres, [&](const Cube&, int, std::size_t cell) { return values[cell]; });
        // Each round leaves a few hundredths of the excess in the second differences themselves.
        for (int round = 0; round < 2 && level < means.finest; ++round)
            update(centres, [&](const Cube& cube, int index, std::size_t cell) {
                return values[cell] - excess[cell] * second_differences(cube, index);
            });
        update(own, [](const Cube& cube, int index, std::size_t) {
            return cube[index] - blur * second_differences(cube, index);
        });
    }
}

Corner Spline::finest_cell(const Vector3& position) const {
    Corner cell{};
    for (int axis = 0; axis < 3; ++axis)
        cell[axis] =
            std::int64_t(std::clamp(position[axis] * double(std::int64_t{1} << tree_.finest), 0.0,
                                    double(tree_.cells_along(axis, tree_.finest) - 1)));
    return cell;
}

std::size_t Spline::block_at(const Vector3& position) const {
    return tree_.number_of(tree_.descend(tree_.finest, block_of(finest_cell(position))));
}

Spline::Point Spline::at(const Vector3& position) const {
    Corner cell = finest_cell(position);
    const BlockTree::Node node = tree_.descend(tree_.finest, block_of(cell));
    for (std::int64_t& along : cell) along >>= tree_.finest - node.level;
    const double* first = &coefficients_[tree_.number_of(node)][in_cube(
        within_block(cell[0]) - halo, within_block(cell[1]) - halo, within_block(cell[2]) - halo)];
    const auto scale = double(std::int64_t{1} << node.level);
    std::array<Weights, 3> weights{}, slopes{};
    for (int axis = 0; axis < 3; ++axis) {
        const double offset = position[axis] * scale - double(cell[axis]) - 0.5;
        weights[axis] = spline_weights(offset);
        slopes[axis] = slope_weights(offset);
    }

    // Rows along x are summed as vectors: for the value, and for the slopes along y and z.
    Weights value{}, along_y{}, along_z{};
    for (int k = 0; k < support; ++k) {
        Weights plane{}, plane_slope{};
        for (int j = 0; j < support; ++j) {
            for (int i = 0; i < support; ++i) {
                const double coefficient = first[i + side * (j + side * k)];
                plane[i] += weights[1][j] * coefficient;
                plane_slope[i] += slopes[1][j] * coefficient;
            }
        }
        for (int i = 0; i < support; ++i) {
            value[i] += weights[2][k] * plane[i];
            along_y[i] += weights[2][k] * plane_slope[i];
            along_z[i] += slopes[2][k] * plane[i];
        }
    }
    Point point{0, {}, {1 / scale, 1 / scale, 1 / scale}};
    for (int i = 0; i < support; ++i) {
        point.value += weights[0][i] * value[i];
        point.gradient[0] += slopes[0][i] * value[i];
        point.gradient[1] += weights[0][i] * along_y[i];
        point.gradient[2] += weights[0][i] * along_z[i];
    }
    for (double& slope : point.gradient) slope *= scale;
    return point;
}

}  // namespace poisson_gravity::detail
