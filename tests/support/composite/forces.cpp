#include "support/composite/forces.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "support/composite/oracle.hpp"

namespace poisson_gravity::test {
namespace {

using CellValue = std::function<double(const MeshCell&)>;

// The values of a cube of one level's cells. Its cells are not wrapped.
class CellCube {
public:
    CellCube(const MeshCell& first, int side, int reach)
        : values(cubed(side + 2 * reach), NAN),
          first_(first.moved(0, -reach).moved(1, -reach).moved(2, -reach)),
          side_(side + 2 * reach) {}

    int stride(int axis) const { return axis == 0 ? 1 : axis == 1 ? side_ : side_ * side_; }
    int index(const MeshCell& cell) const {
        const auto [x, y, z] = cell.at;
        return int(x - first_.at[0] + side_ * (y - first_.at[1] + side_ * (z - first_.at[2])));
    }
    double& operator[](const MeshCell& cell) { return values.at(index(cell)); }
    double operator[](const MeshCell& cell) const { return values.at(index(cell)); }

    // Without its outer `layers`.
    void for_each_cell(int layers, const auto& visit) const {
        for (int k = layers; k < side_ - layers; ++k)
            for (int j = layers; j < side_ - layers; ++j)
                for (int i = layers; i < side_ - layers; ++i)
                    visit(MeshCell{first_.level,
                                   {first_.at[0] + i, first_.at[1] + j, first_.at[2] + k}});
    }

    std::vector<double> values;

private:
    MeshCell first_;
    int side_;
};

// The tensor parabola through the coarser level's values, but not along the axis `skipped`.
double refined(const MeshCell& cell, const auto& coarse, int skipped = -1) {
    std::array<std::array<double, 3>, 3> weights{};
    for (int axis = 0; axis < 3; ++axis)
        weights[axis] = axis == skipped            ? std::array{0.0, 1.0, 0.0}
                        : (cell.at[axis] & 1) != 0 ? std::array{-3.0 / 32, 15.0 / 16, 5.0 / 32}
                                                   : std::array{5.0 / 32, 15.0 / 16, -3.0 / 32};
    const double middle = coarse(cell.parent());
    double rise = 0;
    Cloud{cell.parent(), weights}.for_each_cell(
        [&](const MeshCell& point, double weight) { rise += weight * (coarse(point) - middle); });
    return middle + rise;
}

class Polish {
public:
    Polish(const PaddedScene& mesh, const Source& source, const Solution& solution)
        : mesh_(mesh),
          leaves_(mesh.leaves),
          derivatives_(mesh.leaves, mesh.scene, solution),
          halo_(mesh.scene.config.max_particles > 0 ? 5 : 3),
          gas_(source.gas),
          potential_(solution.potential),
          source_(source.total) {
        for (std::size_t index = leaves_.size(); index-- > 0;)
            if (leaves_.covered(index)) fill_covered(index);
        for (std::size_t particle = 0; particle < mesh.scene.particle_mass.size(); ++particle)
            for (int level = 1; level < std::ssize(mesh.scene.hierarchy.levels); ++level)
                cloud_on(mesh, particle, level).for_each_cell([&](const MeshCell& at, double part) {
                    masses_[{level, leaves_.folded(at).at}] +=
                        part * mesh.scene.particle_mass[particle];
                });
    }

    // Patches and covered cells are whole cubes of 4^3 cells.
    bool wants(const MeshCell& first) const {
        bool has_leaves = false, has_others = false;
        for (int cube = 0; cube < 64; ++cube) {
            const std::array at{cube % 4, cube / 4 % 4, cube / 16};
            const MeshCell cell =
                first.moved(0, 4 * at[0] - 4).moved(1, 4 * at[1] - 4).moved(2, 4 * at[2] - 4);
            const std::optional<std::size_t> index = leaves_.find(leaves_.folded(cell));
            if (!index || leaves_.covered(*index))
                has_others = true;
            else if (std::ranges::all_of(at, [](int along) { return along == 1 || along == 2; }))
                has_leaves = true;
        }
        return has_leaves && has_others && mesh_.is_callers(first);
    }

    // The potential around a patch after the steps.
    CellCube tile(const MeshCell& first, double& largest_source) const {
        CellCube u(first, 8, halo_ + 1), s = u;
        load(first, u, s);
        const std::vector<Wall> walls = walls_of(u);
        std::vector<double> divisor(u.values.size(), 6);
        for (const Wall& wall : walls) divisor[wall.cell] += 2;
        const auto fill_ghosts = [&] {
            for (const auto& [cell, outward, b] : walls)
                u.values[cell + outward] =
                    8 * b / 3 - 2 * u.values[cell] + u.values[cell - outward] / 3;
        };
        std::vector<int> relaxed;
        u.for_each_cell(1, [&](const MeshCell& cell) {
            if (is_beyond_walls(cell)) return;
            relaxed.push_back(u.index(cell));
            largest_source = std::max(largest_source, std::abs(s[cell]));
        });
        const double h = leaves_.width(first.level);
        const std::array strides{u.stride(0), u.stride(1), u.stride(2)};
        for (int k = 1; k <= steps; ++k) {
            const double weight =
                0.5 / std::pow(std::sin(k * std::numbers::pi / (2 * steps + 1)), 2);
            fill_ghosts();
            const std::vector<double> old = u.values;
            for (const int cell : relaxed) {
                double residual = -h * (h * s.values[cell]);
                for (const int stride : strides)
                    residual += (old[cell - stride] - old[cell]) + (old[cell + stride] - old[cell]);
                u.values[cell] += weight * residual / divisor[cell];
            }
        }
        fill_ghosts();
        return u;
    }

private:
    struct Wall {
        int cell;
        int outward;  // a stride
        double potential;
    };

