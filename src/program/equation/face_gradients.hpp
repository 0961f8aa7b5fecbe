// The face gradients that the solver returns, and what lies on both sides of a leaf's face.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>

#include "problems/leaves.hpp"
#include "program/equation/ghosted_field.hpp"

namespace poisson_gravity::app {

// The leaves on one side of a face, as means over it.
struct FaceSide {
    double gradient = 0;  // through the face, along its axis
    double potential = 0;
    double distance = 0;  // of their centres from the face
    double steepest = 0;  // the largest FaceGradients::steepest() of any of them
};

template <class Real>
class FaceGradients {
public:
    FaceGradients(const Leaves& leaves, std::span<const Real> own,
                  const GhostedField<Real>& potential)
        : leaves_(leaves), gradients_(leaves.share(), own, face_scalars), potential_(potential) {}

    void fetch() { gradients_.fetch(); }

    // Through the lower face of a box's cell for step = -1, and the upper one for 1.
    double through(const Site& site, int axis, int step) const {
        std::size_t index = 0;
        for (int along = 2; along >= 0; --along)
            index = index * (extent(*site.box, along) + (along == axis ? 1 : 0)) +
                    site.offset(along) + (along == axis && step > 0 ? 1 : 0);
        return gradients_.at(*site.box, count_cell_faces(*site.box, axis) + index);
    }

    // A bound on the mean gradient through any plane across `axis` inside a cell: a field line that
    // crosses the plane passes through the cell's surface too, unless it joins opposite sources.
    double steepest(const Site& site, int axis) const {
        const std::array<double, 3>& h = leaves_.widths(site.depth);
        double flux = 0;
        for (int along = 0; along < 3; ++along)
            for (const int step : {-1, 1})
                flux += std::abs(through(site, along, step)) * h[axis] / h[along];
        return flux;
    }

    // Of a leaf, or of the finer leaves that line one face of a covered cell.
    FaceSide inside(const Site& site, int axis, int step) const {
        if (!site.is_added() && !leaves_.is_covered(site))
            return {through(site, axis, step), potential_.at(*site.box, site.index_in_box()),
                    leaves_.widths(site.depth)[axis] / 2, steepest(site, axis)};
        FaceSide mean;
        for (int octant = 0; octant < 8; ++octant) {
            if ((octant >> axis & 1) != (step > 0 ? 1 : 0)) continue;
            const FaceSide quarter = inside(leaves_.child(site, octant), axis, step);
            mean.gradient += quarter.gradient / 4;
            mean.potential += quarter.potential / 4;
            mean.distance += quarter.distance / 4;
            mean.steepest = std::max(mean.steepest, quarter.steepest);
        }
        return mean;
    }

    // Empty at a face of the domain, and beside a coarser leaf, whose own face holds this one.
    std::optional<FaceSide> outside(const Site& leaf, int axis, int step) const {
        const std::optional<Site> next = leaves_.beside(leaf, axis, step);
        if (!next || (next->is_added() && !leaves_.is_covered(*next))) return std::nullopt;
        return inside(*next, axis, -step);
    }

private:
    const Leaves& leaves_;
    GhostedField<Real> gradients_;
    const GhostedField<Real>& potential_;
};

}  // namespace poisson_gravity::app
