// The general design: any shape, with each block's solve cube in global memory.
#pragma once

#include "GPU_Solver/block/norms.cuh"
#include "GPU_Solver/patch/batch_patch.cuh"
#include "GPU_Solver/patch/solve_cube.cuh"

namespace poisson_gravity::gpu {

template <class Real>
using GeneralPatch = BatchPatch<Real, tuning::general_threads>;

template <class Real>
class GlobalCube : public InOneBlock<tuning::general_threads> {
public:
    PG_DEVICE GlobalCube(Real* storage, GeneralPatch<Real>& patch)
        : patch_(patch), phi_(storage, patch.geometry().solve_side()) {
        interpolate_solve_cube(patch, phi_);
    }

    PG_DEVICE detail::CubeView<Real> phi() const { return phi_; }

    PG_DEVICE Real probe() const {
        const int at = detail::sor_probe_cell(patch_.geometry());
        return phi_(at, at, at);
    }

    PG_DEVICE Real residual_at(int i, int j, int k) const {
        return detail::residual_at<Real>(phi_, i, j, k, patch_.source(i - 1, j - 1, k - 1));
    }

    template <int colour, class Norms>
    PG_DEVICE void relax(Real step, Norms& norms) const {
        const int n = patch_.geometry().density_side();
        const int row = n / 2;
        for (int index = thread_index(); index < row * n * n; index += tuning::general_threads) {
            const int j = 1 + index / row % n;
            const int k = 1 + index / (row * n);
            const int i = 1 + 2 * (index % row) + (detail::colour_of(1, j, k) ^ colour);
            const Real residual = residual_at(i, j, k);
            norms.add(residual, phi_(i, j, k) += step * residual);
        }
    }

private:
    const GeneralPatch<Real>& patch_;
    detail::CubeView<Real> phi_;
};

}  // namespace poisson_gravity::gpu
