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

}  // namespace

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

Figures compare_deals() {
    constexpr int patches_along_cube = 8;
    Figures all;
    for (const int side : {2, 4}) {
        std::vector<Hierarchy> cubes(cubed(side));
        for (int rank = 0; rank < cubed(side); ++rank)
            cubes[rank] = cubes_of(rank, side, patches_along_cube);
        const Hierarchy whole = cubes_of(0, 1, side * patches_along_cube);
        for (const bool is_balanced : {false, true}) {
            const Messages sent =
                busiest_cycle(is_balanced ? balanced_shares(whole, cubed(side)) : cubes);
            all.push_back({{"ranks", cubed(side)},
                           {"deal", is_balanced ? "balance_patches" : "cubes"},
                           {"patches_a_rank", cubes[0].patches()},
                           {"cycle_messages", sent.count},
                           {"cycle_mb", 1e-6 * double(sent.bytes)}});
        }
    }
    return all;
}

}  // namespace poisson_gravity::test
