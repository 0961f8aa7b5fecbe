// The blocks that hold a dataset's cells. A field is an array [block][z][y][x], level by level.
#include <cmath>

#include "detail/require.hpp"
#include "src/library/analysis/fill_gaps.hpp"
#include "src/python/bindings/arguments.hpp"
#include "src/python/bindings/plans.hpp"

namespace poisson_gravity::python {
namespace {

using namespace detail;

using CellList = Table<const std::int64_t, 3>;
using Field = Table<double, block_side, block_side, block_side>;
using GridValues = nb::ndarray<const double, nb::ndim<3>, nb::device::cpu>;  // [x][y][z]

class Blocks {
public:
    Blocks(const Cell& root_cells, const Vector3& widths, const Vector3& origin,
           const std::array<bool, 3>& wraps)
        : blocks_({root_cells, widths, origin, wraps}) {}

    void cover_box(int level, const Corner& first, const Corner& end) {
        blocks_.cover(level, {first, end});
    }

    void cover_cells(const Table<const std::int64_t>& levels, const CellList& cells) {
        require_alike(levels, cells);
        std::pair<int, BlockCoord> latest{-1, {}};
        for (std::size_t at = 0; at < levels.size(); ++at) {
            const std::pair block{int(levels(at)), block_of(cell_in(cells, at))};
            if (std::exchange(latest, block) != block)
                blocks_.cover(block.first, CellBox::cube(cell_in(cells, at), 1));
        }
    }

    // Adds the coarser blocks that the solver would.
    void nest() {
        for (int level = blocks_.levels() - 1; level > 1; --level)
            for (const BlockCoord& coord : blocks_.coords(level))
                blocks_.cover(level - 1, CellBox::under(corner_of(coord)).grown(1));
    }

    // Of each level's blocks: [block][3].
    std::vector<nb::object> coords() const {
        std::vector<nb::object> levels;
        for (int level = 0; level < blocks_.levels(); ++level) {
            const std::vector<BlockCoord>& coords = blocks_.coords(level);
            levels.push_back(nb::ndarray<nb::numpy, const std::int64_t>(coords.data()->data(),
                                                                        {coords.size(), 3})
                                 .cast(nb::rv_policy::copy));
        }
        return levels;
    }

    // Where a flat field has each cell, or -1.
    void find(const Table<const std::int64_t>& levels, const CellList& cells,
              const Table<std::int64_t>& numbers) const {
        require_alike(levels, cells);
        require_alike(numbers, cells);
        const BlockTree tree = blocks_.tree();
        for (std::size_t at = 0; at < levels.size(); ++at)
            numbers(at) = number_of(tree, levels(at), cell_in(cells, at));
    }

    // The same, from their centres and their widths along x.
    void find_centres(const Table<const double, 3>& centres, const Table<const double>& widths,
                      const Table<std::int64_t>& numbers) const {
        require_alike(widths, centres);
        require_alike(numbers, centres);
        const BlockTree tree = blocks_.tree();
        const Domain& domain = tree.domain;
        constexpr double slack = 0.1;  // some codes store their grids' edges in single precision
        for (std::size_t at = 0; at < widths.size(); ++at) {
            const int level = std::ilogb(domain.widths[0] / widths(at) * (1 + slack));
            bool is_cell =
                0 <= level && level <= tree.finest &&
                domain.widths[0] < (1 + slack) * widths(at) * double(std::int64_t{1} << level);
            Corner cell{};
            for (int axis = 0; axis < 3 && is_cell; ++axis) {
                const auto count = double(tree.cells_along(axis, level));
                double position = (centres(at, axis) - domain.origin[axis]) / domain.widths[axis] *
                                  double(std::int64_t{1} << level);
                if (domain.wraps[axis] && !(0 <= position && position < count))
                    position -= count * std::floor(position / count);
                is_cell = 0 <= position && position < count;
                if (is_cell) cell[axis] = std::int64_t(position);
                is_cell &= std::fabs(position - double(cell[axis]) - 0.5) < slack;
            }
            numbers(at) = is_cell ? number_of(tree, level, cell) : -1;
        }
    }

    // Copies the values of a covered box, but for NaN.
    void put(const Field& field, int level, const Corner& first, const GridValues& values) const {
        CellBox box{first, first};
        for (int axis = 0; axis < 3; ++axis) box.end[axis] += std::int64_t(values.shape(axis));
        require(level < blocks_.levels() &&
                    box.cut_to(CellBox::of(blocks_.domain(), level)).size() == box.size(),
                "a grid lies outside the box");
        double* cells = cells_of(field);
        const auto given = values.view();
        for_each_cell(blocks_.tree(), level, box, [&](std::size_t cell, auto i, auto j, auto k) {
            if (const double value = given(i, j, k); !std::isnan(value)) cells[cell] = value;
        });
    }

    void fill_gaps(const Field& field) const { detail::fill_gaps(blocks_, cells_of(field)); }

    void clear_covered(const Field& field) const {
        double* cells = cells_of(field);
        for (int level = 1; level < blocks_.levels(); ++level)
            blocks_.for_each_oct(level, 1,
                                 [&](std::size_t parent, const auto&) { cells[parent] = 0; });
    }

private:
    static Corner cell_in(const CellList& cells, std::size_t at) {
        return {cells(at, 0), cells(at, 1), cells(at, 2)};
    }

    static std::int64_t number_of(const BlockTree& tree, std::int64_t level, const Corner& cell) {
        if (level < 0 || level > tree.finest ||
            !same_coord(tree.domain.nearest_given(cell, int(level)), cell))
            return -1;
        const BlockTree::Node node = tree.descend(int(level), block_of(cell));
        return node.level == level ? std::int64_t(cell_number(tree, node, cell)) : -1;
    }

    static void require_alike(const auto& column, const auto& cells) {
        require(column.size() == cells.shape(0), "the lists of cells differ in length");
    }

    double* cells_of(const Field& field) const {
        require(field.shape(0) == blocks_.blocks(), "a field must have all blocks");
        return field.data();
    }

    BlockLevels blocks_;
};

}  // namespace

void bind_blocks(nb::module_& module) {
    nb::class_<Blocks>(module, "Blocks")
        .def(nb::init<const Cell&, const Vector3&, const Vector3&, const std::array<bool, 3>&>())
        .def("cover_box", &Blocks::cover_box)
        .def("cover_cells", &Blocks::cover_cells)
        .def("nest", &Blocks::nest)
        .def("coords", &Blocks::coords)
        .def("find", &Blocks::find)
        .def("find_centres", &Blocks::find_centres)
        .def("put", &Blocks::put)
        .def("fill_gaps", &Blocks::fill_gaps)
        .def("clear_covered", &Blocks::clear_covered);
}

}  // namespace poisson_gravity::python
