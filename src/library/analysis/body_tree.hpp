// A binary tree over cells and points, with the moments of each branch.
#pragma once

#include <algorithm>
#include <vector>

#include "detail/numerics/stencil_weights.hpp"
#include "poisson_gravity/analysis.hpp"

namespace poisson_gravity::detail {

struct Body {
    Vector3 position;
    double mass;
    Vector3 widths;
    // Within about this distance it differs from a point. A cube has no quadrupole.
    double extent;
};

struct Branch {
    std::size_t first, end;  // of its bodies
    std::size_t second = 0;  // child; the first follows the branch itself, and a leaf has neither
    double mass = 0;
    Vector3 centre{};                 // of mass
    std::array<Vector3, 3> spread{};  // the mean of x_i x_j from there
    double radius = 0;                // to its bodies' centres, at most
    double extent = 0;                // the largest of theirs

    bool is_leaf() const { return second == 0; }
    std::size_t size() const { return end - first; }
};

inline Vector3 difference(const Vector3& to, const Vector3& from) {
    return {to[0] - from[0], to[1] - from[1], to[2] - from[2]};
}
inline double dot(const Vector3& a, const Vector3& b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

// It checks them, and leaves out those without mass.
std::vector<Body> bodies_of(const Bodies& given);

// Sorts the bodies. The first branch holds them all, unless there are none.
std::vector<Branch> grow_tree(std::vector<Body>& bodies);

}  // namespace poisson_gravity::detail
