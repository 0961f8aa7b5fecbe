#include "support/composite/boxes.hpp"

#include <bit>
#include <numbers>

namespace poisson_gravity::test {
namespace {

std::int64_t refinement_of(const Hierarchy& hierarchy, std::size_t level) {
    std::int64_t refinement = 1;
    for (std::size_t coarser = 0; coarser < level; ++coarser)
        refinement *= coarser < hierarchy.ratios.size() ? hierarchy.ratios[coarser] : 2;
    return refinement;
}

Box scaled(Box box, std::int64_t times, std::int64_t over = 1) {
    for (Corner* corner : {&box.first, &box.end})
        for (std::int64_t& cell : *corner) cell = cell * times / over;
    return box;
}

bool meet(const Box& a, const Box& b) {
    for (int axis = 0; axis < 3; ++axis)
        if (a.end[axis] <= b.first[axis] || b.end[axis] <= a.first[axis]) return false;
    return true;
}

std::vector<Box> without(const std::vector<Box>& boxes, const Box& hole) {
    std::vector<Box> rest;
    for (Box box : boxes) {
        if (!meet(box, hole)) {
            rest.push_back(box);
            continue;
        }
        for (int axis = 0; axis < 3; ++axis) {
            if (box.first[axis] < hole.first[axis])
                rest.emplace_back(box).end[axis] = hole.first[axis];
            if (box.end[axis] > hole.end[axis]) rest.emplace_back(box).first[axis] = hole.end[axis];
            box.first[axis] = std::max(box.first[axis], hole.first[axis]);
            box.end[axis] = std::min(box.end[axis], hole.end[axis]);
        }
    }
    return rest;
}

std::int64_t between(std::mt19937& random, std::int64_t least, std::int64_t most) {
    return std::uniform_int_distribution(least, most)(random);
}

}  // namespace

// One field of a box, where the plan wants it.
template <class Real>
class PlacedGrid {
public:
    PlacedGrid(Grid& grid, Placement placement, bool transposed)
        : grid_(grid), strides_(strides_of(grid, transposed)), array_(laid_out(), placement, 1) {}

    BoxView<Real> view() { return {array_.data() + offset({}, 0), strides_}; }

    void read_back() const {
        const std::vector values = array_.values();
        for_each_value([&](double& value, std::ptrdiff_t at) { value = values[at]; });
    }

private:
    static Strides strides_of(const Grid& grid, bool transposed) {
        const auto [x, y, z] = grid.size;
        const std::ptrdiff_t nx = x + 2 * grid.ghost, ny = y + 2 * grid.ghost,
                             nz = z + 2 * grid.ghost;
        if (transposed) return {ny * nz, nz, 1, nx * ny * nz};
        return {1, nx, nx * ny, nx * ny * nz};
    }

    std::ptrdiff_t offset(Index at, int component) const {
        return (at[0] + grid_.ghost) * strides_.x + (at[1] + grid_.ghost) * strides_.y +
               (at[2] + grid_.ghost) * strides_.z + component * strides_.component;
    }

    void for_each_value(const auto& visit) const {
        for (int component = 0; component < grid_.components; ++component)
            for_each_cell(
                grid_.size, [&](Index at) { visit(grid_(at, component), offset(at, component)); },
                grid_.ghost);
    }

    std::vector<double> laid_out() const {
        std::vector<double> values(grid_.values.size());
        for_each_value([&](double value, std::ptrdiff_t at) { values[at] = value; });
        return values;
    }

