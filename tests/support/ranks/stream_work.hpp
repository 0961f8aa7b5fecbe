// What a stand-in for NCCL enqueues on GPU 0. A build without CUDA has none of it.
#pragma once

#include <cstddef>
#include <memory>

#include "detail/atomics.hpp"

namespace poisson_gravity::test {

class StreamWork {
public:
    using Stream = void*;
    using Mark = void*;

    virtual ~StreamWork() = default;
    // It stays valid for some dozen more.
    virtual Mark mark(Stream stream) = 0;
    virtual void wait_for(Mark mark, Stream stream) = 0;
    virtual void copy(void* to, const void* from, std::size_t bytes, Stream stream) = 0;
    virtual void clear(void* to, std::size_t bytes, Stream stream) = 0;
    // Of `terms` arrays that follow one another.
    virtual void combine(detail::Word* to, const detail::Word* from, std::size_t count, int terms,
                         bool is_sum, Stream stream) = 0;
    virtual void delay(double seconds, Stream stream) = 0;
    virtual std::byte* scratch(std::size_t bytes) = 0;
};

std::unique_ptr<StreamWork> work_on_gpu();

PG_INLINE detail::Word combined(const detail::Word* first, std::size_t stride, int terms,
                                bool is_sum) {
    detail::Word result = 0;
    for (int term = 0; term < terms; ++term) {
        const detail::Word next = first[term * stride];
        result = is_sum ? result + next : result < next ? next : result;
    }
    return result;
}

}  // namespace poisson_gravity::test
