#include "support/composite/checks.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <sstream>

namespace poisson_gravity::test {
namespace {

// The residual falls by 0.25 a cycle or better on any mesh, and 0.25^17 is below 1e-10.
constexpr int most_cycles = 17;

bool floats(const Scene& scene) {
    return std::ranges::all_of(*scene.hierarchy.gravity_faces, [](GravityFace face) {
        return face == GravityFace::periodic || face == GravityFace::mirror;
    });
}

// Takes the mean out of the source where no face fixes the potential.
void remove_mean(const Leaves& leaves, const Scene& scene, std::vector<double>& source) {
    const double mean = floats(scene) ? leaves.mean(source) : 0;
    for (const std::size_t index : leaves.indices()) source[index] -= mean;
}

class Comparison {
public:
    Comparison(const Scene& scene, const Solution& solution, double epsilon)
        : scene_(scene), solution_(solution), leaves_(scene.hierarchy), epsilon_(epsilon) {
        double size = largest(solution.potential);
        for (const auto& face : scene.face_potential) size = std::max(size, largest(face));
        round_off_ = epsilon * size;
    }

    // Rounding the potential for output moves it by up to half an epsilon, and the weights of a
    // leaf's stencil add up to less than 32, and those of its acceleration to less than 8.
    void of_leaves(double tolerance) {
        std::vector<double> source = source_of(leaves_, scene_);
        const double source_round_off = 4 * epsilon_ * largest(source);
        remove_mean(leaves_, scene_, source);
        const double wanted = tolerance * largest(source);
        const Derivatives derivatives(leaves_, scene_, solution_);
        for (const std::size_t index : leaves_.indices()) {
            const double h = leaves_.width(leaves_.cell(index).level);
            const double noise = round_off_ / h / h;
            const auto [laplacian, acceleration] = derivatives.of_leaf(index);
            near("the laplacian of cell", index, laplacian, source[index],
                 std::max(wanted, composite_round_off * noise) + 16 * noise + source_round_off);
            for (int axis = 0; axis < 3; ++axis)
                near("the acceleration of cell", index, pull(index, axis), acceleration[axis],
                     8 * round_off_ / h);
        }
        if (floats(scene_))
            near("the mean potential of all", leaves_.size(), leaves_.mean(solution_.potential), 0,
                 8 * round_off_);
    }

    void of_covered_cells() {
        for (std::size_t index = 0; index < leaves_.size(); ++index) {
            if (!leaves_.covered(index)) continue;
            std::vector<Share> children;
            children.reserve(8);
            for (int octant = 0; octant < 8; ++octant)
                children.push_back(
                    {leaves_.find(leaves_.cell(index).child(octant)).value(), 0.125, {1, 1, 1}});
            is_mean("the mean in covered cell", index, children, solution_.potential[index],
                    {pull(index, 0), pull(index, 1), pull(index, 2)});
        }
    }

    void of_particles() {
        for (std::size_t particle = 0; particle < scene_.particle_mass.size(); ++particle) {
            const double* found = &solution_.particle_acceleration.at(3 * particle);
            is_mean("the sample of particle", particle, cloud_of(leaves_, scene_, particle),
                    solution_.particle_potential[particle], {found[0], found[1], found[2]});
        }
    }

    AssertionResult result() const {
        if (faults_ == 0) return testing::AssertionSuccess();
        return testing::AssertionFailure()
               << faults_ << " values are wrong:" << first_faults_.str();
    }

private:
    double pull(std::size_t index, int axis) const {
        return solution_.acceleration[component_index(index, axis)];
    }

    // Up to 27 terms are rounded, and so are their weights.
    void is_mean(const char* what, std::size_t number, const std::vector<Share>& shares,
                 double potential, const Point& acceleration) {
        double mean = 0;
        for (const Share& share : shares) mean += share.weight * solution_.potential[share.index];
        near(what, number, potential, mean, 16 * round_off_);
        for (int axis = 0; axis < 3; ++axis) {
            double size = 0;
            mean = 0;
            for (const Share& share : shares) {
                mean += share.weight * share.sign[axis] * pull(share.index, axis);
                size = std::max(size, std::abs(pull(share.index, axis)));
            }
            near(what, number, acceleration[axis], mean, 16 * epsilon_ * size);
        }
    }

    void near(const char* what, std::size_t number, double found, double expected, double bound) {
        if (std::abs(found - expected) <= bound && std::isfinite(bound)) return;
        if (++faults_ <= 4)
            first_faults_ << "\n"
                          << what << " " << number << " is " << found << ", off by "
                          << found - expected << "; allowed: " << bound;
    }

    const Scene& scene_;
    const Solution& solution_;
    Leaves leaves_;
    double epsilon_;
    double round_off_;  // of the potential
    std::size_t faults_ = 0;
    std::ostringstream first_faults_;
};

struct Deviation {
    double size = 0;
    double error = 0;  // stays NaN once it is

    void add(double found, double exact) {
        size = std::max(size, std::abs(exact));
        if (!std::isnan(error) && !(std::abs(found - exact) <= error))
            error = std::abs(found - exact);
    }
};

struct LevelErrors {
    Deviation potential;
    std::array<Deviation, 3> force;

