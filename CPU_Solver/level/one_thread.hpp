// The CPU's team: see methods/engine.hpp.
#pragma once

#include <array>

#include "detail/atomics.hpp"

namespace poisson_gravity::cpu {

struct OneThread {
    template <class T, int Spots, int Depth>
    struct Columns {
        PG_INLINE T& operator()(int spot, int k) { return values[k][spot]; }

        alignas(64) std::array<std::array<T, Spots>, Depth> values;
    };

    template <class Visit>
    PG_INLINE void share(int count, const Visit& visit) const {
        for (int index = 0; index < count; ++index) visit(index);
    }

    template <int Spots, class Visit>
    PG_INLINE void each_spot(const Visit& visit) const {
        share(Spots, visit);
    }

    template <int Spots, int Depth, class Visit>
    PG_INLINE void each_cell(const Visit& visit) const {
        for (int k = 0; k < Depth; ++k)
#pragma omp simd
            for (int spot = 0; spot < Spots; ++spot) visit(spot, k);
    }

    PG_INLINE void sync() const {}
    PG_INLINE void add(detail::Word& sum, detail::Word value) const { sum += value; }
};

// Flattened, since a pass is made of lambdas whose arguments are constants only once inlined. Nor
// is any part then shared with the code for a CPU with shorter vectors.
template <class Pass, int vector_bytes = 0>
[[gnu::flatten]] void run_alone(const Pass& pass, std::size_t item, std::size_t /* items */) {
    alignas(64) typename Pass::Shared shared;
    pass.run(OneThread{}, shared, item);
}

}  // namespace poisson_gravity::cpu
