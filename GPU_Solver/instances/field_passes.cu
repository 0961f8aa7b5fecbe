// The passes around either method.
#include "GPU_Solver/level/passes.cuh"
#include "detail/passes/clouds.hpp"
#include "detail/passes/ghost_cells.hpp"
#include "detail/passes/packing.hpp"

namespace poisson_gravity::gpu {

using namespace detail;

template Launch pass_launch<SurveyParticles>();
template Launch pass_launch<CopyPatches<float>>();
template Launch pass_launch<FillGhostCells<float>>();
template Launch pass_launch<SampleClouds<float>>();
template Launch pass_launch<CopyPatches<double>>();
template Launch pass_launch<FillGhostCells<double>>();
template Launch pass_launch<SampleClouds<double>>();

}  // namespace poisson_gravity::gpu
