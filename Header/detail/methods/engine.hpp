// A method is an order of passes, and stands once. An engine is a backend's way of running them.
#pragma once

#include <compare>
#include <cstddef>
#include <numbers>

#include "detail/mesh/patch_tree.hpp"

namespace poisson_gravity::detail {

// A pass is called as pass(item, part) for each part below Pass::parts, in any order: by OpenMP
// loops on the CPU, and by one thread each on the GPU. Passes follow one another in order.
//
// clear(array, count, byte) fills an array; write() and read() copy from and to the host, which
// waits for the latter. receive(level) precedes the first use of the caller's input on a level, and
// deliver(level) follows its last output. compute(work) calls work() and times it. post() is null
// unless the plan is distributed, and `lanes` is how many parts should share a short run of values.
template <class E, class Pass>
concept RunsPass = requires(E& engine, const Pass& pass, double* array, std::size_t count,
                            const LevelShape& level, void (*work)()) {
    engine.run(pass, count);
    engine.clear(array, count);
    engine.write(array, array, count);
    engine.read(array, array, count);
    engine.receive(level);
    engine.deliver(level);
    engine.compute(work);
    engine.post();
    E::lanes;
};

// The levels of one solve. All have patches, or else there are none: `last` is then below `first`.
struct Levels {
    int first;
    int last;

    auto operator<=>(const Levels&) const = default;  // NOLINT(modernize-use-nullptr): misfires
};

// 4 pi G a.
template <class Real>
double poisson_coefficient(const HierarchyFields<Real>& fields, int level) {
    const double scale_factor = fields.scale_factors != nullptr ? fields.scale_factors[level] : 1;
    return 4 * std::numbers::pi * fields.gravitational_constant * scale_factor;
}

}  // namespace poisson_gravity::detail
