// Convolves a grid in five passes of our own kernels: along x, z, y there and back, z and x. A rank
// takes its slab along x, and its share of the kx along z and y. Between those two, the
// ranks that have strips trade them for all rows of some kz.
#pragma once

#include <cuda_runtime_api.h>

#include <array>

#include "GPU_Solver/root/sweep.hpp"
#include "detail/mesh/fft_tables.hpp"
#include "detail/ranks/own_slab.hpp"

namespace poisson_gravity::gpu {

// What a block of the kernel takes.
struct SweepBlock {
    int log_lines;
    int line_pitch;
    int threads;
    std::size_t shared_bytes;
};

template <class Real>
class Sweeps {
public:
    static constexpr int rows_together = 2;
    static bool can_take(const detail::FftGrid& grid);  // on the current device

    Sweeps(detail::MemorySpace& space, const detail::GreenFunction& green,
           const detail::OwnSlab& own);

    const detail::FftGrid& slab() const { return slab_; }
    Real* values() const { return values_.data(); }
    void convolve(cudaStream_t stream, const PackedCells<Real>& packed = {}) const;

private:
    detail::SpectrumPart own_modes() const;
    void sweep(std::size_t kind, cudaStream_t stream, const PackedCells<Real>& packed = {}) const;

    detail::Transposition layers_;
    detail::Transposition strips_;
    bool is_real_;
    detail::FftGrid slab_;
    detail::FftGrid share_;       // along z
    detail::FftGrid whole_rows_;  // along y
    std::array<detail::FftTables<Real>, 3> tables_;
    detail::Buffer<Real> values_;
    detail::StoredSpectrum<Real> spectrum_;
    std::array<SweepBlock, 3> blocks_{};
    bool starts_early_;
};

}  // namespace poisson_gravity::gpu
