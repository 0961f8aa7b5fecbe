// Checks of where the caller's arrays lie. They throw Error (invalid_argument) if one that is
// written overlaps another, or if the plan takes device memory and its GPU cannot reach one.
#pragma once

#include <span>

#include "detail/array_span.hpp"
#include "poisson_gravity/batch.hpp"

namespace poisson_gravity::detail {

// Arrays that are only read may share their memory.
void require_apart(const ArraySpan& a, const ArraySpan& b);

void validate_spans(std::span<const ArraySpan> arrays, const Execution& execution);

// The batch has only the arrays that its operation uses.
template <class Real>
void validate_arrays(const Batch<Real>& batch, const BatchConfig& config);

}  // namespace poisson_gravity::detail
