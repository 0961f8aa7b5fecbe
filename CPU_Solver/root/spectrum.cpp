#include "CPU_Solver/root/spectrum.hpp"

#include <omp.h>

#include <cmath>
#include <deque>
#include <numbers>

#include "CPU_Solver/group/group_solver.hpp"
#include "CPU_Solver/level/composite_kernels.hpp"
#include "CPU_Solver/root/cosine_transform.hpp"

namespace poisson_gravity::cpu {
namespace {

using detail::convenient_length;
using detail::FftGrid;
using detail::SpectrumPart;

// An eigenvalue has a term for each axis.
detail::SpectrumFactors inverse_laplacian(const FftGrid& grid, const SpectrumPart& part,
                                          const detail::Vector3& weights) {
    detail::SpectrumFactors found{
        {.columns = int(part.kx.size()),
         .rows = part.rows,
         .planes = grid.modes(2),
         .terms = 3,
         .constant_column = detail::SpectrumFactors::constant_column_of(part),
         .numerator = grid.normalisation()},
        {}};
    for (int axis = 0; axis < 3; ++axis)
        found.fill(axis, [&](int at, int term) {
            const int mode = axis == 0 ? part.kx[at] : axis == 1 ? part.first_ky + at : at;
            return term == axis ? weights[axis] * line_eigenvalue(mode, grid.length[axis]) : 1;
        });
    return found;
}

// One thread's means to transform the potential of a point mass.
class PointMass {
public:
    PointMass(const FftGrid& grid, const SpectrumPart& part, double self_weight)
        : grid_(grid),
          part_(part),
          self_weight_(self_weight),
          along_{CosineTransform(grid.modes(0)), CosineTransform(grid.modes(1)),
                 CosineTransform(grid.modes(2))},
          row_(grid.modes(0)),
          plane_(part.kx.size() * grid.modes(1)) {}

    // Along x and y. After each, it keeps only the part's modes.
    void transform_plane(int k, double* to) {
        const std::size_t columns = part_.kx.size();
        const double normalisation = grid_.normalisation();
        for (int j = 0; j < grid_.modes(1); ++j) {
            for (int i = 0; i < grid_.modes(0); ++i) row_[i] = normalisation * potential(i, j, k);
            along_[0](row_.data());
            std::ranges::transform(part_.kx, plane_.data() + j * columns,
                                   [&](int kx) { return row_[kx]; });
        }
        for (std::size_t column = 0; column < columns; ++column)
            along_[1](&plane_[column], columns);
        std::copy_n(plane_.data() + part_.first_ky * columns, part_.plane_size(), to);
    }

    void transform_along_z(double* first) const { along_[2](first, part_.plane_size()); }

private:
    double potential(double i, double j, double k) const {
        const double distance = std::sqrt(i * i + j * j + k * k);
        return (distance == 0 ? self_weight_ : 1 / distance) / (-4 * std::numbers::pi);
    }

    const FftGrid& grid_;
    const SpectrumPart& part_;
    double self_weight_;
    std::array<CosineTransform, 3> along_;
    std::vector<double> row_;
    std::vector<double> plane_;
};

std::vector<double> point_mass_spectrum(const FftGrid& grid, const SpectrumPart& part, int threads,
                                        double self_weight) {
    std::vector<double> spectrum(part.plane_size() * grid.modes(2));
    std::deque<PointMass> of_thread;
    for (int thread = 0; thread < threads; ++thread)
        of_thread.emplace_back(grid, part, self_weight);
#pragma omp parallel num_threads(threads)
    {
        PointMass& mass = of_thread[omp_get_thread_num()];
#pragma omp for
        for (int k = 0; k < grid.modes(2); ++k)
            mass.transform_plane(k, spectrum.data() + k * part.plane_size());
#pragma omp for
        for (std::size_t line = 0; line < part.plane_size(); ++line)
            mass.transform_along_z(&spectrum[line]);
    }
    return spectrum;
}

}  // namespace

std::vector<double> summed(const detail::SpectrumFactors& factors, int threads) {
    const auto& [x, y, z] = factors.along;
    const detail::SpectrumFactors::Shape& shape = factors.shape;
    std::vector<double> values(std::size_t(shape.columns) * shape.rows * shape.planes);
    const SumSpectrumRows sum{shape, {x.data(), y.data(), z.data()}, values.data()};
    const std::size_t items = sum.items();
    const auto kernel = best_instruction_set().composite->of<SumSpectrumRows>();
#pragma omp parallel for num_threads(threads)
    for (std::size_t item = 0; item < items; ++item) kernel(sum, item, items);
    return values;
}

detail::GreenFunction periodic_green_function(const FftGrid& grid, int threads,
                                              const detail::Vector3& weights) {
    const auto factors = [=](const SpectrumPart& part) {
        return inverse_laplacian(grid, part, weights);
    };
    return {grid, [=](const SpectrumPart& part) { return summed(factors(part), threads); },
            factors};
}

detail::GreenFunction point_mass_green_function(const std::array<int, 3>& cells, double self_weight,
                                                int threads) {
    const FftGrid grid = detail::padded_grid(
        cells, {convenient_length(2 * cells[0]), convenient_length(2 * cells[1]),
                convenient_length(2 * cells[2])});
    return {grid, [=](const SpectrumPart& part) {
                return point_mass_spectrum(grid, part, threads, self_weight);
            }};
}

}  // namespace poisson_gravity::cpu
