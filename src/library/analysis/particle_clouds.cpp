// What follows from the clouds that the composite solve gives its particles.
#include <cmath>
#include <limits>

#include "CPU_Solver/team/team.hpp"
#include "detail/passes/composite/placement.hpp"
#include "poisson_gravity/analysis.hpp"
#include "src/library/analysis/fill_gaps.hpp"
#include "src/library/analysis/host_mesh.hpp"
#include "src/library/grid_plan.hpp"
#include "src/library/settings.hpp"

namespace poisson_gravity {
namespace detail {
namespace {

Clouds checked_clouds(const HostMesh& mesh, const BlockTree& tree, const Particles& particles,
                      Deposit deposit) {
    validate_deposit(deposit);
    require(particles.count == 0 ||
                (particles.mass != nullptr && std::ranges::count(particles.position, nullptr) == 0),
            "particles need a mass and three positions");
    const Clouds clouds{particles, deposit, mesh.faces, tree};
    for (std::size_t particle = 0; particle < particles.count; ++particle)
        require(
            std::isfinite(particles.mass[particle]) && !std::isnan(clouds.position_of(particle)[0]),
            "particle ", particle, " is not finite, or lies outside the domain");
    return clouds;
}

// Of a unit mass in a root cell with G = 1, up to two cells away: [z][y][x].
std::array<double, directions> lattice_potential(const Vector3& widths) {
    const auto [x, y, z] = shortness(widths);
    Execution alone;
    alone.threads = 1;
    GridPlan<double> plan({3, 3, 3}, {1 / x, 1 / y, 1 / z}, all_faces(GravityFace::open), false,
                          alone);
    const std::array<double, directions> density{1 / (widths[0] * widths[1] * widths[2])};
    std::array<double, directions> potential{};
    plan.solve({1, least_of(widths), density.data(), {1, 3, 9}, potential.data()});
    return potential;
}

// Along one axis, the weight of all pairs of a cloud's cells that lie 0, 1 and 2 apart.
std::array<double, 3> pair_weights(const std::array<double, 3>& weights) {
    const auto [low, own, high] = weights;
    return {low * low + own * own + high * high, 2 * own * (low + high), 2 * low * high};
}

}  // namespace
}  // namespace detail

void own_potential(const Hierarchy& hierarchy, const HierarchyConfig& config,
                   const Particles& particles, double gravitational_constant, double* potential) {
    using namespace detail;
    require(potential != nullptr || particles.count == 0, "potential is null");
    require(std::isfinite(gravitational_constant), "gravitational_constant is not finite");
    const HostMesh mesh(hierarchy, config);
    const BlockLevels blocks = mesh.solver_blocks();
    const Clouds clouds = checked_clouds(mesh, blocks.tree(), particles, config.deposit);
    const std::array lattice = lattice_potential(mesh.domain.widths);
    cpu::with_team(mesh.threads, [&] {
#pragma omp parallel for num_threads(mesh.threads)
        for (std::size_t particle = 0; particle < particles.count; ++particle) {
            const Cloud cloud = place(clouds, clouds.locate(particle)).cloud;
            const std::array pairs{pair_weights(cloud.weights[0]), pair_weights(cloud.weights[1]),
                                   pair_weights(cloud.weights[2])};
            double well = 0;
            for (int apart = 0; apart < directions; ++apart) {
                const auto [i, j, k] = cell_of<3>(apart);
                well += pairs[0][i] * pairs[1][j] * pairs[2][k] * lattice[apart];
            }
            potential[particle] =
                gravitational_constant * particles.mass[particle] * std::ldexp(well, cloud.level);
        }
    });
}

template <class Real>
void add_softened(const Hierarchy& hierarchy, const HierarchyConfig& config,
                  const Particles& particles, std::size_t deepest_level,
                  const BoxView<Real>* density) {
    using namespace detail;
    const HostMesh mesh(hierarchy, config);
    require_views("density", density, mesh.boxes.size(),
                  [&](std::size_t box) { return density[box]; });
    const BlockLevels blocks = mesh.solver_blocks();
    const BlockTree tree = blocks.tree();
    Clouds clouds = checked_clouds(mesh, tree, particles, config.deposit);
    if (deepest_level < mesh.block_level.size())
        clouds.tree.finest = std::min(tree.finest, mesh.block_level[deepest_level]);

    const auto [x, y, z] = mesh.domain.widths;
    CellValues added(blocks.first(clouds.tree.finest + 1) * block_cells);
    added.resize(blocks.blocks() * block_cells, std::numeric_limits<double>::quiet_NaN());
    for (std::size_t particle = 0; particle < particles.count; ++particle) {
        const double in_root_cell = particles.mass[particle] / (x * y * z);
        for_each_deposit(clouds, place(clouds, clouds.locate(particle)).cloud,
                         [&](BlockTree::Node node, const Corner& cell, double weight) {
                             added[cell_number(tree, node, cell)] +=
                                 std::ldexp(weight * in_root_cell, 3 * node.level);
                         });
    }
    fill_gaps(blocks, added.data());

    for (std::size_t number = 0; number < mesh.boxes.size(); ++number) {
        const LevelBox& box = mesh.boxes[number];
        const CellView<Real> view = cell_view(density[number], box.cells);
        for_each_cell(tree, box.level, box.cells, [&](std::size_t cell, auto i, auto j, auto k) {
            view(i, j, k) += Real(added[cell]);
        });
    }
}

template void add_softened(const Hierarchy&, const HierarchyConfig&, const Particles&, std::size_t,
                           const BoxView<float>*);
template void add_softened(const Hierarchy&, const HierarchyConfig&, const Particles&, std::size_t,
                           const BoxView<double>*);

}  // namespace poisson_gravity
