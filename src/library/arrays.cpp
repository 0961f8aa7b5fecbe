#include "src/library/arrays.hpp"

#include <cstdint>

#include "detail/batch_solver.hpp"
#include "detail/device_calls.hpp"
#include "detail/require.hpp"

namespace poisson_gravity::detail {
namespace {

constexpr auto input = ArraySpan::input;
constexpr auto output = ArraySpan::output;

bool starts_within(const ArraySpan& array, const ArraySpan& other) {
    return std::uintptr_t(array.first) - std::uintptr_t(other.first) < other.bytes;
}

}  // namespace

void require_apart(const ArraySpan& a, const ArraySpan& b) {
    if (a.bytes == 0 || b.bytes == 0 || (a.use == input && b.use == input)) return;
    require(a.first != b.first, a, " and ", b, " are the same array");
    require(!starts_within(a, b) && !starts_within(b, a), a, " and ", b, " overlap: they take ",
            a.bytes, " and ", b.bytes, " bytes");
}

void validate_spans(std::span<const ArraySpan> arrays, const Execution& execution) {
    for (std::size_t later = 0; later < arrays.size(); ++later)
        for (const ArraySpan& earlier : arrays.first(later)) require_apart(earlier, arrays[later]);
    if (execution.memory == Memory::device) require_on_device(arrays, execution);
}

template <class Real>
void validate_arrays(const Batch<Real>& batch, const BatchConfig& config) {
    const std::size_t patches = batch.patches;
    const PatchGeometry geometry = config.geometry;
    const ArraySpan arrays[]{
        {"density", batch.density, patches * geometry.density_size(), input},
        {"coarse_potential", batch.coarse_potential, patches * geometry.coarse_size(), input},
        {"potential", batch.potential, patches * geometry.output_size(),
         solves(config.operation) ? output : input},
        {"fluid", batch.fluid, patches * geometry.fluid_size(), output},
        {"iterations", batch.iterations, patches, output},
        {"status", batch.status, patches, output}};
    validate_spans(arrays, config.execution);
}

template void validate_arrays(const Batch<float>&, const BatchConfig&);
template void validate_arrays(const Batch<double>&, const BatchConfig&);

}  // namespace poisson_gravity::detail
