// Settings that batches and hierarchies share. An empty optional takes the default.
#pragma once

#include "poisson_gravity/standard.hpp"
#ifdef POISSON_GRAVITY_HAS_CXX17

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>

namespace poisson_gravity {

enum class Backend { cpu, gpu };
// `composite` solves all levels of a hierarchy at once, and the others each patch alone.
// `automatic` is `composite` for a hierarchy and `direct` for a batch.
enum class Scheme { automatic = -1, sor, mg, direct, composite };
enum class Interpolation { cquad = 4, quad = 5 };  // numbered as in GAMER
enum class Gradient { three_point = 3, five_point = 5 };
enum class Memory { host, device };

// Where a GPU kernel keeps the potential.
enum class Kernel { automatic, shared, registers, global };

enum class PatchStatus : std::int32_t {
    converged = 0,
    iteration_limit = 1,
    not_finite = 2,
    imprecise =
        5,  // in a hierarchy: rounding the coarser level to single precision spoils the force
};

inline constexpr int max_threads = 4096;
inline constexpr int max_streams = 1024;
inline constexpr int max_smoothing_steps = 1000;

// Reaching a limit is a failure, unless the count is fixed: by equal min_iterations and
// max_iterations, or by max_cycles with a tolerance of 0.
struct SorOptions {
    std::optional<double> omega;        // above 0 and below 2; default: the optimum for the cube
    std::optional<int> min_iterations;  // at least 0
    std::optional<int> max_iterations;  // at least 1 and at least min_iterations
};

struct MultigridOptions {
    std::optional<int> max_cycles;  // at least 1
    // Smoothing steps: each 0 to max_smoothing_steps, and not both 0.
    std::optional<int> pre_smoothing;
    std::optional<int> post_smoothing;
    std::optional<double> tolerance;  // of sum|residual| / sum|potential|; finite, at least 0
};

// Below this, multigrid's residual is round-off; a lower tolerance is raised to it.
template <class Real>
inline constexpr double multigrid_tolerance_floor = 8 * std::numeric_limits<Real>::epsilon();

struct CompositeOptions {
    // Of max|residual| / max|source|; finite, at least 0. The bounds on the errors of the potential
    // and the force are in proportion to it.
    std::optional<double> tolerance;
    std::optional<int> max_cycles;  // at least 1
};

template <class Real>
inline constexpr double default_composite_tolerance = sizeof(Real) == sizeof(float) ? 1e-5 : 1e-10;
// As the composite solve's tolerance: stop once the force is as good as the mesh allows.
inline constexpr double mesh_tolerance = 1e30;
// Such a solve still meets this one in its residual.
inline constexpr double residual_at_mesh_tolerance = 1e-2;
inline constexpr int default_composite_cycles = 50;

// A residual below this many times a double's epsilon max|potential| / h^2 is round-off.
inline constexpr double composite_round_off = 16;

// The composite solve reads only `scheme` and `composite`.
struct SolverOptions {
    Scheme scheme = Scheme::automatic;
    Interpolation interpolation = Interpolation::cquad;
    Gradient gradient = Gradient::three_point;
    Kernel kernel = Kernel::automatic;  // GPU only; automatic takes the fastest that fits
    SorOptions sor;
    MultigridOptions multigrid;
    CompositeOptions composite{};
};

// Where and how a plan runs. None of it but the backend changes a bit of the result.
struct Execution {
    Backend backend = Backend::cpu;
    Memory memory = Memory::host;  // where the caller's arrays live; device needs the GPU backend
    std::optional<int> threads;    // on the host: 1 to max_threads; default: OpenMP's

    int device = 0;
    std::optional<int> streams;                      // 1 to max_streams; default: from the device
    std::optional<std::size_t> chunk_patches;        // most patches in one transfer
    std::optional<std::size_t> device_memory_limit;  // bytes; default: what is free
    // A cudaStream_t. Submitted work then starts after what is already in that stream, and
    // whatever is put into it later waits for that work. With device memory, null is CUDA's legacy
    // default stream.
    void* stream = nullptr;
    bool profile = false;  // GPU: time the phases of each submission, at a small cost
};

}  // namespace poisson_gravity
#endif
