// The direct solver for a cube that fits in the shared memory of two blocks, which form a cluster.
// A block transforms half of the columns along z, and solves the planes of half of the modes.
#pragma once

#include "GPU_Solver/direct/direct_slabs.cuh"

namespace poisson_gravity::gpu {

// What the kick of a block's half of the cells reads of the potential. It lies in the block's own
// memory, boundary included, so a stencil needs neither a branch nor the other block.
template <class Real, int Cells>
struct HalfPotential {
    static constexpr int reach = detail::gradient_reach(Gradient::five_point);
    static constexpr int half = Cells / 2, side = Cells + 2 * reach;

    // Cells count from the half's first.
    PG_DEVICE Real& operator()(int i, int j, int k) {
        return values[k + reach][j + reach][i + reach];
    }

    // They count from the patch's first here, and go to each half that reads them.
    PG_DEVICE void give(int i, int j, int k, Real value) {
        // The cells of a column then share the address in each block.
        const auto column_in = [&](int rank) { return &in_block(rank, (*this)(i, j, 0)); };
        if (k < half + reach) column_in(0)[k * side * side] = value;
        if (k >= half - reach) column_in(1)[(k - half) * side * side] = value;
    }

    Real values[half + 2 * reach][side][side];
};

template <class Real, class Shape>
union HalfStorage {
    using Solve = SlabStorage<Real, Shape, Shape::unknowns / 2>;
    using Potential = HalfPotential<Real, Shape::with_gra_ghost(0).cells>;
    static constexpr int threads = Solve::threads;

    Solve solve;
    struct {
        typename Solve::Faces faces;  // the solve's, which are still needed
        Potential potential;
    } kick;
};

// It also keeps what it stores, if the patch needs slopes.
template <class Real, class Shape, int Threads>
class PatchInHalves : public BatchPatch<Real, Threads, 2> {
public:
    using Base = BatchPatch<Real, Threads, 2>;
    using Base::Base;
    static_assert(Shape::with_gra_ghost(0).cells == warp_size, "a warp kicks a row");

    PG_DEVICE static auto& kept() {
        return shared_storage<HalfStorage<Real, Shape>>().kick.potential;
    }

    PG_DEVICE void store(int i, int j, int k, Real value) {
        Base::store(i, j, k, value);
        const int ghosts = Base::geometry().gra_ghost;
        if (Base::needs_slopes()) kept().give(i - ghosts, j - ghosts, k - ghosts, value);
    }

    // A cluster has its multiprocessors to itself, so nothing else hides its loads. A warp
    // therefore loads the gas of several rows before it stores any.
    PG_DEVICE void kick() {
        constexpr int turns = tuning::kicked_at_once, warps = Threads / warp_size;
        constexpr int side = warp_size, share = side * side / 2;
        sync_cluster();
        const int first_plane = block_rank<2>() * kept().half;
        const auto phi = [&](int i, int j, int k) { return kept()(i, j, k - first_plane); };
        const int i = thread_index() % side, warp = thread_index() / side;
        const int end = (block_rank<2>() + 1) * share;
#pragma unroll 1
        for (int first = end - share + warp; first < end && warp < warps; first += turns * warps) {
            const auto in_turn = [&](int turn) {
                return Base::fluid() + first * side + i + turn * warps * side;
            };
            detail::FluidCell<Real> cells[turns];
            PG_UNROLL
            for (int turn = 0; turn < turns; ++turn)
                if (first + turn * warps < end) cells[turn] = Base::gas_at(in_turn(turn));
            PG_UNROLL
            for (int turn = 0; turn < turns; ++turn)
                if (const unsigned row = first + turn * warps; int(row) < end)
                    Base::kick_cell(cells[turn], in_turn(turn), phi, i, row % side, row / side);
        }
    }
};

template <class Real, class Shape, int Threads>
PG_DEVICE void solve_in_halves(PatchInHalves<Real, Shape, Threads>& patch) {
    constexpr int n = Shape::unknowns;
    constexpr int half = n / 2;
    using Block = DirectBlock<Real, n, detail::Grid::patch>;
    auto& storage = shared_storage<HalfStorage<Real, Shape>>().solve;
    const TransposeView<Real, n> slab{storage.slab};
    const auto cube = [&](int i, int j, int k) -> Real& {
        return (&in_block(k / half, slab(i, j, 0)))[k % half * TransposeLayout<Real, n>::plane];
    };
    const int skip = skipped_layers(patch.geometry());
    const int i = thread_index() % n;
    const int plane = thread_index() / n;
    const int j = block_rank<2>() * half + plane;  // also the plane's mode along z

    Real line[n];
    patch.template load_coarse<1, false>(
        [&](int index, Real value) { storage.staging.coarse[index] = value; });
    Block::load(line, [&](int k) { return patch.source(i, j, k); });
    storage.faces.interpolate(storage.staging, patch.settings().interpolation);
    // The other block must be done with its staging, which shares the slab's memory.
    meet_cluster([&] { storage.faces.subtract_from(line, i, j); });
    Block::to_modes(line, [&](int k, Real value) { cube(i, j, k) = value; });
    sync_cluster();

    // No other block is resident to hide the next one's loads.
    patch.prefetch_inputs(multiprocessors() / 2);
    Block::load(line, [&](int y) { return slab(i, y, plane); });
    const Block block(slab, thread_index(), true);
    block.solve_plane(line, patch.tables().factors, j, skip,
                      [&](int y, Real value) { slab(i, y, plane) = value; });
    sync_cluster();

    const bool is_kept = Block::is_kept(i, skip) && Block::is_kept(j, skip);
    if (is_kept) Block::load(line, [&](int k) { return cube(i, j, k); });
    if (patch.needs_slopes()) sync_cluster();  // the potential takes the slab's place
    if (is_kept)
        Block::from_modes(line, skip, [&](int k, Real value) {
            patch.store(i - skip, j - skip, k - skip, value);
        });
    store_boundary<2>(patch, storage.faces);
    if (patch.needs_slopes()) patch.kick();
    patch.report({});
}

PG_DEVICE void stagger_first_round() {
    const unsigned resident = multiprocessors();
    if (blockIdx.x >= resident || gridDim.x < tuning::staggered_rounds * resident) return;
    const long long end = clock64() + blockIdx.x / 2 * tuning::stagger_cycles;
    while (clock64() < end) {
    }
}

template <class Real, class Shape, int Threads = HalfStorage<Real, Shape>::threads>
__global__ __launch_bounds__(Threads, 1) void direct_halves(const Work<Real> work) {
    if constexpr (has_clusters) {
        PatchInHalves<Real, Shape, Threads> patch(
            work, Shape::with_gra_ghost(work.geometry.gra_ghost), blockIdx.x / 2);
        if (patch.needs_slopes()) stagger_first_round();
        solve_in_halves(patch);
    }
}

// Doubles would need four blocks or more, which are no faster than slabs: 42 ps a cell against 39.
template <class Real>
std::optional<Launch> direct_halves_launch(PatchGeometry geometry) {
    return for_shape<32, 32>(geometry, []<class Shape>(Shape) -> std::optional<Launch> {
        using Storage = HalfStorage<Real, Shape>;
        if constexpr (sizeof(Real) == sizeof(float))
            return Launch{.function = address_of(direct_halves<Real, Shape>),
                          .threads = Storage::threads,
                          .shared_bytes = sizeof(Storage),
                          .cluster_blocks = 2};
        else
            return std::nullopt;
    });
}

}  // namespace poisson_gravity::gpu
