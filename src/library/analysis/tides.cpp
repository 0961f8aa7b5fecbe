// The solution's error has a kink at a level's edge, so no difference here crosses one if it can
// help it. Along the edge's normal, the trace gives the derivative, and the tensor's symmetry.
#include <cmath>
#include <limits>

#include "CPU_Solver/team/team.hpp"
#include "detail/numerics/faces.hpp"
#include "poisson_gravity/analysis.hpp"
#include "src/library/analysis/host_mesh.hpp"

namespace poisson_gravity {
namespace detail {
namespace {

enum class CellKind : std::uint8_t { lacking, beyond_a_face, leaf, covered };

// A cell and three on each side of it, along one axis.
struct CellLine {
    static constexpr int reach = 3;
    std::array<std::size_t, 2 * reach + 1> cells;
    std::array<CellKind, 2 * reach + 1> kinds;

    bool exists(int step) const { return kinds[reach + step] >= CellKind::leaf; }
    bool is_alike(int step) const { return kinds[reach + step] == kinds[reach]; }
    bool goes_on(int side, int cells) const {
        return cells == 0 || (is_alike(side * cells) && goes_on(side, cells - 1));
    }
    bool lacks(int distance) const {
        return kinds[reach - distance] == CellKind::lacking ||
               kinds[reach + distance] == CellKind::lacking;
    }
    double of(const CellValues& values, int step) const { return values[cells[reach + step]]; }
};

struct Slope {
    enum Quality { none, first_order, one_sided, central } quality;
    double value;  // over one cell
};

Slope slope_along(const CellLine& line, const CellValues& values) {
    const auto rise = [&](int step) { return line.of(values, step) - line.of(values, 0); };
    if (line.is_alike(-1) && line.is_alike(1)) return {Slope::central, (rise(1) - rise(-1)) / 2};
    // Like a central difference, the first is blind to an error that alternates from cell to cell.
    for (const int side : {-1, 1})
        if (line.goes_on(side, 3))
            return {Slope::one_sided, side * (rise(2 * side) + (rise(side) - rise(3 * side)) / 2)};
    for (const int side : {-1, 1})
        if (line.goes_on(side, 2))
            return {Slope::one_sided, side * (2 * rise(side) - rise(2 * side) / 2)};
    if (line.exists(-1) && line.exists(1)) return {Slope::first_order, (rise(1) - rise(-1)) / 2};
    for (const int side : {-1, 1})
        if (line.exists(side)) return {Slope::first_order, side * rise(side)};
    return {Slope::none, 0};
}

// The part of a value that alternates along the line.
double alternation(const CellLine& line, const CellValues& values) {
    for (const int middle : {0, -1, 1})
        if (line.exists(middle - 1) && line.exists(middle) && line.exists(middle + 1))
            return (middle == 0 ? -1 : 1) *
                   (line.of(values, middle - 1) - 2 * line.of(values, middle) +
                    line.of(values, middle + 1)) /
                   4;
    return 0;
}

class TidalField {
public:
    explicit TidalField(const HostMesh& mesh)
        : mesh_(mesh),
          blocks_(mesh.solver_blocks()),
          tree_(blocks_.tree()),
          kinds_(blocks_.blocks() * block_cells, CellKind::lacking) {
        for (int axis = 0; axis < 3; ++axis)
            pull_[axis] = stretch_[axis] = CellValues(kinds_.size());
    }

    template <class Real>
    void read(const LevelBox& box, const BoxFields<Real>& fields) {
        for (int axis = 0; axis < 3; ++axis) {
            const auto gradient = cell_view(fields.face_gradient[axis], box.cells, 0, axis);
            const Cell up = cell_of<2>(1 << axis);
            const double cell_width = width(axis, box.level);
            for_each_cell(tree_, box.level, box.cells,
                          [&](std::size_t cell, auto i, auto j, auto k) {
                              const double low = gradient(i, j, k),
                                           high = gradient(i + up[0], j + up[1], k + up[2]);
                              pull_[axis][cell] = -(low + high) / 2;
                              stretch_[axis][cell] = (low - high) / cell_width;
                              kinds_[cell] = CellKind::leaf;
                          });
        }
    }

    // The solver's own blocks cover cells too. One that no box has takes its children's mean.
    void mark_covered() {
        for (int level = tree_.finest; level > 0; --level)
            blocks_.for_each_oct(
                level, mesh_.threads, [&](std::size_t parent, const auto& children) {
                    const bool is_known = kinds_[children[0]] != CellKind::lacking;
                    if (!is_known && kinds_[parent] == CellKind::lacking) return;
                    for (int axis = 0; axis < 3 && kinds_[parent] == CellKind::lacking; ++axis) {
                        pull_[axis][parent] = mean_of(pull_[axis], children);
                        stretch_[axis][parent] = mean_of(stretch_[axis], children);
                    }
                    kinds_[parent] = CellKind::covered;
                });
    }

