// The 16to18cube design: each thread keeps 2 x 2 x depth unknowns and their right side in
// registers. Shared memory carries only what neighbours exchange, 16 bytes at a time, which is
// about three values per update instead of nine.
//
//   seen along z                 one column, in single precision with a depth of 8
//
//   b =  2      . .              d        0 1 2 3 4 5 6 7
//        1    . o o .            plane    0 1 0 1 0 1 0 1
//        0    . o o .            lane     0 0 1 1 2 2 3 3
//       -1      . .
//        a = -1 0 1 2            o  the thread's own columns    .  read from shared memory
//
// A pack is the lanes of one plane in one column, so it has one colour. Tiles that are stacked
// along z form slabs. TileLayout says where a pack lies. A block with fewer Rows of tiles than the
// cube holds one band of it; see BandTile. Where registers are short, some packs of each thread's
// right side are parked in shared memory.
#pragma once

#include <cstring>

#include "GPU_Solver/block/norms.cuh"
#include "GPU_Solver/block/shared_layout.hpp"
#include "GPU_Solver/patch/batch_patch.cuh"
#include "detail/numerics/stencils.hpp"

namespace poisson_gravity::gpu {

template <int n, int Depth, int Rows>
inline constexpr int tile_threads = tuning::whole_warps(n / 2 * Rows * ((n + Depth - 1) / Depth));

template <class Real, int n, int Depth, int Rows = n / 2>
class RegisterTile : public InOneBlock<tile_threads<n, Depth, Rows>> {
    static constexpr int packs = Depth / 2 * sizeof(Real) / 16;  // of one colour in a column
    static constexpr int planes = 2 * packs;                     // of a slab
    static constexpr int tiles_across = n / 2;

public:
    using Layout = TileLayout<Real, n, packs, Rows>;
    using Split = Bands<n / 2, Rows>;
    using View = LayoutView<Real, Layout>;
    static constexpr int depth = Layout::depth;
    static constexpr int threads = tile_threads<n, Depth, Rows>;
    static constexpr int bands = Split::count;
    static constexpr int parked_packs = tuning::parked_packs<Real>(threads);
    static constexpr int registers =
        8 * depth * tuning::words<Real> - 4 * parked_packs + tuning::tile_spare_registers;
    static constexpr int blocks = tuning::resident_blocks(threads, registers);
    static constexpr bool fits = threads * registers <= tuning::registers_per_multiprocessor;

    static constexpr bool crowded = bands > 1 || parked_packs > 0;
    static constexpr int probe_cell = detail::sor_probe_cell({n, 1});
    using Patch = BatchPatch<Real, threads, bands>;

    struct Storage {
        alignas(16) Real exchange[Layout::size + parked_packs * Layout::tiles * Layout::lanes];
    };

    // The storage holds the boundary and the initial guess.
    PG_DEVICE RegisterTile(Storage& storage, const Patch& patch)
        : exchange_{storage.exchange},
          x_(thread_index() % tiles_across),
          y_(thread_index() / tiles_across % Rows),
          slab_(thread_index() / (tiles_across * Rows)) {
        for_each_column([&](int a, int b) {
            PG_UNROLL
            for (int d = 0; d < depth; ++d)
                source_[b][a][d] = holds(d) ? patch.source(2 * x_ + a, 2 * y() + b, z(d)) : 0;
            // The floor and ceiling never change, so they join the right side and save a load.
            if (slab_ == 0) source_[b][a][0] -= last_lane(a, b, Layout::end_plane);
            if (z(depth) == n) source_[b][a][depth - 1] -= first_above(a, b);
            PG_UNROLL
            for (int plane = 0; plane < planes; ++plane)
                if (is_parked(a, b, plane)) parked(a, b, plane) = pack_of(source_[b][a], plane);
            load_column(a, b);
        });
        __syncthreads();
    }

    // Takes back the published cells, whose registers are thus free until now.
    PG_DEVICE void reload() {
        std::memset(phi_, 0, sizeof(phi_));  // or the spare threads would hold on to them
        for_each_column([&](int a, int b) { load_column(a, b); });
    }

    PG_DEVICE Real probe() const { return exchange_(probe_cell, probe_cell, probe_cell); }

    // The tile's place, in tiles along x and y; z(d) is an unknown, counted from 0.
    PG_DEVICE int x() const { return x_; }
    PG_DEVICE int y() const { return Split::first(block_rank<bands>()) + y_; }
    PG_DEVICE int z(int d) const { return slab_ * depth + d; }
    // The top slab may reach past the unknowns.
    PG_DEVICE bool holds(int d) const { return n % depth == 0 || d < n % depth || z(d) < n; }
    PG_DEVICE bool working() const {
        return (Layout::tiles == threads || thread_index() < Layout::tiles) &&
               (tiles_across % Rows == 0 || y() < tiles_across);
    }

    template <int colour, class Norms>
    PG_DEVICE void relax(Real step, Norms& norms) {
        for_each_residual<colour>([&](int, int, int, Real& cell, Real residual) {
            cell += step * residual;
            norms.add(residual, cell);
        });
        publish<colour>();
    }

