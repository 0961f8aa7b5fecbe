#include "src/library/settings.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "detail/require.hpp"
#include "poisson_gravity/batch.hpp"

namespace poisson_gravity::detail {
namespace {

constexpr int int_max = std::numeric_limits<int>::max();

template <class Number>
void require_within_if_set(const char* name, std::optional<Number> value, Number least,
                           Number most) {
    if (value) require_within(name, *value, least, most);
}

template <class Enum>
bool is_one_of(Enum value, std::initializer_list<Enum> allowed) {
    return std::find(allowed.begin(), allowed.end(), value) != allowed.end();
}

void validate_tolerance(std::optional<double> tolerance) {
    if (tolerance)
        require(std::isfinite(*tolerance) && *tolerance >= 0, "tolerance is ", *tolerance,
                "; allowed: a finite number, at least 0");
}

void validate_sor(const SorOptions& sor) {
    if (sor.omega)
        require(0 < *sor.omega && *sor.omega < 2, "omega is ", *sor.omega,
                "; allowed: above 0 and below 2");
    require_within_if_set("min_iterations", sor.min_iterations, 0, int_max);
    require_within_if_set("max_iterations", sor.max_iterations,
                          std::max(1, sor.min_iterations.value_or(0)), int_max);
}

void validate_multigrid(const MultigridOptions& multigrid) {
    require_within_if_set("max_cycles", multigrid.max_cycles, 1, int_max);
    require_within_if_set("pre_smoothing", multigrid.pre_smoothing, 0, max_smoothing_steps);
    require_within_if_set("post_smoothing", multigrid.post_smoothing, 0, max_smoothing_steps);
    require(multigrid.pre_smoothing != 0 || multigrid.post_smoothing != 0,
            "pre_smoothing and post_smoothing are both 0; multigrid needs at least one step");
    validate_tolerance(multigrid.tolerance);
}

}  // namespace

void validate_patch_size(int cells) {
    require(is_one_of(cells, {8, 16, 32}), "the patch size is ", cells, "; allowed: 8, 16, 32");
}

void validate_gradient(Gradient gradient) {
    require(is_one_of(gradient, {Gradient::three_point, Gradient::five_point}),
            "unknown gradient; allowed: three or five points");
}

SolverOptions checked_options(SolverOptions options, Scheme automatic) {
    if (options.scheme == Scheme::automatic) options.scheme = automatic;
    require(is_one_of(options.scheme, {Scheme::sor, Scheme::mg, Scheme::direct, Scheme::composite}),
            "unknown scheme; allowed: sor, mg, direct, composite");
    require(is_one_of(options.interpolation, {Interpolation::cquad, Interpolation::quad}),
            "unknown interpolation; allowed: cquad, quad");
    validate_gradient(options.gradient);
    require(is_one_of(options.kernel,
                      {Kernel::automatic, Kernel::shared, Kernel::registers, Kernel::global}),
            "unknown kernel; allowed: automatic, shared, registers, global");
    validate_sor(options.sor);
    validate_multigrid(options.multigrid);
    validate_tolerance(options.composite.tolerance);
    require_within_if_set("max_cycles", options.composite.max_cycles, 1, int_max);
    return options;
}

void validate_deposit(Deposit deposit) {
    require(is_one_of(deposit, {Deposit::ngp, Deposit::cic, Deposit::tsc}),
            "unknown deposit; allowed: ngp, cic, tsc");
}

Execution checked_execution(Execution execution) {
    require(is_one_of(execution.backend, {Backend::cpu, Backend::gpu}),
            "unknown backend; allowed: cpu, gpu");
    require(is_one_of(execution.memory, {Memory::host, Memory::device}),
            "unknown memory; allowed: host, device");
    require(execution.backend == Backend::gpu || execution.memory == Memory::host,
            "arrays in device memory need the GPU backend");
    require_within("device", execution.device, 0, int_max);
    require_within_if_set("threads", execution.threads, 1, max_threads);
    require_within_if_set("streams", execution.streams, 1, max_streams);
    require_within_if_set("chunk_patches", execution.chunk_patches, std::size_t{1},
                          max_batch_patches);
    // Kernels that name no stream may still be writing the caller's arrays. cudaStreamLegacy is 1.
    if (execution.memory == Memory::device && execution.stream == nullptr)
        execution.stream = reinterpret_cast<void*>(1);  // NOLINT(performance-no-int-to-ptr)
    return execution;
}

}  // namespace poisson_gravity::detail
