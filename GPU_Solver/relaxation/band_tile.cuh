// Register tiles for a cube that one multiprocessor cannot hold. Each block of a cluster takes a
// band of rows, and keeps a copy of the row on either side, which its neighbours refresh after
// every half-sweep. The two colours alternate, so none is overwritten while it is being read.
#pragma once

#include "GPU_Solver/block/cluster.cuh"
#include "GPU_Solver/block/norms.cuh"
#include "GPU_Solver/relaxation/register_tile.cuh"

namespace poisson_gravity::gpu {

template <class Real, int n, int Rows, class Norm>
class BandTile : public RegisterTile<Real, n, tuning::tile_depth, Rows> {
    using Tile = RegisterTile<Real, n, tuning::tile_depth, Rows>;
    static constexpr int warps = Tile::threads / warp_size;

public:
    using Tile::bands;

    // A block may post its next norms while a distant one still reads the last, so two take turns.
    struct Board {
        Mailbox mailbox;
        Norms<Norm> of_warp[bands * warps];
        Real probe;
    };

    struct Storage : Tile::Storage {
        Mailbox edges[2];  // by colour
        Board boards[2];
    };

    PG_DEVICE BandTile(Storage& storage, const typename Tile::Patch& patch)
        : Tile(storage, patch), storage_(storage) {
        for (Mailbox& mailbox : storage.edges) mailbox.open();
        for (Board& board : storage.boards) board.mailbox.open();
        sync_cluster();
    }

    template <int colour>
    PG_DEVICE void sync() {
        send_edges<colour>();
        receive_edges<colour>();
        __syncthreads();
    }

    PG_DEVICE Norms<Norm> combine(Norms<Norm> norms) {
        post(norms);
        return collect(0);
    }

protected:
    template <int colour>
    PG_DEVICE void send_edges() {
        Mailbox& mailbox = storage_.edges[colour];
        const int rank = block_rank<bands>();
        const auto send_row = [&](int row, int toward) {
            this->template for_each_pack<colour>([&](int a, int b, int plane) {
                if (b == row)
                    mailbox.send(rank + toward, this->pack(a, b - toward * 2 * Rows, plane),
                                 this->own_pack(a, b, plane));
            });
        };
        if (this->row() == 0 && rank > 0) send_row(0, -1);
        if (this->row() == Rows - 1 && rank < bands - 1) send_row(1, 1);
    }

    template <int colour>
    PG_DEVICE void receive_edges() {
        constexpr int edge_bytes = n / 2 * Tile::Layout::slabs * Tile::depth * sizeof(Real);
        const int rank = block_rank<bands>();
        storage_.edges[colour].receive(((rank > 0) + (rank < bands - 1)) * edge_bytes);
    }

    // Turns to the other board, and puts this warp's norms on it in every block.
    PG_DEVICE void post(Norms<Norm> norms) {
        turn_ ^= 1;
        norms.combine_in_warp();
        const int thread = unhoisted(thread_index());
        const int warp = block_rank<bands>() * warps + thread / warp_size;
        if (thread % warp_size < bands)
            board().mailbox.template send_or_keep<bands>(thread % warp_size, board().of_warp[warp],
                                                         norms);
    }

    // A barrier. Every block adds in the same order, so they all stop together.
    PG_DEVICE Norms<Norm> collect(int further_bytes) {
        board().mailbox.receive((bands - 1) * warps * int(sizeof(Norms<Norm>)) + further_bytes);
        __syncthreads();
        Norms<Norm> norms;
        const int lane = unhoisted(thread_index()) % warp_size;
        PG_UNROLL
        for (int first = 0; first < bands * warps; first += warp_size) {
            if (first + lane >= bands * warps) break;
            const Norms<Norm> part = board().of_warp[first + lane];
            norms.add(part.residual.value(), part.potential.value());
        }
        norms.combine_in_warp();
        return norms;
    }

    PG_DEVICE Board& board() const { return storage_.boards[turn_]; }

private:
    Storage& storage_;
    int turn_ = 0;
};

}  // namespace poisson_gravity::gpu
