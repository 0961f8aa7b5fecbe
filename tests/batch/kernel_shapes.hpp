// The shapes that each GPU kernel must hold. They are stated here, not asked of the library, so
// that a kernel which stops taking one fails the tests.
#pragma once

#include "solver.hpp"

namespace poisson_gravity::test {

// On a GPU with clusters and enough shared memory. The library must refuse every other shape.
bool is_compiled_for(const Solver& solver, PatchGeometry geometry);

// On this machine's GPU. A GPU with less shared memory than an H100 may hold a few shapes more.
bool must_hold(const Solver& solver, PatchGeometry geometry);

}  // namespace poisson_gravity::test
