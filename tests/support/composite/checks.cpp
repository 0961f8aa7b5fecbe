#include "support/composite/checks.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <sstream>

#include "support/composite/forces.hpp"

namespace poisson_gravity::test {
namespace {

// The residual falls by 0.25 a cycle or better on any mesh, and 0.25^17 is below 1e-10.
constexpr int most_cycles = 17;

class Faults {
public:
    void near(const char* what, std::size_t number, double found, double expected, double bound) {
        if (std::abs(found - expected) <= bound && std::isfinite(bound)) return;
        if (++counts_[what] <= 2)
            first_ << "\n"
                   << what << " " << number << " is " << found << ", off by " << found - expected
                   << "; allowed: " << bound;
    }

    AssertionResult result() const {
        if (counts_.empty()) return testing::AssertionSuccess();
        return testing::AssertionFailure()
               << "wrong are " << testing::PrintToString(counts_) << first_.str();
    }

private:
    std::map<std::string, std::size_t> counts_;
    std::ostringstream first_;
};

// The source from which the open faces come: the mean in each root cell. A polished plan with
// particles also lets each two cells of a pair trade what keeps the dipole of their children.
std::vector<double> root_source(const PaddedScene& mesh, std::vector<double> source) {
    const Leaves& leaves = mesh.leaves;
    const HierarchyConfig& config = mesh.scene.config;
    const bool trades =
        config.max_particles > 0 && config.discretisation == Discretisation::polished;
    for (std::size_t index = leaves.size(); index-- > 0;) {
        const MeshCell cell = leaves.cell(index);
        if (cell.level == 0) continue;
        const MeshCell parent = cell.parent();
        source[leaves.find(parent).value()] += source[index] / 8;
        for (int axis = 0; axis < 3 && trades; ++axis) {
            const double upwards = (cell.at[axis] % 2 == 0 ? -source[index] : source[index]) / 32;
            const MeshCell lower = parent.moved(axis, -int(parent.at[axis] % 2));
            source[leaves.find(lower).value()] -= upwards;
            source[leaves.find(lower.moved(axis, 1)).value()] += upwards;
        }
    }
    source.resize(mesh.scene.hierarchy.levels[0].size() * patch_cells);
    return source;
}

// As gas alone. The root by itself gives the values on the open faces, which then are walls.
Solution solve_with_margins(const PaddedScene& mesh, const Source& source) {
    Scene plain = composite_scene(mesh.scene.hierarchy);
    plain.config.discretisation = mesh.scene.config.discretisation;
    plain.gravitational_constant = 1 / (4 * std::numbers::pi);
    Scene root = plain;
    root.hierarchy.levels.resize(1);
    root.density = root_source(mesh, source.total);
    root.config.solver.composite.max_cycles = 1;
    plain.face_potential = solve<double>(root).open_face_potential;
    plain.density = source.total;
    plain.config.solver.composite.tolerance = 0;
    std::ranges::replace(*plain.hierarchy.gravity_faces, GravityFace::open, GravityFace::dirichlet);
    Solution whole = solve<double>(plain);
    whole.open_face_potential = plain.face_potential;
    return whole;
}

// The caller never sees the potential in margins. Where there are some, it comes from a second
// solve, which is given them as patches and the particles as gas, and must satisfy the equation.
class Judge {
public:
    explicit Judge(const Scene& scene) : mesh_(scene), source_(mesh_) {
        if (!mesh_.has_margins()) return;
        whole_ = solve_with_margins(mesh_, source_);
        of_whole_.emplace(mesh_, source_, whole_);
        check_equation(whole_, 0, exact, faults_of_whole_);
    }

    AssertionResult operator()(const Solution& solution, double tolerance, double epsilon) const {
        if (!faults_of_whole_.result()) return faults_of_whole_.result() << "\nwith its margins";
        Faults faults;
        const Solution padded = with_unknown_margins(solution);
        check_equation(padded, tolerance, epsilon, faults);
        check_covered_cells(padded, epsilon, faults);
        if (of_whole_)
            check_against_whole(padded, epsilon, faults);
        else
            check_forces(padded, Forces(mesh_, source_, padded), round_off(solution, epsilon), {},
                         faults);
        return faults.result();
    }

private:
    static constexpr double exact = std::numeric_limits<double>::epsilon();

