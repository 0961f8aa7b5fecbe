#include "CPU_Solver/level/compile_composite.hpp"

namespace poisson_gravity::cpu {

extern constinit const CompositeKernels baseline_composite = compile_composite<16>();

}  // namespace poisson_gravity::cpu
