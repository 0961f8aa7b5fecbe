// Solves a whole AMR hierarchy. Scheme::composite solves one equation over all levels. The other
// schemes are the patch method: the root level by FFT, then each refined level patch by patch.
#pragma once

#include "poisson_gravity/standard.hpp"
#ifdef POISSON_GRAVITY_HAS_CXX17

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "poisson_gravity/batch.hpp"
#include "poisson_gravity/box.hpp"
#include "poisson_gravity/field_state.hpp"

namespace poisson_gravity {

// Of patches of the default size. The patch method solves a patch of any size with these ghosts.
inline constexpr PatchGeometry hierarchy_geometry{8, 5, 2};

inline constexpr int max_root_cells = 1 << 20;  // along one axis
inline constexpr int max_cell_aspect = 16;      // the longest width over the shortest
// The root included. A ratio of 4 counts as two levels, and one of 8 as three.
inline constexpr std::size_t max_levels = 32;
// Of 8 cells a side, with those that the solver adds. Other boxes may have as many cells in all.
inline constexpr std::size_t max_hierarchy_patches = std::size_t{1} << 26;
inline constexpr std::size_t max_hierarchy_particles = std::size_t{1} << 36;

// The gas at a face. `automatic` is periodic where gravity is, and otherwise outflow.
enum class Boundary { automatic = -1, periodic, outflow, reflecting, diode, vacuum };
enum class Deposit { ngp, cic, tsc };

// How the composite solve treats the edges of levels.
enum class Discretisation {
    polished,  // second order everywhere, and next to no force of a particle on itself
    amrex,     // the potential and the acceleration of AMReX's MLMG
};

// Gravity at a face of the domain. `open` and `dirichlet` do not mix.
enum class GravityFace {
    periodic,   // both faces of an axis or neither
    mirror,     // a plane of symmetry
    dirichlet,  // the caller gives the potential
    open,       // empty space lies beyond
};
using GravityFaces = std::array<GravityFace, 6>;  // at -x, +x, -y, +y, -z, +z

template <class Face>
constexpr std::array<Face, 6> all_faces(Face kind) {
    return {kind, kind, kind, kind, kind, kind};
}

// Boxes of one level do not overlap, and those of all levels together cover the domain. The finest
// box at a point gives its density, and finer boxes cover a cell wholly or not at all. Boxes are
// numbered level by level, root first, in the order given here.
struct Hierarchy {
    std::array<int, 3> root_cells{};  // x, y, z
    double root_cell_size = 1;
    // The gas at -x, +x, -y, +y, -z, +z, which decides the patch method's ghost cells.
    std::array<Boundary, 6> gas_faces = all_faces(Boundary::automatic);
    // A patch is a cubic box of patch_size cells, given by its first cell.
    std::vector<std::vector<Corner>> levels;
    // They must be given. The patch method refuses all but six periodic or six open.
    std::optional<GravityFaces> gravity_faces{};
    int patch_size = hierarchy_geometry.cells;  // P, the cells along a patch: 8, 16 or 32

    // Only the composite solve takes boxes, ratios above 2 and unequal widths.
    std::vector<std::vector<Box>> boxes{};  // in place of `levels`
    std::vector<int> ratios{};  // from each level to the next: 2, 4 or 8; those left out are 2
    std::optional<std::array<double, 3>> root_cell_widths{};  // in place of root_cell_size
    std::array<double, 3> origin{};                           // the domain's low corner

    std::array<double, 3> root_widths() const {
        return root_cell_widths.value_or(
            std::array{root_cell_size, root_cell_size, root_cell_size});
    }

    PatchGeometry geometry() const {
        return {patch_size, hierarchy_geometry.pot_ghost, hierarchy_geometry.gra_ghost};
    }

    // The root cells on a face: [z][y] on those of x, [z][x] on those of y, and [y][x].
    std::size_t face_cells(int face) const {
        return std::size_t(root_cells[(face / 2 + 1) % 3]) * root_cells[(face / 2 + 2) % 3];
    }

