#include "program/equation/audit.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <numbers>
#include <vector>

#include "problems/child_means.hpp"
#include "program/equation/derivatives.hpp"
#include "program/equation/particles.hpp"

namespace poisson_gravity::app {
namespace {

constexpr double double_epsilon = std::numeric_limits<double>::epsilon();

// Round-off, in units of epsilon max|potential|. Rounding moves a stored value by half a unit, and
// the weights of a derivative sum to at most 10/3 in magnitude. So storing the potential costs a
// derivative 5/3 and a residual 10, and computing either in double as much again. The solver stops
// at composite_round_off, of a potential that can be twice as large before its mean is removed.
constexpr double residual_round_off = 2 * composite_round_off + 2 * 10;
// An acceleration times the cell size is itself at most 6 max|potential|, and is rounded too.
constexpr double result_round_off = 16;

struct Survey {
    long double density = 0;  // these three are means over the box
    long double source = 0;
    long double potential = 0;
    Largest gross_source;  // before anything is subtracted
    Largest largest_potential;

    void merge(const Survey& other) {
        density += other.density;
        source += other.source;
        potential += other.potential;
        gross_source.merge(other.gross_source);
        largest_potential.merge(other.largest_potential);
    }
};

// What a level hands to the next coarser one, after the three components of the acceleration.
enum Averaged : std::size_t { of_potential = 3, of_residual, averaged_count };

template <class Real>
class Auditor {
public:
    Auditor(const HierarchyProblem& problem, const Leaves& leaves,
            const CompositeFields<Real>& fields)
        : problem_(problem),
          leaves_(leaves),
          density_(fields.density),
          potential_(fields.solution.potential.span()),
          acceleration_(fields.solution.acceleration.span()),
          solution_(fields.solution),
          derivatives_(leaves, potential_, fields.faces),
          particle_density_(particle_density(problem, leaves)) {
        for (std::size_t level = 0; level < leaves.levels(); ++level)
            widths_.push_back(cell_size(leaves.hierarchy(), level));
    }

    Audit run(double tolerance) {
        const bool floats = potential_floats(leaves_.hierarchy());
        background_ = floats ? static_cast<double>(survey().density) : problem_.background_density;
        const Survey whole = survey();
        mean_source_ = floats ? static_cast<double>(whole.source) : 0;
        largest_potential_ = whole.largest_potential.value;
        const double largest_source =
            leaves_
                .fold_all_leaves<Largest>(
                    [this](Largest& most, const Site& leaf) { most.add(source(leaf)); })
                .value;
        // Adding particles to the gas rounds twice more.
        const double source_epsilon = (problem_.all_particles == 0 ? 8 : 10) * double_epsilon;
        allowed_ = tolerance * largest_source + source_epsilon * whole.gross_source.value;

        Audit audit;
        for (std::size_t level = leaves_.levels(); level-- > 0;) audit.merge(check_level(level));
        if (audit.residual != 0) audit.residual /= largest_source;
        if (floats && whole.potential != 0)
            audit.mean_potential =
                std::abs(static_cast<double>(whole.potential)) / largest_potential_;
        audit.particles = check_particles();
        return audit;
    }

private:
    static constexpr double epsilon = std::numeric_limits<Real>::epsilon();

    double coefficient(std::size_t level) const {
        return 4 * std::numbers::pi * problem_.gravitational_constant *
               (problem_.scale_factors.empty() ? 1 : problem_.scale_factors[level]);
    }

    double density(const Site& leaf) const {
        return density_[leaf.index()] +
               (particle_density_.empty() ? 0 : particle_density_[leaf.index()]);
    }

    double source(const Site& leaf) const {
        return coefficient(leaf.level) * (density(leaf) - background_) - mean_source_;
    }

    Survey survey() const {
        const auto root_cells = static_cast<double>(count_root_cells(leaves_.hierarchy()));
        Survey whole;
        for (std::size_t level = 0; level < leaves_.levels(); ++level) {
            auto part = leaves_.fold_leaves<Survey>(level, [&](Survey& sums, const Site& leaf) {
                sums.density += density(leaf);
                sums.source += source(leaf);
                sums.potential += potential_[leaf.index()];
                sums.gross_source.add(coefficient(level) *
                                      (std::abs(density(leaf)) + std::abs(background_)));
                sums.largest_potential.add(potential_[leaf.index()]);
            });
            const double per_cell = std::ldexp(root_cells, 3 * static_cast<int>(level));
            part.density /= per_cell;
            part.source /= per_cell;
            part.potential /= per_cell;
            whole.merge(part);
        }
        return whole;
    }

