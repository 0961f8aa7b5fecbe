// The kernel of any team pass. A thread block is the team: see methods/engine.hpp.
#pragma once

#include "GPU_Solver/level/passes.cuh"
#include "detail/atomics.hpp"
#include "detail/mesh/surroundings.hpp"

namespace poisson_gravity::gpu {

template <int Threads>
struct BlockOfThreads {
    template <class T, int Spots, int Depth>
    struct Columns {
        static_assert(Spots <= Threads);
        PG_DEVICE T& operator()(int, int k) { return values[k]; }

        T values[Depth];
    };

    template <class Visit>
    PG_DEVICE void share(int count, const Visit& visit) const {
#pragma unroll 1
        for (int index = thread_index(); index < count; index += Threads) visit(index);
    }

    template <int Spots, class Visit>
    PG_DEVICE void each_spot(const Visit& visit) const {
        if (thread_index() < Spots) visit(thread_index());
    }

    template <int Spots, int Depth, int OuterSpots = 0, int OuterLayers = 0, class Visit>
    PG_DEVICE void each_cell(const Visit& visit) const {
        each_spot<Spots - OuterSpots>([&](int spot) {
            if (OuterSpots > 0 && spot < OuterSpots) return;
#pragma unroll
            for (int k = OuterLayers; k < Depth - OuterLayers; ++k) visit(spot, k);
        });
    }

    template <class Visit>
    PG_DEVICE void around_block(const Visit& visit) const {
        constexpr int side = detail::block_side + 2;
        share(cubed(side), [&](int index) {
            const auto [x, y, z] = detail::cell_of<side>(index);
            const detail::Cell cell{x - 1, y - 1, z - 1};
            visit(detail::direction_to(cell), [&](const auto& use) { use(cell); });
        });
    }

    struct Exclusive {
        PG_DEVICE explicit Exclusive(const void*) {}
        PG_DEVICE void add(detail::Word& sum, detail::Word value) const { atomicAdd(&sum, value); }
    };

    PG_DEVICE double recall(const double&, const double& own) const { return own; }
    PG_DEVICE int parity() const { return thread_index() & 1; }
    PG_DEVICE void sync() const { __syncthreads(); }

    PG_DEVICE void add(float& sum, float value) const { atomicAdd(&sum, value); }

    // Shared memory adds 32 bits at once, but 64 only by a loop of exchanges.
    PG_DEVICE void add(detail::Word& sum, detail::Word value) const {
        auto* halves = reinterpret_cast<unsigned*>(&sum);
        const auto low = unsigned(value);
        const unsigned carry = atomicAdd(halves, low) + low < low ? 1 : 0;
        atomicAdd(halves + 1, unsigned(value >> 32) + carry);
    }
};

template <class Pass>
__global__ __launch_bounds__(
    Pass::threads,
    tuning::resident_blocks(Pass::threads,
                            Pass::registers)) void run_team(const PassWork<Pass> work) {
    begin_pass();
    work.pass.run(BlockOfThreads<Pass::threads>{}, shared_storage<typename Pass::Shared>(),
                  blockIdx.x);
}

template <class Pass>
Launch team_launch() {
    static_assert(sizeof(typename Pass::Shared) <= 64 << 10, "the most that Turing gives a block");
    return {address_of(run_team<Pass>), Pass::threads, sizeof(typename Pass::Shared)};
}

}  // namespace poisson_gravity::gpu