    std::array<double, tidal_components> at(int level, const Corner& cell,
                                            std::size_t number) const {
        const std::array lines{line(level, cell, number, 0), line(level, cell, number, 1),
                               line(level, cell, number, 2)};
        const auto shear = [&](int i, int j) {
            Slope one = slope_along(lines[j], pull_[i]), other = slope_along(lines[i], pull_[j]);
            one.value /= width(j, level);
            other.value /= width(i, level);
            if (one.quality == other.quality) return (one.value + other.value) / 2;
            return one.quality > other.quality ? one.value : other.value;
        };
        const Vector3 stretch = diagonal(lines);
        return {stretch[0], shear(0, 1), shear(0, 2), stretch[1], shear(1, 2), stretch[2]};
    }

    const BlockTree& tree() const { return tree_; }

private:
    double width(int axis, int level) const {
        return mesh_.domain.widths[axis] / double(std::int64_t{1} << level);
    }

    CellLine line(int level, Corner cell, std::size_t number, int axis) const {
        const std::int64_t middle = cell[axis], count = tree_.cells_along(axis, level);
        CellLine line{};
        for (int step = -CellLine::reach; step <= CellLine::reach; ++step) {
            const auto [image, sign] =
                image_of(middle + step, count, mesh_.faces[face_number(axis, 0)],
                         mesh_.faces[face_number(axis, 1)]);
            std::size_t& found = line.cells[CellLine::reach + step];
            CellKind& kind = line.kinds[CellLine::reach + step];
            cell[axis] = image;
            if (sign != 1) {
                kind = CellKind::beyond_a_face;
            } else if (blocks_to(image) == blocks_to(middle)) {
                const Cell up = cell_of<2>(1 << axis);
                found = number + (image - middle) * cell_index(up[0], up[1], up[2]);
                kind = kinds_[found];
            } else if (const Slot slot = tree_.find(level, block_of(cell)); slot != no_slot) {
                found = cell_number(tree_, {level, slot}, cell);
                kind = kinds_[found];
            }
        }
        return line;
    }

    // Beside coarser cells, the error alternates from cell to cell along the edge. Smoothing takes
    // that out, and the normal makes up the trace.
    Vector3 diagonal(const std::array<CellLine, 3>& lines) const {
        constexpr double fading = 0.17;  // of that error, from one layer to the next
        Vector3 stretch{}, nearness{};
        for (int axis = 0; axis < 3; ++axis) {
            stretch[axis] = lines[axis].of(stretch_[axis], 0);
            nearness[axis] = lines[axis].lacks(1) ? 1 : lines[axis].lacks(2) ? fading : 0;
        }
        for (int axis = 0; axis < 3; ++axis) {
            const int one = (axis + 1) % 3, other = (axis + 2) % 3;
            const double edges = nearness[one] + nearness[other];
            if (edges == 0 || edges < nearness[axis]) continue;
            const double error = alternation(lines[axis], stretch_[axis]);
            stretch[axis] -= error;
            for (const int normal : {one, other})
                stretch[normal] += error * nearness[normal] / edges;
        }
        return stretch;
    }

    const HostMesh& mesh_;
    BlockLevels blocks_;
    BlockTree tree_;
    std::vector<CellKind> kinds_;
    std::array<CellValues, 3> pull_;     // the acceleration
    std::array<CellValues, 3> stretch_;  // each component's derivative along its own axis
};

template <class Real>
void write_tides(const HostMesh& mesh, const BoxFields<Real>* solved, const BoxView<Real>* tides) {
    TidalField field(mesh);
    for (std::size_t box = 0; box < mesh.boxes.size(); ++box)
        field.read(mesh.boxes[box], solved[box]);
    field.mark_covered();
#pragma omp parallel for num_threads(mesh.threads) schedule(dynamic)
    for (std::size_t number = 0; number < mesh.boxes.size(); ++number) {
        const LevelBox& box = mesh.boxes[number];
        const Corner& first = box.cells.first;
        for_each_cell(field.tree(), box.level, box.cells,
                      [&](std::size_t cell, auto i, auto j, auto k) {
                          const std::array tensor =
                              field.at(box.level, {first[0] + i, first[1] + j, first[2] + k}, cell);
                          for (int component = 0; component < tidal_components; ++component)
                              cell_view(tides[number], box.cells, component)(i, j, k) =
                                  Real(tensor[component]);
                      });
    }
}

}  // namespace
}  // namespace detail

template <class Real>
void tidal_tensor(const Hierarchy& hierarchy, const HierarchyConfig& config,
                  const BoxFields<Real>* solved, const BoxView<Real>* tides) {
    using namespace detail;
    const HostMesh mesh(hierarchy, config);
    const std::size_t boxes = mesh.boxes.size();
    require_views("tides", tides, boxes, [&](std::size_t box) { return tides[box]; });
    for (int axis = 0; axis < 3; ++axis)
        require_views("face_gradient", solved, boxes,
                      [&](std::size_t box) { return solved[box].face_gradient[axis]; });
    cpu::with_team(mesh.threads, [&] { write_tides(mesh, solved, tides); });
}

template void tidal_tensor(const Hierarchy&, const HierarchyConfig&, const BoxFields<float>*,
                           const BoxView<float>*);
template void tidal_tensor(const Hierarchy&, const HierarchyConfig&, const BoxFields<double>*,
                           const BoxView<double>*);

}  // namespace poisson_gravity