    // Calls visit(a, b, d, cell, residual) for the unknowns of one colour.
    template <int colour, class Visit>
    PG_DEVICE void for_each_residual(Visit visit) {
        for_each_pack<colour>([&](int a, int b, int plane) {
            const Packed beside_x = pack(outer_neighbour(a), b, plane);
            const Packed beside_y = pack(a, outer_neighbour(b), plane);
            const Packed source =
                is_parked(a, b, plane) ? parked(a, b, plane) : pack_of(source_[b][a], plane);
            PG_UNROLL
            for (int lane = 0; lane < lanes; ++lane) {
                const int d = depth_of(plane, lane);
                const Real residual =
                    detail::residual<Real>(beside_x.values[lane] + phi_[b][1 - a][d],
                                           beside_y.values[lane] + phi_[1 - b][a][d],
                                           along_z(a, b, d - 1) + along_z(a, b, d + 1),
                                           phi_[b][a][d], source.values[lane]);
                if (holds(d)) visit(a, b, d, phi_[b][a][d], residual);
            }
        });
    }

    PG_DEVICE Real& cell(int a, int b, int d) { return phi_[b][a][d]; }

    // Shows the cells of one colour to the other threads, from the next barrier on.
    template <int colour>
    PG_DEVICE void publish() {
        for_each_pack<colour>(
            [&](int a, int b, int plane) { pack(a, b, plane) = own_pack(a, b, plane); });
    }

protected:
    static constexpr int lanes = Layout::lanes;
    using Packed = Pack<Real, lanes>;

    PG_DEVICE int row() const { return y_; }  // within the band

    PG_DEVICE Packed own_pack(int a, int b, int plane) const { return pack_of(phi_[b][a], plane); }

    template <int colour, class Visit>
    PG_DEVICE void for_each_pack(Visit visit) const {
        for_each_column([&](int a, int b) {
            const int parity = detail::colour_of(a + 1, b + 1, 1) == colour ? 0 : 1;
            PG_UNROLL
            for (int index = 0; index < packs; ++index) visit(a, b, 2 * index + parity);
        });
    }

    // Columns count from the tile's own first one, from -1 to 2, and planes from its slab's first.
    PG_DEVICE Packed& pack(int a, int b, int plane) const {
        Packed* origin = reinterpret_cast<Packed*>(exchange_.values) +
                         Layout::pack_index(2 * x_, 2 * y_, planes * slab_);
        return origin[Layout::pack_index(a + 1, b + 1, plane)];
    }

private:
    // Along x or y, the column beside an own one that belongs to another thread.
    PG_DEVICE static constexpr int outer_neighbour(int column) { return column == 0 ? -1 : 2; }

    PG_DEVICE static constexpr int depth_of(int plane, int lane) {
        return plane / 2 * 2 * lanes + 2 * lane + plane % 2;
    }

    template <class Visit>
    PG_DEVICE void for_each_column(Visit visit) const {
        if (!working()) return;
        PG_UNROLL
        for (int column = 0; column < 4; ++column) visit(column % 2, column / 2);
    }

    PG_DEVICE static Packed pack_of(const Real (&column)[depth], int plane) {
        Packed values;
        PG_UNROLL
        for (int lane = 0; lane < lanes; ++lane)
            values.values[lane] = column[depth_of(plane, lane)];
        return values;
    }

    PG_DEVICE static constexpr int slot(int a, int b, int plane) { return a + 2 * b + 4 * plane; }
    PG_DEVICE static constexpr bool is_parked(int a, int b, int plane) {
        return slot(a, b, plane) < parked_packs;
    }
    PG_DEVICE Packed& parked(int a, int b, int plane) const {
        Packed* first = reinterpret_cast<Packed*>(exchange_.values + Layout::size);
        return first[thread_index() + Layout::tiles * slot(a, b, plane)];
    }

    PG_DEVICE void load_column(int a, int b) {
        PG_UNROLL
        for (int plane = 0; plane < planes; ++plane) {
            const Packed values = pack(a, b, plane);
            PG_UNROLL
            for (int lane = 0; lane < lanes; ++lane)
                phi_[b][a][depth_of(plane, lane)] = values.values[lane];
        }
    }

    PG_DEVICE Real first_above(int a, int b) const { return pack(a, b, planes).values[0]; }
    PG_DEVICE Real last_lane(int a, int b, int plane) const {
        return pack(a, b, plane).values[lanes - 1];
    }

    PG_DEVICE Real along_z(int a, int b, int d) const {
        if (d == depth) return z(depth) < n ? first_above(a, b) : 0;
        if (d < 0) return slab_ > 0 ? last_lane(a, b, -1) : 0;
        return phi_[b][a][d];
    }

    View exchange_;
    int x_;
    int y_;
    int slab_;
    Real phi_[2][2][depth];
    Real source_[2][2][depth];
};

}  // namespace poisson_gravity::gpu
