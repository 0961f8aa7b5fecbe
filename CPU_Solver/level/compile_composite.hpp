#pragma once

#include "CPU_Solver/level/block_residual.hpp"
#include "CPU_Solver/level/block_results.hpp"
#include "CPU_Solver/level/composite_kernels.hpp"
#include "CPU_Solver/level/one_thread.hpp"
#include "CPU_Solver/level/particle_bins.hpp"
#include "CPU_Solver/level/plain_clouds.hpp"
#include "CPU_Solver/level/smooth_block.hpp"

namespace poisson_gravity::cpu {

template <int bytes>
[[gnu::flatten]] void sum_spectrum_rows(const SumSpectrumRows& pass, std::size_t item,
                                        std::size_t /* items */) {
    pass(item, 0);
}

template <int bytes>
constexpr CompositeKernels compile_composite() {
    return {{{&smooth_block<bytes>, &find_block_residual<bytes, float>,
              &find_block_residual<bytes, double>, &write_block_results<bytes, float>,
              &write_block_results<bytes, double>, &find_block_gradients<bytes, float>,
              &find_block_gradients<bytes, double>, &run_alone<GasPolish<float>, bytes>,
              &run_alone<GasPolish<double>, bytes>, &run_alone<ParticlePolish<float>, bytes>,
              &run_alone<ParticlePolish<double>, bytes>, &sample_plain_clouds<bytes, float>,
              &sample_plain_clouds<bytes, double>, &deposit_plain_clouds<bytes>,
              &run_alone<detail::DepositOtherClouds, bytes>, &find_bins<bytes>,
              &sum_spectrum_rows<bytes>}}};
}

}  // namespace poisson_gravity::cpu
