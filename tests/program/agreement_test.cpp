// Right results pass where round-off is magnified or the potential is tiny, and spoiled ones fail.
#include "program/hierarchy/agreement.hpp"

#include <numbers>

#include "hierarchy_draft.hpp"
#include "support/program/on_backend.hpp"

namespace poisson_gravity::app {
namespace {

using Point = HierarchyDraft::Point;
using std::numbers::pi;

constexpr double float_epsilon = std::numeric_limits<float>::epsilon();

double largest(const std::vector<double>& values) {
    return std::max(std::ranges::max(values), -std::ranges::min(values));
}

class Agreement : public ProgramOnBackend {
protected:
    // A box of side 1 with 2^3 root patches. Each refined level is a cube of 4^3 patches around
    // `centre`, as far as it lies in the box.
    void refine_towards(const Point& centre, int levels) {
        draft.datasets = {{"hierarchy/root_cells", {{3}, std::vector(3, 2.0 * draft.side)}}};
        draft.numbers["root_cell_size"] = 0.5 / draft.side;
        for (int level = 0; level <= levels; ++level)
            for (int patch = 0; patch < 64; ++patch) {
                const std::int64_t places = 2 << level;
                Corner place;
                for (int axis = 0; axis < 3; ++axis)
                    place[axis] = (level > 0 ? std::llround(centre[axis] * places) - 2 : 0) +
                                  (patch >> 2 * axis & 3);
                if (std::ranges::min(place) >= 0 && std::ranges::max(place) < places)
                    draft.add_patch_at(level, place);
            }
    }

    template <class Density>
    void fill(const Density& density) {
        const std::size_t patch_cells = draft.patch_cells();
        for (std::size_t at = 0; at < draft.density().size(); ++at)
            draft.density()[at] =
                static_cast<float>(density(draft.cell_centre(at / patch_cells, at % patch_cells)));
    }

    Outcome solve_draft(const std::string& flags) const {
        draft.write("in.h5");
        return solve(words("--input in.h5 " + flags));
    }

    // The exact solution of the patch method's equations becomes the stored potential.
    std::vector<double>& store_exact_potential() {
        EXPECT_TRUE(passes(solve_draft("--scheme direct --precision double")));
        FileDraft::Values& stored = draft.datasets["expected/potential"];
        stored = {draft.datasets["hierarchy/density"].shape, result("potential", "direct")};
        draft.dataset_texts["expected/potential"] = {{"method", "patch"}};
        return stored.values;
    }

    void expect_bound_on_finest_level(double bound) {
        std::vector<double>& stored = store_exact_potential();
        const std::string single = "--scheme sor,mg,direct --precision single";
        EXPECT_TRUE(passes(solve_draft(single)));
        stored.back() += 3 * bound * largest(stored);
        const Outcome spoiled = solve_draft(single);
        EXPECT_EQ(spoiled.exit_code, 1);
        EXPECT_TRUE(says(spoiled, "the stored potential on level " +
                                      std::to_string(std::lround(draft.levels().back()))));
    }

