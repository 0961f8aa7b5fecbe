#include "src/library/analysis/body_tree.hpp"

#include <span>

#include "detail/require.hpp"

namespace poisson_gravity::detail {
namespace {

constexpr std::size_t most_in_leaf = 8;

// Of bodies or branches, whose own spread and radius these functions give.
template <class Parts, class Own>
void sum_moments(Branch& branch, const Parts& parts, const Own& as_branch) {
    const Vector3 origin = as_branch(parts[0]).centre;
    Vector3 moment{};
    for (const auto& each : parts) {
        const Branch& part = as_branch(each);
        branch.mass += part.mass;
        branch.extent = std::max(branch.extent, part.extent);
        for (int i = 0; i < 3; ++i) moment[i] += part.mass * (part.centre[i] - origin[i]);
    }
    for (int i = 0; i < 3; ++i) branch.centre[i] = origin[i] + moment[i] / branch.mass;
    for (const auto& each : parts) {
        const Branch& part = as_branch(each);
        const Vector3 offset = difference(part.centre, branch.centre);
        const double share = part.mass / branch.mass;
        for (int i = 0; i < 3; ++i)
            for (int j = 0; j < 3; ++j)
                branch.spread[i][j] += share * (part.spread[i][j] + offset[i] * offset[j]);
        branch.radius = std::max(branch.radius, std::sqrt(dot(offset, offset)) + part.radius);
    }
}

Branch alone(const Body& body) {
    Branch branch{0, 0, 0, body.mass, body.position, {}, 0, body.extent};
    for (int i = 0; i < 3; ++i) branch.spread[i][i] = body.widths[i] * body.widths[i] / 12;
    return branch;
}

struct Bounds {
    Vector3 low, high;
};

Bounds bounds_of(std::span<const Body> bodies) {
    Bounds bounds{bodies[0].position, bodies[0].position};
    for (const Body& body : bodies) {
        for (int axis = 0; axis < 3; ++axis) {
            bounds.low[axis] = std::min(bounds.low[axis], body.position[axis]);
            bounds.high[axis] = std::max(bounds.high[axis], body.position[axis]);
        }
    }
    return bounds;
}

// Halves the longest side, and returns how many are in the lower half.
std::size_t split(std::span<Body> bodies, const Bounds& bounds) {
    const Vector3 sides = difference(bounds.high, bounds.low);
    const auto axis = std::ranges::max_element(sides) - sides.begin();
    const double middle = bounds.low[axis] + sides[axis] / 2;
    const auto is_lower = [&](const Body& body) { return body.position[axis] < middle; };
    return std::partition(bodies.begin(), bodies.end(), is_lower) - bodies.begin();
}

void grow(std::vector<Branch>& tree, std::span<Body> all, std::size_t first, std::size_t end) {
    const std::size_t number = tree.size();
    tree.push_back({first, end});
    const std::span bodies = all.subspan(first, end - first);
    if (bodies.size() <= most_in_leaf) return sum_moments(tree[number], bodies, alone);
    const Bounds bounds = bounds_of(bodies);
    const std::size_t lower = split(bodies, bounds);
    if (lower == 0) return sum_moments(tree[number], bodies, alone);
    grow(tree, all, first, first + lower);
    tree[number].second = tree.size();
    grow(tree, all, first + lower, end);

    Branch& branch = tree[number];
    sum_moments(branch, std::array{number + 1, branch.second},
                [&](std::size_t child) -> const Branch& { return tree[child]; });
    Vector3 to_corner{};
    for (int axis = 0; axis < 3; ++axis)
        to_corner[axis] = std::max(branch.centre[axis] - bounds.low[axis],
                                   bounds.high[axis] - branch.centre[axis]);
    branch.radius = std::min(branch.radius, std::sqrt(dot(to_corner, to_corner)));
}

}  // namespace

std::vector<Body> bodies_of(const Bodies& given) {
    require(given.count == 0 || (given.mass != nullptr && given.position != nullptr),
            "bodies need a mass and a position");
    std::vector<Body> bodies;
    bodies.reserve(given.count);
    for (std::size_t number = 0; number < given.count; ++number) {
        Body body{{}, given.mass[number], {}, 0};
        bool is_finite = std::isfinite(body.mass);
        for (int axis = 0; axis < 3; ++axis) {
            body.position[axis] = given.position[3 * number + axis];
            if (given.width != nullptr) body.widths[axis] = given.width[3 * number + axis];
            is_finite &= std::isfinite(body.position[axis] + body.widths[axis]);
        }
        require(is_finite, "body ", number, " is not finite");
        require(body.mass >= 0, "body ", number, " has a negative mass");
        const auto [least, most] = std::ranges::minmax(body.widths);
        require(least > 0 || (least == 0 && most == 0), "body ", number,
                " has a width that is not above 0; allowed: that for all three, as a point");
        body.extent = most < 1.01 * least ? most : 3 * most;
        if (body.mass > 0) bodies.push_back(body);
    }
    return bodies;
}

std::vector<Branch> grow_tree(std::vector<Body>& bodies) {
    std::vector<Branch> tree;
    if (!bodies.empty()) grow(tree, bodies, 0, bodies.size());
    return tree;
}

}  // namespace poisson_gravity::detail
