// Input that is degenerate, in awkward units or not finite.
#include <algorithm>
#include <functional>
#include <limits>

#include "checks.hpp"

namespace poisson_gravity::test {
namespace {

constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

struct Fault {
    const char* name;
    std::function<void(Problem&)> plant;
};

class HardInput : public SolverTest {
protected:
    void expect_solved_within(const Problem& problem, int sor_iterations, int cycles) const {
        const Result result = run(solver, problem);
        EXPECT_TRUE(is_exact(solver, problem, result));
        EXPECT_LE(*std::max_element(result.iterations.begin(), result.iterations.end()),
                  solver.options.scheme == Scheme::sor ? sor_iterations : cycles)
            << problem;
    }

    // Plants each fault in a patch of its own, between healthy ones.
    void expect_only_faulty_patches_fail(const Problem& healthy,
                                         const std::vector<Fault>& faults) const {
        Problem problem = select(healthy, repeating(1, 2 * faults.size() + 1));
        for (std::size_t at = 0; at < faults.size(); ++at) {
            Problem faulty = healthy;
            faults[at].plant(faulty);
            for (const auto array :
                 {&Problem::density, &Problem::coarse, &Problem::potential, &Problem::fluid})
                std::copy((faulty.*array).begin(), (faulty.*array).end(),
                          (problem.*array).begin() + (2 * at + 1) * (faulty.*array).size());
        }
        const Result alone = run(solver, healthy);
        ASSERT_TRUE(has_converged(alone));
        const Result result = run(solver, problem);
        for (std::size_t at = 0; at < faults.size(); ++at)
            EXPECT_EQ(int(result.status[2 * at + 1]), int(PatchStatus::not_finite))
                << healthy << ": " << faults[at].name;
        for (std::size_t patch = 0; patch < problem.patches; patch += 2)
            EXPECT_TRUE(has_same_bits(select(result, {patch}), alone)) << healthy << ": " << patch;
    }