    Grid& grid_;
    Strides strides_;
    GuardedArray<Real> array_;
};

namespace {

template <class Real>
HierarchyFields<Real> settings_in(const HierarchyFields<double>& of) {
    HierarchyFields<Real> fields;
    fields.gravitational_constant = of.gravitational_constant;
    fields.scale_factors = of.scale_factors;
    fields.background_density = of.background_density;
    fields.levels = of.levels;
    fields.earlier_weight = of.earlier_weight;
    fields.warm_start = of.warm_start;
    fields.state = of.state;
    fields.plain_source = of.plain_source;
    fields.tolerance = of.tolerance;
    fields.absolute_tolerance = of.absolute_tolerance;
    fields.evaluate_only = of.evaluate_only;
    fields.average_face_gradients = of.average_face_gradients;
    return fields;
}

}  // namespace

Grid::Grid(Index size, int ghost, int components)
    : size(size), ghost(ghost), components(components) {
    values = poison<double>(index({-ghost, -ghost, -ghost}, components));
}

std::size_t Grid::index(Index at, int component) const {
    std::size_t index = component;
    for (int axis = 2; axis >= 0; --axis)
        index = index * (size[axis] + 2 * ghost) + at[axis] + ghost;
    return index;
}

void for_each_cell(Index size, const std::function<void(Index)>& visit, int ghost) {
    for (int k = -ghost; k < size[2] + ghost; ++k)
        for (int j = -ghost; j < size[1] + ghost; ++j)
            for (int i = -ghost; i < size[0] + ghost; ++i) visit({i, j, k});
}

Index moved(Index at, int axis, int by) {
    at[axis] += by;
    return at;
}

Index BoxData::size() const {
    return {int(box.end[0] - box.first[0]), int(box.end[1] - box.first[1]),
            int(box.end[2] - box.first[2])};
}

Point BoxData::centre(Index cell) const {
    Point at{};
    for (int axis = 0; axis < 3; ++axis)
        at[axis] = origin[axis] + (double(box.first[axis] + cell[axis]) + 0.5) * widths[axis];
    return at;
}

bool BoxScene::is_leaf(const BoxData& box, Index cell) const {
    const Corner first{box.box.first[0] + cell[0], box.box.first[1] + cell[1],
                       box.box.first[2] + cell[2]};
    const Box own{first, {first[0] + 1, first[1] + 1, first[2] + 1}};
    for (auto other = boxes.rbegin(); other->level > box.level; ++other)
        if (meet(scaled(own, other->refinement / box.refinement), other->box)) return false;
    return true;
}

void BoxScene::for_each_leaf(const std::function<void(const BoxData&, Index)>& visit) const {
    for (const BoxData& box : boxes)
        for_each_cell(box.size(), [&](Index cell) {
            if (is_leaf(box, cell)) visit(box, cell);
        });
}

double BoxScene::mean_density() const {
    long double mass = 0, volume = 0;
    for_each_leaf([&](const BoxData& box, Index cell) {
        const double of_cell = box.widths[0] * box.widths[1] * box.widths[2];
        mass += box.density(cell) * of_cell;
        volume += of_cell;
    });
    return double(mass / volume);
}

std::vector<double> BoxScene::all(Grid BoxData::*field) const {
    std::vector<double> values;
    for (const BoxData& box : boxes)
        values.insert(values.end(), (box.*field).values.begin(), (box.*field).values.end());
    return values;
}

std::vector<double> BoxScene::all_outputs() const {
    std::vector<double> values = particle_acceleration;
    for (const BoxData& box : boxes)
        for (const Grid* grid : {&box.potential, &box.acceleration, &box.face_gradient[0],
                                 &box.face_gradient[1], &box.face_gradient[2], &box.residual})
            values.insert(values.end(), grid->values.begin(), grid->values.end());
    return values;
}

BoxScene box_scene(const Hierarchy& hierarchy, const Field& density, int ghost) {
    BoxScene scene{hierarchy};
    for (std::size_t level = 0; level < hierarchy.boxes.size(); ++level)
        for (const Box& box : hierarchy.boxes[level]) {
            const std::int64_t refinement = refinement_of(hierarchy, level);
            Point widths = hierarchy.root_widths();
            for (double& width : widths) width /= double(refinement);
            scene.boxes.push_back({box, int(level), refinement, widths, hierarchy.origin});
        }
    for (BoxData& box : scene.boxes) {
        box.density = Grid(box.size(), 2);
        box.potential = Grid(box.size(), ghost);
        box.acceleration = Grid(box.size(), 0, 3);
        for (int axis = 0; axis < 3; ++axis) box.face_gradient[axis] = moved(box.size(), axis, 1);
        for_each_cell(box.size(), [&](Index cell) {
            if (scene.is_leaf(box, cell)) box.density(cell) = density(box.centre(cell));
        });
    }
    scene.settings.potential_ghost = ghost;
    return scene;
}

double rough(const Point& at) {
    std::uint64_t mixed = 0;
    for (const double x : at) {
        mixed = (mixed ^ std::bit_cast<std::uint64_t>(x)) * 0x9e3779b97f4a7c15;
        mixed ^= mixed >> 29;
    }
    return double(mixed * 0x9e3779b97f4a7c15 >> 54) / 512;
}

void set_wall_values(BoxScene& scene, const Field& potential) {
    for (BoxData& box : scene.boxes) {
        box.wall_values = Grid(box.size(), 1);
        for (int face = 0; face < 6; ++face) {
            const int axis = face / 2;
            const std::int64_t wall = face % 2 * box.refinement * scene.hierarchy.root_cells[axis];
            if ((face % 2 == 0 ? box.box.first : box.box.end)[axis] != wall) continue;
            for_each_cell(moved(box.size(), axis, 1 - box.size()[axis]), [&](Index cell) {
                cell[axis] = face % 2 == 0 ? -1 : box.size()[axis];
                Point at = box.centre(cell);
                at[axis] = box.origin[axis] + double(wall) * box.widths[axis];
                box.wall_values(cell) = potential(at);
            });
        }
    }
}

Hierarchy root_box(const std::array<int, 3>& cells, const std::string& faces) {
    Hierarchy hierarchy = box({8, 8, 8}, faces);
    hierarchy.levels.clear();
    hierarchy.root_cells = cells;
    hierarchy.boxes = {{{{}, {cells[0], cells[1], cells[2]}}}};
    return hierarchy;
}

Hierarchy random_boxes(const MeshKind& kind, unsigned seed) {
    std::mt19937 random(seed);
    Hierarchy hierarchy = root_box(kind.root_cells, kind.faces);
    hierarchy.root_cell_widths = kind.widths;
    hierarchy.origin = {-0.5, 0.25, 3};
    hierarchy.ratios = kind.ratios;
    for (std::size_t level = 1; level <= kind.ratios.size(); ++level) {
        std::vector<Box> boxes;
        for (int attempt = 0; attempt < 4; ++attempt) {
            const std::size_t base = attempt == 3 ? 0 : level - 1;
            const std::vector<Box>& bases = hierarchy.boxes[base];
            const std::int64_t ratio =
                refinement_of(hierarchy, level) / refinement_of(hierarchy, base);
            Box box = bases[between(random, 0, std::ssize(bases) - 1)];
            for (int axis = 0; axis < 3; ++axis) {
                const std::int64_t low = box.first[axis], high = box.end[axis];
                const std::int64_t size = between(random, 1, std::max<std::int64_t>(14 / ratio, 1));
                // Often against a face.
                box.first[axis] = std::max(between(random, low - 2, high + 1), low);
                box.end[axis] = std::min(box.first[axis] + size, high);
                box.first[axis] = std::max(box.end[axis] - size, low);
            }
            box = scaled(box, ratio);
            if (std::ranges::none_of(boxes, [&](const Box& other) { return meet(box, other); }))
                boxes.push_back(box);
        }
        hierarchy.boxes.push_back(boxes);
    }
    return cut_up(kind.leaves_only ? leaves_of(hierarchy) : hierarchy, 2, seed);
}

Hierarchy leaves_of(Hierarchy hierarchy) {
    const std::vector whole = hierarchy.boxes;
    for (std::size_t level = 0; level < whole.size(); ++level)
        for (std::size_t finer = level + 1; finer < whole.size(); ++finer)
            for (const Box& box : whole[finer]) {
                const std::int64_t ratio =
                    refinement_of(hierarchy, finer) / refinement_of(hierarchy, level);
                hierarchy.boxes[level] = without(hierarchy.boxes[level], scaled(box, 1, ratio));
            }
    return hierarchy;
}

Hierarchy finer(Hierarchy hierarchy, int times) {
    Point widths = hierarchy.root_widths();
    for (double& width : widths) width /= times;
    hierarchy.root_cell_widths = widths;
    for (int& cells : hierarchy.root_cells) cells *= times;
    for (std::vector<Box>& level : hierarchy.boxes)
        for (Box& box : level) box = scaled(box, times);
    return hierarchy;
}

Hierarchy cut_up(Hierarchy hierarchy, int pieces, unsigned seed) {
    std::mt19937 random(seed);
    for (std::vector<Box>& level : hierarchy.boxes)
        for (int cut = 0; cut < 3 * (pieces - 1); ++cut)
            for (std::size_t number = level.size(); number-- > 0;) {
                const int axis = cut % 3;
                Box upper = level[number];
                if (upper.end[axis] - upper.first[axis] < 2 || between(random, 0, 2) == 0) continue;
                upper.first[axis] = level[number].end[axis] =
                    between(random, upper.first[axis] + 1, upper.end[axis] - 1);
                level.push_back(upper);
            }
    return hierarchy;
}

template <class Real>
void solve_boxes(HierarchyPlan<Real>& plan, BoxScene& scene, Placement placement, bool transposes) {
    std::deque<PlacedGrid<Real>> grids;
    std::vector<BoxFields<Real>> views(scene.boxes.size());
    for (std::size_t number = 0; number < views.size(); ++number) {
        BoxData& box = scene.boxes[number];
        const auto place = [&](auto& view, Grid& grid) {
            if (grid.values.empty()) return;
            const BoxView<Real> placed =
                grids.emplace_back(grid, placement, transposes && number % 2 == 1).view();
            view = {placed.first, placed.strides};
        };
        place(views[number].density, box.density);
        place(views[number].potential, box.potential);
        place(views[number].acceleration, box.acceleration);
        for (int axis = 0; axis < 3; ++axis)
            place(views[number].face_gradient[axis], box.face_gradient[axis]);
        place(views[number].residual, box.residual);
        place(views[number].earlier_potential, box.earlier_potential);
        place(views[number].wall_values, box.wall_values);
    }
    GuardedArray<double> mass(scene.particle_mass, placement),
        x(scene.particle_position[0], placement), y(scene.particle_position[1], placement),
        z(scene.particle_position[2], placement);
    GuardedArray<Real> pull(poison<Real>(3 * mass.size()), placement);

    HierarchyFields<Real> fields = settings_in<Real>(scene.settings);
    fields.potential_ghost = scene.settings.potential_ghost;
    fields.boxes = views.data();
    fields.particles = {mass.size(), mass.data(), {x.data(), y.data(), z.data()}};
    fields.particle_acceleration = pull.data();
    plan.submit(fields);
    plan.wait();
    for (const PlacedGrid<Real>& grid : grids) grid.read_back();
    scene.particle_acceleration = pull.template values<double>();
    scene.convergence = plan.convergence();
}

template void solve_boxes(HierarchyPlan<float>&, BoxScene&, Placement, bool);
template void solve_boxes(HierarchyPlan<double>&, BoxScene&, Placement, bool);

double gauss_error(const BoxScene& scene) {
    const GravityFaces& faces = *scene.hierarchy.gravity_faces;
    const bool floats = std::ranges::all_of(faces, [](GravityFace face) {
        return face == GravityFace::periodic || face == GravityFace::mirror;
    });
    const double background = floats ? scene.mean_density() : scene.settings.background_density;
    const double coefficient = scene.settings.plain_source
                                   ? 1
                                   : 4 * std::numbers::pi * scene.settings.gravitational_constant;
    std::vector<double> fluxes, sources;
    scene.for_each_leaf([&](const BoxData& box, Index cell) {
        double& flux = fluxes.emplace_back();
        for (int axis = 0; axis < 3; ++axis)
            flux +=
                (box.face_gradient[axis](moved(cell, axis, 1)) - box.face_gradient[axis](cell)) /
                box.widths[axis];
        const double* scale_factors = scene.settings.scale_factors;
        sources.push_back(coefficient * (scale_factors != nullptr ? scale_factors[box.level] : 1) *
                          (box.density(cell) - background));
    });
    return relative_error(fluxes, sources);
}

}  // namespace poisson_gravity::test
