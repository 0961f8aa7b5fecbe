// The composite solve's passes that give each item a thread block.
#include "GPU_Solver/level/teams.cuh"
#include "detail/methods/composite_method.hpp"

namespace poisson_gravity::gpu {

using namespace detail;

template Launch team_launch<GuessFromCoarser>();
template Launch team_launch<SolveSmallBottom>();
template Launch team_launch<ImposeCoarseCorrection>();
template Launch team_launch<PolishBlock<float, gas_tile.halo>>();
template Launch team_launch<PolishBlock<double, gas_tile.halo>>();
template Launch team_launch<PolishBlock<float, particle_tile.halo>>();
template Launch team_launch<PolishBlock<double, particle_tile.halo>>();

}  // namespace poisson_gravity::gpu
