// The passes that fill and empty the messages between ranks.
#include "GPU_Solver/level/passes.cuh"
#include "detail/passes/parts.hpp"
#include "detail/passes/routing.hpp"

namespace poisson_gravity::gpu {

using namespace detail;

template Launch pass_launch<PackParts<float, warp_size>>();
template Launch pass_launch<PackParts<double, warp_size>>();
template Launch pass_launch<UnpackParts<float, float, warp_size>>();
template Launch pass_launch<UnpackParts<double, double, warp_size>>();

template Launch pass_launch<PostParticles>();
template Launch pass_launch<SpreadRecords>();
template Launch pass_launch<TakeSamples<float>>();
template Launch pass_launch<TakeSamples<double>>();

}  // namespace poisson_gravity::gpu
