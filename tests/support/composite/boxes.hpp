// Meshes of boxes with their fields, each box in memory of its own.
#pragma once

#include <deque>
#include <functional>
#include <random>

#include "support/composite/checks.hpp"

namespace poisson_gravity::test {

using Index = std::array<int, 3>;

// The values of one field of a box, with its ghost cells.
struct Grid {
    Grid() = default;
    Grid(Index size, int ghost = 0, int components = 1);  // of NaN

    double& operator()(Index at, int component = 0) { return values[index(at, component)]; }
    double operator()(Index at, int component = 0) const { return values[index(at, component)]; }
    std::size_t index(Index at, int component = 0) const;

    Index size{};
    int ghost = 0;
    int components = 1;
    std::vector<double> values;
};

void for_each_cell(Index size, const std::function<void(Index)>& visit, int ghost = 0);
Index moved(Index at, int axis, int by);

struct BoxData {
    Index size() const;
    Point centre(Index cell) const;

    Box box;
    int level;
    std::int64_t refinement;  // from the root
    Point widths;
    Point origin;

    // Any but the first two may be empty, and is then not given.
    Grid density{}, potential{}, acceleration{};
    std::array<Grid, 3> face_gradient{};
    Grid residual{}, earlier_potential{}, wall_values{};
};

struct BoxScene {
    bool is_leaf(const BoxData& box, Index cell) const;
    // Calls visit(box, cell).
    void for_each_leaf(const std::function<void(const BoxData&, Index)>& visit) const;
    // Of the leaves, by volume.
    double mean_density() const;
    // Of all boxes in turn. Equal values then mean equal bits.
    std::vector<double> all(Grid BoxData::*field) const;
    std::vector<double> all_outputs() const;

    Hierarchy hierarchy;
    HierarchyConfig config{};
    HierarchyFields<double> settings{};  // of which the arrays are not used
    std::vector<BoxData> boxes{};
    std::vector<double> particle_mass{};
    std::array<std::vector<double>, 3> particle_position{};
    std::vector<double> particle_acceleration{};
    Convergence convergence{};
};

// It asks for the acceleration and the face gradients. Covered cells have the density NaN.
BoxScene box_scene(const Hierarchy& hierarchy, const Field& density, int ghost = 0);
// A function of position that is rough down to any cell, and that a float holds exactly.
double rough(const Point& at);
void set_wall_values(BoxScene& scene, const Field& potential);

struct MeshKind {
    std::string faces;
    std::vector<int> ratios;
    bool leaves_only = false;
    Index root_cells{16, 8, 24};
    Point widths{0.0625, 0.0625, 0.0625};
};

// A root of any size, as one box. The faces are as for box().
Hierarchy root_box(const std::array<int, 3>& cells, const std::string& faces);
// Unequal and unaligned boxes, some of which lie on a much coarser level.
Hierarchy random_boxes(const MeshKind& kind, unsigned seed);
// Without the cells that finer boxes cover.
Hierarchy leaves_of(Hierarchy hierarchy);
// The same regions, with so many times the cells along each axis.
Hierarchy finer(Hierarchy hierarchy, int times);
// Each box in up to `pieces` along every axis.
Hierarchy cut_up(Hierarchy hierarchy, int pieces, unsigned seed);

// The results go to the scene's own grids. With `transposes`, odd boxes lie with z fastest.
template <class Real>
void solve_boxes(HierarchyPlan<Real>& plan, BoxScene& scene, Placement placement,
                 bool transposes = false);

template <class Real>
HierarchyPlan<Real> plan_of(const BoxScene& scene, Placement placement = Placement::pageable) {
    HierarchyConfig config = scene.config;
    config.execution.memory = memory_of(placement);
    return {scene.hierarchy, config};
}

template <class Real = double>
BoxScene solved(BoxScene scene, Placement placement = Placement::pageable,
                bool transposes = false) {
    HierarchyPlan<Real> plan = plan_of<Real>(scene, placement);
    solve_boxes(plan, scene, placement, transposes);
    return scene;
}

// The largest difference in any leaf between the source and the flux of the face gradients, over
// the largest source.
double gauss_error(const BoxScene& scene);

}  // namespace poisson_gravity::test
