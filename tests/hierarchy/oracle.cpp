#include "hierarchy/oracle.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>
#include <optional>
#include <unordered_map>

namespace poisson_gravity::test {
namespace {

using Cell = std::array<std::int64_t, 3>;
using Field = std::function<double(Cell)>;
using std::numbers::pi;

Cell moved(Cell cell, int axis, std::int64_t by) {
    cell[axis] += by;
    return cell;
}

Cell with(Cell cell, int axis, std::int64_t index) { return moved(cell, axis, index - cell[axis]); }

// A box of values whose lowest cell is `low`.
struct Block {
    Cell low;
    Cell size;
    std::vector<double> values;

    Block(Cell low, Cell size, const Field& field) : low(low), size(size) {
        for (std::int64_t z = 0; z < size[2]; ++z)
            for (std::int64_t y = 0; y < size[1]; ++y)
                for (std::int64_t x = 0; x < size[0]; ++x)
                    values.push_back(field({low[0] + x, low[1] + y, low[2] + z}));
    }

    Block(Cell corner, int offset, int side, const Field& field)
        : Block({corner[0] + offset, corner[1] + offset, corner[2] + offset}, {side, side, side},
                field) {}

    double operator()(Cell c) const {
        return values.at(c[0] - low[0] + size[0] * (c[1] - low[1] + size[1] * (c[2] - low[2])));
    }
};

// Applies rule(L, C, R, side of the child) along x, then y, then z.
template <class Rule>
Block refined(Block block, const Rule& rule) {
    for (int axis = 0; axis < 3; ++axis)
        block = Block(with(block.low, axis, 2 * block.low[axis] + 2),
                      with(block.size, axis, 2 * block.size[axis] - 4), [&](Cell fine) {
                          const Cell c = with(fine, axis, fine[axis] >> 1);
                          return rule(block(moved(c, axis, -1)), block(c), block(moved(c, axis, 1)),
                                      fine[axis] % 2 == 0 ? -1 : 1);
                      });
    return block;
}

// Applies the symmetric matrix entry(n, j, k) along each axis.
Block transformed(Block block, double (*entry)(int, int, int)) {
    std::size_t stride = 1;
    for (const std::int64_t n : block.size) {
        std::vector<double> result(block.values.size());
        for (int j = 0; j < n; ++j)
            for (int k = 0; k < n; ++k) {
                const double factor = entry(int(n), j, k);
                for (std::size_t first = 0; first < result.size(); first += n * stride)
                    for (std::size_t at = first; at < first + stride; ++at)
                        result[at + j * stride] += factor * block.values[at + k * stride];
            }
        block.values = result;
        stride *= n;
    }
    return block;
}

// Inverts the Laplacian in a basis that is its own inverse. angle(n, k) gives mode k's eigenvalue.
Block inverted(const Block& source, double (*basis)(int, int, int), double (*angle)(int, int)) {
    const Block modes = transformed(source, basis);
    std::array<std::vector<double>, 3> eigenvalues;
    for (int axis = 0; axis < 3; ++axis)
        for (int k = 0, n = int(modes.size[axis]); k < n; ++k)
            eigenvalues[axis].push_back(-4 * std::pow(std::sin(angle(n, k)), 2));
    const auto divided = [&](Cell mode) {
        double sum = 0;
        for (int axis = 0; axis < 3; ++axis) sum += eigenvalues[axis][mode[axis] - modes.low[axis]];
        return sum == 0 ? 0 : modes(mode) / sum;
    };
    return transformed(Block(modes.low, modes.size, divided), basis);
}

double sine(int n, int j, int k) {
    return std::sqrt(2.0 / (n + 1)) * std::sin(pi * ((j + 1) * (k + 1) % (2 * n + 2)) / (n + 1));
}

double hartley(int n, int j, int k) {
    const double angle = 2 * pi * (j * k % n) / n;
    return (std::cos(angle) + std::sin(angle)) / std::sqrt(n);
}

double weight(Deposit deposit, double d) {
    switch (deposit) {
        case Deposit::ngp: return -0.5 <= d && d < 0.5 ? 1 : 0;
        case Deposit::cic: return std::max(0.0, 1 - std::abs(d));
        default: break;
    }
    return std::abs(d) < 0.5 ? 0.75 - d * d : 0.5 * std::pow(std::max(0.0, 1.5 - std::abs(d)), 2);
}

class Oracle {
public:
    explicit Oracle(const Scene& scene) : scene_(scene), box_(scene.hierarchy) {
        std::size_t number = 0;
        for (const auto& level : box_.levels) {
            auto& numbers = patches_.emplace_back();
            for (const Corner& corner : level) numbers[key_of(corner)] = number++;
        }
        if (!scene.config.source_as_in_gamer) average_down();
        const Block root = solve_root();
        if (is_periodic() && (background_ == 0 || !scene.config.source_as_in_gamer))
            background_ = root_mean();
        for (const Corner& corner : box_.levels[0]) keep(0, corner, continued(0, root));
        for (int level = 1; level < int(box_.levels.size()); ++level)
            for (const Corner& corner : box_.levels[level])
                keep(level, corner, solve_patch(level, corner));
    }

