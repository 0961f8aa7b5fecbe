// The root's mean density, which its periodic solve drops and the refined levels must drop too.
// Places are summed in array order, so neither the threads nor the patches' order change a bit.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "detail/chunks.hpp"
#include "detail/mesh/tiling.hpp"

namespace poisson_gravity::detail {

struct DensitySum {
    double total = 0;
    double magnitude = 0;

    PG_INLINE void merge(const DensitySum& other) {
        total += other.total;
        magnitude += other.magnitude;
    }
};

// An item is a place of the root.
template <class Real>
struct SumDensity {
    using Value = DensitySum;
    const Real* density;
    Tiling tiling;
    const Slot* patch_at;
    DensitySum* sums;

    PG_INLINE int parts(std::size_t) const { return patch_cells; }

    PG_INLINE Value operator()(std::size_t item, int part) const {
        const double value = density[tiling.index(Address{patch_at[item], part})];
        return {value, std::fabs(value)};
    }

    PG_INLINE void finish(std::size_t item, const Value& value) const { sums[item] = value; }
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
    Real* mean;

    PG_INLINE void operator()(std::size_t, int) const {
        const double round_off = std::numeric_limits<Real>::epsilon() * sum->magnitude;
        *mean = std::fabs(sum->total) <= round_off ? Real(0) : Real(sum->total / cells);
    }
};

// Enough for the places and for every round of SumGroups.
constexpr std::size_t density_sums_for(std::size_t places) { return 2 * places; }

template <class Real, class Engine>
void find_mean_density(Engine& engine, const SumDensity<Real>& of_places, std::size_t places,
                       Real* mean) {
    engine.fold(of_places, places);
    SumGroups round{of_places.sums, places};
    while (round.count > 1) {
        const std::size_t groups = divide_up(round.count, SumGroups::group);
        engine.fold(round, groups);
        round = {round.sums + round.count, groups};
    }
    engine.run(StoreMean<Real>{round.sums, double(places) * patch_cells, mean}, 1);
}

}  // namespace poisson_gravity::detail
