#include "program/equation/audit.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "program/equation/derivatives.hpp"
#include "program/equation/face_gradients.hpp"
#include "program/equation/source.hpp"
#include "program/equation/tiles.hpp"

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
// The most that the polish changes the acceleration, in units of its tile's roughness. It has no
// derivation, and is fitted to rough gas and particles beside edges.
constexpr double polish_size = 1;
// The same for the potential, over the cell's width: the change fades within so many cells.
constexpr double polish_depth = 4;

template <class Real>
class Auditor {
public:
    Auditor(const HierarchyProblem& problem, const Leaves& leaves,
            const CompositeFields<Real>& fields, double tolerance)
        : problem_(problem),
          leaves_(leaves),
          share_(leaves.share()),
          solution_(fields.solution),
          source_(problem, leaves, fields.density),
          own_residuals_(share_.own_size(cell_scalars)),
          residuals_(share_, own_residuals_, cell_scalars),
          potential_(share_, solution_.potential.span(), cell_scalars),
          acceleration_(share_, solution_.acceleration.span(), cell_vectors),
          derivatives_(leaves, potential_, fields.faces, problem.config.discretisation),
          gradients_(leaves, solution_.face_gradient.span(), potential_),
          tiles_(leaves, problem.config.discretisation),
          largest_potential_(
              largest_in_leaves(leaves, [this](const Site& leaf) { return phi(leaf); })),
          largest_gradient_(
              worst_of_ranks(share_.ranks(), largest_value(solution_.face_gradient.span()))),
          allowed_(tolerance * source_.largest() + source_.round_off()) {}

    Audit run() {
        Audit audit;
        for (std::size_t level = leaves_.levels(); level-- > 0;) audit.merge(check_level(level));
        tiles_.complete();
        audit.merge(leaves_.fold_all_leaves<Audit>([this](Audit& found, const Site& leaf) {
            if (tiles_.has(leaf.block)) check_polish(leaf, found);
        }));
        if (audit.residual != 0) audit.residual /= source_.largest();
        if (potential_floats(leaves_.hierarchy()) && largest_potential_ != 0)
            audit.mean_potential =
                std::abs(volume_mean(leaves_, [this](const Site& leaf) { return phi(leaf); })) /
                largest_potential_;
        check_particles(audit);
        return audit;
    }

private:
    static constexpr double epsilon = std::numeric_limits<Real>::epsilon();

    // The potential, the acceleration's three components, and the residual.
    using CellResults = std::array<double, 5>;

    double phi(const Site& site) const { return potential_.at(*site.box, site.index_in_box()); }
    double pull(const Site& site, int axis) const {
        return acceleration_.at(*site.box, site.index_in_box(axis));
    }
    double narrowest(std::size_t depth) const { return std::ranges::min(leaves_.widths(depth)); }

    // Finer levels come first, since covered cells average their residuals.
    Audit check_level(std::size_t level) {
        const auto check_cells = [&] {
            return leaves_.fold_cells<Audit>(level, [this](Audit& found, const Site& site) {
                own_residuals_[site.index()] = leaves_.is_covered(site) ? check_covered(site, found)
                                               : leaves_.fills_blocks() ? check_leaf(site, found)
                                                                        : check_fluxes(site, found);
            });
        };
        if (share_.ranks().size() > 1) {
            has_ghosts_ = false;
            check_cells();
            residuals_.fetch();
            potential_.fetch();
            acceleration_.fetch();
            gradients_.fetch();
        }
        has_ghosts_ = true;
        return check_cells();
    }

    double potential_bound() const { return result_round_off * epsilon * largest_potential_; }

    double residual_bound(const Site& site, double unit) const {
        const double h = narrowest(site.depth);
        return allowed_ + residual_round_off * unit * largest_potential_ / (h * h);
    }

    // Fluxes within a cell cancel. The round-off of those through its surface doubles with each
    // finer depth, where that of the finest cells' residuals grows fourfold.
    static double doubled(double unit, const Site& site, std::size_t finest) {
        return unit * static_cast<double>(std::uint64_t{1} << (finest - site.depth));
    }

    // The solver differences a potential in double, and rounds each mean of finer faces again.
    double gradient_bound(const Site& leaf) const {
        const std::size_t finest = leaves_.finest_depth_within(*leaf.box) + 1;
        return static_cast<double>(finest - leaf.depth + 1) * epsilon * largest_gradient_ +
               result_round_off * doubled(double_epsilon, leaf, finest) * largest_potential_ /
                   narrowest(leaf.depth);
    }

    double record_residual(const Site& leaf, double laplacian, double bound, Audit& found) const {
        const double residual = laplacian - source_(leaf);
        found.residual = worse(found.residual, std::abs(residual));
        found.leaves.add(residual, bound, leaf.box->number);
        ++found.coverage.leaves;
        return residual;
    }

    // The potential's derivatives through the lower and the upper face.
    std::array<double, 2> slopes(const Site& leaf, int axis) const {
        if (!leaves_.fills_blocks())
            return {gradients_.through(leaf, axis, -1), gradients_.through(leaf, axis, 1)};
        const double h = leaves_.widths(leaf.depth)[axis];
        return {-derivatives_.outward(leaf, axis, -1) / h, derivatives_.outward(leaf, axis, 1) / h};
    }

