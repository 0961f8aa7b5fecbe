#include "CPU_Solver/group/run_group.hpp"

#if defined(__x86_64__) && !defined(PG_WITHOUT_AVX512)
namespace poisson_gravity::cpu {

extern const CompositeKernels avx512_composite;
constinit const InstructionSet avx512 = compile_for_vectors<64>("avx512", avx512_composite);

}  // namespace poisson_gravity::cpu
#endif
