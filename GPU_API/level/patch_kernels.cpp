#include "GPU_API/level/patch_kernels.hpp"

#include "detail/methods/patch_method.hpp"
#include "detail/numerics/defaults.hpp"

namespace poisson_gravity::gpu {
namespace {

// Enough that a chunk's last, partly filled wave of blocks hardly counts: 250 MB in single.
std::size_t default_chunk_patches(detail::Tiling tiling) {
    return 8192 / (tiling.blocks_along() * tiling.blocks_along());
}

template <class Real>
bool can_gather_on_chip(const SolverOptions& solver, int cells) {
    if (solver.scheme != Scheme::direct || solver.kernel == Kernel::global) return false;
    return prepare(direct_level_launch<Real>(cells, 0)) &&
           prepare(direct_level_launch<Real>(cells, detail::gradient_reach(solver.gradient)));
}

}  // namespace

template <class Real>
PatchKernels<Real>::PatchKernels(detail::MemorySpace& space, detail::Tiling tiling,
                                 const HierarchyConfig& config)
    : space_(space),
      tiling_(tiling),
      wanted_chunk_(config.execution.chunk_patches.value_or(default_chunk_patches(tiling))),
      kernel_(
          {.geometry = tiling.geometry(), .solver = config.solver, .execution = config.execution}),
      settings_(detail::solver_settings<Real>(config.solver, tiling.geometry())),
      gathers_on_chip_(can_gather_on_chip<Real>(config.solver, tiling.side())) {
    space.count(kernel_.table_bytes());
}

template <class Real>
void PatchKernels<Real>::fit(std::size_t most_blocks) {
    const PatchGeometry geometry = tiling_.geometry();
    if (gathers_on_chip_) return fit_scratch(tiling_.patches(most_blocks));
    std::size_t chunk = std::min(tiling_.patches(most_blocks), wanted_chunk_);
    if (chunk <= chunk_patches_) return;
    for (auto* buffer : {&density_, &coarse_potential_, &potential_, &scratch_}) *buffer = {};
    chunk_patches_ = 0;
    while (chunk > 1 && space_.used() + bytes_for(chunk) > space_.limit()) chunk /= 2;
    density_ = {space_, chunk * geometry.density_size()};
    coarse_potential_ = {space_, chunk * geometry.coarse_size()};
    potential_ = {space_, chunk * geometry.output_size()};
    scratch_ = {space_, kernel_.scratch_values(chunk)};
    chunk_patches_ = chunk;
}

template <class Real>
void PatchKernels<Real>::fit_scratch(std::size_t most_patches) {
    const Launch launch = direct_level_launch<Real>(tiling_.side(), 0);
    if (launch.scratch_values == 0) return;
    resident_blocks_ = resident_blocks(launch);
    scratch_.resize(space_, launch.all_scratch_values(most_patches, resident_blocks_));
}

template <class Real>
std::size_t PatchKernels<Real>::bytes_for(std::size_t chunk_patches) const {
    const PatchGeometry geometry = tiling_.geometry();
    const std::size_t staged =
        geometry.density_size() + geometry.coarse_size() + geometry.output_size();
    return sizeof(Real) * (chunk_patches * staged + kernel_.scratch_values(chunk_patches));
}

template <class Real>
void PatchKernels<Real>::solve(const Engine& engine,
                               const detail::RefinedLevel<Real>& level) const {
    if (gathers_on_chip_) return solve_on_chip(level, engine.stream());
    detail::solve_as_batches<Real>(engine, level,
                                   {density_.data(), coarse_potential_.data(), potential_.data()},
                                   chunk_patches_, [&](const Batch<Real>& batch) {
                                       kernel_.enqueue(batch, scratch_.data(), engine.stream());
                                   });
}

template <class Real>
void PatchKernels<Real>::solve_on_chip(const detail::RefinedLevel<Real>& level,
                                       cudaStream_t stream) const {
    const int reach =
        level.output.acceleration != nullptr ? detail::gradient_reach(settings_.gradient) : 0;
    LevelWork<Real> work{level,
                         settings_,
                         detail::source_scale<Real>(level.poisson_coefficient, level.cell_size),
                         kernel_.tables(),
                         reach,
                         scratch_.data()};
    const Launch launch = direct_level_launch<Real>(tiling_.side(), reach);
    enqueue(launch, launch.blocks(level.patches, resident_blocks_), &work, stream);
}

template class PatchKernels<float>;
template class PatchKernels<double>;

}  // namespace poisson_gravity::gpu
