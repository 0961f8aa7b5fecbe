// The composite solve's passes that are compiled for each instruction set.
#pragma once

#include <tuple>
#include <type_traits>

#include "detail/passes/composite/deposit.hpp"
#include "detail/passes/composite/face_gradients.hpp"
#include "detail/passes/composite/residual.hpp"
#include "detail/passes/composite/sampling.hpp"
#include "detail/passes/composite/smoother.hpp"
#include "detail/passes/polish/polish.hpp"
#include "detail/passes/spectrum.hpp"

namespace poisson_gravity::cpu {

// It may prefetch for the next of the items.
template <class Pass>
using BlockKernel = void (*)(const Pass&, std::size_t item, std::size_t items);

template <class Real>
using GasPolish = detail::PolishBlock<Real, detail::gas_tile.halo>;
template <class Real>
using ParticlePolish = detail::PolishBlock<Real, detail::particle_tile.halo>;

using SumSpectrumRows = detail::SumSpectrum<double, 1, detail::SpectrumFactors::group>;

template <class... Passes>
struct KernelsOf {
    template <class Pass>
    static constexpr bool has = (std::is_same_v<Pass, Passes> || ...);

    template <class Pass>
    BlockKernel<Pass> of() const {
        return std::get<BlockKernel<Pass>>(kernels);
    }

    std::tuple<BlockKernel<Passes>...> kernels;
};

// It has both deposits, since a cloud must weigh the same in either.
struct CompositeKernels
    : KernelsOf<detail::SmoothCorrection, detail::FindResidual<float>, detail::FindResidual<double>,
                detail::WriteResults<float>, detail::WriteResults<double>,
                detail::FindFaceGradients<float>, detail::FindFaceGradients<double>,
                GasPolish<float>, GasPolish<double>, ParticlePolish<float>, ParticlePolish<double>,
                detail::SamplePlainClouds<float>, detail::SamplePlainClouds<double>,
                detail::DepositPlainClouds, detail::DepositOtherClouds, detail::CountParticles,
                SumSpectrumRows> {};

}  // namespace poisson_gravity::cpu
