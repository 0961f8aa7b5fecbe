// The direct solver for a refined level. A block solves one patch, and reads its ghost cells where
// they lie. Along one axis, with d for a cell of the density cube and c for one of the coarse cube:
//
//   this level      |....dddd|dddddddd|dddd....|     three patches, the middle one its own
//   coarser level        |....cccc|cccccccc|         two patches; an upper child starts at 0
//
// A larger patch finds each cell through the nearest of its blocks. Thread (i, j) reads the
// density's column along z, and bundles of the coarse cube.
#include "GPU_Solver/direct/direct_shared.cuh"
#include "GPU_Solver/direct/direct_slabs.cuh"
#include "GPU_Solver/level/launch.hpp"

namespace poisson_gravity::gpu {
namespace {

template <int Cells>
using LevelShape = Shape<Cells, hierarchy_geometry.pot_ghost>;

// A bundle of the coarse cube is one cell wide, and lies in one patch.
constexpr int bundle_rows = 2;
constexpr int bundle_planes = detail::run_cells;
constexpr int bundle_cells = bundle_rows * bundle_planes;

// The same pointer. The compiler then adds constant offsets to it, where it would otherwise work
// out each address afresh.
template <class Real>
PG_DEVICE const Real* opaque(const Real* pointer) {
    asm("" : "+l"(pointer));
    return pointer;
}

// One patch of a level, with the members of BatchPatch that the direct solvers use.
template <class Real, int Cells, int Threads, int HaloReach>
class LevelPatch {
public:
    PG_DEVICE LevelPatch(const LevelWork<Real>& work, std::size_t index)
        : work_(work),
          level_(work.level),
          blocks_(level_.neighbours + tiling().blocks(index)),
          index_(index),
          contrast_(level_.contrast()) {}

    PG_DEVICE PatchGeometry geometry() const { return LevelShape<Cells>::with_gra_ghost(reach()); }
    PG_DEVICE const detail::SolverSettings<Real>& settings() const { return work_.settings; }
    PG_DEVICE LineTables<Real> tables() const { return work_.tables; }

    // A thread reads a column, so it looks up each block that this crosses only once.
    PG_DEVICE Real source(int i, int j, int k) const {
        const int above_start = detail::within_block(k - detail::density_ghost);
        detail::Cell at{i, j, k - above_start};
        const auto& around = nearest_block<detail::block_side, detail::density_ghost>(at);
        const Real* column =
            opaque(tiling().imposed_on(level_.density)[around.find_density(at[0], at[1], at[2])]);
        const Real density = __ldg(column + tiling().offset(0, 0, above_start));
        return work_.source_scale(contrast_(density));
    }

    // Spare threads load a bundle again: behind a branch, these loads would not start until the
    // density had arrived.
    template <class Keep>
    PG_DEVICE void load_coarse(Keep keep) {
        constexpr unsigned side = LevelShape<Cells>::coarse_side;
        constexpr unsigned bundles = cubed(side) / bundle_cells;
        reference_ = level_.reference(index_);
        for (unsigned done = 0; done < bundles; done += Threads) {
            const unsigned bundle = min(done + threadIdx.x, bundles - 1);
            const int i = bundle % side;
            const int j = bundle / side % (side / bundle_rows) * bundle_rows;
            const int k = bundle / (side * side / bundle_rows) * bundle_planes;
            const Real* first = opaque(find_coarse({i, j, k}));
            PG_UNROLL
            for (int cell = 0; cell < bundle_cells; ++cell) {
                const int row = cell % bundle_rows;
                const int plane = cell / bundle_rows;
                const Real value = __ldg(first + tiling().offset(0, row, plane)) - reference_;
                health_.watch(value);
                if (done + threadIdx.x < bundles)
                    keep(i + side * (j + row + side * (k + plane)), value);
            }
        }
    }

    PG_DEVICE Real coarse(int i, int j, int k) const {
        return *find_coarse({i, j, k}) - reference_;
    }

    // With an acceleration, use_slopes stores the potential too, in whole rows.
    PG_DEVICE void store(int i, int j, int k, Real value) {
        if (reach() == 0) store_cell({index_, i, j, k}, value);
    }

    PG_DEVICE bool needs_slopes() const { return reach() > 0; }

