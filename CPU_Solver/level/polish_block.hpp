#pragma once

#include "detail/passes/polish/polish.hpp"

namespace poisson_gravity::cpu {

// One thread takes a whole tile.
template <class Real, int Halo>
void polish_block(const detail::PolishBlock<Real, Halo>& pass, std::size_t item);

}  // namespace poisson_gravity::cpu
