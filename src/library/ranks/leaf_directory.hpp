#pragma once

#include "detail/ranks/partition.hpp"

namespace poisson_gravity::detail {

// All ranks call it together.
LeafDirectory share_leaf_directory(Ranks& ranks, const Partition& partition, Tiling tiling);

}  // namespace poisson_gravity::detail
