// The kernels that solve a hierarchy.
#pragma once

#include "GPU_Solver/launch.hpp"
#include "detail/passes/composite/verdict.hpp"
#include "detail/passes/refined.hpp"

namespace poisson_gravity::gpu {

template <class Pass>
struct PassWork {
    Pass pass;
    std::size_t items;
};

// It takes a PassWork, and a thread for each part of each item.
template <class Pass>
Launch pass_launch();

// It takes a PassWork, and a warp for each item.
template <class Pass>
Launch fold_launch();

// It takes a detail::FindResidual without padding, and two warps for each item.
template <class Density>
Launch residual_launch();

// It takes a detail::SmoothCorrection, and a block for each patch.
Launch smoother_launch(bool padded);

// The same two, detail::ImposeCoarseCorrection and detail::WriteResults, for a small level without
// padding. Each takes a block for each item.
template <class Density>
Launch small_residual_launch();
Launch small_smoother_launch();
Launch small_impose_launch();
template <class Real>
Launch small_results_launch();

// It takes the pass, and a block for each item.
template <class Pass>
Launch team_launch();

struct LoopCondition {
    unsigned long long handle;  // a cudaGraphConditionalHandle
    const std::int32_t* running;
};

struct Judgement {
    detail::SumLevels<detail::CycleMaxima> sums;
    detail::JudgeCycle judge;
    LoopCondition loop;
};

// It takes a Judgement, and one block. If it `loops`, it sets that condition.
Launch judge_launch(bool loops);

// Of what graphs refer to. A replay of another version does nothing but set `skipped`.
struct GraphVersion {
    std::uint64_t current;
    std::uint64_t skipped;
};

struct VersionCondition {
    unsigned long long handle;
    GraphVersion* version;
    std::uint64_t captured;
};

// Each takes its condition, and one block. They exist from CUDA 12.4 on.
Launch loop_condition_launch();
Launch version_condition_launch();

template <class Real>
struct LevelWork {
    detail::RefinedLevel<Real> level;
    detail::SolverSettings<Real> settings;
    detail::SourceScale<Real> source_scale;
    LineTables<Real> tables;
    int reach;  // of the gradient, or 0 if no acceleration is wanted
    Real* scratch;
};

// It takes a LevelWork, and blocks as a batch's kernel does.
template <class Real>
Launch direct_level_launch(int cells, int reach);

}  // namespace poisson_gravity::gpu