    // Or boxes.
    std::size_t patches() const {
        std::size_t count = 0;
        for (const auto& level : levels) count += level.size();
        for (const auto& level : boxes) count += level.size();
        return count;
    }
};

struct HierarchyConfig {
    SolverOptions solver;
    Execution execution;
    // The patch method's 1/distance at distance 0, in an open root. This one, minus the
    // analytically continued sum of 1/|n| over the lattice, leaves a smooth density no error of
    // second order.
    double self_cell_weight = 2.837297479;
    double limiter = 2;  // the steepness that the patch method allows in interpolating the density
    std::size_t max_particles = 0;
    Deposit deposit = Deposit::cic;
    // The patch method takes the source as GAMER does: covered cells as they are, which spares a
    // copy of the density, clouds without what reaches beyond the box, and a periodic box's
    // background_density as given, unless that is 0.
    bool source_as_in_gamer = false;
    Discretisation discretisation = Discretisation::polished;
};

// Positions lie in the domain, which starts at Hierarchy::origin.
struct Particles {
    std::size_t count = 0;
    const double* mass = nullptr;
    std::array<const double*, 3> position{};  // x, y, z
};

inline constexpr int max_potential_ghost = 4;

// Level `last` counts as all leaves. A number beyond the finest level stands for that level.
struct LevelRange {
    std::size_t first = 0;
    std::size_t last = max_levels - 1;
};

// The caller's arrays, which stay alive and untouched from submit() until wait() returns. One that
// is written may overlap no other.
template <class Real>
struct HierarchyFields {
    double gravitational_constant = 1;
    // Comoving runs: one per level, always in host memory. Null means 1.
    const double* scale_factors = nullptr;
    // Subtracted from the density. Where no face fixes the potential, the mean takes its place.
    double background_density = 0;
    // Of the patch method's refined levels.
    double density_floor = -std::numeric_limits<double>::infinity();

    const Real* density = nullptr;  // [patches][P][P][P]
    Particles particles{};
    Real* potential = nullptr;           // [patches][P][P][P]
    Real* acceleration = nullptr;        // [patches][3][P][P][P], optional
    std::int32_t* iterations = nullptr;  // [patches], optional
    PatchStatus* status = nullptr;       // [patches]; if it is given, wait() reports no failure

    // These two are optional, and for the composite solve alone. A face has face_cells() values.
    std::array<const Real*, 6> face_potential{};  // read on dirichlet faces; null means 0
    std::array<Real*, 6> open_face_potential{};   // written on open faces

    Real* particle_potential = nullptr;     // [particles]
    Real* particle_acceleration = nullptr;  // [particles][3]; needs `acceleration` too

    // The levels to solve. Arrays still have room for all of them. Above the root, the potential of
    // level first - 1 is an input, blended with this weight of an earlier one, if that is given.
    LevelRange levels{};
    const Real* earlier_potential = nullptr;  // laid out as `potential`
    double earlier_weight = 0;
    // The composite solve starts from `potential`, and on patches that a regrid has brought since
    // their level was last solved for this state, from their parents.
    bool warm_start = false;

    Strides density_strides{};
    Strides potential_strides{};
    Strides acceleration_strides{};
    int potential_ghost = 0;  // layers to fill around each patch; the strides leave room for them

    // A solve that includes the root fills it. One above the root needs it for the mean density, or
    // if its first level touches an open face.
    FieldState* state = nullptr;

    // The rest is for the composite solve alone.

    // One for each box, in host memory, which only submit() itself reads. They take the place of
    // the density, potential, acceleration and earlier_potential above, which serve only patches.
    const BoxFields<Real>* boxes = nullptr;