    void add(const Solution& found, const Solution& exact, std::size_t index) {
        potential.add(found.potential[index], exact.potential[index]);
        for (int axis = 0; axis < 3; ++axis)
            force[axis].add(found.acceleration[component_index(index, axis)],
                            exact.acceleration[component_index(index, axis)]);
    }
};

}  // namespace

double largest(std::span<const double> values) {
    double size = 0;
    for (const double value : values) {
        if (std::isnan(value)) return NAN;
        size = std::max(size, std::abs(value));
    }
    return size;
}

double relative_error(std::span<const double> found, std::span<const double> expected) {
    if (found.size() != expected.size()) return NAN;
    std::vector<double> difference(found.size());
    std::ranges::transform(found, expected, difference.begin(), std::minus{});
    return largest(difference) / largest(expected);
}

std::vector<double> relative_residual(const Scene& scene, const Solution& solution) {
    const Leaves leaves(scene.hierarchy);
    const Derivatives derivatives(leaves, scene, solution);
    std::vector<double> residual = source_of(leaves, scene);
    remove_mean(leaves, scene, residual);
    const double largest_source = largest(residual);
    for (const std::size_t index : leaves.indices())
        residual[index] = (residual[index] - derivatives.of_leaf(index).laplacian) / largest_source;
    return residual;
}

template <class Real>
AssertionResult solves(const Scene& scene, const Solution& solution) {
    const Convergence& ended = solution.convergence;
    const double tolerance = scene.config.solver.composite.tolerance.value_or(
        sizeof(Real) == sizeof(float) ? 1e-5 : 1e-10);
    if (ended.status != SolveStatus::converged ||
        (ended.cycles > most_cycles && tolerance >= 1e-10))
        return testing::AssertionFailure()
               << "status " << int(ended.status) << " after " << ended.cycles
               << " cycles, with the residuals " << testing::PrintToString(ended.residual_by_cycle);
    const std::size_t patches = scene.hierarchy.patches();
    if (solution.iterations != std::vector(patches, ended.cycles) ||
        solution.status != std::vector(patches, PatchStatus::converged))
        return testing::AssertionFailure() << "the patches do not share the cycles and the status";

    Comparison comparison(scene, solution, std::numeric_limits<Real>::epsilon());
    comparison.of_leaves(tolerance);
    comparison.of_covered_cells();
    comparison.of_particles();
    return comparison.result();
}

template AssertionResult solves<float>(const Scene&, const Solution&);
template AssertionResult solves<double>(const Scene&, const Solution&);

Solution exact_solution(Scene scene) {
    scene.config.solver.composite.tolerance = 0;
    Solution exact = solve<double>(scene);
    EXPECT_TRUE(solves<double>(scene, exact));
    return exact;
}

template <class Real>
AssertionResult is_accurate(const Scene& scene, const Solution& found, const Solution& exact,
                            int first) {
    if (found.convergence.status != SolveStatus::converged)
        return testing::AssertionFailure() << "status " << int(found.convergence.status);
    const Leaves leaves(scene.hierarchy);
    std::vector<LevelErrors> levels(scene.hierarchy.levels.size());
    for (const std::size_t index : leaves.indices())
        levels[leaves.cell(index).level].add(found, exact, index);

    const double largest_potential = largest(exact.potential);
    std::ostringstream faults;
    double felt = 0;  // the potential whose round-off reaches a level
    for (int number = 0; number < std::ssize(levels); ++number) {
        const LevelErrors& level = levels[number];
        felt = std::max(felt, level.potential.size);
        const auto require = [&](const char* what, double error, double bound) {
            if (number >= first && !(error <= bound))
                faults << "\nlevel " << number << ": the " << what << " is off by " << error
                       << "; allowed: " << bound;
        };
        require("potential", level.potential.error, accuracy<Real> * largest_potential);
        // Either solve may stop at a residual of composite_round_off units, which leaves a quarter
        // of that in the force.
        const double round_off = composite_round_off / 2 * std::numeric_limits<double>::epsilon() *
                                 felt / leaves.width(number);
        const double force = std::ranges::max(level.force, {}, &Deviation::size).size;
        for (const Deviation& component : level.force) {
            require("force", component.error, std::max(force_accuracy<Real> * force, round_off));
            if (component.size > 1e-4 * force)
                require("component", component.error, std::max(0.01 * component.size, round_off));
        }
    }
    return AssertionResult(faults.str().empty()) << faults.str();
}

template AssertionResult is_accurate<float>(const Scene&, const Solution&, const Solution&, int);
template AssertionResult is_accurate<double>(const Scene&, const Solution&, const Solution&, int);

void expect_solved(const Scene& scene) {
    const Solution in_double = solve<double>(scene);
    const Solution in_single = solve<float>(scene);
    EXPECT_TRUE(solves<double>(scene, in_double));
    EXPECT_TRUE(solves<float>(scene, in_single));
    EXPECT_LT(relative_error(in_single.potential, in_double.potential), accuracy<float>);
}

}  // namespace poisson_gravity::test
