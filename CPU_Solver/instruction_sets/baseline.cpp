#include "CPU_Solver/group/run_group.hpp"

namespace poisson_gravity::cpu {

constinit const InstructionSet baseline = compile_for_vectors<16>("baseline");

}  // namespace poisson_gravity::cpu
