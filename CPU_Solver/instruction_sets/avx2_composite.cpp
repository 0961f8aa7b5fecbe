#include "CPU_Solver/level/compile_composite.hpp"

#ifdef __x86_64__
namespace poisson_gravity::cpu {

extern constinit const CompositeKernels avx2_composite = compile_composite<32>();

}  // namespace poisson_gravity::cpu
#endif
