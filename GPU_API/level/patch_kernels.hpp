#pragma once

#include "GPU_API/batch/batch_kernel.hpp"
#include "GPU_API/level/engine.hpp"
#include "detail/mesh/buffer.hpp"

namespace poisson_gravity::gpu {

// Solves the patches of a refined level. The direct kernel gathers on chip; for the other kernels,
// a level goes through a batch of bounded size, a chunk at a time.
template <class Real>
class PatchKernels {
public:
    PatchKernels(detail::MemorySpace& space, detail::Tiling tiling, const HierarchyConfig& config);

    // Chunks shrink to fit what is left of the space, so this is the last to take from it.
    void fit(std::size_t most_blocks);

    std::string name() const { return kernel_.name(); }
    std::size_t chunk_patches() const { return chunk_patches_; }
    void solve(const Engine& engine, const detail::RefinedLevel<Real>& level) const;

private:
    void fit_scratch(std::size_t most_patches);
    std::size_t bytes_for(std::size_t chunk_patches) const;
    void solve_on_chip(const detail::RefinedLevel<Real>& level, cudaStream_t stream) const;

    detail::MemorySpace& space_;
    detail::Tiling tiling_;
    std::size_t wanted_chunk_;
    BatchKernel<Real> kernel_;
    detail::SolverSettings<Real> settings_;
    bool gathers_on_chip_;
    std::size_t resident_blocks_ = 0;  // if that kernel takes scratch
    std::size_t chunk_patches_ = 0;
    detail::Buffer<Real> density_;
    detail::Buffer<Real> coarse_potential_;
    detail::Buffer<Real> potential_;
    detail::Buffer<Real> scratch_;
};

}  // namespace poisson_gravity::gpu
