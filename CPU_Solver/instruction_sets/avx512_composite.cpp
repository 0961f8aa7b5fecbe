#include "CPU_Solver/level/compile_composite.hpp"

#if defined(__x86_64__) && !defined(PG_WITHOUT_AVX512)
namespace poisson_gravity::cpu {

extern constinit const CompositeKernels avx512_composite = compile_composite<64>();

}  // namespace poisson_gravity::cpu
#endif
