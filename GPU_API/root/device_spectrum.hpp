#pragma once

#include "GPU_API/level/engine.hpp"
#include "detail/mesh/stored_spectrum.hpp"
#include "detail/passes/spectrum.hpp"

namespace poisson_gravity::gpu {

// The device sums one that has factors. The host would take as long as ten solves.
template <class Real>
detail::StoredSpectrum<Real> device_spectrum(detail::MemorySpace& space,
                                             const detail::GreenFunction& green,
                                             const detail::SpectrumPart& part) {
    if (!green.factors) return {space, green, part};
    return {space, green.grid, part, [&](detail::Buffer<Real>& values) {
                const detail::SpectrumFactors on_host = green.factors(part);
                detail::SumSpectrum<Real, Engine::lanes, 1> sum{on_host.shape, {}, values.data()};
                std::array<detail::Buffer<double>, 3> factors;
                for (int axis = 0; axis < 3; ++axis) {
                    factors[axis] = {space, on_host.along[axis].size(), detail::Holds::table};
                    factors[axis].assign(on_host.along[axis]);
                    sum.factors[axis] = factors[axis].data();
                }
                const Engine engine(cudaStreamPerThread);
                engine.run(sum, sum.items());
                engine.synchronize();
            }};
}

}  // namespace poisson_gravity::gpu
