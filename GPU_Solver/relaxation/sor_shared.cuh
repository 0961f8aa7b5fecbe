// The 10to14cube design: SOR with the whole cube in shared memory, one block per patch. A thread
// climbs a pair of columns, in which each layer has one cell of either colour.
#pragma once

#include "GPU_Solver/block/shapes.cuh"
#include "GPU_Solver/block/shared_layout.hpp"
#include "GPU_Solver/patch/solve_cube.cuh"
#include "GPU_Solver/relaxation/iterations.cuh"

namespace poisson_gravity::gpu {

template <class Real, int n>
class SharedCube : public InOneBlock<tuning::whole_warps(n* n / 2)> {
    static constexpr int pairs = n * n / 2;
    using Layout = ColourLayout<n + 2>;
    using SourceLayout = ColourLayout<n>;
    // Larger cubes read the density through the cache, so that the potential still fits.
    static constexpr bool holds_source =
        (Layout::size + SourceLayout::size) * sizeof(Real) <= 48000;

public:
    static constexpr int threads = tuning::whole_warps(pairs);
    static constexpr int values = Layout::size + (holds_source ? SourceLayout::size : 0);

    PG_DEVICE SharedCube(Real* storage, BatchPatch<Real, threads>& patch)
        : phi_{storage}, source_{storage + Layout::size}, patch_(patch) {
        if constexpr (holds_source)
            for_each_cell<threads>(
                n, [&](int i, int j, int k) { source_(i, j, k) = patch.source(i, j, k); });
        interpolate_solve_cube(patch, phi_);
    }

    PG_DEVICE LayoutView<Real, Layout> phi() const { return phi_; }

    PG_DEVICE Real probe() const {
        const int at = detail::sor_probe_cell(patch_.geometry());
        return phi_(at, at, at);
    }

    template <int colour, class Norms>
    PG_DEVICE void relax(Real step, Norms& norms) const {
        if (thread_index() >= pairs) return;
        const int first = 1 + 2 * (thread_index() % (n / 2));
        const int j = 1 + thread_index() / (n / 2);
        const int offset = detail::colour_of(first, j, 1) ^ colour;
#pragma unroll 1
        for (int base = 0; base < n; base += 2) {
            PG_UNROLL
            for (int layer = 0; layer < 2; ++layer) {
                const int i = first + (offset ^ layer);
                const int k = 1 + base + layer;
                const Real source = holds_source ? source_(i - 1, j - 1, k - 1)
                                                 : patch_.source(i - 1, j - 1, k - 1);
                const Real residual = detail::residual_at<Real>(phi_, i, j, k, source);
                norms.add(residual, phi_(i, j, k) += step * residual);
            }
        }
    }

private:
    LayoutView<Real, Layout> phi_;
    LayoutView<Real, SourceLayout> source_;
    const BatchPatch<Real, threads>& patch_;
};

template <class Real, class Shape, class Cube = SharedCube<Real, Shape::unknowns>>
__global__ __launch_bounds__(Cube::threads) void sor_shared(const Work<Real> work) {
    BatchPatch<Real, Cube::threads> patch(work, Shape::with_gra_ghost(work.geometry.gra_ghost),
                                          blockIdx.x);
    Cube cube(&shared_storage<Real>(), patch);
    store_solve_cube(patch, cube.phi(), iterate_sor(cube, patch));
}

template <class Real>
std::optional<Launch> sor_shared_launch(PatchGeometry geometry) {
    return for_shape(geometry, []<class Shape>(Shape) {
        using Cube = SharedCube<Real, Shape::unknowns>;
        return Launch{address_of(sor_shared<Real, Shape>), Cube::threads,
                      Cube::values * sizeof(Real)};
    });
}

}  // namespace poisson_gravity::gpu
