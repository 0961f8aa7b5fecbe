#include "CPU_Solver/group/run_group.hpp"

#ifdef __x86_64__
namespace poisson_gravity::cpu {

extern const CompositeKernels avx2_composite;
constinit const InstructionSet avx2 = compile_for_vectors<32>("avx2", avx2_composite);

}  // namespace poisson_gravity::cpu
#endif
