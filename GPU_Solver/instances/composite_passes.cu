// The composite solve's passes that serve both precisions.
#include "GPU_Solver/level/passes.cuh"
#include "detail/methods/composite_solve.hpp"

namespace poisson_gravity::gpu {

using namespace detail;

template Launch pass_launch<StartSolve>();
template Launch pass_launch<DepositClouds>();
template Launch pass_launch<GuessFromCoarser>();
template Launch pass_launch<RestrictResidual>();
template Launch pass_launch<GatherImages<float, float>>();
template Launch pass_launch<ScatterBottom>();
template Launch pass_launch<CopyCubes>();
template Launch pass_launch<RestrictCubes>();
template Launch pass_launch<InterpolateCubes>();
template Launch pass_launch<RelaxCubes>();
template Launch pass_launch<ImposeCoarseCorrection>();
template Launch pass_launch<ReportStatus>();
template Launch fold_launch<SumTallies>();
template Launch fold_launch<JudgeTallies<KeepSum>>();
template Launch fold_launch<JudgeTallies<JudgeSource>>();
template Launch fold_launch<JudgeTallies<JudgePotential>>();

}  // namespace poisson_gravity::gpu
