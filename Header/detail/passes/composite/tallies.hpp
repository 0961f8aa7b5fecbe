// Each block leaves a tally of its leaves. The tallies are summed level by level, and then judged.
#pragma once

#include <array>
#include <cmath>
#include <limits>

#include "detail/numerics/exact_sum.hpp"
#include "detail/passes/composite/oct.hpp"
#include "detail/passes/composite/state.hpp"

namespace poisson_gravity::detail {

inline constexpr double double_epsilon = std::numeric_limits<double>::epsilon();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

// The block with the largest score, and of several the one with the lowest name.
struct WorstBlock {
    float score = -1;  // infinite if something is not finite
    Word name = 0;

    PG_INLINE void merge(const WorstBlock& other) {
        if (other.score > score || (other.score == score && other.name < name)) *this = other;
    }
};

struct SourceMaxima {
    double source = 0;
    double potential = 0;  // that one cell makes, or that a face is given

    PG_INLINE void merge(const SourceMaxima& other) {
        source = larger(source, other.source);
        potential = larger(potential, other.potential);
    }
};

// In the cycles' units: a residual is times h^2, and a force times h. Forces are sampled, so their
// maxima are lower bounds.
struct CycleMaxima {
    float residual = 0;
    float average = 0;  // of the residual, over a covered cell
    float potential = 0;
    float potential_change = 0;  // of a block's mean, in the latest cycle
    float force = 0;
    std::array<float, 3> component{};  // across a block
    std::array<float, 3> component_change{};
    std::int32_t unsettled = 0;  // a sum: see mesh_error.hpp

    PG_INLINE void merge(const CycleMaxima& other) {
        residual = larger(residual, other.residual);
        average = larger(average, other.average);
        potential = larger(potential, other.potential);
        potential_change = larger(potential_change, other.potential_change);
        force = larger(force, other.force);
        unsettled += other.unsettled;
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            component[axis] = larger(component[axis], other.component[axis]);
            component_change[axis] = larger(component_change[axis], other.component_change[axis]);
        }
    }
};

template <class Maxima>
struct Tally {
    double total;  // weighted by volume, in root cells
    Maxima largest;
    WorstBlock worst;
};

template <class Maxima>
struct TallySum {
    ExactSum total;
    Maxima largest;
    WorstBlock worst;

    PG_INLINE void merge(const TallySum& other) {
        total.merge(other.total);
        largest.merge(other.largest);
        worst.merge(other.worst);
    }
};

// A cell's volume, in root cells.
PG_INLINE double volume_of(const LevelShape& level) { return std::ldexp(1.0, -3 * level.number); }

// The first step cuts each level into groups. An item is one of the sums, which are [group][level].
template <class Maxima>
struct SumTallies {
    using Value = TallySum<Maxima>;
    const Tally<Maxima>* tallies;
    std::array<std::uint32_t, max_levels + 1> first;  // of each level, and the end
    unsigned levels;
    unsigned groups;
    Value* sums;

    PG_INLINE unsigned start(std::size_t item, int later) const {
        const unsigned level = unsigned(item) % levels;
        const std::size_t count = first[level + 1] - first[level];
        return first[level] + unsigned(count * (unsigned(item) / levels + later) / groups);
    }

    PG_INLINE int parts(std::size_t item) const { return int(start(item, 1) - start(item, 0)); }
    PG_INLINE Value operator()(std::size_t item, int part) const {
        const Tally<Maxima> one = tallies[start(item, 0) + part];
        return {ExactSum(one.total), one.largest, one.worst};
    }
    PG_INLINE void finish(std::size_t item, const Value& sum) const { sums[item] = sum; }
};

// The second sums groups, or ranks. An item is a level.
template <class Maxima>
struct SumLevels {
    using Value = TallySum<Maxima>;
    const Value* terms;  // [count][levels]
    int count;
    unsigned levels;
    Value* sums;

    PG_INLINE int parts(std::size_t) const { return count; }
    PG_INLINE Value operator()(std::size_t item, int part) const {
        return terms[std::size_t(part) * levels + item];
    }
    PG_INLINE void finish(std::size_t item, const Value& sum) const { sums[item] = sum; }
};

// The sums of a solve's levels, as a judge reads them.
template <class Maxima>
struct LevelSums {
    const TallySum<Maxima>* sums;
    int first;
    int last;

    PG_INLINE const TallySum<Maxima>& operator[](int level) const { return sums[level - first]; }

    PG_INLINE TallySum<Maxima> of_all() const {
        TallySum<Maxima> all;
        for (int level = first; level <= last; ++level) all.merge((*this)[level]);
        return all;
    }
};

}  // namespace poisson_gravity::detail
