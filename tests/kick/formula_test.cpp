// Each kick against its formula. For compute-sanitizer: kick_tests --gtest_filter='EveryKernel*'
#include <algorithm>
#include <limits>

#include "detail/kick/staging.hpp"
#include "detail/passes/kicks.hpp"
#include "kick/oracle.hpp"
#include "support/backends.hpp"

namespace poisson_gravity::test {
namespace {

template <class Real>
constexpr double epsilon = std::numeric_limits<Real>::epsilon();

void expect_the_formula(const KickCase& chosen, Backend backend, Placement placement) {
    SCOPED_TRACE(testing::Message() << chosen << ", placement " << int(placement));
    KickScene scene(chosen);
    const Kicked expected = expected_kick(scene);
    EXPECT_TRUE(
        agrees(KickArrays<float>(scene, placement).kicked_on(backend), expected, epsilon<float>));
    EXPECT_TRUE(
        agrees(KickArrays<double>(scene, placement).kicked_on(backend), expected, epsilon<double>));
}

class KickFormula : public OnBackend {
protected:
    static void expect_of_every_kind(KickCase chosen) {
        for (const KickKind kind : every_kind) {
            chosen.kind = kind;
            expect_the_formula(chosen, backend(), placements(backend()).back());
        }
    }
};
INSTANTIATE_TEST_SUITE_P(, KickFormula, both_backends, backend_name);

TEST_P(KickFormula, HoldsForEveryPatchSizeAndGradient) {
    for (const int cells : {8, 16, 32})
        for (const Gradient gradient : {Gradient::three_point, Gradient::five_point})
            expect_of_every_kind({.cells = cells, .patches = 2, .gradient = gradient});
}

TEST_P(KickFormula, HoldsInEveryOrderOfMemory) {
    for (const Order order : {Order::cell_by_cell, Order::field_first})
        expect_of_every_kind({.order = order, .external = true});
}

TEST_P(KickFormula, HoldsWithoutTheOptionalParts) { expect_of_every_kind({.extras = false}); }

TEST_P(KickFormula, GasTakesAnAccelerationInsteadOfTheGradient) {
    expect_of_every_kind({.acceleration = true});
    expect_of_every_kind({.acceleration = true, .external = true});
}

TEST_P(KickFormula, HoldsForExternalGravityAlone) {
    expect_of_every_kind({.own = false, .external = true});
}

TEST_P(KickFormula, GivesTheSameBitsInEveryMemoryAndWithAnyThreads) {
    for (const KickKind kind : every_kind) {
        // The gas's kicks are more than the GPU stages at once.
        const KickScene scene({.kind = kind, .cells = 32, .patches = 7, .external = true});
        const Kicked first = KickArrays<double>(scene).kicked_on(backend());
        EXPECT_FALSE(first.block == scene.block);
        for (const Placement placement : placements(backend())) {
            KickArrays<double> arrays(scene, placement);
            KickConfig config = arrays.config(backend());
            config.execution.threads = 3;
            EXPECT_TRUE(arrays.kicked_by(KickPlan<double>(config)) == first)
                << scene << ", placement " << int(placement);
        }
    }
}

// Squares of these momenta and energies are 0 in single precision.
TEST_P(KickFormula, TheUnsplitKickWorksAtTheDensityOfInterstellarGas) {
    KickScene scene({.kind = KickKind::unsplit, .extras = false});
    const Kicked expected = expected_kick(scene);
    const auto scale_gas = [&](std::vector<double>& block, int exponent) {
        for (std::size_t at = 0; at < block.size(); ++at)
            if (std::ptrdiff_t(at) / scene.strides.component % slot::count >= slot::density)
                block[at] = std::ldexp(block[at], exponent);
    };
    scale_gas(scene.block, -83);
    Kicked got = KickArrays<float>(scene).kicked_on(backend());
    scale_gas(got.block, 83);
    EXPECT_TRUE(agrees(got, expected, epsilon<float>));
}

TEST(KickOracle, SeesEveryBranchOfTheUnsplitKick) {
    KickScene scene({.kind = KickKind::unsplit});
    const Kicked expected = expected_kick(scene);
    const auto masked = std::ssize(scene.mask) - std::ranges::count(scene.mask, 0);
    EXPECT_GT(masked, 100);
    EXPECT_GT(std::ranges::count(expected.took_new_energy, 0) - masked, 100);  // by the floor
    EXPECT_GT(std::ranges::count(expected.took_new_energy, 1), 100);
}

struct SerialEngine {
    template <class Pass>
    void run(const Pass& pass, std::size_t items) const {
        for (std::size_t thread = 0; thread < items * Pass::parts; ++thread)
            pass(thread / Pass::parts, int(thread % Pass::parts));
    }
};

// The GPU's passes and its way with host arrays, on the host.
TEST(KickStaging, GivesTheFormulaPieceByPiece) {
    for (const KickKind kind : every_kind) {
        KickScene scene({.kind = kind,
                         .patches = 23,
                         .order = Order::cell_by_cell,
                         .gradient = Gradient::five_point,
                         .external = true});
        const Kicked expected = expected_kick(scene);
        KickArrays<double> arrays(scene);
        const KickConfig config = arrays.config(Backend::cpu);
        GuardedArray<double> buffer(poison<double>(32'000), Placement::pageable);
        int pieces = 0;
        arrays.with_kick([&](auto kick) {
            detail::for_each_field(kick, [](auto& field, const detail::FieldRole& role) {
                field.strides = detail::or_packed(field.strides, 8, role.components);
            });
            detail::kick_through(std::as_writable_bytes(std::span(buffer.data(), buffer.size())),
                                 kick, config, [&](const auto& piece, std::size_t) {
                                     detail::run_kick<detail::OneLane<double>>(SerialEngine(),
                                                                               piece, config, {});
                                     ++pieces;
                                 });
        });
        buffer.values();  // checks its guard
        EXPECT_GT(pieces, 1);
        EXPECT_TRUE(agrees(arrays.now(), expected, epsilon<double>)) << scene;
    }
}

using EveryKernelOfAKick = NeedingGpu<>;

TEST_F(EveryKernelOfAKick, GivesTheFormula) {
    for (const KickKind kind : every_kind)
        for (const Placement placement : {Placement::device, Placement::pageable})
            expect_the_formula({.kind = kind, .gradient = Gradient::five_point, .external = true},
                               Backend::gpu, placement);
}

}  // namespace
}  // namespace poisson_gravity::test
