// What the host needs to know to run a kernel.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>

#include "detail/failure.hpp"
#include "detail/numerics/settings.hpp"
#include "detail/numerics/stencils.hpp"
#include "poisson_gravity/batch.hpp"

namespace poisson_gravity::gpu {

// The tables of detail/numerics/line_solver.hpp in device memory: the patch grid's for direct, the
// bottom level's for mg.
template <class Real>
struct LineTables {
    const Real* basis;
    const Real* factors;
};

// The one argument of every batch kernel. A null batch.fluid means no kick.
template <class Real>
struct Work {
    Batch<Real> batch;
    PatchGeometry geometry;
    detail::SolverSettings<Real> settings;
    detail::SourceScale<Real> source_scale;
    Real kick_scale;
    LineTables<Real> tables;
    Real* scratch;
    detail::FailureWatch watch;
};

// A kernel without scratch takes one block per patch, or one cluster of them. One with scratch
// takes any number of blocks, which loop over the patches.
struct Launch {
    const void* function;
    int threads;
    std::size_t shared_bytes = 0;
    std::size_t scratch_values = 0;  // per block
    int cluster_blocks = 1;
    bool starts_early = false;  // while the kernel before it runs, which it then waits for itself

    // `resident` is how many of its blocks the device runs at once.
    std::size_t blocks(std::size_t patches, std::size_t resident) const {
        return scratch_values == 0 ? patches * cluster_blocks : std::min(patches, resident);
    }
    std::size_t all_scratch_values(std::size_t patches, std::size_t resident) const {
        return blocks(patches, resident) * scratch_values;
    }
};

// Each gives nothing for a shape that it is not compiled for.
template <class Real>
std::optional<Launch> sor_registers_launch(PatchGeometry geometry);
template <class Real>
std::optional<Launch> sor_bands_launch(PatchGeometry geometry);
template <class Real>
std::optional<Launch> sor_shared_launch(PatchGeometry geometry);
template <class Real>
std::optional<Launch> sor_global_launch(PatchGeometry geometry);
template <class Real>
std::optional<Launch> multigrid_registers_launch(PatchGeometry geometry);
template <class Real>
std::optional<Launch> multigrid_bands_launch(PatchGeometry geometry);
template <class Real>
std::optional<Launch> multigrid_global_launch(PatchGeometry geometry);
template <class Real>
std::optional<Launch> direct_shared_launch(PatchGeometry geometry);
template <class Real>
std::optional<Launch> direct_halves_launch(PatchGeometry geometry);
template <class Real>
std::optional<Launch> direct_slabs_launch(PatchGeometry geometry);
template <class Real>
std::optional<Launch> direct_global_launch(PatchGeometry geometry);
template <class Real>
Launch kick_launch();

template <class Real>
struct KernelRow {
    Scheme scheme;
    Kernel kernel;
    std::optional<Launch> (*launch_for)(PatchGeometry);
};

// Fastest first within each scheme. A plan takes the first row that fits its device.
template <class Real>
inline constexpr KernelRow<Real> kernel_table[] = {
    {Scheme::sor, Kernel::registers, sor_registers_launch<Real>},
    {Scheme::sor, Kernel::registers, sor_bands_launch<Real>},
    {Scheme::sor, Kernel::shared, sor_shared_launch<Real>},
    {Scheme::sor, Kernel::global, sor_global_launch<Real>},
    {Scheme::mg, Kernel::registers, multigrid_registers_launch<Real>},
    {Scheme::mg, Kernel::registers, multigrid_bands_launch<Real>},
    {Scheme::mg, Kernel::global, multigrid_global_launch<Real>},
    {Scheme::direct, Kernel::shared, direct_shared_launch<Real>},
    {Scheme::direct, Kernel::shared, direct_halves_launch<Real>},
    {Scheme::direct, Kernel::shared, direct_slabs_launch<Real>},
    {Scheme::direct, Kernel::global, direct_global_launch<Real>},
};

}  // namespace poisson_gravity::gpu
