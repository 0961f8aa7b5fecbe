// The built-in batches, whose potential is known. A patch depends on its number alone.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "problems/batch_data.hpp"

namespace poisson_gravity::app {

// Cells that share their centre with the patch.
struct Cube {
    int side;
    double spacing;

    double coordinate(int index) const { return (index - 0.5 * (side - 1)) * spacing; }
};

class AnalyticProblem {
public:
    virtual ~AnalyticProblem() = default;

    // There is fluid if the geometry allows a kick.
    const BatchSettings& settings() const { return settings_; }

    // Fills the patches of data.range, on all threads.
    template <class Real>
    void fill(BatchData<Real>& data) const;

    // The values at the cell centres, in the order z, y, x.
    virtual std::vector<double> density(std::size_t patch, Cube cube) const = 0;
    virtual std::vector<double> potential(std::size_t patch, Cube cube) const = 0;

    // No correct solve is further than this from the potential, relatively, in any own cell.
    virtual double discretisation_bound() const = 0;

protected:
    AnalyticProblem(PatchGeometry geometry, double cell_size, double gravitational_constant);

private:
    BatchSettings settings_;
};

// How far each patch lies beyond the one before it along z, in cells.
inline constexpr double patch_shift = 0.09;

// A density cusp at the centre of patch 0.
std::unique_ptr<AnalyticProblem> make_power_law(PatchGeometry geometry);

// Plummer spheres in and around a patch of unit width, so a larger patch size is a finer grid.
std::unique_ptr<AnalyticProblem> make_clumps(PatchGeometry geometry);

}  // namespace poisson_gravity::app
