#include "kick/scene.hpp"
#include "support/assertions.hpp"
#include "support/backends.hpp"

namespace poisson_gravity::test {
namespace {

class FailedKick : public OnBackend {};
INSTANTIATE_TEST_SUITE_P(, FailedKick, both_backends, backend_name);

TEST_P(FailedKick, NamesThePatchThatIsNotFinite) {
    for (const KickKind kind : every_kind)
        for (const Placement placement : placements(backend())) {
            KickScene scene({.kind = kind, .cells = 16});
            scene.block[scene.offset(slot::potential, 2, 11, 5, 9)] = NAN;
            KickArrays<float> arrays(scene, placement);
            EXPECT_TRUE(throws(ErrorKind::invalid_argument,
                               "patch 2 has a value that is not finite",
                               [&] { arrays.kicked_on(backend()); }));
        }
}

}  // namespace
}  // namespace poisson_gravity::test
