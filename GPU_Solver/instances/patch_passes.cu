// The patch method's passes.
#include "GPU_Solver/level/passes.cuh"
#include "GPU_Solver/root/modes.hpp"
#include "detail/passes/average_down.hpp"
#include "detail/passes/mean_density.hpp"
#include "detail/passes/particles.hpp"
#include "detail/passes/patch_verdict.hpp"
#include "detail/passes/root.hpp"

namespace poisson_gravity::gpu {

using namespace detail;

template Launch pass_launch<JudgePatches>();
template Launch pass_launch<DepositParticles>();
template Launch fold_launch<SumGroups>();

template Launch pass_launch<AverageDown<float>>();
template Launch pass_launch<SurveyPatches<float>>();
template Launch pass_launch<AddParticles<float>>();
template Launch fold_launch<SumDensity<float>>();
template Launch pass_launch<StoreMean<float>>();
template Launch pass_launch<GatherRoot<float>>();
template Launch pass_launch<MultiplyModes<float>>();
template Launch pass_launch<ScatterRoot<float>>();
template Launch pass_launch<DifferentiateRoot<float>>();
template Launch pass_launch<InterpolateHalos<float>>();
template Launch pass_launch<FillOuterHalos<float, CopyRule>>();
template Launch pass_launch<FillOuterHalos<float, ParabolaRule>>();
template Launch pass_launch<GatherPatches<float>>();
template Launch pass_launch<ScatterPatches<float>>();

template Launch pass_launch<AverageDown<double>>();
template Launch pass_launch<SurveyPatches<double>>();
template Launch pass_launch<AddParticles<double>>();
template Launch fold_launch<SumDensity<double>>();
template Launch pass_launch<StoreMean<double>>();
template Launch pass_launch<GatherRoot<double>>();
template Launch pass_launch<MultiplyModes<double>>();
template Launch pass_launch<ScatterRoot<double>>();
template Launch pass_launch<DifferentiateRoot<double>>();
template Launch pass_launch<InterpolateHalos<double>>();
template Launch pass_launch<FillOuterHalos<double, CopyRule>>();
template Launch pass_launch<FillOuterHalos<double, ParabolaRule>>();
template Launch pass_launch<GatherPatches<double>>();
template Launch pass_launch<ScatterPatches<double>>();

}  // namespace poisson_gravity::gpu