    Solution solution;

private:
    void average_down() {
        for (int level = int(box_.levels.size()) - 2; level >= 0; --level)
            for (const Corner& corner : box_.levels[level])
                for (int index = 0; index < cubed(size_); ++index) {
                    const Cell cell{corner[0] + index % size_, corner[1] + index / size_ % size_,
                                    corner[2] + index / size_ / size_};
                    if (const std::optional<double> mean = mean_of_children(level, cell))
                        scene_.density[patches_[level].at(key_of(cell)) * cubed(size_) + index] =
                            *mean;
                }
    }

    std::optional<double> mean_of_children(int level, const Cell& cell) const {
        double sum = 0;
        for (int octant = 0; octant < 8; ++octant) {
            const Cell child{2 * cell[0] + octant % 2, 2 * cell[1] + octant / 2 % 2,
                             2 * cell[2] + octant / 4};
            const std::optional<double> value = stored(scene_.density, level + 1, child);
            if (!value) return std::nullopt;
            sum += *value;
        }
        return sum / 8;
    }

    // The same for the cells of one patch, in a box of up to 2^23 cells a side.
    std::int64_t key_of(Cell cell) const {
        return cell[0] / size_ + (cell[1] / size_ << 20) + (cell[2] / size_ << 40);
    }

    bool is_periodic() const { return box_.gravity_faces == all_faces(GravityFace::periodic); }
    bool wraps(int axis) const { return box_.gas_faces[2 * axis] == Boundary::periodic; }
    std::int64_t cells(int level, int axis) const {
        return std::int64_t{box_.root_cells[axis]} << level;
    }
    double h(int level) const { return box_.root_cell_size / (1 << level); }
    double g_a_h2(int level) const {
        const double a = scene_.scale_factors.empty() ? 1 : scene_.scale_factors[level];
        return scene_.gravitational_constant * a * h(level) * h(level);
    }

    // Wraps, and beyond other faces takes the last cell inside, or the mirror image where allowed.
    Cell inside(int level, Cell cell, bool may_mirror) const {
        for (int axis = 0; axis < 3; ++axis) {
            const std::int64_t n = cells(level, axis);
            std::int64_t& i = cell[axis];
            const Boundary face = box_.gas_faces[2 * axis + (i < 0 ? 0 : 1)];
            if (wraps(axis)) i = (i + n) % n;
            if (may_mirror && face == Boundary::reflecting)
                i = i < 0 ? -1 - i : std::min(i, 2 * n - 1 - i);
            i = std::clamp<std::int64_t>(i, 0, n - 1);
        }
        return cell;
    }

