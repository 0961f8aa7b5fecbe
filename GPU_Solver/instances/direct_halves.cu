#include "GPU_Solver/direct/direct_halves.cuh"

namespace poisson_gravity::gpu {
template std::optional<Launch> direct_halves_launch<float>(PatchGeometry);
template std::optional<Launch> direct_halves_launch<double>(PatchGeometry);
}  // namespace poisson_gravity::gpu
