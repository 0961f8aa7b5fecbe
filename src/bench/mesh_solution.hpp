// A potential that is known on any MeshShape, with the source that it solves.
#pragma once

#include <array>
#include <vector>

#include "bench/mesh_shape.hpp"

namespace poisson_gravity::bench {

// It is the sum of two products over the axes, so a cell takes a few multiplications:
//  - sin^4(pi x / L), which vanishes so smoothly on the faces that it suits every kind of them;
//  - noise inside the finest level, so that the solver meets all wavelengths. Its source is its own
//    seven-point Laplacian.
class MeshSolution {
public:
    explicit MeshSolution(const MeshShape& shape);

    double source(int level, const Corner& cell) const;
    double potential(int level, const Corner& cell) const;  // at most about 1
    double gradient(int level, const Corner& cell, int axis) const;
    double lower_face_gradient(int level, const Corner& cell, int axis) const;

    // Of the shortest smooth wave.
    double wavenumber(int axis) const;
    // For the potential, and for a gradient over the wavenumber.
    double error_bound() const;

private:
    // A factor and its derivatives at one cell, in a domain of length 1.
    struct Factor {
        double value = 0, slope = 0, lower_slope = 0, curvature = 0;
    };
    using Line = std::vector<Factor>;

    static Line smooth_line(int cells);
    static Line noise_line(int cells, std::int64_t first, std::int64_t end, double amplitude);
    // Of both products, with this member in place of the value along the axis.
    double sum(int level, const Corner& cell, int axis, double Factor::*member) const;
    double length(int axis) const { return double(shape_.root_side) * shape_.widths[axis]; }

    MeshShape shape_;
    std::vector<std::vector<Line>> lines_;  // of each level's products
};

}  // namespace poisson_gravity::bench