    bool in_vacuum(int level, Cell cell) const {
        for (int axis = 0; axis < 3; ++axis)
            if ((cell[axis] < 0 && box_.gas_faces[2 * axis] == Boundary::vacuum) ||
                (cell[axis] >= cells(level, axis) &&
                 box_.gas_faces[2 * axis + 1] == Boundary::vacuum))
                return true;
        return false;
    }

    std::optional<double> stored(const std::vector<double>& field, int level, Cell c) const {
        const auto patch = patches_[level].find(key_of(c));
        if (patch == patches_[level].end()) return std::nullopt;
        return field.at(patch->second * cubed(size_) + c[0] % size_ +
                        size_ * (c[1] % size_ + size_ * (c[2] % size_)));
    }

    // A potential that is known inside the box, everywhere.
    Field continued(int level, Field potential) const {
        for (int axis = 0; axis < 3; ++axis)
            potential = [this, level, axis, inner = potential](Cell cell) {
                const std::int64_t n = cells(level, axis);
                const std::int64_t i = wraps(axis) ? (cell[axis] + n) % n : cell[axis];
                if (0 <= i && i < n) return inner(with(cell, axis, i));
                const double t = double(i < 0 ? -i : i - n + 1);
                const auto phi = [&](int d) {
                    return inner(with(cell, axis, i < 0 ? d : n - 1 - d));
                };
                return (t + 1) * (t + 2) / 2 * phi(0) - t * (t + 2) * phi(1) +
                       t * (t + 1) / 2 * phi(2);
            };
        return potential;
    }

    // A cloud that is folded at the faces is the cloud and its mirror images, within the box.
    double share_along(int axis, int level, double position, std::int64_t cell) const {
        const auto n = double(cells(level, axis));
        const auto of_cell = [&](double index) {
            return weight(scene_.config.deposit, position - (index + 0.5));
        };
        const auto i = double(cell);
        if (wraps(axis)) return of_cell(i + n * std::round((position - i - 0.5) / n));
        if (scene_.config.source_as_in_gamer) return of_cell(i);
        return 0 <= i && i < n ? of_cell(i) + of_cell(-1 - i) + of_cell(2 * n - 1 - i) : 0;
    }

    double particle_density(int level, Cell cell) const {
        double sum = 0;
        for (std::size_t particle = 0; particle < scene_.particle_mass.size(); ++particle) {
            double share = scene_.particle_mass[particle];
            for (int axis = 0; axis < 3 && share != 0; ++axis)
                share *= share_along(
                    axis, level, scene_.particle_position[axis][particle] / h(level), cell[axis]);
            sum += share;
        }
        return sum / (h(level) * h(level) * h(level));
    }

    double root_mean() const {
        const Block density({}, {cells(0, 0), cells(0, 1), cells(0, 2)}, [&](Cell cell) {
            return stored(scene_.density, 0, cell).value() + particle_density(0, cell);
        });
        return double(std::accumulate(density.values.begin(), density.values.end(), 0.0L) /
                      density.values.size());
    }

    Block solve_root() const {
        const Block source({}, {cells(0, 0), cells(0, 1), cells(0, 2)}, [&](Cell cell) {
            return g_a_h2(0) * (stored(scene_.density, 0, cell).value() +
                                particle_density(0, cell) - scene_.background_density);
        });
        if (is_periodic()) {
            Block phi = inverted(source, hartley, [](int n, int k) { return pi * k / n; });
            for (double& value : phi.values) value *= 4 * pi;
            return phi;
        }
        const Block kernel({}, source.size, [&](Cell d) {
            const double distance = std::sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]);
            return distance == 0 ? scene_.config.self_cell_weight : 1 / distance;
        });
        return Block({}, source.size, [&](Cell cell) { return -sum_around(source, kernel, cell); });
    }