    HierarchyDraft draft;
};

TEST_P(Agreement, ACuspOnACornerAnEdgeOrAFacePasses) {
    constexpr int levels = 5;
    for (const auto& [faces, side] : {std::pair{1, 8}, {2, 8}, {3, 8}, {3, 16}}) {
        SCOPED_TRACE(testing::Message() << faces << " faces, patches of " << side);
        draft = HierarchyDraft(/*with_lone_patch=*/false, side);
        draft.texts["gas_faces"] = "reflecting";
        Point cusp{0.5, 0.5, 0.5};
        std::fill_n(cusp.begin(), faces, 0);
        refine_towards(cusp, levels);
        fill([&cusp](const Point& at) {
            return std::pow(std::hypot(at[0] - cusp[0], at[1] - cusp[1], at[2] - cusp[2]), -2);
        });
        const std::array gain = extrapolation_gain(side);
        // Level 1 reaches across the box, to its corners.
        expect_bound_on_finest_level(1e-5 + float_epsilon * (gain[3] + (levels - 1) * gain[faces]));
    }
}

TEST_P(Agreement, DeepLevelsWhereThePotentialCrossesZeroPass) {
    draft.texts["gravity_faces"] = "periodic";
    refine_towards({0.5, 0.5, 0.5}, 12);
    fill([](const Point& at) { return 1 + std::sin(2 * pi * at[0]) / 2; });
    expect_bound_on_finest_level(1e-5);
}

TEST_P(Agreement, AStoredPotentialThatIsALittleOffIsCalledUnconverged) {
    draft.texts["gravity_faces"] = "periodic";
    refine_towards({0.5, 0.5, 0.5}, 1);
    fill([](const Point& at) { return std::cos(2 * pi * at[0]); });
    std::vector<double>& stored = store_exact_potential();
    const auto suspects_input = [this](const std::string& flags, int exit_code) {
        const Outcome outcome = solve_draft(flags);
        EXPECT_EQ(outcome.exit_code, exit_code) << flags;
        return says(outcome, "The stored potential may be unconverged");
    };
    EXPECT_FALSE(suspects_input("--scheme mg -e 1e-5", 1));
    stored.back() += 1.2e-5 * largest(stored);
    EXPECT_TRUE(suspects_input("--scheme sor,mg --precision single", 0));
    EXPECT_TRUE(suspects_input("--scheme direct --precision single", 0));
    EXPECT_FALSE(suspects_input("--scheme sor --precision single", 1));
    EXPECT_FALSE(suspects_input("--scheme sor,direct --max-iter 5 --precision single", 1));
    EXPECT_TRUE(suspects_input("--scheme sor,mg", 1));  // far above the bound of double
    stored.back() += 1e-5 * largest(stored);
    EXPECT_TRUE(suspects_input("--scheme direct --precision single", 1));
    stored.back() += 1e-2 * largest(stored);
    EXPECT_FALSE(suspects_input("--scheme direct", 1));
}

TEST_P(Agreement, ADumpInDoubleRemembersThatItsStoredPotentialWasSingle) {
    refine_towards({0.5, 0.5, 0.5}, 1);
    store_exact_potential();
    draft.datasets["expected/potential"].type = H5T_IEEE_F32LE;
    ASSERT_TRUE(passes(solve_draft("--scheme direct")));
    expect_dump_to_repeat({"potential"}, "direct");
}

// The 512 patches of a box of 64^3 cells, with sigma = 0.03.
TEST_P(Agreement, TheSubnormalTailsOfAGaussianPass) {
    Draft batch({8, 5, 1}, 512);
    batch.numbers["cell_size"] = 1.0 / 64;
    batch.numbers["poisson_coefficient"] = 4 * pi;
    std::ranges::fill(batch.datasets["coarse_potential"].values, 0);
    std::vector<double>& density = batch.datasets["density"].values;
    for (std::size_t at = 0; at < density.size(); ++at) {
        double squared = 0;
        for (int axis = 0; axis < 3; ++axis) {
            const double cell = 8.0 * (at >> (12 + 3 * axis) & 7) + (at >> 4 * axis & 15) - 4;
            squared += std::pow((cell + 0.5) / 64 - 0.5, 2);
        }
        density[at] = static_cast<float>(std::exp(-squared / (2 * 0.03 * 0.03)));
    }
    const auto solve_batch = [&batch](const std::string& flags) {
        batch.write("in.h5");
        return solve(words("--input in.h5 " + flags));
    };
    ASSERT_TRUE(passes(solve_batch("--scheme direct")));
    batch.datasets["expected/potential"] = {cubes_shape(512, 10), result("potential", "direct")};
    EXPECT_TRUE(passes(solve_batch("--precision single")));
    if (GetParam() == Backend::gpu) {
        EXPECT_TRUE(passes(solve_batch("--precision single --backend both")));
    }

    // The first patch is all zeros, and its bound 1e-5 of 18^2 / 32 smallest normal numbers.
    batch.datasets["expected/potential"].values[0] += 3e-4 * std::numeric_limits<float>::min();
    const Outcome spoiled = solve_batch("--precision single --scheme direct");
    EXPECT_TRUE(says(spoiled, "the file's potential in patch 0"));
    EXPECT_TRUE(says(spoiled, "may be unconverged"));
    EXPECT_EQ(spoiled.exit_code, 1);
    batch.datasets["expected/potential"].values[0] /= 2;
    EXPECT_TRUE(passes(solve_batch("--precision single --scheme direct")));
}

INSTANTIATE_TEST_SUITE_P(, Agreement, test::both_backends, test::backend_name);

using Matrix = std::vector<std::vector<double>>;  // [from][to]
using Cube = std::vector<double>;

// Applies a matrix along z, which then becomes the fastest axis.
Cube turned(const Cube& cube, const Matrix& matrix) {
    const std::size_t lines = cube.size() / matrix.size();
    const std::size_t side = matrix[0].size();
    Cube result(lines * side);
    for (std::size_t line = 0; line < lines; ++line)
        for (std::size_t from = 0; from < matrix.size(); ++from) {
            const double value = cube[from * lines + line];
            const double* row = matrix[from].data();
            for (std::size_t to = 0; to < side; ++to) result[line * side + to] += value * row[to];
        }
    return result;
}

// A patch's solve in reverse: from the weights of its own cells in some sum, to those of the coarse
// cells that give its boundary. It interpolates by quad, which magnifies more than cquad.
class ReverseSolve {
public:
    explicit ReverseSolve(int side) : geometry_{side, 5, 0}, modes_(geometry_.density_side()) {}