    // Of the acceleration's difference from minus the mean of those, without a polish.
    double plain_bound(const Site& leaf, int axis) const {
        const double h = leaves_.widths(leaf.depth)[axis];
        if (leaves_.fills_blocks()) return potential_bound() / h;
        // The mean of added cells also has the faces between them, which are not returned.
        return 2 * gradient_bound(leaf) +
               (leaves_.is_refined(leaf) ? gradients_.steepest(leaf, axis) + allowed_ * h : 0);
    }

    // Checks the acceleration, unless it is polished. Returns the Laplacian.
    double check_slopes(const Site& leaf, Audit& found) {
        const std::array<double, 3>& h = leaves_.widths(leaf.depth);
        double laplacian = 0;
        double curvature = source_.of_particles(leaf) + residual_bound(leaf, epsilon);
        for (int axis = 0; axis < 3; ++axis) {
            const auto [lower, upper] = slopes(leaf, axis);
            laplacian += (upper - lower) / h[axis];
            curvature = std::max(curvature, std::abs(upper - lower) / h[axis]);
            if (!tiles_.has(leaf.block))
                found.acceleration.add(pull(leaf, axis) + (lower + upper) / 2,
                                       plain_bound(leaf, axis), leaf.box->number);
        }
        if (has_ghosts_) tiles_.add_roughness(leaf, curvature * std::ranges::max(h));
        return laplacian;
    }

    double polish_bound(std::uint32_t block) const { return polish_size * tiles_.roughness(block); }

    // The polished acceleration lies near the plain one. It is also the central difference of one
    // potential in each block, so it has no curl there.
    void check_polish(const Site& leaf, Audit& found) const {
        ++found.coverage.polished_leaves;
        const std::array<double, 3>& h = leaves_.widths(leaf.depth);
        const double change = polish_bound(leaf.block);
        for (int axis = 0; axis < 3; ++axis) {
            const auto [lower, upper] = slopes(leaf, axis);
            found.polish.add(pull(leaf, axis) + (lower + upper) / 2,
                             plain_bound(leaf, axis) + change, leaf.box->number);
            const int next = (axis + 1) % 3;
            const std::optional<double> first = pull_rise(leaf, axis, next);
            const std::optional<double> second = pull_rise(leaf, next, axis);
            // Each of the four terms has the round-off of an acceleration.
            if (first && second)
                found.curl.add(*first * h[axis] - *second * h[next],
                               4 * (potential_bound() + epsilon * change * std::ranges::max(h)),
                               leaf.box->number);
        }
    }

    // Between a leaf's two neighbours, if they are the solver's leaves in its box and its block.
    std::optional<double> pull_rise(const Site& leaf, int component, int axis) const {
        double rise = 0;
        for (const int step : {-1, 1}) {
            const std::optional<Site> next = leaves_.beside(leaf, axis, step);
            if (!next || next->box != leaf.box || next->block != leaf.block ||
                next->cell[axis] != leaf.cell[axis] + step || leaves_.is_refined(*next))
                return std::nullopt;
            rise += step * pull(*next, component);
        }
        return rise;
    }

    // The equation itself, where the boxes hold every cell that it reads. Returns the residual.
    double check_leaf(const Site& leaf, Audit& found) {
        return record_residual(leaf, check_slopes(leaf, found), residual_bound(leaf, epsilon),
                               found);
    }

    // Gauss's law, from the returned face gradients. Returns the residual.
    double check_fluxes(const Site& leaf, Audit& found) {
        const bool is_mean = leaves_.is_refined(leaf);
        const double laplacian = check_slopes(leaf, found);
        bool is_exact = true;
        for (int axis = 0; axis < 3; ++axis)
            for (const int step : {-1, 1}) is_exact &= check_face(leaf, axis, step, found);
        found.coverage.loose_leaves += is_exact ? 0 : 1;
        const double unit =
            is_mean ? doubled(double_epsilon, leaf, leaves_.finest_depth()) : double_epsilon;
        return record_residual(
            leaf, laplacian,
            residual_bound(leaf, unit) + 6 * gradient_bound(leaf) / narrowest(leaf.depth), found);
    }

    // Ties a face's gradient to the one on its other side, and to the potential. Returns whether
    // that tie is exact.
    bool check_face(const Site& leaf, int axis, int step, Audit& found) const {
        const std::size_t box = leaf.box->number;
        const FaceSide inside = gradients_.inside(leaf, axis, step);
        std::optional<FaceSide> outside = gradients_.outside(leaf, axis, step);
        if (derivatives_.is_wall(leaf, axis, step)) {
            if (leaves_.face(axis, step) == GravityFace::mirror) {
                found.continuity.add(inside.gradient, gradient_bound(leaf), box);
                return true;
            }
            outside = {inside.gradient, derivatives_.wall_value(leaf, axis, step), 0, 0};
        }
        if (outside)
            found.continuity.add(inside.gradient - outside->gradient, gradient_bound(leaf), box);

        const double rise = derivatives_.outward(leaf, axis, step);
        if (!std::isnan(rise)) {
            found.gradients.add(step * inside.gradient * 2 * inside.distance - rise,
                                potential_bound(), box);
            return true;
        }
        // The rise between two means is an average of gradients through the planes between them.
        if (outside) {
            const double distance = inside.distance + outside->distance;
            const double steepest =
                std::max(inside.steepest, outside->steepest) + allowed_ * distance;
            found.gradients.add(
                step * inside.gradient * distance - (outside->potential - inside.potential),
                potential_bound() + steepest * distance, box);
        }
        return false;
    }

