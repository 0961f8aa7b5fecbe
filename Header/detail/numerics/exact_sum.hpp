// A sum of doubles that has the same bits in any order and any grouping, so however threads and
// ranks share its terms. After J. Demmel and H. D. Nguyen, Parallel reproducible summation (2015).
#pragma once

#include <array>
#include <cmath>
#include <limits>

#include "detail/portability.hpp"

namespace poisson_gravity::detail {

// Terms are cut into digits at fixed powers of two, and digits are added without carrying. It keeps
// the largest term's first four, so at least 72 of its bits. All bytes zero is the empty sum.
class ExactSum {
public:
    ExactSum() = default;

    PG_INLINE explicit ExactSum(double term) {
        if (term == 0) return;
        place_ = not_finite;
        if (!std::isfinite(term)) return;
        int exponent = 0;
        std::frexp(term, &exponent);
        place_ = (exponent - 1 - lowest_exponent) / digit_bits;
        double rest = std::ldexp(term, -unit_exponent());
        PG_UNROLL
        for (long long& digit : digits_) {
            digit = static_cast<long long>(rest);
            rest = (rest - double(digit)) * base;
        }
    }

    PG_INLINE void merge(const ExactSum& other) {
        const long long place = place_ < other.place_ ? other.place_ : place_;
        const Digits own = digits_from(place);
        const Digits others = other.digits_from(place);
        PG_UNROLL
        for (int at = 0; at < 4; ++at) digits_[at] = own[at] + others[at];
        place_ = place;
    }

    PG_INLINE double value() const {
        if (place_ == not_finite) return std::numeric_limits<double>::quiet_NaN();
        const double lower =
            (double(digits_[1]) + (double(digits_[2]) + double(digits_[3]) / base) / base) / base;
        return std::ldexp(double(digits_[0]) + lower, unit_exponent());
    }

private:
    using Digits = std::array<long long, 4>;
    static constexpr int digit_bits = 24;  // leaves room for 2^39 terms
    static constexpr double base = 1LL << digit_bits;
    static constexpr int lowest_exponent = -1074;
    static constexpr long long not_finite = 1000;

    PG_INLINE int unit_exponent() const { return int(place_) * digit_bits + lowest_exponent; }

    PG_INLINE Digits digits_from(long long place) const {
        if (place == place_) return digits_;
        if (place == place_ + 1) return {0, digits_[0], digits_[1], digits_[2]};
        if (place == place_ + 2) return {0, 0, digits_[0], digits_[1]};
        return {0, 0, 0, place == place_ + 3 ? digits_[0] : 0};
    }

    long long place_ = 0;  // of the first digit
    Digits digits_{};
};

}  // namespace poisson_gravity::detail
