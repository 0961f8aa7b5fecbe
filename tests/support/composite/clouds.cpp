#include "support/composite/clouds.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace poisson_gravity::test {
namespace {

// Of a cell `step` from the holder, whose centre lies `offset` widths below the particle.
double cloud_weight(Deposit deposit, int step, double offset) {
    const double distance = std::abs(offset);
    if (deposit == Deposit::ngp) return step == 0 ? 1 : 0;
    if (deposit == Deposit::cic) return std::max(0.0, 1 - distance);
    return distance < 0.5 ? 0.75 - distance * distance : std::pow(1.5 - distance, 2) / 2;
}

// A cell owns its lower face, and the caller's last one its upper face too.
Cloud cloud_within(const Leaves& leaves, const Scene& scene, const std::array<int, 6>& margins,
                   std::size_t particle, int level) {
    Cloud cloud{{level, {}}, {}};
    for (int axis = 0; axis < 3; ++axis) {
        const std::int64_t end = leaves.cells_along(axis, 0) - margins[2 * axis + 1];
        double position = scene.particle_position[axis][particle] / leaves.width(0);
        if (leaves.face(axis, 1) == GravityFace::periodic)
            position -= double(end) * std::floor(position / double(end));
        position = std::ldexp(position + margins[2 * axis], level);
        const std::int64_t cell = std::min(std::int64_t(position), (end << level) - 1);
        cloud.holder.at[axis] = cell;
        for (const int step : {-1, 0, 1})
            cloud.weights[axis][step + 1] =
                cloud_weight(scene.config.deposit, step, position - (double(cell + step) + 0.5));
    }
    return cloud;
}

bool is_covered(const Leaves& leaves, const MeshCell& cell) {
    const std::optional<std::size_t> index = leaves.find(leaves.folded(cell));
    return index && leaves.covered(*index);
}

MeshCell first_of_patch(MeshCell cell) {
    for (std::int64_t& at : cell.at) at &= ~std::int64_t{7};
    return cell;
}

void spread(const Leaves& leaves, const MeshCell& cell, double weight, std::vector<Share>& shares) {
    const std::optional<std::size_t> index = leaves.find(cell);
    if (!index)
        spread(leaves, cell.parent(), weight, shares);
    else if (!leaves.covered(*index))
        shares.push_back({*index, weight});
    else
        for (int octant = 0; octant < 8; ++octant)
            spread(leaves, cell.child(octant), weight / 8, shares);
}

// Of a part of a TSC cloud that lies in a lacking cell.
void hand_down(const Leaves& leaves, const MeshCell& lacking, double weight,
               std::vector<Share>& shares) {
    for (int corner = 0; corner < 8; ++corner) {
        MeshCell aim = lacking.parent();
        double share = weight;
        for (int axis = 0; axis < 3; ++axis) {
            const bool is_beside = (corner >> axis & 1) != 0;
            if (is_beside) aim = aim.moved(axis, lacking.at[axis] % 2 == 0 ? -1 : 1);
            share *= is_beside ? 0.25 : 0.75;
        }
        spread(leaves, is_covered(leaves, aim) ? lacking.parent() : leaves.folded(aim), share,
               shares);
    }
}

}  // namespace

Cloud cloud_on(const PaddedScene& mesh, std::size_t particle, int level) {
    return cloud_within(mesh.leaves, mesh.scene, mesh.margins, particle, level);
}

PlacedCloud placed_cloud(const PaddedScene& mesh, std::size_t particle) {
    const Leaves& leaves = mesh.leaves;
    MeshCell heaviest{};
    for (int level = 0;; ++level) {
        const Cloud cloud = cloud_on(mesh, particle, level);
        const MeshCell home = leaves.find(cloud.holder) ? cloud.holder : heaviest.child(0);
        double most = 0;
        cloud.for_each_cell([&](const MeshCell& cell, double weight) {
            // Beyond a face, it has a twin inside with at least its weight.
            if (weight <= most || !leaves.find(cell) || !mesh.is_callers(leaves.folded(cell)) ||
                !is_covered(leaves, cell))
                return;
            most = weight;
            heaviest = cell;
        });
        if (most == 0) return {cloud, first_of_patch(home)};
    }
}

std::vector<double> deposit_of(const PaddedScene& mesh) {
    const Leaves& leaves = mesh.leaves;
    std::vector<double> density(leaves.size());
    for (std::size_t particle = 0; particle < mesh.scene.particle_mass.size(); ++particle) {
        std::vector<Share> shares;
        placed_cloud(mesh, particle).for_each_cell([&](const MeshCell& wanted, double weight) {
            const MeshCell cell = leaves.folded(wanted);
            if (mesh.scene.config.deposit == Deposit::tsc && !leaves.find(cell))
                hand_down(leaves, cell, weight, shares);
            else
                spread(leaves, cell, weight, shares);
        });
        for (const Share& share : shares)
            density[share.index] += mesh.scene.particle_mass[particle] * share.weight /
                                    std::pow(leaves.width(leaves.cell(share.index).level), 3);
    }
    return density;
}

double coefficient_of(const Scene& scene, int level) {
    return 4 * std::numbers::pi * scene.gravitational_constant *
           (scene.scale_factors.empty() ? 1 : scene.scale_factors[level]);
}

Source::Source(const PaddedScene& mesh) : total(mesh.leaves.size()), gas(total) {
    const Leaves& leaves = mesh.leaves;
    const Scene& scene = mesh.scene;
    std::vector<double> density = deposit_of(mesh);
    for (const std::size_t index : leaves.indices()) density[index] += scene.density[index];
    const double background = leaves.floats() ? leaves.mean(density) : scene.background_density;
    for (const std::size_t index : leaves.indices()) {
        const double coefficient = coefficient_of(scene, leaves.cell(index).level);
        total[index] = coefficient * (density[index] - background);
        gas[index] = coefficient * (scene.density[index] - background);
        largest_term = std::max(largest_term, std::abs(total[index]));
    }
    const double mean = leaves.floats() ? leaves.mean(total) : 0;
    for (const std::size_t index : leaves.indices()) {
        total[index] -= mean;
        gas[index] -= mean;
    }
}

std::vector<Share> cloud_of(const Leaves& leaves, const Scene& scene, std::size_t particle) {
    Cloud cloud = cloud_within(leaves, scene, {}, particle, 0);
    while (is_covered(leaves, cloud.holder))
        cloud = cloud_within(leaves, scene, {}, particle, cloud.holder.level + 1);
    std::vector<Share> shares;
    cloud.for_each_cell([&](const MeshCell& cell, double weight) {
        spread(leaves, leaves.folded(cell), weight, shares);
    });
    return shares;
}

}  // namespace poisson_gravity::test
