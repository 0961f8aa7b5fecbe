#include "GPU_Solver/level/passes.cuh"
#include "detail/methods/composite_method.hpp"

namespace poisson_gravity::gpu {

template Launch fold_launch<detail::SurveySource<double>>();
template Launch pass_launch<detail::HashFaces<double>>();
template Launch pass_launch<detail::WriteOpenFaces<double>>();
template Launch pass_launch<detail::InterpolateFaces<double>>();
template Launch pass_launch<detail::GuessFromFaces<double>>();
template Launch fold_launch<detail::FindResidual<double>>();
template Launch pass_launch<detail::WriteResults<double>>();
template Launch pass_launch<detail::LoadBoxCells<double>>();
template Launch pass_launch<detail::LoadPotential<double>>();
template Launch pass_launch<detail::RescaleAddedCells<double>>();
template Launch pass_launch<detail::LoadWallValues<double>>();
template Launch pass_launch<detail::CollectWallValues>();
template Launch pass_launch<detail::WriteResidual<double>>();
template Launch pass_launch<detail::FindFaceGradients<double>>();
template Launch pass_launch<detail::KeepDetail<double>>();
template Launch pass_launch<detail::EmptyMargins<double>>();
template Launch pass_launch<detail::LoadMargins<double>>();
template Launch pass_launch<detail::FindLeafSources<double>>();

}  // namespace poisson_gravity::gpu