    double round_off(const Solution& solution, double epsilon) const {
        double size = 0;
        for (const double value : solution.potential) size = std::fmax(size, std::abs(value));
        for (const auto& face : mesh_.scene.face_potential) size = std::max(size, largest(face));
        return epsilon * size;
    }

    Solution with_unknown_margins(const Solution& callers) const {
        Solution padded = callers;
        if (!mesh_.has_margins()) return padded;
        padded.potential = poison<double>(mesh_.leaves.size());
        padded.acceleration = poison<double>(3 * mesh_.leaves.size());
        for (std::size_t index = 0; index < callers.potential.size(); ++index) {
            padded.potential[mesh_.index_of(index)] = callers.potential[index];
            for (int axis = 0; axis < 3; ++axis)
                padded.acceleration[component_index(mesh_.index_of(index), axis)] =
                    callers.acceleration[component_index(index, axis)];
        }
        for (int face = 0; face < 6; ++face)
            padded.open_face_potential[face] =
                poison<double>(whole_.open_face_potential[face].size());
        return padded;
    }

    // Rounding the potential for output moves it by up to half an epsilon, and the weights of a
    // leaf's stencil add up to less than 32.
    void check_equation(const Solution& solution, double tolerance, double epsilon,
                        Faults& faults) const {
        const Leaves& leaves = mesh_.leaves;
        const double rounded = round_off(solution, epsilon);
        const double wanted = tolerance * largest(source_.total);
        const bool lacks_margins = of_whole_ && &solution != &whole_;
        const Derivatives derivatives(leaves, mesh_.scene, solution);
        for (const std::size_t index : leaves.indices()) {
            if (lacks_margins && std::isnan(solution.potential[index])) continue;
            const double laplacian = derivatives.of_leaf(index).laplacian;
            if (lacks_margins && std::isnan(laplacian)) continue;
            const double h = leaves.width(leaves.cell(index).level);
            const double noise = rounded / h / h;
            faults.near("the laplacian of cell", index, laplacian, source_.total[index],
                        std::max(wanted, composite_round_off * noise) + 16 * noise +
                            4 * epsilon * source_.largest_term);
        }
        if (leaves.floats())
            faults.near("the mean potential of all", leaves.size(), leaves.mean(solution.potential),
                        0, 8 * rounded);
    }

    void check_covered_cells(const Solution& solution, double epsilon, Faults& faults) const {
        const Leaves& leaves = mesh_.leaves;
        const double rounded = round_off(solution, epsilon);
        for (std::size_t index = 0; index < leaves.size(); ++index) {
            if (!leaves.covered(index) || !mesh_.is_callers(leaves.cell(index))) continue;
            double potential = 0;
            Point pull{}, size{};
            for (int octant = 0; octant < 8; ++octant) {
                const std::size_t child = leaves.find(leaves.cell(index).child(octant)).value();
                potential += solution.potential[child] / 8;
                for (int axis = 0; axis < 3; ++axis) {
                    const double value = solution.acceleration[component_index(child, axis)];
                    pull[axis] += value / 8;
                    size[axis] = std::max(size[axis], std::abs(value));
                }
            }
            faults.near("the mean potential in cell", index, solution.potential[index], potential,
                        16 * rounded);
            for (int axis = 0; axis < 3; ++axis)
                faults.near("the mean acceleration in cell", index,
                            solution.acceleration[component_index(index, axis)], pull[axis],
                            16 * epsilon * size[axis]);
        }
    }

    // What a solve may miss of the exact solution.
    struct Promise {
        double potential = 0;
        std::array<double, max_levels> force{};
    };

    // Either solve may stop at a residual of composite_round_off units.
    void check_against_whole(const Solution& solution, double epsilon, Faults& faults) const {
        const Leaves& leaves = mesh_.leaves;
        const bool in_single = epsilon > exact;
        Promise promise{(in_single ? accuracy<float> : accuracy<double>)*largest(whole_.potential)};
        for (const std::size_t index : leaves.indices()) {
            if (!mesh_.is_callers(leaves.cell(index))) continue;
            faults.near("the potential of cell", index, solution.potential[index],
                        whole_.potential[index], promise.potential);
            double& force = promise.force[leaves.cell(index).level];
            for (int axis = 0; axis < 3; ++axis)
                force = std::max(
                    force, (in_single ? force_accuracy<float> : force_accuracy<double>)*std::abs(
                               of_whole_->acceleration[component_index(index, axis)]));
        }
        check_forces(solution, *of_whole_, composite_round_off / 16 * round_off(whole_, exact),
                     promise, faults);
    }