    // From the finest level on.
    Audit check_level(std::size_t level) {
        auto means =
            level > 0 ? std::make_unique<ChildMeans>(leaves_, level, averaged_count) : nullptr;
        const auto audit = leaves_.fold_cells<Audit>(level, [&](Audit& found, const Site& site) {
            const double residual =
                leaves_.is_covered(site) ? check_covered(site, found) : check_leaf(site, found);
            if (!means) return;
            for (int axis = 0; axis < 3; ++axis)
                means->add(site, acceleration_[site.index(axis)], axis);
            means->add(site, potential_[site.index()], of_potential);
            means->add(site, residual, of_residual);
        });
        finer_ = std::move(means);
        if (finer_) finer_->deliver();
        return audit;
    }

    double residual_bound(const Site& site, double unit) const {
        const double h = widths_[site.level];
        return allowed_ + residual_round_off * unit * largest_potential_ / (h * h);
    }

    double potential_bound() const { return result_round_off * epsilon * largest_potential_; }

    // These two return the cell's residual.
    double check_leaf(const Site& leaf, Audit& found) const {
        const double h = widths_[leaf.level];
        double flux = 0;
        for (int axis = 0; axis < 3; ++axis) {
            const double lower = derivatives_.outward(leaf, axis, -1);
            const double upper = derivatives_.outward(leaf, axis, 1);
            flux += lower + upper;
            found.acceleration.add(acceleration_[leaf.index(axis)] - (lower - upper) / (2 * h),
                                   potential_bound() / h, leaf.patch);
        }
        const double residual = flux / (h * h) - source(leaf);
        found.residual = worse(found.residual, std::abs(residual));
        found.leaves.add(residual, residual_bound(leaf, epsilon), leaf.patch);
        return residual;
    }

    double check_covered(const Site& site, Audit& found) const {
        found.covered.add(potential_[site.index()] - finer_->of(site, of_potential),
                          potential_bound(), site.patch);
        for (int axis = 0; axis < 3; ++axis)
            found.covered.add(acceleration_[site.index(axis)] - finer_->of(site, axis),
                              potential_bound() / widths_[site.level + 1], site.patch);

        // Fluxes within the cell cancel. The round-off of those through its surface doubles with
        // each finer level, where that of the leaves' residuals grows fourfold.
        const auto doubled = [&site](double unit, std::size_t finest) {
            return unit * static_cast<double>(std::uint64_t{1} << (finest - site.level));
        };
        const double unit = std::max(doubled(epsilon, leaves_.finest_level_within(site.patch)),
                                     doubled(double_epsilon, leaves_.levels() - 1));
        const double average = finer_->of(site, of_residual);
        found.averages.add(average, residual_bound(site, unit), site.patch);
        return average;
    }

    GridSample sample(const CloudPart& part) const {
        GridSample found{part.weight * potential_[part.leaf.index()], {}, part.leaf.level};
        for (int axis = 0; axis < 3; ++axis)
            found.acceleration[axis] =
                part.sign[axis] * part.weight * acceleration_[part.leaf.index(axis)];
        return found;
    }

    Defect check_particles() const {
        Defect own;
        sample_grid(
            problem_, leaves_, [this](const CloudPart& part) { return sample(part); },
            [&](std::size_t particle, const GridSample& grid) {
                const std::size_t number = problem_.first_particle + particle;
                own.add(solution_.particle_potential.data()[particle] - grid.potential,
                        potential_bound(), number);
                for (int axis = 0; axis < 3; ++axis)
                    own.add(solution_.particle_acceleration.data()[3 * particle + axis] -
                                grid.acceleration[axis],
                            potential_bound() / widths_[grid.finest_level], number);
            });
        Defect worst;
        for (const Defect& defect : leaves_.share().ranks().gather(own)) worst.merge(defect);
        return worst;
    }

    const HierarchyProblem& problem_;
    const Leaves& leaves_;
    std::span<const Real> density_;
    std::span<const Real> potential_;
    std::span<const Real> acceleration_;
    const Solution<Real>& solution_;
    Derivatives<Real> derivatives_;
    std::vector<double> particle_density_;
    std::unique_ptr<ChildMeans> finer_;  // of the level that was checked last
    std::vector<double> widths_;         // of each level's cells
    double background_ = 0;
    double mean_source_ = 0;
    double largest_potential_ = 0;
    double allowed_ = 0;  // of a residual, apart from the potential's round-off
};

}  // namespace

template <class Real>
Audit audit_solution(const HierarchyProblem& problem, const Leaves& leaves,
                     const CompositeFields<Real>& fields, double tolerance) {
    return Auditor<Real>(problem, leaves, fields).run(tolerance);
}

template Audit audit_solution(const HierarchyProblem&, const Leaves&, const CompositeFields<float>&,
                              double);
template Audit audit_solution(const HierarchyProblem&, const Leaves&,
                              const CompositeFields<double>&, double);

}  // namespace poisson_gravity::app
