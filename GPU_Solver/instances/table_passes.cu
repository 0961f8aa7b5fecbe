// The passes that work out a mesh's tables.
#include "GPU_Solver/level/passes.cuh"
#include "detail/mesh/indexing.hpp"
#include "detail/passes/tables/ghost_lists.hpp"
#include "detail/passes/tables/surroundings.hpp"

namespace poisson_gravity::gpu {

using namespace detail;

template Launch pass_launch<CutPatches>();
template Launch pass_launch<IndexBlocks>();
template Launch pass_launch<FindFaults>();
template Launch pass_launch<DescribeFault>();
template Launch pass_launch<DateBlocks>();
template Launch pass_launch<RenewBlocks>();

template Launch pass_launch<MarkReach>();
template Launch pass_launch<NumberHalos>();
template Launch pass_launch<ListHalos>();
template Launch pass_launch<FindNeighbours>();

template Launch pass_launch<OrderChildren>();
template Launch pass_launch<AddUpCounts>();
template Launch pass_launch<FindSurroundings>();
template Launch pass_launch<MarkCover>();

}  // namespace poisson_gravity::gpu
