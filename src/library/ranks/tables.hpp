// Many small tables in one buffer. A GPU takes longer to allocate each than a host to fill it.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "detail/chunks.hpp"
#include "detail/mesh/buffer.hpp"

namespace poisson_gravity::detail {

class Tables {
public:
    // finish() sets `place`, which stays where it is until then.
    template <class T>
    void add(const std::vector<T>& values, const T*& place) {
        const std::size_t first = divide_up(bytes_.size(), alignof(T)) * alignof(T);
        const std::span added = std::as_bytes(std::span(values));
        bytes_.resize(first);
        bytes_.insert(bytes_.end(), added.begin(), added.end());
        places_.emplace_back([&place, first](const std::byte* all) {
            place = reinterpret_cast<const T*>(all + first);
        });
    }

    // It is never empty, so no place is null.
    Buffer<std::byte> finish(MemorySpace& space) {
        bytes_.emplace_back();
        Buffer<std::byte> all(space, bytes_.size(), Holds::table);
        all.assign(bytes_);
        for (const auto& set : places_) set(all.data());
        return all;
    }

private:
    std::vector<std::byte> bytes_;
    std::vector<std::function<void(const std::byte*)>> places_;
};

}  // namespace poisson_gravity::detail
