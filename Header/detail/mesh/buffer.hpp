// The arrays of a plan, in the memory of the side that computes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <limits>
#include <memory>
#include <vector>

#include "detail/host_memory.hpp"

namespace poisson_gravity::detail {

// While a plan is made, a space that is past its limit only adds up what it is asked for. The code
// that lays out a plan thus also says how much it needs. This class is the host's memory; a backend
// may override it.
class MemorySpace {
public:
    explicit MemorySpace(std::size_t limit = std::numeric_limits<std::size_t>::max(),
                         const char* name = "host")
        : limit_(limit), name_(name) {}
    MemorySpace(const MemorySpace&) = delete;
    MemorySpace& operator=(const MemorySpace&) = delete;
    virtual ~MemorySpace() = default;

    std::size_t limit() const { return limit_; }
    std::size_t used() const { return used_; }
    bool overdrawn() const { return used_ > limit_; }
    bool enforced() const { return enforced_; }
    void count(std::size_t bytes) { used_ += bytes; }  // that the plan holds outside buffers

    // The former plan's memory is about to be free.
    void succeed(const MemorySpace& former) { limit_ = std::max(limit_, former.limit_); }

    // Once the plan has asked for everything. From then on, a request past the limit throws.
    void enforce_limit() {
        enforced_ = true;
        require_capacity(used_);
    }

private:
    template <class T>
    friend class Buffer;

    void require_capacity(std::size_t bytes) const {
        if (enforced_ && bytes > limit_)
            fail(ErrorKind::out_of_memory, "the hierarchy needs ", megabytes(bytes), " MB of ",
                 name_, " memory, and ", limit_ >> 20, " MB may be used");
    }

    virtual void* allocate(std::size_t bytes) { return allocate_on_host(bytes); }
    virtual void release(void* memory) noexcept { ReleaseOnHost{}(memory); }
    virtual void copy_in(void* to, const void* from, std::size_t bytes) {
        std::memcpy(to, from, bytes);
    }

    std::size_t limit_;
    const char* name_;
    std::size_t used_ = 0;
    bool enforced_ = false;
};

// A table decides the size of other buffers, so even a space that only counts must provide it.
enum class Holds { field, table };

// Owns uninitialised values in a space, which outlives it. Its data is null if it has always been
// empty, or is a field in a space that is overdrawn.
template <class T>
class Buffer {
public:
    Buffer() = default;
    Buffer(MemorySpace& space, std::size_t size, Holds holds = Holds::field) {
        resize(space, size, holds);
    }

    T* data() const { return values_.get(); }
    std::size_t size() const { return size_; }

    // It keeps its memory if that suffices, and otherwise loses its values. Since meshes tend to
    // go on growing, it then takes an eighth more.
    void resize(MemorySpace& space, std::size_t size, Holds holds = Holds::field) {
        const std::size_t held = values_.get_deleter().bytes;
        std::size_t bytes = array_bytes(size, sizeof(T));
        if (bytes > held) {
            const std::size_t others = space.used_ - held;
            space.require_capacity(others + bytes);
            if (held > 0 && others + bytes + bytes / 8 <= space.limit_) bytes += bytes / 8;
            *this = {};
            const bool real = holds == Holds::table || others + bytes <= space.limit_;
            values_ = {real ? static_cast<T*>(space.allocate(bytes)) : nullptr, {&space, bytes}};
            space.used_ = others + bytes;
        }
        size_ = size;
    }

    void assign(const std::vector<T>& values) {
        if (values_ && size() > 0)
            values_.get_deleter().space->copy_in(data(), values.data(), size() * sizeof(T));
    }

private:
    struct Release {
        MemorySpace* space;
        std::size_t bytes;

        void operator()(T* values) const noexcept {
            space->release(values);
            space->used_ -= bytes;
        }
    };
    std::unique_ptr<T, Release> values_{nullptr, Release{nullptr, 0}};
    std::size_t size_ = 0;
};

}  // namespace poisson_gravity::detail
