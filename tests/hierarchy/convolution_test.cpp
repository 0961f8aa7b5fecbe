// The root's transforms, for lengths that reach each radix in each position.
#include "CPU_Solver/root/convolution.hpp"

#include <cmath>
#include <numbers>
#include <random>

#include "detail/grid_solver.hpp"
#include "support/arrays.hpp"
#include "support/backends.hpp"

namespace poisson_gravity::test {
namespace {

using Cells = std::array<int, 3>;

using detail::FftGrid;
using detail::Fold;

// One stage of each radix; two, three and four stages; large primes, alone and after others; one
// that has no radices; one that a GPU has no room for.
constexpr std::array lengths{2,   3,    4,    5,    6,   7,  8,   9,    10,  11,   12,  13,
                             16,  14,   15,   25,   27,  36, 49,  64,   81,  100,  144, 256,
                             343, 1120, 1280, 2401, 286, 17, 124, 1524, 262, 16384};

// The other two sides are odd, so that a row is left without a partner.
Cells with_length(int axis, int length) {
    Cells cells{5, 3, 7};
    cells[axis] = length;
    return cells;
}

std::size_t volume(const Cells& cells) { return std::size_t(cells[0]) * cells[1] * cells[2]; }

void for_each_cell(const Cells& cells, const auto& visit) {
    std::size_t index = 0;
    for (int k = 0; k < cells[2]; ++k)
        for (int j = 0; j < cells[1]; ++j)
            for (int i = 0; i < cells[0]; ++i) visit(Cells{i, j, k}, index++);
}

std::vector<double> noise(std::size_t count) {
    std::mt19937 random(count);
    std::vector<double> values(count);
    for (double& value : values) value = std::uniform_real_distribution<float>(-1, 1)(random);
    return values;
}

// Beyond the cells there are zeros, up to the line's end. There it wraps, or is folded.
detail::Image<int> next_cell(const FftGrid& grid, int axis, int cell, int step) {
    const int cells = grid.cells[axis], line = grid.line(axis), next = cell + step;
    if (0 <= next && next < cells) return {next, 1};
    const Fold fold = grid.folds[axis];
    if (fold == Fold::none) return {(next + line) % line, cells == line ? 1 : 0};
    const bool is_at_fold = cells == line || (step > 0) == (fold == Fold::even_at_end);
    return {cell, !is_at_fold ? 0 : fold == Fold::odd ? -1 : 1};
}

// Adds up the six neighbours of each cell.
std::vector<double> neighbour_sums(const std::vector<double>& values, const FftGrid& grid) {
    const Cells& cells = grid.cells;
    std::vector<double> sums(values.size());
    for_each_cell(cells, [&](const Cells& cell, std::size_t index) {
        for (int axis = 0; axis < 3; ++axis)
            for (const int step : {1, -1}) {
                const auto [next, sign] = next_cell(grid, axis, cell[axis], step);
                Cells at = cell;
                at[axis] = next;
                if (sign != 0)
                    sums[index] += sign * values[at[0] + cells[0] * (at[1] + cells[1] * at[2])];
            }
    });
    return sums;
}

detail::GreenFunction summing_neighbours(const FftGrid& grid) {
    return {grid, [grid](const detail::SpectrumPart& part) {
                std::vector<double> spectrum(part.plane_size() * grid.modes(2));
                for_each_cell({int(part.kx.size()), part.rows, grid.modes(2)},
                              [&](const Cells& at, std::size_t index) {
                                  const Cells mode{part.kx[at[0]], part.first_ky + at[1], at[2]};
                                  for (int axis = 0; axis < 3; ++axis)
                                      spectrum[index] += 2 * grid.normalisation() *
                                                         std::cos(2 * std::numbers::pi *
                                                                  mode[axis] / grid.length[axis]);
                              });
                return spectrum;
            }};
}

// The sums are up to 6. Each of some 20 halvings, there and back, may round them once.
template <class Real>
constexpr double round_off = 6 * 40 * std::numeric_limits<Real>::epsilon();

template <class Real>
int wrong_sums(const std::vector<double>& found, const std::vector<double>& source,
               const FftGrid& grid) {
    const std::vector<double> sums = neighbour_sums(source, grid);
    int wrong = 0;
    for (std::size_t at = 0; at < sums.size(); ++at)
        wrong += !(std::abs(found[at] - sums[at]) <= round_off<Real>);
    return wrong;
}

// The other axes take turns in having a fold too.
FftGrid folded_grid(int axis, int cells, int line, Fold fold) {
    std::array<Fold, 3> folds{};
    folds[(axis + 1) % 3] = fold == Fold::none ? Fold::even : Fold(line % 4);
    folds[axis] = fold;
    Cells length = with_length(axis, line);
    for (int other = 0; other < 3; ++other) length[other] *= folds[other] == Fold::none ? 1 : 2;
    return detail::padded_grid(with_length(axis, cells), length, folds);
}

// With and without padding, along each axis, plain and with each fold.
void for_each_grid(const auto& visit) {
    for (const int length : lengths)
        for (int axis = 0; axis < 3; ++axis)
            for (const int cells : {length, length / 2 + 1}) {
                SCOPED_TRACE(testing::Message() << cells << " of " << length << ", axis " << axis);
                visit(detail::padded_grid(with_length(axis, cells), with_length(axis, length)));
                for (const Fold fold : {Fold::none, Fold::even, Fold::odd, Fold::even_at_end}) {
                    SCOPED_TRACE(testing::Message() << "fold " << int(fold));
                    const FftGrid grid = folded_grid(axis, cells, length, fold);
                    // The rest of these would only make a sanitizer's run long.
                    const bool is_telling = length < 5 || length == 17 ||
                                            (length > 100 && length < 2000 && length != 1120);
                    if (is_telling && has_radices(grid)) visit(grid);
                }
            }
}

template <class Real>
int wrong_on_cpu(const FftGrid& grid, const cpu::InstructionSet& instructions) {
    const Cells& cells = grid.cells;
    detail::MemorySpace space;
    cpu::Convolution<Real> fft(space, summing_neighbours(grid), 1, nullptr, instructions);
    const auto value = [&](const Cells& at) -> Real& {
        return fft.values()[fft.grid().index(at[0], at[1], at[2])];
    };
    const std::vector<double> source = noise(volume(cells));
    std::fill_n(fft.values(), fft.grid().size(), NAN);
    for_each_cell(cells, [&](const Cells& at, std::size_t index) { value(at) = source[index]; });
    fft.convolve();
    std::vector<double> found(source.size());
    for_each_cell(cells, [&](const Cells& at, std::size_t index) { found[index] = value(at); });
    return wrong_sums<Real>(found, source, grid);
}

TEST(CpuConvolution, SumsNeighboursAndIgnoresWhatThePaddingHolds) {
    for (const cpu::InstructionSet& instructions : cpu::usable_instruction_sets())
        for_each_grid([&](const FftGrid& grid) {
            if (std::ranges::max(grid.length) == lengths.back()) return;
            EXPECT_EQ(wrong_on_cpu<float>(grid, instructions), 0) << instructions.name;
            EXPECT_EQ(wrong_on_cpu<double>(grid, instructions), 0) << instructions.name;
        });
}

// A first solve leaves NaN all over the grid.
template <class Real>
int wrong_on_gpu(const FftGrid& grid) {
    const Cells& cells = grid.cells;
    detail::GridLayout layout{{}, summing_neighbours(grid)};
    for (int axis = 0; axis < 3; ++axis)
        layout.axes[axis] = {{cells[axis], GravityFace::periodic, GravityFace::periodic}, 1};
    const auto solver = detail::make_gpu_grid_solver<Real>(layout, {});
    const std::vector<double> source = noise(volume(cells));
    GuardedArray<Real> found(poison<Real>(source.size()), Placement::device);
    for (const std::vector<double>& values : {poison<double>(source.size()), source}) {
        GuardedArray<Real> density(values, Placement::device);
        solver->solve({.gravitational_constant = 0.25 / std::numbers::pi,
                       .density = density.data(),
                       .density_strides = {1, cells[0], cells[0] * cells[1]},
                       .potential = found.data()});
    }
    return wrong_sums<Real>(found.template values<double>(), source, grid);
}

using EveryKernelOfAConvolution = NeedingGpu<>;

TEST_F(EveryKernelOfAConvolution, SumsNeighboursAndIgnoresWhatThePaddingHolds) {
    for_each_grid([](const FftGrid& grid) {
        EXPECT_EQ(wrong_on_gpu<float>(grid), 0);
        EXPECT_EQ(wrong_on_gpu<double>(grid), 0);
    });
}

TEST(ConvenientLength, IsEvenAndNearAndHasThreeStages) {
    for (int least = 256; least <= 1296; ++least) {
        const int length = detail::convenient_length(least);
        const std::vector<int> radices = detail::radices_of(length);
        EXPECT_TRUE(length % 2 == 0 && length >= least && length < 1.07 * least) << least;
        EXPECT_EQ(std::reduce(radices.begin(), radices.end(), 1, std::multiplies()), length);
        EXPECT_LE(radices.size(), 3U);
    }
}

}  // namespace
}  // namespace poisson_gravity::test
