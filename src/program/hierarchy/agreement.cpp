#include "program/hierarchy/agreement.hpp"

#include <algorithm>
#include <limits>

#include "program/measure/checks.hpp"

namespace poisson_gravity::app {
namespace {

int most_faces_touched(const Hierarchy& hierarchy, std::size_t level) {
    int most = 0;
    for (const Corner& corner : hierarchy.levels[level]) {
        int faces = 0;
        for (int face = 0; face < 6; ++face)
            faces += hierarchy.gas_faces[face] != Boundary::periodic &&
                     touches_face(hierarchy, level, corner, face);
        most = std::max(most, faces);
    }
    return most;
}

}  // namespace

// Each of the two results rounds each level by up to half an epsilon.
LevelErrors agreement_bounds(const Hierarchy& hierarchy, Precision precision) {
    const double epsilon = precision == Precision::float32 ? std::numeric_limits<float>::epsilon()
                                                           : std::numeric_limits<double>::epsilon();
    const std::array gain = extrapolation_gain(hierarchy.patch_size);
    LevelErrors bounds{agreement_bound(precision)};
    for (std::size_t level = 1; level < hierarchy.levels.size(); ++level)
        bounds.push_back(bounds.back() + epsilon * gain[most_faces_touched(hierarchy, level)]);
    return bounds;
}

}  // namespace poisson_gravity::app
