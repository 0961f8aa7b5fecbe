#include "CPU_Solver/group/run_group.hpp"

namespace poisson_gravity::cpu {

extern const CompositeKernels baseline_composite;
constinit const InstructionSet baseline = compile_for_vectors<16>("baseline", baseline_composite);

}  // namespace poisson_gravity::cpu
