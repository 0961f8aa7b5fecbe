// The CPU's team: see methods/engine.hpp.
#pragma once

#include <array>
#include <mutex>

#include "detail/atomics.hpp"
#include "detail/mesh/surroundings.hpp"

namespace poisson_gravity::cpu {

// Each instruction set has its own, so that what is not inlined is still not shared among them.
template <int vector_bytes>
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

    template <int Spots, int Depth, int OuterSpots = 0, int OuterLayers = 0, class Visit>
    PG_INLINE void each_cell(const Visit& visit) const {
        for (int k = OuterLayers; k < Depth - OuterLayers; ++k)
#pragma omp simd
            for (int spot = OuterSpots; spot < Spots - OuterSpots; ++spot) visit(spot, k);
    }

    template <class Visit>
    PG_INLINE void around_block(const Visit& visit) const {
        constexpr std::array starts{-1, 0, detail::block_side, detail::block_side + 1};
        for (int direction = 0; direction < detail::directions; ++direction)
            visit(direction, [&](const auto& use) PG_INLINED {
                const auto [x, y, z] = detail::cell_of<3>(direction);
                for (int k = starts[z]; k < starts[z + 1]; ++k)
                    for (int j = starts[y]; j < starts[y + 1]; ++j)
                        for (int i = starts[x]; i < starts[x + 1]; ++i) use(detail::Cell{i, j, k});
            });
    }

    // A lock costs as much as two atomic additions.
    class Exclusive {
    public:
        explicit Exclusive(const void* array)
            : lock_(mutexes_[reinterpret_cast<std::uintptr_t>(array) % mutexes_.size()]) {}
        PG_INLINE void add(detail::Word& sum, detail::Word value) const { sum += value; }

    private:
        static inline std::array<std::mutex, 1021> mutexes_;  // a prime, which spreads any stride
        std::lock_guard<std::mutex> lock_;
    };

    PG_INLINE double recall(const double& shared, const double&) const { return shared; }
    PG_INLINE int parity() const { return 0; }
    PG_INLINE void sync() const {}
    template <class Number>
    PG_INLINE void add(Number& sum, Number value) const {
        sum += value;
    }
};

// Flattened, since a pass is made of lambdas whose arguments are constants only once inlined.
template <class Pass, int vector_bytes = 0>
[[gnu::flatten]] void run_alone(const Pass& pass, std::size_t item, std::size_t /* items */) {
    alignas(64) typename Pass::Shared shared;
    pass.run(OneThread<vector_bytes>{}, shared, item);
}

}  // namespace poisson_gravity::cpu
