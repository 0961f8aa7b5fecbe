// The potential that a field has kept of its margins, as the blocks of a new mesh look it up.
#pragma once

#include <map>

#include "detail/mesh/domain.hpp"
#include "detail/ranks/ranks.hpp"

namespace poisson_gravity::detail {

// Its coordinates are the caller's, which no change of the margins moves. Its level comes last.
using BlockName = decltype(KeptMargins::blocks)::value_type;

class KnownMargins {
public:
    using BlockValues = std::array<double, block_cells>;

    KnownMargins(const KeptMargins& kept, const Domain& domain, std::optional<int> gpu);

    // With all ranks. It brings what others have kept of these blocks, and of those under them.
    void fetch(std::span<const BlockName> blocks, Ranks& ranks);

    // Null if not even the root is known there.
    const BlockValues* find(const BlockName& name);

private:
    BlockValues refined(const BlockValues& parent, const BlockName& name) const;

    Domain domain_;
    std::map<BlockName, BlockValues> blocks_;
};

}  // namespace poisson_gravity::detail
