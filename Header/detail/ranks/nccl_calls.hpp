// The calls of NCCL that a plan makes, as version 2.7 and all later ones have them. They are
// declared here, so that a build needs no NCCL.
#pragma once

#include <array>
#include <cstddef>

namespace poisson_gravity::detail {

struct NcclCalls {
    using Communicator = void*;
    using Stream = void*;
    struct UniqueId {
        std::array<char, 128> bytes;
    };
    enum Result : int { success = 0 };
    enum Type : int { uint8 = 1, uint64 = 5 };
    enum Operation : int { sum = 0, max = 2 };

    Result (*get_unique_id)(UniqueId*);
    Result (*init_rank)(Communicator*, int ranks, UniqueId, int rank);
    Result (*destroy)(Communicator);
    Result (*get_async_error)(Communicator, Result*);
    const char* (*get_error_string)(Result);
    Result (*group_start)();
    Result (*group_end)();
    Result (*send)(const void*, std::size_t count, Type, int peer, Communicator, Stream);
    Result (*receive)(void*, std::size_t count, Type, int peer, Communicator, Stream);
    Result (*all_reduce)(const void*, void*, std::size_t count, Type, Operation, Communicator,
                         Stream);
    Result (*all_gather)(const void*, void*, std::size_t count_of_each, Type, Communicator, Stream);
};

}  // namespace poisson_gravity::detail
