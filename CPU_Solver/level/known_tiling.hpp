#pragma once

#include "detail/mesh/tiling.hpp"

namespace poisson_gravity::cpu {

// Calls use.operator()<tiling>(), where every stride is a constant.
template <class Use>
PG_INLINE void with_known_tiling(detail::Tiling tiling, const Use& use) {
    if (tiling.bits == 0) return use.template operator()<detail::Tiling{0}>();
    if (tiling.bits == 1) return use.template operator()<detail::Tiling{1}>();
    use.template operator()<detail::Tiling{2}>();
}

}  // namespace poisson_gravity::cpu