    // Finer cells come later in the arrays, so its children are complete.
    void fill_covered(std::size_t index) {
        const MeshCell cell = leaves_.cell(index);
        double potential = 0, mean = 0;
        Point q{};
        for (int octant = 0; octant < 8; ++octant) {
            const std::size_t child = leaves_.find(cell.child(octant)).value();
            potential += potential_[child] / 8;
            mean += source_[child] / 8;
            for (int axis = 0; axis < 3; ++axis)
                q[axis] += ((octant >> axis & 1) * 2 - 1) * source_[child] / 4 / 16;
        }
        const double width = leaves_.width(cell.level);
        potential_[index] = potential - width * (width * mean) / 32;
        source_[index] += mean;
        for (int axis = 0; axis < 3; ++axis)
            for (const int step : {-1, 1})
                source_[leaves_.find(leaves_.folded(cell.moved(axis, step))).value()] +=
                    step * q[axis];
    }

    bool is_beyond_wall(const MeshCell& cell, int axis) const {
        return leaves_.beyond_box(cell, axis) &&
               leaves_.face(axis, cell.at[axis] < 0 ? -1 : 1) != GravityFace::mirror;
    }
    bool is_beyond_walls(const MeshCell& cell) const {
        return is_beyond_wall(cell, 0) || is_beyond_wall(cell, 1) || is_beyond_wall(cell, 2);
    }

    // With images, and a parabola for the first cell beyond a wall.
    double continued(const MeshCell& cell, const CellValue& value) const {
        for (int axis = 0; axis < 3; ++axis) {
            if (!is_beyond_wall(cell, axis)) continue;
            const int inward = cell.at[axis] < 0 ? 1 : -1;
            if (is_beyond_wall(cell.moved(axis, inward), axis)) return NAN;
            const auto inside = [&](int by) {
                return continued(cell.moved(axis, by * inward), value);
            };
            return 3 * (inside(1) - inside(2)) + inside(3);
        }
        return value(leaves_.folded(cell));
    }

    void load(const MeshCell& first, CellCube& u, CellCube& s) const {
        const CellValue known = [&](const MeshCell& cell) {
            const std::optional<std::size_t> index = leaves_.find(cell);
            return index ? potential_[*index] : NAN;
        };
        CellCube coarse(first.parent(), 4, (halo_ + 1) / 2 + 2);
        if (first.level > 0)
            coarse.for_each_cell(0, [&](const MeshCell& at) { coarse[at] = continued(at, known); });
        u.for_each_cell(0, [&](const MeshCell& cell) {
            if (is_beyond_walls(cell)) return;
            const MeshCell image = leaves_.folded(cell);
            const std::optional<std::size_t> index = leaves_.find(image);
            u[cell] = index ? potential_[*index]
                            : refined(cell, [&](const MeshCell& at) { return coarse[at]; });
            s[cell] = index ? source_[*index] : source_of_lacking(image);
        });
    }

    double source_of_lacking(const MeshCell& cell) const {
        const auto found = masses_.find({cell.level, cell.at});
        const double mass = found != masses_.end() ? found->second : 0;
        return gas_[leaves_.find(cell.parent()).value()] +
               coefficient_of(mesh_.scene, cell.level - 1) *
                   (mass / std::pow(leaves_.width(cell.level), 3));
    }

    // A lacking cell takes that value too from the coarser level.
    std::vector<Wall> walls_of(const CellCube& tile) const {
        std::vector<Wall> walls;
        tile.for_each_cell(1, [&](const MeshCell& cell) {
            for (int face = 0; face < 6; ++face) {
                const int axis = face / 2, step = face % 2 * 2 - 1;
                if (!is_beyond_wall(cell.moved(axis, step), axis) || is_beyond_walls(cell))
                    continue;
                const CellValue given = [&](const MeshCell& at) {
                    return derivatives_.face_value(at, axis, step);
                };
                const auto on_wall = [&](const MeshCell& at) { return continued(at, given); };
                walls.push_back({tile.index(cell), step * tile.stride(axis),
                                 leaves_.find(leaves_.folded(cell))
                                     ? on_wall(cell)
                                     : refined(cell, on_wall, axis)});
            }
        });
        return walls;
    }

