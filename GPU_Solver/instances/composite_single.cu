#include "GPU_Solver/level/passes.cuh"
#include "detail/methods/composite_method.hpp"

namespace poisson_gravity::gpu {

template Launch fold_launch<detail::SurveySource<float>>();
template Launch pass_launch<detail::HashFaces<float>>();
template Launch pass_launch<detail::WriteOpenFaces<float>>();
template Launch pass_launch<detail::InterpolateFaces<float>>();
template Launch pass_launch<detail::GuessFromFaces<float>>();
template Launch fold_launch<detail::FindResidual<float>>();
template Launch pass_launch<detail::WriteResults<float>>();
template Launch pass_launch<detail::LoadBoxCells<float>>();
template Launch pass_launch<detail::LoadPotential<float>>();
template Launch pass_launch<detail::RescaleAddedCells<float>>();
template Launch pass_launch<detail::LoadWallValues<float>>();
template Launch pass_launch<detail::WriteResidual<float>>();
template Launch pass_launch<detail::FindFaceGradients<float>>();
template Launch pass_launch<detail::KeepDetail<float>>();
template Launch pass_launch<detail::AddParticles<float, double>>();
template Launch pass_launch<detail::EmptyMargins<float>>();
template Launch pass_launch<detail::LoadMargins<float>>();
template Launch pass_launch<detail::FindLeafSources<float>>();

}  // namespace poisson_gravity::gpu
