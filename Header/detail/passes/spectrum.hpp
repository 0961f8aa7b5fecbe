// Sums a spectrum from its factors along the three axes.
#pragma once

#include <array>

#include "detail/chunks.hpp"
#include "detail/mesh/fft_grid.hpp"

namespace poisson_gravity::detail {

// An item is a group of rows in one plane. Its parts take runs of columns in turn.
template <class Real, int Parts, int Run>
struct SumSpectrum {
    static constexpr int parts = Parts;
    static constexpr int group = SpectrumFactors::group;
    static_assert(group % Run == 0);
    SpectrumFactors::Shape shape;
    std::array<const double*, 3> factors;
    Real* values;

    std::size_t items() const { return shape.planes * divide_up(shape.rows, group); }

    PG_INLINE void operator()(std::size_t item, int part) const {
        const int groups = (shape.rows + group - 1) / group;
        const int first_row = int(item % groups) * group, k = int(item / groups);
        for (int first = part * Run; first < shape.columns; first += Parts * Run) {
            std::array<std::array<double, Run>, group> sums{};
            const double* along_x = factors[0] + shape.index(first, 0);
            const double* along_y = factors[1] + shape.index(first_row, 0);
            const double* along_z = factors[2] + shape.index(k, 0);
            for (int term = 0; term < shape.terms * group; term += group) {
                PG_UNROLL
                for (int j = 0; j < group; ++j) {
                    PG_UNROLL
                    for (int i = 0; i < Run; ++i)
                        sums[j][i] += along_x[term + i] * along_z[term] * along_y[term + j];
                }
            }
            PG_UNROLL
            for (int cell = 0; cell < group * Run; ++cell) {
                const int i = first + cell % Run, j = first_row + cell / Run;
                if (i >= shape.columns || j >= shape.rows) continue;
                const bool is_constant = i == shape.constant_column && j + k == 0;
                const double sum = sums[cell / Run][cell % Run];
                values[(std::size_t(k) * shape.rows + j) * shape.columns + i] =
                    Real(is_constant            ? shape.constant
                         : shape.numerator == 0 ? sum
                                                : shape.numerator * (1 / sum));
            }
        }
    }
};

}  // namespace poisson_gravity::detail
