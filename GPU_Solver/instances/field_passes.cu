// The passes around either method.
#include "GPU_Solver/level/passes.cuh"
#include "detail/methods/box_transfer.hpp"
#include "detail/passes/clouds.hpp"

namespace poisson_gravity::gpu {

using namespace detail;

template Launch pass_launch<SurveyParticles>();
template Launch pass_launch<GatherBoxes<float, Refinement::constant>>();
template Launch pass_launch<GatherBoxes<float, Refinement::parabola>>();
template Launch pass_launch<ScatterBoxes<float>>();
template Launch pass_launch<ScatterFaceGradients<float>>();
template Launch pass_launch<CopyRegions<float>>();
template Launch pass_launch<FillGhostCells<float>>();
template Launch pass_launch<SampleClouds<float>>();
template Launch pass_launch<GatherBoxes<double, Refinement::constant>>();
template Launch pass_launch<GatherBoxes<double, Refinement::parabola>>();
template Launch pass_launch<ScatterBoxes<double>>();
template Launch pass_launch<ScatterFaceGradients<double>>();
template Launch pass_launch<CopyRegions<double>>();
template Launch pass_launch<FillGhostCells<double>>();
template Launch pass_launch<SampleClouds<double>>();

}  // namespace poisson_gravity::gpu