    static double sum_around(const Block& source, const Block& kernel, Cell cell) {
        const auto [nx, ny, nz] = source.size;
        long double sum = 0;
        for (std::int64_t z = 0; z < nz; ++z)
            for (std::int64_t y = 0; y < ny; ++y) {
                const double* masses = &source.values[nx * (y + ny * z)];
                const double* weights =
                    &kernel.values[nx * (std::abs(y - cell[1]) + ny * std::abs(z - cell[2]))];
                double row = 0;
                for (std::int64_t x = 0; x < nx; ++x)
                    row += masses[x] * weights[std::abs(x - cell[0])];
                sum += row;
            }
        return double(sum);
    }

    Block patch_source(int level, const Corner& o) const {
        const Block coarse({o[0] / 2, o[1] / 2, o[2] / 2}, -3, size_ / 2 + 6, [&](Cell cell) {
            return stored(scene_.density, level - 1, inside(level - 1, cell, false)).value();
        });
        const Block fine = refined(coarse, [&](double l, double c, double r, int side) {
            if ((c - l) * (r - c) <= 0) return c;
            const auto [small, large] = std::minmax({std::abs(c - l) / 4, std::abs(r - c) / 4});
            const double size =
                std::min({std::abs(r - l) / 8, scene_.config.limiter * small, large});
            return c + side * std::copysign(size, r - l);
        });
        return Block(o, -4, size_ + 8, [&](Cell cell) {
            const Cell copied = inside(level, cell, true);
            Cell unwrapped = copied;
            for (int axis = 0; axis < 3; ++axis)
                if (wraps(axis)) unwrapped[axis] = cell[axis];
            const double gas =
                in_vacuum(level, cell)
                    ? 0
                    : stored(scene_.density, level, copied).value_or(fine(unwrapped));
            const double total = gas + particle_density(level, cell);
            return 4 * pi * g_a_h2(level) * (std::max(total, scene_.density_floor) - background_);
        });
    }

    Block solve_patch(int level, const Corner& o) const {
        const Block coarse({o[0] / 2, o[1] / 2, o[2] / 2}, -4, size_ / 2 + 8,
                           continued(level - 1, [&](Cell cell) {
                               return stored(solution.potential, level - 1, cell).value();
                           }));
        const Block boundary = refined(coarse, [&](double l, double c, double r, int side) {
            if (scene_.config.solver.interpolation == Interpolation::cquad)
                return c + side * (r - l) / 8;
            return side < 0 ? (5 * l + 30 * c - 3 * r) / 32 : (-3 * l + 30 * c + 5 * r) / 32;
        });
        const Block source = patch_source(level, o);
        const Block right_side(o, -4, size_ + 8, [&](Cell cell) {
            double value = source(cell);
            for (int axis = 0; axis < 3; ++axis) {
                if (cell[axis] == o[axis] - 4) value -= boundary(moved(cell, axis, -1));
                if (cell[axis] == o[axis] + size_ + 3) value -= boundary(moved(cell, axis, 1));
            }
            return value;
        });
        return inverted(right_side, sine, [](int n, int k) { return pi * (k + 1) / (2 * n + 2); });
    }

    void keep(int level, const Corner& corner, const Field& phi) {
        const auto append = [&](std::vector<double>& to, const Field& field) {
            const Block own(corner, 0, size_, field);
            to.insert(to.end(), own.values.begin(), own.values.end());
        };
        append(solution.potential, phi);
        for (int axis = 0; axis < 3; ++axis)
            append(solution.acceleration, [&](Cell cell) {
                const auto across = [&](int d) {
                    return phi(moved(cell, axis, d)) - phi(moved(cell, axis, -d));
                };
                if (scene_.config.solver.gradient == Gradient::three_point)
                    return -across(1) / (2 * h(level));
                return -(8 * across(1) - across(2)) / (12 * h(level));
            });
    }

    Scene scene_;
    const Hierarchy& box_;
    int size_ = box_.patch_size;
    double background_ = scene_.background_density;  // of the refined levels
    std::vector<std::unordered_map<std::int64_t, std::size_t>> patches_;
};

}  // namespace

Solution oracle(const Scene& scene) { return Oracle(scene).solution; }

}  // namespace poisson_gravity::test