    // The patch lies on the first `faces` low faces.
    Cube coarse_weights(Cube weights, int faces) const {
        Matrix to_modes(geometry_.cells, std::vector<double>(modes_));
        std::vector<double> eigenvalues(modes_);
        for (int mode = 0; mode < modes_; ++mode) {
            for (int cell = 0; cell < geometry_.cells; ++cell)
                to_modes[cell][mode] = sine(mode, cell);
            eigenvalues[mode] = 2 - 2 * std::cos(pi * (mode + 1) / (modes_ + 1));
        }
        for (int axis = 2; axis >= 0; --axis) weights = turned(weights, to_modes);
        double* next = weights.data();
        for (const double z : eigenvalues)
            for (const double y : eigenvalues)
                for (const double x : eigenvalues) *next++ /= x + y + z;

        Cube sum(geometry_.coarse_size());
        for (int normal = 0; normal < 3; ++normal) {
            Cube part = weights;
            for (int axis = 2; axis >= 0; --axis)
                part = turned(part, to_coarse(axis == normal, axis < faces));
            std::ranges::transform(sum, part, sum.begin(), std::plus());
        }
        return sum;
    }

private:
    // The unknowns start at cell -4.
    double sine(int mode, int cell) const {
        return std::sqrt(2.0 / (modes_ + 1)) *
               std::sin(pi * (mode + 1) * (cell + 5) / (modes_ + 1));
    }

    // Along one axis of two opposite sides of the boundary: across them, or within them.
    Matrix to_coarse(bool across, bool extrapolates) const {
        Matrix matrix(modes_, std::vector<double>(geometry_.coarse_side()));
        for (int mode = 0; mode < modes_; ++mode) {
            std::vector<double>& row = matrix[mode];
            for (int cell = -5; cell < modes_ - 3; ++cell) {
                const int inner = std::clamp(cell, -4, modes_ - 5);
                if (across == (inner == cell)) continue;
                const int parent = (cell + 8) / 2;
                const int near = cell % 2 == 0 ? -1 : 1;
                for (const auto& [step, share] : {std::pair{near, 5}, {0, 30}, {-near, -3}})
                    row[parent + step] += sine(mode, inner) * share / 32;
            }
            for (int t = 1; t <= 4 && extrapolates; ++t) {  // the parabola through cells 4, 5 and 6
                const double beyond = std::exchange(row[4 - t], 0);
                row[4] += beyond * (t + 1) * (t + 2) / 2;
                row[5] -= beyond * t * (t + 2);
                row[6] += beyond * t * (t + 1) / 2;
            }
        }
        return matrix;
    }

    PatchGeometry geometry_;
    int modes_;
};

// Follows the weights of one cell on the first `faces` low faces up through ever coarser levels.
double gain_of(int side, int faces) {
    std::map<Corner, Cube> weights;
    const auto add = [&](Corner cell, double weight) {
        int index = 0;
        for (int axis = 2; axis >= 0; --axis) {
            index = index * side + (cell[axis] & (side - 1));
            cell[axis] &= -side;
        }
        weights.try_emplace(cell, cubed(side)).first->second[index] += weight;
    };
    // Along the faces the gain is largest for a cell that is far from its patch's edge on every
    // level.
    Corner start{0b1010101010101, 0b1010101010101, 0b1010101010101};
    std::fill_n(start.begin(), faces, 0);
    add(start, 1);

    const int width = PatchGeometry{side, 5, 0}.coarse_side();
    double gain = 0;
    double rise = 0;
    for (int level = 0; level < 8; ++level) {
        for (const auto& [corner, own] : std::exchange(weights, {})) {
            const Cube coarse = ReverseSolve(side).coarse_weights(own, faces);
            for (int at = 0; at < cubed(width); ++at)
                if (coarse[at] != 0)
                    add({corner[0] / 2 - 4 + at % width, corner[1] / 2 - 4 + at / width % width,
                         corner[2] / 2 - 4 + at / width / width},
                        coarse[at]);
        }
        rise = -std::exchange(gain, 0);
        for (const auto& [corner, own] : weights)
            for (const double weight : own) gain += std::abs(weight);
        rise += gain;
    }
    return gain + rise;  // each further level adds half as much as the one before
}

TEST(ExtrapolationGain, IsWhatThePatchMethodDoesToAnError) {
    for (const int side : patch_sides)
        for (int faces = 1; faces <= 3; ++faces)
            EXPECT_EQ(std::ceil(gain_of(side, faces)), extrapolation_gain(side)[faces])
                << "patches of " << side << " on " << faces << " faces";
}

}  // namespace
}  // namespace poisson_gravity::app
