#include "src/library/analysis/surrounded_potential.hpp"

#include "CPU_Solver/team/team.hpp"
#include "src/library/analysis/smooth_potential.hpp"

namespace poisson_gravity::detail {

template <class Real>
SurroundedPotential<Real>::SurroundedPotential(const Hierarchy& hierarchy, const HostMesh& given,
                                               const HierarchyConfig& config,
                                               const HierarchyFields<Real>& fields,
                                               const std::vector<BoxFields<Real>>& solved)
    : wide_(surrounded(hierarchy, given)),
      mesh_(wide_.hierarchy, config),
      added_boxes_(mesh_.boxes.size() - solved.size()) {
    solve(config, fields, solved);
    cpu::with_team(given.threads, [&] { join(given, solved); });
}

template <class Real>
void SurroundedPotential<Real>::solve(HierarchyConfig config, const HierarchyFields<Real>& fields,
                                      const std::vector<BoxFields<Real>>& solved) {
    std::size_t cells = 0, most_empty = 0;
    for (std::size_t box = 0; box < mesh_.boxes.size(); ++box) {
        const auto size = std::size_t(mesh_.boxes[box].cells.size());
        cells += size;
        if (box < added_boxes_) most_empty = std::max(most_empty, size);
    }
    potential_.resize(cells);
    const std::vector<Real> empty(most_empty,
                                  fields.plain_source ? 0 : Real(fields.background_density));
    Real* next = potential_.data();
    for (std::size_t box = 0; box < mesh_.boxes.size(); ++box) {
        boxes_.push_back({{empty.data()}, {next}});
        if (box >= added_boxes_) boxes_.back().density = solved[box - added_boxes_].density;
        next += mesh_.boxes[box].cells.size();
    }
    std::vector<double> scale_factors(wide_.hierarchy.boxes.size(), 1);
    for (std::size_t level = 0; level < scale_factors.size() && fields.scale_factors; ++level)
        scale_factors[level] = fields.scale_factors[level - std::min(level, wide_.added_levels)];

    config.solver.scheme = Scheme::composite;
    // A closed axis limits the added levels, so the faces are near. Only a plan for particles
    // tells them where in a root cell the mass lies.
    const bool is_closed =
        !(is_open(mesh_.faces, 0) && is_open(mesh_.faces, 1) && is_open(mesh_.faces, 2));
    config.max_particles = std::max<std::size_t>(fields.particles.count, is_closed);
    HierarchyPlan<Real> plan(wide_.hierarchy, config);
    plan.submit({.gravitational_constant = fields.gravitational_constant,
                 .scale_factors = scale_factors.data(),
                 .background_density = fields.background_density,
                 .particles = fields.particles,
                 .boxes = boxes_.data(),
                 .plain_source = fields.plain_source,
                 .tolerance = fields.tolerance});
    plan.wait();
}

// The two solves differ by a small and smooth error. The domain keeps the given potential, and the
// space around it takes that difference on the faces, which fades outwards.
template <class Real>
void SurroundedPotential<Real>::join(const HostMesh& given,
                                     const std::vector<BoxFields<Real>>& solved) {
    const std::vector<BoxFields<Real>> differences(boxes_.begin() + added_boxes_, boxes_.end());
    for (std::size_t box = 0; box < solved.size(); ++box) {
        const CellBox& cells = given.boxes[box].cells;
        const CellView<Real> own = cell_view(solved[box].potential, cells);
        const CellView<Real> other = cell_view(differences[box].potential, cells);
        for_each_cell(
            cells, [&](auto i, auto j, auto k) { other(i, j, k) = own(i, j, k) - other(i, j, k); });
        boxes_[added_boxes_ + box].potential = solved[box].potential;
    }
    const SmoothPotential difference(given, differences, centre_of(given));
    // A plane's or a line's potential has no natural zero.
    const double constant =
        difference.open_axes() < 3 ? difference.near(centre_of(given)).value : 0;

#pragma omp parallel for num_threads(given.threads) schedule(dynamic)
    for (std::size_t box = 0; box < added_boxes_; ++box) {
        const LevelBox& added = mesh_.boxes[box];
        const CellView<Real> potential = cell_view(boxes_[box].potential, added.cells);
        const double width = std::ldexp(1, -added.level);
        for_each_cell(added.cells, [&](auto i, auto j, auto k) {
            Vector3 centre{i + 0.5, j + 0.5, k + 0.5};
            for (int axis = 0; axis < 3; ++axis)
                centre[axis] =
                    mesh_.domain.origin[axis] +
                    (centre[axis] + added.cells.first[axis]) * width * mesh_.domain.widths[axis];
            const SmoothPotential::Ray ray = difference.ray_to(centre);
            if (ray.stretch == 1) return;  // the cell is covered
            potential(i, j, k) +=
                Real(constant + (difference.near(ray.on_face).value - constant) / ray.stretch);
        });
    }
}

template class SurroundedPotential<float>;
template class SurroundedPotential<double>;

}  // namespace poisson_gravity::detail
