// The composite solve's passes that serve both precisions.
#include "GPU_Solver/level/passes.cuh"
#include "detail/methods/composite_method.hpp"

namespace poisson_gravity::gpu {

using namespace detail;

template Launch pass_launch<StartSolve>();
template Launch pass_launch<RefineAddedCells>();
template Launch pass_launch<RestrictResidual>();
template Launch pass_launch<GatherImages<float, float, warp_size>>();
template Launch pass_launch<ScatterBottom>();
template Launch pass_launch<CopyCubes>();
template Launch pass_launch<RestrictCubes>();
template Launch pass_launch<InterpolateCubes>();
template Launch pass_launch<RelaxCubes>();
template Launch pass_launch<InterpolateCorrection>();
template Launch pass_launch<RelaxCorrection>();
template Launch pass_launch<FillPadding<float>>();
template Launch pass_launch<FillPadding<double>>();
template Launch pass_launch<RestrictToStretched>();
template Launch pass_launch<UnstretchCorrection>();
template Launch fold_launch<SurveyGuess>();
template Launch pass_launch<AveragePotential>();
template Launch pass_launch<ReportStatus>();
template Launch pass_launch<ReportOutcome>();
template Launch pass_launch<MarkSolved>();
template Launch pass_launch<GatherImages<double, double, warp_size>>();
template Launch pass_launch<ReadOpenFaces>();
template Launch pass_launch<GuessFromConvolution>();
template Launch fold_launch<SumTallies<SourceMaxima>>();
template Launch fold_launch<SumLevels<SourceMaxima>>();
template Launch pass_launch<FindMeanDensity>();
template Launch pass_launch<JudgeSource>();
template Launch fold_launch<SumTallies<CycleMaxima>>();
template Launch fold_launch<SumLevels<CycleMaxima>>();
template Launch pass_launch<StartEvaluation>();
template Launch pass_launch<KeepMargins>();
template Launch pass_launch<ListTiles>();
template Launch pass_launch<MarkRims>();
template Launch pass_launch<NumberRims>();
template Launch pass_launch<FillCoveredCells<true>>();
template Launch pass_launch<FillCoveredCells<false>>();

}  // namespace poisson_gravity::gpu
