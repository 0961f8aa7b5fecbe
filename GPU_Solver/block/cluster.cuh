// What the blocks of a cluster do together. Each has the same layout of shared memory, so a pointer
// into its own and a rank name a place in any of them.
#pragma once

#include <cstdint>
#include <cstring>

#include "GPU_Solver/block/block.cuh"

namespace poisson_gravity::gpu {

// For older GPUs, and by CUDA 12.0, a kernel for clusters is compiled empty and never launched.
#if defined(__CUDA_ARCH__) && (__CUDA_ARCH__ < 900 || CUDART_VERSION < 12010)
inline constexpr bool has_clusters = false;
#else
inline constexpr bool has_clusters = true;
#endif

// It waits for all earlier writes, global ones too, so loops use a Mailbox instead.
PG_DEVICE void sync_cluster() {
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

// A barrier that orders no writes, and so is cheaper.
template <class Meanwhile>
PG_DEVICE void meet_cluster(Meanwhile meanwhile) {
    asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
    meanwhile();
    asm volatile("barrier.cluster.wait;" ::: "memory");
}

template <class Value>
PG_DEVICE Value& in_block(int rank, Value& own) {
    Value* other = nullptr;
    asm("mapa.u64 %0, %1, %2;" : "=l"(other) : "l"(&own), "r"(rank));
    return *other;
}

// Tells the first block whether the condition holds in any thread. It is a barrier.
template <int Blocks>
PG_DEVICE bool any_in_cluster(bool condition) {
    bool any = __syncthreads_or(condition) != 0;
    if constexpr (Blocks > 1) {
        __shared__ bool of_block[Blocks];
        if (thread_index() == 0) in_block(0, of_block[block_rank<Blocks>()]) = any;
        sync_cluster();
        if (block_rank<Blocks>() == 0)
            for (const bool other : of_block) any |= other;
    }
    return any;
}

// Counts the bytes that other blocks send to this one. It lies in shared memory and serves round
// after round, provided that nobody sends for the next round until this one has been received.
class Mailbox {
public:
    // The blocks meet between this and the first send.
    PG_DEVICE void open() {
        if (thread_index() == 0)
            asm volatile(
                "mbarrier.init.shared.b64 [%0], 1; fence.mbarrier_init.release.cluster;" ::"r"(
                    address(barrier_))
                : "memory");
    }

    // Writes `place` in another block, and does not wait.
    template <class Value>
    PG_DEVICE void send(int rank, Value& place, const Value& value) {
        static_assert(sizeof(Value) == 4 || sizeof(Value) == 8 || sizeof(Value) == 16);
        const unsigned to = address_in(rank, place);
        const unsigned counter = address_in(rank, barrier_);
        unsigned words[4] = {};
        std::memcpy(words, &value, sizeof(Value));
#define PG_SEND "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes"
        if constexpr (sizeof(Value) == 4)
            asm volatile(PG_SEND ".b32 [%0], %2, [%1];" ::"r"(to), "r"(counter), "r"(words[0])
                         : "memory");
        else if constexpr (sizeof(Value) == 8)
            asm volatile(PG_SEND ".v2.b32 [%0], {%2, %3}, [%1];" ::"r"(to), "r"(counter),
                         "r"(words[0]), "r"(words[1])
                         : "memory");
        else
            asm volatile(PG_SEND ".v4.b32 [%0], {%2, %3, %4, %5}, [%1];" ::"r"(to), "r"(counter),
                         "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3])
                         : "memory");
#undef PG_SEND
    }

    // The same for any block. The instruction is meant for others, so the block's own value is a
    // plain store, whose bytes are not counted.
    template <int Blocks, class Value>
    PG_DEVICE void send_or_keep(int rank, Value& place, const Value& value) {
        if (rank == block_rank<Blocks>())
            place = value;
        else
            send(rank, place, value);
    }

    // One thread waits for the round's bytes, so the block may read them after its next barrier.
    PG_DEVICE void receive(int bytes) {
        if (thread_index() != 0) return;
        asm volatile(
            "{ .reg .b64 round; .reg .pred complete;\n"
            "mbarrier.arrive.expect_tx.shared.b64 round, [%0], %1;\n"
            "waiting: mbarrier.try_wait.acquire.cluster.shared.b64 complete, [%0], round;\n"
            "@!complete bra waiting; }" ::"r"(address(barrier_)),
            "r"(bytes)
            : "memory");
    }

private:
    template <class Value>
    PG_DEVICE static unsigned address(const Value& own) {
        return unsigned(__cvta_generic_to_shared(&own));
    }

    template <class Value>
    PG_DEVICE static unsigned address_in(int rank, const Value& own) {
        unsigned other = 0;
        asm volatile("mapa.shared::cluster.u32 %0, %1, %2;"
                     : "=r"(other)
                     : "r"(address(own)), "r"(rank));
        return other;
    }

    std::uint64_t barrier_;
};

}  // namespace poisson_gravity::gpu