    // Of the next cells down that boxes hold.
    CellResults mean_of_children(const Site& covered) const {
        CellResults mean{};
        for (int octant = 0; octant < 8; ++octant) {
            const Site child = leaves_.child(covered, octant);
            const CellResults results =
                child.is_added()
                    ? mean_of_children(child)
                    : CellResults{phi(child), pull(child, 0), pull(child, 1), pull(child, 2),
                                  residuals_.at(*child.box, child.index_in_box())};
            for (std::size_t at = 0; at < mean.size(); ++at) mean[at] += results[at] / 8;
        }
        return mean;
    }

    // Returns the average of the leaves' residuals.
    double check_covered(const Site& site, Audit& found) const {
        const std::size_t box = site.box->number;
        const CellResults mean = mean_of_children(site);
        found.covered.add(phi(site) - mean.front(), potential_bound(), box);
        for (int axis = 0; axis < 3; ++axis)
            found.covered.add(pull(site, axis) - mean[1 + axis],
                              potential_bound() / leaves_.widths(site.depth + 1)[axis], box);
        const double unit = std::max(doubled(epsilon, site, leaves_.finest_depth_within(*site.box)),
                                     doubled(double_epsilon, site, leaves_.finest_depth()));
        found.averages.add(mean.back(), residual_bound(site, unit), box);
        return mean.back();
    }

    GridSample sample(const CloudPart& part) const {
        GridSample found{part.weight * phi(part.leaf), {}, part.depth, part.is_in_added_cell()};
        for (int axis = 0; axis < 3; ++axis)
            found.acceleration[axis] = part.sign[axis] * part.weight * pull(part.leaf, axis);
        if (!tiles_.has(part.home)) return found;
        // Both the tile and the leaf are polished. A coarser leaf's centre lies a quarter of its
        // width from the tile's cell.
        const std::array<double, 3>& h = leaves_.widths(part.depth);
        const double change = std::abs(part.weight) * polish_bound(part.home);
        found.acceleration_slack = (part.is_at_home ? epsilon : 2) * change;
        found.potential_slack = polish_depth * change * std::ranges::max(h);
        for (int axis = 0; axis < 3 && part.is_coarser; ++axis)
            found.potential_slack += std::abs(found.acceleration[axis]) * h[axis] / 4;
        return found;
    }

    void check_particles(Audit& audit) const {
        Audit own;
        sample_grid(
            problem_, leaves_, [this](const CloudPart& part) { return sample(part); },
            [&](std::size_t particle, const GridSample& grid) {
                if (grid.reads_added_cells) {
                    ++own.coverage.unchecked_particles;
                    return;
                }
                const std::size_t number = problem_.first_particle + particle;
                own.particles.add(solution_.particle_potential.data()[particle] - grid.potential,
                                  potential_bound() + grid.potential_slack, number);
                for (int axis = 0; axis < 3; ++axis)
                    own.particles.add(solution_.particle_acceleration.data()[3 * particle + axis] -
                                          grid.acceleration[axis],
                                      potential_bound() / leaves_.widths(grid.finest_depth)[axis] +
                                          grid.acceleration_slack,
                                      number);
            });
        for (const Audit& of_rank : share_.ranks().gather(own)) audit.merge(of_rank);
    }

    const HierarchyProblem& problem_;
    const Leaves& leaves_;
    const Share& share_;
    const Solution<Real>& solution_;
    Source<Real> source_;
    std::vector<double> own_residuals_;
    GhostedField<double> residuals_;
    GhostedField<Real> potential_;
    GhostedField<Real> acceleration_;
    Derivatives<Real> derivatives_;
    FaceGradients<Real> gradients_;
    Tiles tiles_;
    bool has_ghosts_ = false;  // of the level that is being checked
    double largest_potential_;
    double largest_gradient_;
    double allowed_;  // of a residual, apart from the round-off of the results
};

}  // namespace

template <class Real>
Audit audit_solution(const HierarchyProblem& problem, const Leaves& leaves,
                     const CompositeFields<Real>& fields, double tolerance) {
    return Auditor<Real>(problem, leaves, fields, tolerance).run();
}

template Audit audit_solution(const HierarchyProblem&, const Leaves&, const CompositeFields<float>&,
                              double);
template Audit audit_solution(const HierarchyProblem&, const Leaves&,
                              const CompositeFields<double>&, double);

}  // namespace poisson_gravity::app
