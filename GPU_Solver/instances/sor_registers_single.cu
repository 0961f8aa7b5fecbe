#include "GPU_Solver/sor_registers.cuh"

namespace poisson_gravity::gpu {
template std::optional<Launch> sor_registers_launch<float>(PatchGeometry);
}
