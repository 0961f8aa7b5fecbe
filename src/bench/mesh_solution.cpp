#include "bench/mesh_solution.hpp"

#include <cmath>
#include <numbers>
#include <random>

namespace poisson_gravity::bench {
namespace {

using std::numbers::pi;

constexpr double mean_of_sine_to_the_fourth = 3.0 / 8;
// The stencil at a level's edge reads two cells, and the noise's source reaches one beyond it.
constexpr int noise_margin = 4;

}  // namespace

MeshSolution::MeshSolution(const MeshShape& shape) : shape_(shape) {
    for (int level = 0; level < shape.levels; ++level)
        lines_.push_back({smooth_line(shape.cells_across(level))});
    // Its source is then at most a few times the smooth one, which peaks at 12 pi^2.
    const int finest = shape.levels - 1, cells = shape.cells_across(finest);
    const double amplitude = std::cbrt(100.0 / cells / cells);
    const Box region = shape.region(finest);
    lines_.back().push_back(
        noise_line(cells, region.first[0] + noise_margin, region.end[0] - noise_margin, amplitude));
}

MeshSolution::Line MeshSolution::smooth_line(int cells) {
    const auto slope = [](double x) {
        return pi * (std::sin(2 * pi * x) - std::sin(4 * pi * x) / 2);
    };
    Line line;
    for (int cell = 0; cell < cells; ++cell) {
        const double x = (cell + 0.5) / cells;
        line.push_back({std::pow(std::sin(pi * x), 4), slope(x), slope(double(cell) / cells),
                        2 * pi * pi * (std::cos(2 * pi * x) - std::cos(4 * pi * x))});
    }
    return line;
}

MeshSolution::Line MeshSolution::noise_line(int cells, std::int64_t first, std::int64_t end,
                                            double amplitude) {
    std::mt19937 random;
    Line line(cells);
    for (std::int64_t cell = first; cell < end; ++cell)
        line[cell].value = std::uniform_real_distribution(-amplitude, amplitude)(random);
    for (int cell = 1; cell + 1 < cells; ++cell) {
        Factor& here = line[cell];
        const double upper_slope = (line[cell + 1].value - here.value) * cells;
        here.lower_slope = (here.value - line[cell - 1].value) * cells;
        here.slope = (here.lower_slope + upper_slope) / 2;
        here.curvature = (upper_slope - here.lower_slope) * cells;
    }
    return line;
}

double MeshSolution::sum(int level, const Corner& cell, int axis, double Factor::*member) const {
    double sum = 0;
    for (const Line& line : lines_[level])
        sum += line[cell[axis]].*member * line[cell[(axis + 1) % 3]].value *
               line[cell[(axis + 2) % 3]].value;
    return sum;
}

double MeshSolution::source(int level, const Corner& cell) const {
    double source = 0;
    for (int axis = 0; axis < 3; ++axis)
        source += sum(level, cell, axis, &Factor::curvature) / (length(axis) * length(axis));
    return source;
}

double MeshSolution::potential(int level, const Corner& cell) const {
    const bool has_mean_of_zero = shape_.faces == GravityFace::periodic;
    return sum(level, cell, 0, &Factor::value) -
           (has_mean_of_zero ? std::pow(mean_of_sine_to_the_fourth, 3) : 0);
}

double MeshSolution::gradient(int level, const Corner& cell, int axis) const {
    return sum(level, cell, axis, &Factor::slope) / length(axis);
}

double MeshSolution::lower_face_gradient(int level, const Corner& cell, int axis) const {
    return sum(level, cell, axis, &Factor::lower_slope) / length(axis);
}

double MeshSolution::wavenumber(int axis) const { return 4 * pi / length(axis); }

// The amplitudes of the smooth waves add up to 1. On the root, the Laplacian errs by at most
// (k h)^2 / 12 for each, and a central difference by (k h)^2 / 6.
double MeshSolution::error_bound() const { return std::pow(4 * pi / shape_.root_side, 2) / 4; }

}  // namespace poisson_gravity::bench
