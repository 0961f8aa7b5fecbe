#include "poisson_gravity/array.hpp"

#include <cstdint>
#include <new>

#include "detail/device_memory.hpp"
#include "detail/require.hpp"

namespace poisson_gravity::detail {
namespace {
constexpr std::align_val_t cache_line{64};
}

void* allocate(std::size_t count, std::size_t value_bytes, Placement placement, int device) {
    if (count == 0) return nullptr;
    if (count > PTRDIFF_MAX / value_bytes)
        fail(ErrorKind::out_of_memory, "an array of ", count, " values cannot be addressed");
    const std::size_t bytes = count * value_bytes;
    if (placement != Placement::pageable) return allocate_with_cuda(bytes, placement, device);
    void* memory = ::operator new(bytes, cache_line, std::nothrow);
    if (memory == nullptr)
        fail(ErrorKind::out_of_memory, "cannot allocate ", megabytes(bytes), " MB of host memory");
    return memory;
}

void Release::operator()(void* memory) const noexcept {
    if (placement == Placement::pageable)
        ::operator delete(memory, cache_line);
    else
        release_with_cuda(memory, placement);
}

}  // namespace poisson_gravity::detail
