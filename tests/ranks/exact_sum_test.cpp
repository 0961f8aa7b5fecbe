#include "detail/numerics/exact_sum.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <span>
#include <vector>

namespace poisson_gravity::test {
namespace {

using detail::ExactSum;

ExactSum in_turn(std::span<const double> terms) {
    ExactSum sum;
    for (const double term : terms) sum.merge(ExactSum(term));
    return sum;
}

TEST(ExactSum, HasTheSameBitsInAnyOrderAndGrouping) {
    std::mt19937 random(1);
    std::vector<double> terms(1000);
    for (double& term : terms)
        term = std::ldexp(std::uniform_real_distribution(-1.0, 1.0)(random), int(random() % 300));
    const double expected = in_turn(terms).value();
    for (std::size_t cut = 0; cut < terms.size(); cut += 37) {
        std::ranges::shuffle(terms, random);
        ExactSum sum = in_turn(std::span(terms).subspan(cut));
        sum.merge(in_turn(std::span(terms).first(cut)));
        ASSERT_EQ(sum.value(), expected);
    }
}

TEST(ExactSum, KeepsWhatDoublesWouldLose) {
    for (const int exponent : {-1074, -300, 0, 17, 950}) {
        const double unit = std::ldexp(1.0, exponent);
        const double huge = std::ldexp(unit, 70);
        EXPECT_EQ(in_turn(std::vector{huge, 3 * unit, -huge}).value(), 3 * unit);
    }
    EXPECT_EQ(in_turn(std::vector{0.1}).value(), 0.1);
    EXPECT_EQ(in_turn({}).value(), 0);
}

TEST(ExactSum, IsNotANumberAfterATermThatIsNotFinite) {
    EXPECT_TRUE(std::isnan(in_turn(std::vector{1.0, double(NAN), 1e300}).value()));
    EXPECT_TRUE(std::isnan(in_turn(std::vector{-double(INFINITY), 1.0}).value()));
}

}  // namespace
}  // namespace poisson_gravity::test