    double largest() const {
        return solver.single ? std::numeric_limits<float>::max()
                             : std::numeric_limits<double>::max();
    }
};
INSTANTIATE_TEST_SUITE_P(, HardInput, testing::ValuesIn(solvers()), solver_name);

TEST_P(HardInput, ZeroInputGivesZeroAtOnce) { expect_solved_within(zero_problem({}, 2), 1, 1); }

TEST_P(HardInput, ZeroDensityUnderABoundaryTakesNoLongerThanUsual) {
    Problem problem = random_problem({}, 3);
    scale(problem.density, 0);
    expect_solved_within(problem, solver.single ? 60 : 120, solver.single ? 6 : 12);
}

TEST_P(HardInput, AnExactGuessIsAcceptedQuickly) {
    for (const double tilt : {0.0, 0.1}) {
        Problem problem = zero_problem({});
        problem.coarse = sample(problem.geometry.coarse_side(), 2, [&](auto x, auto y, auto z) {
            return 3.3 + tilt * (x - 0.7 * y + 0.3 * z);
        });
        expect_solved_within(problem, 10, 2);
    }
}

TEST_P(HardInput, ASpikeInACornerGhostCellDoesNotHideAFaintOutput) {
    Problem problem = zero_problem({8, 5, 0});
    problem.density.front() = 1;
    const Result result = run(solver, problem);
    EXPECT_TRUE(has_converged(result));
    // The output is far below the peak. Only SOR's stopping rule looks at the output itself.
    if (solver.options.scheme == Scheme::sor) {
        EXPECT_TRUE(is_exact(solver, problem, result));
    }
}

TEST_P(HardInput, AConstantSolutionIsFoundFromAWrongGuess) {
    Problem problem = zero_problem({});
    problem.coarse = sample(problem.geometry.coarse_side(), 1, [](auto x, auto y, auto z) {
        return x == -1.5 && y == 0.5 && z == -0.5 ? 2 : 1;
    });
    expect_solved_within(problem, solver.single ? 120 : 240, solver.single ? 12 : 24);
}

TEST_P(HardInput, APointMassIsSolvedWhereverItLies) {
    Problem problem = zero_problem({}, 3);
    const std::size_t size = problem.geometry.density_size();
    problem.density[8 * (1 + 16 + 256)] = 1;
    problem.density[size + 3 * (1 + 16 + 256)] = 1;
    problem.density[2 * size + 1 + 8 * (16 + 256)] = 1;
    EXPECT_TRUE(solves(solver, problem));
}

TEST_P(HardInput, NoiseOfBothSignsIsSolved) {
    for (const PatchGeometry geometry : solve_cubes_of(8)) {
        Problem problem = zero_problem(geometry, 4);
        problem.density = random_values(problem.density.size(), -1, 1, 1);
        problem.coarse = random_values(problem.coarse.size(), -1, 1, 2);
        EXPECT_TRUE(solves(solver, problem));
    }
}

TEST_P(HardInput, UnitsDoNotMatter) {
    struct Units {
        double length, density, potential, speed;
    };
    for (const Units units : {Units{1, 1e-25, 1e-25, 1}, Units{1, 1e25, 1e25, 1},
                              Units{3e21, 1e-27, 1e14, 1e7}, Units{1e-12, 1e25, 1e-25, 1e-3}}) {
        Problem problem = random_problem({}, 3);
        problem.cell_size *= units.length;
        problem.time_step *= units.speed * units.length / units.potential;
        problem.poisson_coefficient *=
            units.potential / (units.density * units.length * units.length);
        scale(problem.density, units.density);
        scale(problem.coarse, units.potential);
        for (std::size_t at = 0; at < problem.fluid.size(); ++at) {
            const std::size_t part = at / cubed(8) % fluid_components;
            problem.fluid[at] *=
                units.density * (part > 0 ? units.speed : 1) * (part > 3 ? units.speed : 1);
        }
        EXPECT_TRUE(solves(solver, problem))
            << "density unit " << units.density << ", potential unit " << units.potential;
    }
}

// As in the tails of a Gaussian. Round-off is there that of the smallest normal number.
TEST_P(HardInput, SubnormalInputConverges) {
    const double least =
        solver.single ? std::numeric_limits<float>::min() : std::numeric_limits<double>::min();
    for (const double size : {1e-2, 1e-4, 1e-6}) {
        Problem problem = zero_problem({8, 5, 0}, 2);
        problem.density = random_values(problem.density.size(), 0, size, 1);
        const Values expected = run(solver, problem).potential;
        scale(problem.density, least);
        const Result result = run(solver, problem);
        EXPECT_TRUE(has_converged(result)) << size;
        // A step rounds to nothing once the residual is below 3 units of round-off, the source is
        // off by one more, and the inverse Laplacian of 16^3 cells magnifies that at most 17 times.
        const double bound = accuracy(solver, problem.geometry) + 17 * 4 * epsilon(solver);
        for (std::size_t cell = 0; cell < expected.size(); ++cell)
            ASSERT_NEAR(result.potential[cell] / least, expected[cell], bound) << size;
    }
}

TEST_P(HardInput, ALargeConstantInThePotentialCostsTheKickNoDigits) {
    for (Problem problem :
         {random_problem({8, 5, 1}, 3), random_problem({8, 2, 2}, 3), random_kick({8, 5, 2}, 3)}) {
        for (Values* array : {&problem.coarse, &problem.potential})
            for (double& value : *array) value += 1e4;
        EXPECT_TRUE(solves(solver, problem));
    }
}

std::vector<Fault> fluid_faults() {
    return {{"fluid density of zero", [](Problem& p) { p.fluid[0] = 0; }},
            {"negative fluid density", [](Problem& p) { p.fluid[cubed(8) - 1] = -1; }},
            {"infinite fluid density", [](Problem& p) { p.fluid[77] = infinity; }},
            {"NaN momentum", [](Problem& p) { p.fluid[2 * cubed(8) + 100] = nan; }},
            {"infinite energy", [](Problem& p) { p.fluid.back() = infinity; }}};
}

TEST_P(HardInput, AFaultFailsItsOwnPatchOnly) {
    const double huge = largest();
    const auto coarse_centre = [](Problem& p) -> double& {
        const int side = p.geometry.coarse_side();
        return p.coarse[side / 2 * (1 + side + side * side)];
    };
    std::vector<Fault> faults = {
        {"NaN in the first density", [](Problem& p) { p.density.front() = nan; }},
        {"infinity in the last density", [](Problem& p) { p.density.back() = infinity; }},
        {"NaN in the first coarse cell", [](Problem& p) { p.coarse.front() = nan; }},
        {"infinity in the last coarse cell", [](Problem& p) { p.coarse.back() = -infinity; }},
        {"NaN in the central coarse cell", [&](Problem& p) { coarse_centre(p) = nan; }},
        {"NaN near the central coarse cell", [&](Problem& p) { (&coarse_centre(p))[-1] = nan; }},
        {"overflow", [&](Problem& p) { p.density.assign(p.density.size(), huge / 2); }}};
    // The first iteration solves this one, before a NaN in a corner has spread to the output.
    expect_only_faulty_patches_fail(zero_problem({8, 5, 0}), faults);

    for (const Fault& fault : fluid_faults()) faults.push_back(fault);
    for (const PatchGeometry geometry : {PatchGeometry{8, 5, 1}, PatchGeometry{8, 2, 2}})
        expect_only_faulty_patches_fail(random_problem(geometry, 1), faults);

    // On a GPU several blocks may share a large patch, and only one of them meets the fault.
    constexpr PatchGeometry large{32, 5, 1};
    if (solver.on_gpu() && must_hold(solver, large))
        expect_only_faulty_patches_fail(random_problem(large, 1), faults);
}

TEST_P(HardInput, AFaultFailsItsOwnPatchOnlyInAKickAlone) {
    std::vector<Fault> faults = fluid_faults();
    faults.push_back({"NaN in an unused corner", [](Problem& p) { p.potential.back() = nan; }});
    faults.push_back({"infinite potential", [](Problem& p) { p.potential[555] = infinity; }});
    expect_only_faulty_patches_fail(random_kick({}, 1), faults);
}

}  // namespace
}  // namespace poisson_gravity::test