    // The weights of a leaf's acceleration add up to less than 8. So do those of a sample, in the
    // corner of three walls. A tile's source is in single precision: the steps' weights over their
    // divisor add up to 4 at most, and a covered cell's source is rounded about four times.
    void check_forces(const Solution& solution, const Forces& expected, double rounded,
                      const Promise& promise, Faults& faults) const {
        const Leaves& leaves = mesh_.leaves;
        const auto of_potential = [&](int level, bool polished) {
            const double h = leaves.width(level);
            const double source = polished ? expected.tile_source[level] : 0;
            return 8 * rounded + 16 * std::numeric_limits<float>::epsilon() * (source * h) * h;
        };
        for (const std::size_t index : leaves.indices()) {
            const MeshCell cell = leaves.cell(index);
            if (!mesh_.is_callers(cell)) continue;
            const double bound =
                of_potential(cell.level, expected.is_polished[index / patch_cells]) /
                    leaves.width(cell.level) +
                promise.force[cell.level];
            for (int axis = 0; axis < 3; ++axis)
                faults.near("the acceleration of cell", index,
                            solution.acceleration[component_index(index, axis)],
                            expected.acceleration[component_index(index, axis)], bound);
        }
        for (std::size_t particle = 0; particle < expected.samples.size(); ++particle) {
            const int level = expected.sample_levels[particle];
            const double bound = 8 * of_potential(level, true);
            faults.near("the potential of particle", particle,
                        solution.particle_potential[particle], expected.samples[particle][3],
                        bound + promise.potential);
            for (int axis = 0; axis < 3; ++axis)
                faults.near("the acceleration of particle", particle,
                            solution.particle_acceleration.at(3 * particle + axis),
                            expected.samples[particle][axis],
                            bound / leaves.width(level) + promise.force[level]);
        }
    }

    PaddedScene mesh_;
    Source source_;
    Solution whole_;
    std::optional<Forces> of_whole_;
    Faults faults_of_whole_;
};

template <class Real>
AssertionResult solves(const Judge& judge, const Scene& scene, const Solution& solution) {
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

    return judge(solution, tolerance, std::numeric_limits<Real>::epsilon());
}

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
    std::vector<double> residual = Source(PaddedScene(scene)).total;
    const double largest_source = largest(residual);
    for (const std::size_t index : leaves.indices())
        residual[index] = (residual[index] - derivatives.of_leaf(index).laplacian) / largest_source;
    return residual;
}

template <class Real>
AssertionResult solves(const Scene& scene, const Solution& solution) {
    return solves<Real>(Judge(scene), scene, solution);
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

void expect_accurate(const Scene& scene) {
    Scene tight = scene;
    tight.config.solver.composite.tolerance = 0;
    const Solution exact = solve<double>(tight);
    const Solution in_double = solve<double>(scene);
    const Solution in_single = solve<float>(scene);
    const Judge judge(scene);
    EXPECT_TRUE(solves<double>(judge, tight, exact));
    EXPECT_TRUE(solves<double>(judge, scene, in_double));
    EXPECT_TRUE(solves<float>(judge, scene, in_single));
    EXPECT_TRUE(is_accurate<double>(scene, in_double, exact));
    EXPECT_TRUE(is_accurate<float>(scene, in_single, exact));
}

void expect_solved(const Scene& scene) {
    const Solution in_double = solve<double>(scene);
    const Solution in_single = solve<float>(scene);
    const Judge judge(scene);
    EXPECT_TRUE(solves<double>(judge, scene, in_double));
    EXPECT_TRUE(solves<float>(judge, scene, in_single));
    EXPECT_LT(relative_error(in_single.potential, in_double.potential), accuracy<float>);
}

}  // namespace poisson_gravity::test
