// Solves a whole AMR hierarchy: the root level by FFT, then each refined level patch by patch.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "poisson_gravity/batch.hpp"

namespace poisson_gravity {

// Every patch of a hierarchy has 8 cells a side and is solved with 5 ghost layers.
inline constexpr PatchGeometry hierarchy_geometry{8, 5, 2};

inline constexpr int max_root_cells = 1 << 20;  // along one axis
inline constexpr std::size_t max_levels = 32;   // the root included
inline constexpr std::size_t max_hierarchy_patches = std::size_t{1} << 26;
inline constexpr std::size_t max_hierarchy_particles = std::size_t{1} << 36;

enum class Boundary { periodic, outflow, reflecting, diode };
enum class RootGravity { periodic, isolated };
enum class Deposit { ngp, cic, tsc };

// A patch's first cell (x, y, z), counted in cells of its own level: multiples of 8.
using Corner = std::array<std::int64_t, 3>;

// Patches are numbered level by level, root first, in the order given here.
struct Hierarchy {
    std::array<int, 3> root_cells{};  // x, y, z
    double root_cell_size = 1;        // halves on each level
    std::array<Boundary, 6> faces{};  // at -x, +x, -y, +y, -z, +z; they decide the ghost cells
    RootGravity root_gravity = RootGravity::periodic;
    std::vector<std::vector<Corner>> levels;

    std::size_t patches() const {
        std::size_t count = 0;
        for (const auto& level : levels) count += level.size();
        return count;
    }
};

struct HierarchyConfig {
    SolverOptions solver;  // of the refined levels
    Execution execution;
    double self_cell_weight = 3.8;  // the isolated root kernel's 1/distance at distance 0
    double limiter = 2;             // steepness allowed when interpolating the density
    std::size_t max_particles = 0;
    Deposit deposit = Deposit::cic;
};

// Positions lie in the box, whose low corner is the origin.
struct Particles {
    std::size_t count = 0;
    const double* mass = nullptr;
    std::array<const double*, 3> position{};  // x, y, z
};

// The caller's arrays, which stay alive and untouched from submit() until wait() returns.
template <class Real>
struct HierarchyFields {
    double gravitational_constant = 1;
    // Comoving runs: one per level, always in host memory. Null means 1.
    const double* scale_factors = nullptr;
    double background_density = 0;  // subtracted from the source
    double density_floor = 0;       // refined levels only; minus infinity for none

    const Real* density = nullptr;  // [patches][8][8][8]
    Particles particles;
    Real* potential = nullptr;           // [patches][8][8][8]
    Real* acceleration = nullptr;        // [patches][3][8][8][8], optional
    std::int32_t* iterations = nullptr;  // [patches], optional
    PatchStatus* status = nullptr;       // [patches], optional
};

namespace detail {
template <class Real>
class HierarchySolver;
}

// Builds the neighbour tables once, then solves any number of densities. It follows the rules of
// BatchPlan.
template <class Real>
class HierarchyPlan {
public:
    HierarchyPlan(const Hierarchy& hierarchy, const HierarchyConfig& config);
    HierarchyPlan(HierarchyPlan&&) noexcept;
    HierarchyPlan& operator=(HierarchyPlan&&) noexcept;
    ~HierarchyPlan();

    void submit(const HierarchyFields<Real>& fields);
    Timings wait();
    PlanInfo info() const;
    // Computing time of each level in the latest finished submission, gathering included; level 0
    // is the FFT. On the GPU it needs Execution::profile.
    std::vector<double> level_seconds() const;

private:
    HierarchyConfig config_;
    std::size_t levels_;
    std::unique_ptr<detail::HierarchySolver<Real>> solver_;
};

// Throws unless the root level tiles the box and the other patches lie in it, do not overlap and
// are properly nested: each has a parent with all its 26 neighbours, but for those beyond a
// non-periodic face.
void validate(const Hierarchy& hierarchy);

}  // namespace poisson_gravity
