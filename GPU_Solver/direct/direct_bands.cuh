// The exact solve of multigrid's bottom level, m^3 unknowns that a cluster holds in bands along y.
// A block transforms its rows along x and z. The blocks then trade: each gets the whole lines along
// y of a band of modes, solves them, and sends them back.
#pragma once

#include "GPU_Solver/block/cluster.cuh"
#include "GPU_Solver/direct/direct_block.cuh"

namespace poisson_gravity::gpu {

template <class Real, class Bands>
class BandedBottom {
    static constexpr int m = Bands::side;
    static constexpr int rows = Bands::rows;
    using Lines = DirectBlock<Real, m, detail::Grid::bottom>;

public:
    static constexpr int least_threads = (rows + 2) * m;

    struct Storage {
        Real band[rows + 2][m][m | 1];  // y, z, x; an odd length spreads lines over the banks
        Real lines[m][rows][m];         // y, mode along z, mode along x
        Mailbox to_lines;
        Mailbox to_band;
    };

    PG_DEVICE BandedBottom(Storage& storage, const Real* factors)
        : storage_(storage), factors_(factors) {
        storage.to_lines.open();
        storage.to_band.open();
        sync_cluster();
    }

    // The right side in the block's rows; after solve(), the solution there and one row beyond.
    PG_DEVICE Real& operator()(int i, int j, int k) const { return in_band(rank(), i, j, k); }

    PG_DEVICE void solve() const {
        const int thread = unhoisted(thread_index());
        const int a = thread % m;
        const int j = Bands::first(rank()) - 1 + thread / m;
        const bool own = thread / m >= 1 && thread / m <= Bands::size(rank());
        const bool held = thread < least_threads && 0 <= j && j < m;
        const auto along_x = [&](int i) -> Real& { return (*this)(i, j, a); };
        const auto along_z = [&](int k) -> Real& { return (*this)(a, j, k); };
        Real line[m];

        if (own) {
            Lines::load(line, along_x);
            Lines::to_modes(line, [&](int i, Real value) { along_x(i) = value; });
        }
        __syncthreads();
        if (own) {
            Lines::load(line, along_z);
            Lines::to_modes(line, [&](int k, Real value) {
                storage_.to_lines.template send_or_keep<Bands::count>(
                    k / rows, storage_.lines[j][k % rows][a], value);
            });
        }
        receive(storage_.to_lines, Bands::size(rank()));
        if (own) solve_along_y(a, j);
        receive(storage_.to_band, Bands::size(rank()) + (rank() > 0) + (rank() < Bands::count - 1));
        if (held) {
            Lines::load(line, along_z);
            Lines::from_modes(line, 0, [&](int k, Real value) { along_z(k) = value; });
        }
        __syncthreads();
        if (held) {
            Lines::load(line, along_x);
            Lines::from_modes(line, 0, [&](int i, Real value) { along_x(i) = value; });
        }
    }

private:
    PG_DEVICE static int rank() { return block_rank<Bands::count>(); }

    PG_DEVICE Real& in_band(int holder, int i, int j, int k) const {
        return storage_.band[j + 1 - Bands::first(holder)][k][i];
    }

    // Of each plane, the block has kept the lines of its own band.
    PG_DEVICE static void receive(Mailbox& mailbox, int planes) {
        mailbox.receive(planes * (m - Bands::size(rank())) * m * int(sizeof(Real)));
        __syncthreads();
    }

    PG_DEVICE void solve_along_y(int x_mode, int z_mode) const {
        Real line[m];
        Lines::load(
            line, [&](int j) { return storage_.lines[j][z_mode - Bands::first(rank())][x_mode]; });
        Lines::solve_line(line, detail::factors_of(factors_, m, x_mode, z_mode));
        PG_UNROLL
        for (int holder = 0; holder < Bands::count; ++holder) {
            PG_UNROLL
            for (int j = Bands::first(holder) - 1; j <= Bands::first(holder + 1); ++j)
                if (0 <= j && j < m)
                    storage_.to_band.template send_or_keep<Bands::count>(
                        holder, in_band(holder, x_mode, j, z_mode), line[j]);
        }
    }

    Storage& storage_;
    const Real* factors_;
};

}  // namespace poisson_gravity::gpu
