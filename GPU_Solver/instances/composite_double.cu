#include "GPU_Solver/level/passes.cuh"
#include "detail/methods/composite_solve.hpp"

namespace poisson_gravity::gpu {

template Launch fold_launch<detail::SurveySource<double>>();
template Launch pass_launch<detail::HashFaces<double>>();
template Launch pass_launch<detail::WriteOpenFaces<double>>();
template Launch pass_launch<detail::InterpolateFaces<double>>();
template Launch pass_launch<detail::GuessFromFaces<double>>();
template Launch fold_launch<detail::FindResidual<double>>();
template Launch pass_launch<detail::WriteResults<double>>();
template Launch pass_launch<detail::LoadPotential<double>>();

}  // namespace poisson_gravity::gpu
