// The passes that fill and empty the messages between ranks.
#include "GPU_Solver/level/passes.cuh"
#include "detail/passes/halo_copies.hpp"
#include "detail/passes/routing.hpp"

namespace poisson_gravity::gpu {

using namespace detail;

template Launch pass_launch<CopyHalos<warp_size, true>>();
template Launch pass_launch<CopyHalos<warp_size, false>>();

template Launch pass_launch<RouteParticles>();
template Launch pass_launch<SpreadRecords>();
template Launch pass_launch<TakeSamples<float>>();
template Launch pass_launch<TakeSamples<double>>();

}  // namespace poisson_gravity::gpu
