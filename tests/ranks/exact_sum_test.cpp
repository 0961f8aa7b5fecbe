#include "detail/numerics/exact_sum.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <span>
#include <vector>

#include "detail/passes/particles.hpp"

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

using detail::MassSum;

// The largest count for its radix, with each share's low digit at its largest.
TEST(SumOfMasses, HoldsAllSharesOfAllCloudsInOneCell) {
    constexpr int particles = (1 << 22) - 1;
    const double radix = MassSum::radix_for(particles);
    const double share = 1.0 / 32 - 1 / radix / 8192;
    const MassSum sum = MassSum::of(share, radix) * (27 * particles);
    EXPECT_DOUBLE_EQ(sum.value(radix), 27.0 * particles * share);
}

TEST(SumOfMasses, HasThePieceThatThoseOfItsTermsAddUpTo) {
    const double radix = MassSum::radix_for(1000);
    MassSum sum{}, of_pieces{};
    for (int term = 0; term < 1000; ++term) {
        const MassSum mass = MassSum::of(std::sin(term) * std::ldexp(1, -term % 70), radix);
        sum += mass;
        of_pieces += mass.piece(radix);
        const MassSum whole = (of_pieces.carried(radix) * MassSum::pieces).carried(radix);
        ASSERT_EQ(std::pair(whole.high, whole.low),
                  std::pair(sum.carried(radix).high, sum.carried(radix).low));
        ASSERT_EQ(sum.piece(radix).value(radix), of_pieces.value(radix));
    }
}

}  // namespace
}  // namespace poisson_gravity::test
