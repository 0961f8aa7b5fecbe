// The checks that batches and hierarchies share. Each adds to a result's failures.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <string>

#include "program/measure/findings.hpp"

namespace poisson_gravity::app {

// The larger error, with NaN above all.
inline double worse(double first, double second) {
    return second > first || std::isnan(second) ? second : first;
}

inline double worst_of_ranks(const Communicator& ranks, double own) {
    const std::vector<double> errors = ranks.gather(own);
    return std::accumulate(errors.begin(), errors.end(), errors.front(), worse);
}

// The largest magnitude, with NaN above all.
struct Largest {
    double value = 0;

    void add(double other) { value = worse(value, std::abs(other)); }
    void merge(const Largest& other) { add(other.value); }
};

// The largest magnitude(index) below `count`, or NaN if any is not finite.
template <class Magnitude>
double largest_of(std::size_t count, Magnitude magnitude) {
    double most = 0;
    bool finite = true;
#pragma omp parallel for reduction(max : most) reduction(&& : finite)
    for (std::size_t index = 0; index < count; ++index) {
        const double value = magnitude(index);
        most = std::max(most, value);
        finite = finite && std::isfinite(value);
    }
    return finite ? most : std::numeric_limits<double>::quiet_NaN();
}

template <class Real>
double largest_value(std::span<const Real> values) {
    return largest_of(values.size(), [values](std::size_t at) { return std::abs(values[at]); });
}

// How closely a result must agree with a file's. A hierarchy's levels may add to it.
constexpr double agreement_bound(Precision precision) {
    return precision == Precision::float32 ? 1e-5 : 1e-10;
}

// Throws Error (invalid_argument) if potentials of this size, which is not 0, would underflow. The
// result would be zeros, and pass every check.
void refuse_underflow(double potential_size, Precision precision);

// Fails with "<what> is 3.1e-03, above the bound of 2e-06". NaN fails too.
void check_bound(Result& result, Check check, const std::string& what, double error, double bound);

// Fails, naming the first few, if any patch is unconverged or not finite. Such patches exceed every
// bound, so further checks are due only if this returns true.
bool check_patches(Result& result);

void check_same_bits(Result& result, bool same);

}  // namespace poisson_gravity::app
