// The root's mean density, which its periodic solve drops and the refined levels must drop too.
// Neither the threads, the ranks nor the patches' order change a bit of it.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "detail/chunks.hpp"
#include "detail/mesh/tiling.hpp"
#include "detail/numerics/exact_sum.hpp"

namespace poisson_gravity::detail {

struct DensitySum {
    ExactSum total;
    ExactSum magnitude;

    PG_INLINE void merge(const DensitySum& other) {
        total.merge(other.total);
        magnitude.merge(other.magnitude);
    }
};

// An item is a block of the root.
template <class Real>
struct SumDensity {
    struct Value {
        double total = 0;
        double magnitude = 0;

        PG_INLINE void merge(const Value& other) {
            total += other.total;
            magnitude += other.magnitude;
        }
    };

    const Real* density;
    Tiling tiling;
    DensitySum* sums;

    PG_INLINE int parts(std::size_t) const { return block_cells; }

    PG_INLINE Value operator()(std::size_t item, int part) const {
        const double value = density[tiling.index(Address{Slot(item), part})];
        return {value, std::fabs(value)};
    }

    PG_INLINE void finish(std::size_t item, const Value& value) const {
        sums[item] = {ExactSum(value.total), ExactSum(value.magnitude)};
    }
};

// An item is a group of the `count` sums. Its own sum is stored behind them.
struct SumGroups {
    using Value = DensitySum;
    static constexpr std::size_t group = 256;
    DensitySum* sums;
    std::size_t count;

    PG_INLINE int parts(std::size_t item) const {
        return int(std::min(count - item * group, std::size_t{group}));
    }
    PG_INLINE Value operator()(std::size_t item, int part) const {
        return sums[item * group + part];
    }
    PG_INLINE void finish(std::size_t item, const Value& value) const {
        sums[count + item] = value;
    }
};

// A mean within the round-off of the densities is 0: their owner has already subtracted it.
template <class Real>
struct StoreMean {
    static constexpr int parts = 1;
    const DensitySum* sum;
    double cells;
    double* mean;

    PG_INLINE void operator()(std::size_t, int) const {
        const double round_off = std::numeric_limits<Real>::epsilon() * sum->magnitude.value();
        const double total = sum->total.value();
        *mean = std::fabs(total) <= round_off ? 0 : total / cells;
    }
};

// Enough for the terms and for every round of SumGroups.
constexpr std::size_t density_sums_for(std::size_t terms) { return 2 * terms; }

// Returns where their sum is.
template <class Engine>
const DensitySum* add_up(Engine& engine, DensitySum* sums, std::size_t count) {
    if (count == 0) engine.clear(sums, 1);
    SumGroups round{sums, count};
    while (round.count > 1) {
        const std::size_t groups = divide_up(round.count, SumGroups::group);
        engine.fold(round, groups);
        round = {round.sums + round.count, groups};
    }
    return round.sums;
}

}  // namespace poisson_gravity::detail
