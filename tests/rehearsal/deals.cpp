// What the same mesh costs in messages, if ranks have a cube of each level or a balanced share.
#include <algorithm>

#include "problems/nested.hpp"
#include "rehearsal/rehearsal.hpp"
#include "support/ranks/division_cost.hpp"
#include "support/ranks/thread_ranks.hpp"

namespace poisson_gravity::test {
namespace {

// Of the rank that sends the most in an exact cycle.
Messages busiest_cycle(const std::vector<Hierarchy>& shares) {
    HierarchyConfig config = config_on_gpu();
    config.execution = {};
    config.execution.threads = 1;
    config.solver.composite = {.tolerance = 0, .max_cycles = 1};
    std::vector<Messages> sent(shares.size());
    on_ranks(int(shares.size()), [&](int rank, const Connect& connect) {
        HierarchyPlan<double> plan(shares[rank], config, connect());
        Array<double> density(shares[rank].patches() * 512), potential(density.size());
        app::fill_nested_density<double>(shares[rank], density.span());
        plan.submit({.density = density.data(), .potential = potential.data()});
        plan.wait();
        sent[rank] = plan.communication().cycle;
    });
    return std::ranges::max(sent, {}, &Messages::bytes);
}

Hierarchy cubes_of(int rank, int ranks_along_side, int patches_along_cube) {
    const auto cell_of = [](int number, int side) {
        return std::array{number % side, number / side % side, number / (side * side)};
    };
    const int root = 8 * patches_along_cube * ranks_along_side;
    Hierarchy own{.root_cells = {root, root, root},
                  .root_cell_size = 1.0 / root,
                  .levels = {},
                  .gravity_faces = all_faces(GravityFace::open)};
    for (int level = 0; level <= refined_levels; ++level) {
        std::vector<Corner>& corners = own.levels.emplace_back();
        for (int patch = 0; patch < cubed(patches_along_cube); ++patch) {
            Corner& corner = corners.emplace_back();
            for (int axis = 0; axis < 3; ++axis)
                corner[axis] = ((root << level) - root) / 2 +
                               8 * (cell_of(rank, ranks_along_side)[axis] * patches_along_cube +
                                    cell_of(patch, patches_along_cube)[axis]);
        }
    }
    return own;
}

}  // namespace

std::vector<Hierarchy> concentric_shares(int side, int patches_along_cube, Dealing deal) {
    if (deal == Dealing::balanced)
        return balanced_shares(cubes_of(0, 1, side * patches_along_cube), cubed(side));
    std::vector<Hierarchy> cubes(cubed(side));
    for (int rank = 0; rank < cubed(side); ++rank)
        cubes[rank] = cubes_of(rank, side, patches_along_cube);
    return cubes;
}

Figures compare_deals() {
    Figures all;
    for (const int side : {2, 4}) {
        for (const Dealing deal : {Dealing::cubes, Dealing::balanced}) {
            const std::vector<Hierarchy> shares = concentric_shares(side, 8, deal);
            const Messages sent = busiest_cycle(shares);
            all.push_back({{"ranks", cubed(side)},
                           {"deal", name_of(deal)},
                           {"patches_a_rank", shares[0].patches()},
                           {"cycle_messages", sent.count},
                           {"cycle_mb", 1e-6 * double(sent.bytes)}});
        }
    }
    return all;
}

}  // namespace poisson_gravity::test
