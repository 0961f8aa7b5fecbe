// Multigrid's transfers between a register tile and the bottom level in shared memory.
#pragma once

#include <array>

#include "GPU_Solver/relaxation/iterations.cuh"

namespace poisson_gravity::gpu {

// A tile covers one column of depth / 2 bottom cells, so restriction needs no other thread. Bottom
// is a view of the bottom level, whose solve() turns its right side into the error.
template <class Real, class Tile, class Bottom>
class MultigridTile : public Tile {
    static constexpr int m = Tile::Split::side;
    static constexpr int layers = Tile::depth / 2;
    static_assert(Bottom::least_threads <= Tile::threads);

public:
    struct Storage : Tile::Storage {
        typename Bottom::Storage bottom;
    };

    PG_DEVICE MultigridTile(Storage& storage, const typename Tile::Patch& patch)
        : Tile(storage, patch), bottom_(storage.bottom, patch.tables().factors) {}

    PG_DEVICE Outcome solve(const typename Tile::Patch& patch) {
        return iterate_multigrid(*this, patch);
    }

    template <class Norms>
    PG_DEVICE void restrict_residual(Norms& norms) {
        Real sums[layers] = {};
        const auto add = [&](int, int, int d, Real cell, Real residual) {
            sums[d / 2] += residual;
            norms.add(residual, cell);
        };
        this->template for_each_residual<detail::red>(add);
        this->template for_each_residual<detail::black>(add);
        if (!this->working()) return;
        PG_UNROLL
        for (int layer = 0; layer < layers; ++layer)
            if (this->holds(2 * layer))
                bottom_(this->x(), this->y(), this->z(0) / 2 + layer) =
                    Real(detail::restriction_weight) * sums[layer];
    }

    PG_DEVICE void correct() {
        bottom_.solve();
        __syncthreads();
        // Where registers are short, the bottom level's lines have had the tile's.
        if constexpr (Tile::crowded) this->reload();
        if (this->working()) subtract_error();
        this->template publish<detail::red>();
        this->template publish<detail::black>();
    }

private:
    PG_DEVICE void subtract_error() {
        const int x = unhoisted(this->x());
        const int y = unhoisted(this->y());
        const int first_layer = unhoisted(this->z(0) / 2);
        // The error on the tile's four columns, at the height of one bottom layer.
        const auto error_in = [&](int layer) {
            const int k = min(max(first_layer + layer, 0), m - 1);
            std::array<Real, 4> errors;
            PG_UNROLL
            for (int column = 0; column < 4; ++column)
                errors[column] =
                    detail::prolong_in_plane<Real>([&](int i, int j) { return bottom_(i, j, k); },
                                                   2 * x + column % 2, 2 * y + column / 2, m);
            return errors;
        };
        auto below = error_in(-1);
        auto parent = error_in(0);
        PG_UNROLL
        for (int layer = 0; layer < layers; ++layer) {
            const auto above = error_in(layer + 1);
            PG_UNROLL
            for (int d = 2 * layer; d < 2 * layer + 2; ++d) {
                const auto along_z = detail::prolongation<Real>(2 * first_layer + d, m);
                PG_UNROLL
                for (int column = 0; column < 4; ++column)
                    if (this->holds(d))
                        this->cell(column % 2, column / 2, d) -=
                            along_z(parent[column], d % 2 == 0 ? below[column] : above[column]);
            }
            below = parent;
            parent = above;
        }
    }

    Bottom bottom_;
};

}  // namespace poisson_gravity::gpu
