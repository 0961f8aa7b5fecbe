// The composite solve's passes for particles.
#include "GPU_Solver/level/teams.cuh"
#include "detail/passes/composite/deposit.hpp"
#include "detail/passes/composite/heavy_bodies.hpp"
#include "detail/passes/composite/sampling.hpp"

namespace poisson_gravity::gpu {

using namespace detail;

template Launch fold_launch<FindPlainOctants>();
template Launch pass_launch<CountParticles>();
template Launch pass_launch<AllotBins>();
template Launch pass_launch<PlaceParticles>();
template Launch team_launch<DepositPlainClouds>();
template Launch team_launch<DepositOtherClouds>();
template Launch fold_launch<WeighBlocks>();
template Launch pass_launch<FindHeavyBodies>();

template Launch team_launch<SamplePlainClouds<float>>();
template Launch team_launch<SampleOtherClouds<float>>();
template Launch pass_launch<ReturnSamples<float>>();
template Launch team_launch<SamplePlainClouds<double>>();
template Launch team_launch<SampleOtherClouds<double>>();
template Launch pass_launch<ReturnSamples<double>>();

}  // namespace poisson_gravity::gpu
