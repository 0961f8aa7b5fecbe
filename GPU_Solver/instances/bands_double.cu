#include "GPU_Solver/relaxation/band_kernels.cuh"

namespace poisson_gravity::gpu {
template std::optional<Launch> sor_bands_launch<double>(PatchGeometry);
template std::optional<Launch> multigrid_bands_launch<double>(PatchGeometry);
}  // namespace poisson_gravity::gpu
