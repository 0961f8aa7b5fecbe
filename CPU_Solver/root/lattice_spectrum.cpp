// The Green's function of the seven-point equation in open space. It is minus the integral over
// time of the lattice's heat kernel, which is a product of one factor for each axis. So is its
// spectrum, whichever axes are open.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "CPU_Solver/root/cosine_transform.hpp"
#include "CPU_Solver/root/spectrum.hpp"
#include "detail/mesh/stored_spectrum.hpp"

namespace poisson_gravity::cpu {
namespace {

using std::numbers::pi;

struct Node {
    double time;
    double weight;
};

// The trapezoidal rule in log time, stretched at both ends. The slowest tail falls as time^-1/2,
// and is cut where it has come to 1e-8, like the round-off that it gathers.
std::vector<Node> quadrature(double longest) {
    constexpr double step = 0.35;
    const double diffused = 2 * std::log(longest);  // by then heat has crossed the grid
    std::vector<Node> nodes;
    for (int index = -9;; ++index) {
        const double u = step * index;
        const double early = std::exp(-u);
        const double late = std::exp(u - diffused - 2);
        const double log_time = u - 2 - early + late;
        if (log_time > diffused + 44) return nodes;
        nodes.push_back({std::exp(log_time), step * (1 + early + late) * std::exp(log_time)});
    }
}

// exp(-x) I_n(x) for n = 0 to last, where I is the modified Bessel function.
std::vector<double> scaled_bessel(double x, int last) {
    std::vector<double> values(last + 1);
    if (x > 1e4) {  // Debye's expansion, to 1e-9
        for (int n = 0; n <= last; ++n) {
            const double s = std::hypot(n, x);
            const double p = n / s;
            values[n] = std::exp(double(n) * n / (s + x) - n * std::asinh(n / x)) /
                        std::sqrt(2 * pi * s) * (1 + (3 - 5 * p * p) / (24 * s));
        }
        return values;
    }
    // Downwards, the recurrence for I_n / I_(n-1) is stable. The values of all n add up to 1.
    double ratio = 0;
    double tail = 0;
    for (int n = last + 20 + int(10 * std::sqrt(x)); n >= 1; --n) {
        ratio = x / (2 * n + x * ratio);
        tail = ratio * (1 + tail);
        if (n <= last) values[n] = ratio;
    }
    values[0] = 1 / (1 + 2 * tail);
    for (int n = 1; n <= last; ++n) values[n] *= values[n - 1];
    return values;
}

// The modes of the heat kernel along one axis: [node][mode].
std::vector<std::vector<double>> heat_modes(const detail::ImageAxis& axis, double weight,
                                            const std::vector<Node>& nodes) {
    const int modes = transform_length(axis) / 2 + 1;
    std::vector<double> line(modes);
    const CosineTransform cosine_transform(modes);
    std::vector<std::vector<double>> table;
    for (const Node& node : nodes) {
        if (axis.open()) {
            std::ranges::copy(scaled_bessel(2 * weight * node.time, modes - 1), line.begin());
            cosine_transform(line.data());
        } else {
            for (int mode = 0; mode < modes; ++mode)
                line[mode] = std::exp(weight * node.time * line_eigenvalue(mode, axis.length()));
        }
        table.push_back(line);
    }
    return table;
}

class HeatIntegral {
public:
    HeatIntegral(const detail::ImageAxes& axes, const detail::FftGrid& grid, int threads,
                 const detail::Vector3& weights)
        : axes_(axes),
          grid_(grid),
          threads_(threads),
          nodes_(quadrature(std::ranges::max(grid.length) / std::sqrt(detail::least_of(weights)))),
          heat_{heat_modes(axes[0], weights[0], nodes_), heat_modes(axes[1], weights[1], nodes_),
                heat_modes(axes[2], weights[2], nodes_)} {}

    detail::SpectrumFactors factors(const detail::SpectrumPart& part) const {
        detail::SpectrumFactors found = factors(part, grid_.modes(2));
        if (std::ranges::all_of(axes_, &detail::ImageAxis::open)) return found;
        found.shape.constant_column = detail::SpectrumFactors::constant_column_of(part);
        if (found.shape.constant_column >= 0) found.shape.constant = constant_mode();
        return found;
    }

private:
    detail::SpectrumFactors factors(const detail::SpectrumPart& part, int planes) const {
        detail::SpectrumFactors found{{int(part.kx.size()), part.rows, planes, int(nodes_.size())},
                                      {}};
        const auto fill = [&](int axis, const auto& mode_at) {
            found.fill(axis, [&](int at, int node) {
                const double scale = axis == 2 ? -nodes_[node].weight * grid_.normalisation() : 1;
                const double heat = heat_[axis][node][mode_at(at)];
                // Products of smaller ones could be subnormal, and slow.
                return std::fabs(heat) < 1e-60 ? 0 : scale * heat;
            });
        };
        fill(0, [&](int column) { return part.kx[column]; });
        fill(1, [&](int row) { return part.first_ky + row; });
        fill(2, std::identity{});
        return found;
    }

    // A slab's or a filament's integral diverges in this mode alone. It is chosen so that the modes
    // along the open axes add up to zero.
    double constant_mode() const {
        const auto count = [&](int axis) { return axes_[axis].open() ? grid_.length[axis] : 1; };
        const auto modes = [&](int axis) { return count(axis) / 2 + 1; };
        std::vector<double> open =
            summed(factors({detail::first_modes(modes(0)), 0, modes(1)}, modes(2)), threads_);
        open[0] = 0;
        const detail::SpectrumView<double> view{open.data(), modes(0), 0, modes(1)};
        double sum = 0;
        for (int k = 0; k < count(2); ++k)
            for (int j = 0; j < count(1); ++j)
                for (int i = 0; i < count(0); ++i) sum += view.row(grid_, j, k)[grid_.folded(0, i)];
        return -sum;
    }

    detail::ImageAxes axes_;
    detail::FftGrid grid_;
    int threads_;
    std::vector<Node> nodes_;
    std::array<std::vector<std::vector<double>>, 3> heat_;
};

}  // namespace

detail::GreenFunction lattice_green_function(const detail::ImageAxes& axes, int threads,
                                             const detail::Vector3& weights) {
    const detail::FftGrid grid = grid_of(axes);
    const auto factors = [=](const detail::SpectrumPart& part) {
        return HeatIntegral(axes, grid, threads, weights).factors(part);
    };
    return {grid, [=](const detail::SpectrumPart& part) { return summed(factors(part), threads); },
            factors};
}

}  // namespace poisson_gravity::cpu
