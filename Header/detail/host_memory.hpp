// Uninitialised host memory that starts on a cache line.
#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <memory>
#include <new>

#include "detail/require.hpp"

namespace poisson_gravity::detail {

inline constexpr std::align_val_t cache_line{64};

inline std::size_t array_bytes(std::size_t count, std::size_t value_bytes) {
    if (count != 0 && count > PTRDIFF_MAX / value_bytes)
        fail(ErrorKind::out_of_memory, "an array of ", count, " values cannot be addressed");
    return count * value_bytes;
}

// Small pages are slow to touch for the first time. Lesser arrays may lie in the caller's heap,
// which would keep the advice and grow.
inline void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
    constexpr std::size_t huge_page = 2 << 20, always_mapped = 32 << 20;
    if (bytes >= always_mapped && std::align(huge_page, huge_page, memory, bytes) != nullptr)
        madvise(memory, bytes / huge_page * huge_page, MADV_HUGEPAGE);
#endif
}

// Null for no bytes.
inline void* allocate_on_host(std::size_t bytes) {
    if (bytes == 0) return nullptr;
    void* memory = ::operator new(bytes, cache_line, std::nothrow);
    if (memory == nullptr)
        fail(ErrorKind::out_of_memory, "cannot allocate ", megabytes(bytes), " MB of host memory");
    prefer_huge_pages(memory, bytes);
    return memory;
}

struct ReleaseOnHost {
    void operator()(void* memory) const noexcept { ::operator delete(memory, cache_line); }
};

}  // namespace poisson_gravity::detail
