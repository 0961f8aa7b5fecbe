#include "CPU_Solver/group/run_group.hpp"

#ifdef __x86_64__
namespace poisson_gravity::cpu {

constinit const InstructionSet avx512 = compile_for_vectors<64>("avx512");

}  // namespace poisson_gravity::cpu
#endif
