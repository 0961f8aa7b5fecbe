// SOR and multigrid with the potential in the registers of a cluster: one cluster per patch.
#pragma once

#include "GPU_Solver/block/shapes.cuh"
#include "GPU_Solver/direct/direct_bands.cuh"
#include "GPU_Solver/patch/solve_band.cuh"
#include "GPU_Solver/relaxation/band_tile.cuh"
#include "GPU_Solver/relaxation/iterations.cuh"
#include "GPU_Solver/relaxation/multigrid_tile.cuh"

namespace poisson_gravity::gpu {

template <class Real, int n, int Rows = tuning::band_rows<Real>(n)>
class SorBand : public BandTile<Real, n, Rows, Largest<Real>> {
    using Tile = BandTile<Real, n, Rows, Largest<Real>>;

public:
    using Tile::Tile;

    PG_DEVICE Outcome solve(typename Tile::Patch& patch) { return iterate_sor(*this, patch); }

    // The black edges, the norms and the probe travel side by side.
    PG_DEVICE Norms<Largest<Real>> combine(Norms<Largest<Real>> norms) {
        this->template send_edges<detail::black>();
        this->post(norms);
        post_probe();
        this->template receive_edges<detail::black>();
        const bool has_probe = Tile::Split::owner(Tile::probe_cell) == block_rank<Tile::bands>();
        return this->collect(has_probe ? 0 : sizeof(Real));
    }

    PG_DEVICE Real probe() const { return this->board().probe; }

private:
    PG_DEVICE void post_probe() {
        constexpr int at = Tile::probe_cell - 1;
        constexpr int d = at % Tile::depth;
        if (this->x() != at / 2 || this->y() != at / 2 || this->z(d) != at) return;
        PG_UNROLL
        for (int rank = 0; rank < Tile::bands; ++rank)
            this->board().mailbox.template send_or_keep<Tile::bands>(rank, this->board().probe,
                                                                     this->cell(at % 2, at % 2, d));
    }
};

template <class Real, int n, int Rows = tuning::band_rows<Real>(n)>
using MultigridBand = MultigridTile<Real, BandTile<Real, n, Rows, Total<Real>>,
                                    BandedBottom<Real, Bands<n / 2, Rows>>>;

template <class Real, class Shape, class Tile>
__global__ __launch_bounds__(Tile::threads,
                             Tile::blocks) void relax_in_bands(const Work<Real> work) {
    if constexpr (has_clusters) {
        typename Tile::Patch patch(work, Shape::with_gra_ghost(work.geometry.gra_ghost),
                                   blockIdx.x / Tile::bands);
        auto& storage = shared_storage<typename Tile::Storage>();
        const typename Tile::View band{storage.exchange};
        interpolate_band<typename Tile::Split>(patch, band);
        Tile tile(storage, patch);
        store_band<typename Tile::Split>(patch, band, tile.solve(patch));
    }
}

template <class Real, class Shape, class Tile>
Launch band_launch() {
    return {.function = address_of(relax_in_bands<Real, Shape, Tile>),
            .threads = Tile::threads,
            .shared_bytes = sizeof(typename Tile::Storage),
            .cluster_blocks = Tile::bands};
}

template <class Real>
std::optional<Launch> sor_bands_launch(PatchGeometry geometry) {
    return for_shape<32, 32>(geometry, []<class Shape>(Shape) {
        return band_launch<Real, Shape, SorBand<Real, Shape::unknowns>>();
    });
}

template <class Real>
std::optional<Launch> multigrid_bands_launch(PatchGeometry geometry) {
    return for_shape<32, 32>(geometry, []<class Shape>(Shape) {
        return band_launch<Real, Shape, MultigridBand<Real, Shape::unknowns>>();
    });
}

}  // namespace poisson_gravity::gpu
