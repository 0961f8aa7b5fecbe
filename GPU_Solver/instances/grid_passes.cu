// The passes of a uniform grid.
#include "GPU_Solver/level/passes.cuh"
#include "detail/passes/grid.hpp"
#include "detail/passes/spectrum.hpp"

namespace poisson_gravity::gpu {

using namespace detail;

template Launch pass_launch<SumSpectrum<float, tuning::warp_size, 1>>();
template Launch pass_launch<SumSpectrum<double, tuning::warp_size, 1>>();
template Launch pass_launch<GatherGrid<float, float, tuning::warp_size>>();
template Launch pass_launch<ScatterGrid<float, float, tuning::warp_size>>();
template Launch pass_launch<GatherGrid<float, double, tuning::warp_size>>();
template Launch pass_launch<ScatterGrid<float, double, tuning::warp_size>>();
template Launch pass_launch<GatherGrid<double, double, tuning::warp_size>>();
template Launch pass_launch<ScatterGrid<double, double, tuning::warp_size>>();

}  // namespace poisson_gravity::gpu