    template <class View>
    PG_DEVICE void use_slopes(const View& phi) {
        detail::LevelOutput<Real> output = tiling().imposed_on(level_.output);
        output.gradient = reach() == 1 ? Gradient::three_point : Gradient::five_point;
        for_each_index<Threads>(cubed(Cells), [&](int cell) {
            const detail::Cell at = detail::cell_of<Cells>(cell);
            store_cell({index_, at[0], at[1], at[2]}, phi(at[0], at[1], at[2]));
            output.store_acceleration({index_, at[0], at[1], at[2]}, phi, at, health_);
        });
    }

    PG_DEVICE void report(Outcome) const {
        const bool failed = __syncthreads_or(health_.failed()) != 0;
        if (thread_index() == 0) level_.output.report_exact(index_, failed);
    }

private:
    PG_DEVICE static constexpr detail::Tiling tiling() {
        return {std::integral_constant<int, detail::Tiling::of(Cells).bits>::value};
    }

    PG_DEVICE int reach() const { return HaloReach == any_gra_ghost ? work_.reach : HaloReach; }

    // Turns a cell of the patch's cube into one of that block's.
    template <int Own, int Ghost>
    PG_DEVICE const detail::Neighbours& nearest_block(detail::Cell& at) const {
        detail::Cell position{};
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            position[axis] = tiling().template nearest<Own>(at[axis] - Ghost);
            at[axis] -= Own * position[axis];
        }
        return blocks_[tiling().block_at(0, position)];
    }

    PG_DEVICE const Real* find_coarse(detail::Cell at) const {
        const auto& around = nearest_block<detail::octant_side, detail::coarse_ghost>(at);
        return tiling().imposed_on(
            level_.coarse_potential)[around.potential.find(at[0], at[1], at[2])];
    }

    PG_DEVICE void store_cell(const detail::BoxCell& at, Real value) {
        tiling().imposed_on(level_.output).store_potential(at, value + reference_, health_);
    }

    const LevelWork<Real>& work_;
    const detail::RefinedLevel<Real>& level_;
    const detail::Neighbours* blocks_;
    std::size_t index_;
    detail::Contrast<Real> contrast_;
    Real reference_ = 0;
    detail::HealthCheck<Real> health_;
};

template <class Real, int Cells, int HaloReach,
          class Storage = DirectStorage<Real, LevelShape<Cells>>>
__global__ __launch_bounds__(Storage::threads,
                             Storage::blocks) void direct_level(const LevelWork<Real> work) {
    LevelPatch<Real, Cells, Storage::threads, HaloReach> patch(work, blockIdx.x);
    solve_direct<Real, LevelShape<Cells>>(patch);
}

template <class Real, int Threads = SlabStorage<Real, LevelShape<32>>::threads>
__global__ __launch_bounds__(Threads, 2 / tuning::words<Real>) void direct_level_in_slabs(
    const LevelWork<Real> work) {
    Real* scratch = work.scratch + std::size_t(blockIdx.x) * cubed(LevelShape<32>::unknowns);
    for (std::size_t index = blockIdx.x; index < work.level.patches; index += gridDim.x) {
        LevelPatch<Real, 32, Threads, any_gra_ghost> patch(work, index);
        solve_in_slabs<Real, LevelShape<32>>(patch, scratch);
    }
}

template <class Real, int Cells, int HaloReach>
Launch launch_of() {
    using Storage = DirectStorage<Real, LevelShape<Cells>>;
    return {address_of(direct_level<Real, Cells, HaloReach>), Storage::threads, sizeof(Storage)};
}

}  // namespace

template <class Real>
Launch direct_level_launch(int cells, int reach) {
    if (cells == 16) return launch_of<Real, 16, any_gra_ghost>();
    if (cells == 32) {
        using Storage = SlabStorage<Real, LevelShape<32>>;
        return {address_of(direct_level_in_slabs<Real>), Storage::threads, sizeof(Storage),
                cubed(Storage::n)};
    }
    return std::array{launch_of<Real, 8, 0>(), launch_of<Real, 8, 1>(), launch_of<Real, 8, 2>()}.at(
        reach);
}

template Launch direct_level_launch<float>(int, int);
template Launch direct_level_launch<double>(int, int);

}  // namespace poisson_gravity::gpu