    const PaddedScene& mesh_;
    const Leaves& leaves_;
    Derivatives derivatives_;
    int halo_;
    static constexpr int steps = 8;
    const std::vector<double>& gas_;
    std::vector<double> potential_;
    std::vector<double> source_;
    std::map<std::pair<int, Corner>, double> masses_;  // in the clouds of each level
};

double pull_in(const CellCube& tile, const MeshCell& cell, int axis, double h) {
    return (tile[cell.moved(axis, -1)] - tile[cell.moved(axis, 1)]) / (2 * h);
}

// Beyond a dirichlet face, the value is 2 v0 - v1.
Cloud within_walls(const Leaves& leaves, Cloud cloud) {
    for (int axis = 0; axis < 3; ++axis)
        for (const int step : {-1, 1}) {
            if (leaves.face(axis, step) != GravityFace::dirichlet ||
                !leaves.beyond_box(cloud.holder.moved(axis, step), axis))
                continue;
            const double beyond = std::exchange(cloud.weights[axis][1 + step], 0);
            cloud.weights[axis][1] += 2 * beyond;
            cloud.weights[axis][1 - step] -= beyond;
        }
    return cloud;
}

// The gas is that of the cell of its home that is nearest to the particle.
void undo_kinks(const PaddedScene& mesh, const Source& source, const PlacedCloud& cloud,
                std::array<double, 4>& sample) {
    const Leaves& leaves = mesh.leaves;
    MeshCell nearest = cloud.holder;
    for (int axis = 0; axis < 3; ++axis)
        nearest.at[axis] =
            std::clamp(nearest.at[axis], cloud.home.at[axis], cloud.home.at[axis] + 7);
    const double jump = source.gas[leaves.find(nearest).value()] * leaves.width(nearest.level);
    for (int axis = 0; axis < 3; ++axis)
        for (const int step : {-1, 1})
            if (leaves.face(axis, step) == GravityFace::open &&
                !mesh.is_callers(cloud.holder.moved(axis, step)))
                sample[axis] -= step * cloud.weights[axis][1 + step] * jump / 2;
}

}  // namespace

Forces::Forces(const PaddedScene& mesh, const Source& source, const Solution& solution)
    : acceleration(3 * mesh.leaves.size()),
      is_polished(mesh.scene.hierarchy.patches()),
      tile_source(mesh.scene.hierarchy.levels.size()) {
    const Leaves& leaves = mesh.leaves;
    std::map<std::size_t, CellCube> tiles;
    if (mesh.scene.config.discretisation == Discretisation::polished) {
        const Polish polish(mesh, source, solution);
        for (const std::size_t patch : mesh.patches) {
            const MeshCell first = leaves.cell(patch * patch_cells);
            is_polished[patch] = polish.wants(first);
            if (is_polished[patch])
                tiles.emplace(patch, polish.tile(first, tile_source[first.level]));
        }
    }

    const Derivatives derivatives(leaves, mesh.scene, solution);
    for (const std::size_t index : leaves.indices()) {
        const MeshCell cell = leaves.cell(index);
        if (mesh.scene.particle_mass.empty() && !mesh.is_callers(cell)) continue;
        const auto tile = tiles.find(index / patch_cells);
        const Point plain = tile == tiles.end() ? derivatives.of_leaf(index).acceleration : Point{};
        for (int axis = 0; axis < 3; ++axis)
            acceleration[component_index(index, axis)] =
                tile == tiles.end() ? plain[axis]
                                    : pull_in(tile->second, cell, axis, leaves.width(cell.level));
    }

    for (std::size_t particle = 0; particle < mesh.scene.particle_mass.size(); ++particle) {
        const PlacedCloud cloud = placed_cloud(mesh, particle);
        const auto tile = tiles.find(leaves.find(cloud.home).value() / patch_cells);
        std::array<double, 4>& sample = samples.emplace_back();
        sample_levels.push_back(cloud.home.level);
        const auto from_tile = [&](MeshCell cell, double weight) {
            const MeshCell first = leaves.folded(cloud.home);
            for (int axis = 0; axis < 3; ++axis)
                cell.at[axis] += first.at[axis] - cloud.home.at[axis];
            for (int axis = 0; axis < 3; ++axis)
                sample[axis] +=
                    weight * pull_in(tile->second, cell, axis, leaves.width(cell.level));
            sample[3] += weight * tile->second[cell];
        };
        const auto from_leaves = [&](const MeshCell& cell, double weight) {
            const MeshCell image = leaves.folded(cell);
            const std::size_t index =
                leaves.find(leaves.find(image) ? image : image.parent()).value();
            for (int axis = 0; axis < 3; ++axis)
                sample[axis] += (leaves.beyond_box(cell, axis) ? -weight : weight) *
                                acceleration[component_index(index, axis)];
            sample[3] += weight * solution.potential[index];
        };
        if (tile != tiles.end())
            within_walls(leaves, cloud).for_each_cell(from_tile);
        else
            within_walls(leaves, cloud).for_each_cell(from_leaves);
        undo_kinks(mesh, source, cloud, sample);
    }
}

}  // namespace poisson_gravity::test