    // The density is the right side of laplacian(potential) = density: no 4 pi G, scale factor or
    // background applies. The mean is removed only where nothing else would give a solution.
    bool plain_source = false;
    std::optional<double> tolerance{};  // in place of CompositeOptions::tolerance
    // A solve also ends, converged, once no leaf's residual exceeds this.
    double absolute_tolerance = 0;
    // There is no solve: the potential is an input, of which the other outputs are found.
    bool evaluate_only = false;
    // Otherwise a face under finer ones has its own level's difference, and not their mean.
    bool average_face_gradients = true;
};

enum class SolveStatus : std::int32_t {
    converged = 0,
    cycle_limit = 1,
    not_finite = 2,
    diverged = 3,
    bad_particle = 4,  // it lies beyond a non-periodic face, or is not finite
    imprecise = 5,     // rounding the level under a range to single precision spoils the force
};

// How a composite solve ended.
struct Convergence {
    SolveStatus status = SolveStatus::converged;
    int cycles = 0;
    double residual = 0;  // the largest of any leaf, over the largest source
    // The same before the first cycle and after each, up to the 127th.
    std::vector<double> residual_by_cycle;
    // Where it is furthest from converging, or not finite. Boxes count from 0 on each level.
    std::size_t level = 0;
    std::size_t patch = 0;
    std::size_t particle = 0;  // the first bad one
    int rank = 0;              // that has this particle, or else this patch, and numbers it so
    double absolute_residual = 0;
};

// What one rank of a distributed plan has sent to the others.
struct Messages {
    std::size_t count = 0;
    std::size_t bytes = 0;
    std::size_t collectives = 0;  // reductions and gathers among all ranks, besides
};

struct Communication {
    Messages solve;
    Messages cycle;  // the last of a composite solve's, which sends the most
    bool through_nccl = false;
};

namespace detail {
class Network;
template <class Real>
class HierarchyPlanImpl;
}  // namespace detail

// Builds the neighbour tables once, then solves any number of densities. It follows the rules of
// BatchPlan.
template <class Real>
class HierarchyPlan {
public:
    HierarchyPlan(const Hierarchy& hierarchy, const HierarchyConfig& config);
    // For distributed_plan() of poisson_gravity/mpi.hpp.
    HierarchyPlan(const Hierarchy& own, const HierarchyConfig& config,
                  std::unique_ptr<detail::Network> network);
    HierarchyPlan(HierarchyPlan&&) noexcept;
    HierarchyPlan& operator=(HierarchyPlan&&) noexcept;
    ~HierarchyPlan();

    // The most host memory that such a plan takes, which is while it is made. It builds the plan's
    // tables to find out, but none of its arrays, and touches no GPU.
    static std::size_t host_bytes(const Hierarchy& hierarchy, const HierarchyConfig& config);

    // Replaces all levels from `first` on by these: as many, more or none. It begins with wait().
    // If it throws, the plan keeps its mesh.
    void regrid(std::size_t first, const std::vector<std::vector<Corner>>& levels);
    void regrid_boxes(std::size_t first, const std::vector<std::vector<Box>>& levels);

    void submit(const HierarchyFields<Real>& fields);
    // On either backend, it throws if any solve since the last wait() has failed. The plan stays
    // usable.
    Timings wait();
    PlanInfo info() const;
    // Computing time of each level in the latest finished submission, gathering included; level 0
    // is the FFT. On the GPU it needs Execution::profile. The composite solve gives none.
    std::vector<double> level_seconds() const;
    // Of the latest finished submission, which the composite solve made.
    Convergence convergence() const;
    // Of the latest submission. It is all zero unless the plan is distributed.
    Communication communication() const;

private:
    friend detail::PlanAccess;
    std::unique_ptr<detail::HierarchyPlanImpl<Real>> impl_;
};

// Throws unless the boxes follow the rules of Hierarchy. The patch method also needs a root that is
// tiled, corners at multiples of the patch size, and the 26 neighbours of each patch's parent, but
// for those beyond a face that is not periodic.
void validate(const Hierarchy& hierarchy, Scheme scheme = Scheme::automatic);

// A rank for each box of each level. Every level is shared evenly, along a Hilbert curve. It
// needs no faces, and throws for a mesh that none would make valid.
std::vector<std::vector<int>> balance_patches(const Hierarchy& hierarchy, int ranks);

}  // namespace poisson_gravity
#endif
