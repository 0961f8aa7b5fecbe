#pragma once

#include <cstring>

#include "detail/ranks/transposition.hpp"

namespace poisson_gravity::cpu {

struct CopyRows {
    int threads;

    void operator()(const detail::RowsCopy& copy) const {
#pragma omp parallel for num_threads(threads)
        for (std::size_t row = 0; row < copy.rows; ++row)
            std::memcpy(static_cast<std::byte*>(copy.to) + row * copy.to_pitch,
                        static_cast<const std::byte*>(copy.from) + row * copy.from_pitch,
                        copy.bytes);
    }
};

}  // namespace poisson_gravity::cpu
