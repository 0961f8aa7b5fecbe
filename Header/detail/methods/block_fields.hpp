// The caller's fields as a method sees them: on the solver's blocks, in the engine's memory.
#pragma once

#include <optional>

#include "detail/mesh/face_gradients.hpp"
#include "detail/passes/composite/wall_values.hpp"

namespace poisson_gravity::detail {

// Each is indexed by BlockTree::number_of(), and is absent unless the submission needs it.
template <class Real>
struct BlockFields {
    BoxMap map;
    Real* density;  // packed; it is the plan's own if the solver adds cells
    BlockField<Real> potential;
    BlockField<Real> acceleration;

    // The rest is for the composite solve.
    FaceGradients<Real> face_gradients;
    Real* residual;  // packed
    std::optional<WallValues<Real>> walls;
    double* detail;  // packed; see KeepDetail
    const MarginBlock* margin_blocks;
};

}  // namespace poisson_gravity::detail
