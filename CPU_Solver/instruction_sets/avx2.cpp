#include "CPU_Solver/group/run_group.hpp"

#ifdef __x86_64__
namespace poisson_gravity::cpu {

constinit const InstructionSet avx2 = compile_for_vectors<32>("avx2");

}  // namespace poisson_gravity::cpu
#endif
