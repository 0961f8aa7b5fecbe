// The kernels that solve a hierarchy.
#pragma once

#include "GPU_Solver/launch.hpp"
#include "GPU_Solver/root/modes.hpp"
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

// It takes a detail::SmoothCorrection, and a block for each patch.
Launch smoother_launch();

struct LoopCondition {
    unsigned long long handle;  // a cudaGraphConditionalHandle
    const std::int32_t* running;
};

// It takes a LoopCondition, and one block. It exists from CUDA 12.4 on.
Launch loop_condition_launch();

// 128 bytes side by side meet no bank twice. Half as many make the kernel 20% slower.
template <class Real>
inline constexpr int lines_per_block = 128 / sizeof(Complex<Real>);

// It takes a ModesWork. There is one for each power of two from 16 to 1024.
template <class Real>
std::optional<Launch> line_convolution_launch(int length);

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
