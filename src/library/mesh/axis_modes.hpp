#pragma once

#include "detail/passes/composite/small_bottom.hpp"

namespace poisson_gravity::detail {

// The axis has no open face. `weight` is its stencil's.
AxisModes modes_along(const ImageAxis& axis, double weight);

}  // namespace poisson_gravity::detail
