// What the same mesh costs in messages, if ranks have a cube of each level or a balanced share.
#include <algorithm>
#include <numeric>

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

// Of a concentric level, in its own cells.
int first_cell(int root, int level) { return ((root << level) - root) / 2; }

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
                corner[axis] = first_cell(root, level) +
                               8 * (cell_of(rank, ranks_along_side)[axis] * patches_along_cube +
                                    cell_of(patch, patches_along_cube)[axis]);
        }
    }
    return own;
}

// The rank that has the patch around a cell, or -1 outside the cell's level.
class Owners {
public:
    explicit Owners(const std::vector<Hierarchy>& shares)
        : root_(int(shares[0].root_cells[0])),
          ranks_(std::size_t(refined_levels + 1) * cubed(root_ / 8)) {
        for (int rank = 0; rank < std::ssize(shares); ++rank)
            for (int level = 0; level < std::ssize(shares[rank].levels); ++level)
                for (const Corner& corner : shares[rank].levels[level])
                    ranks_[place(level, corner)] = rank;
    }

    int at(int level, const Corner& cell) const {
        const bool inside = std::ranges::all_of(cell, [&](std::int64_t along) {
            return along >= first_cell(root_, level) && along < first_cell(root_, level) + root_;
        });
        return inside ? ranks_[place(level, cell)] : -1;
    }

private:
    std::size_t place(int level, const Corner& cell) const {
        std::size_t index = level;
        for (const std::int64_t along : cell)
            index = index * (root_ / 8) + (along - first_cell(root_, level)) / 8;
        return index;
    }

    int root_;
    std::vector<int> ranks_;
};

}  // namespace

std::vector<Hierarchy> concentric_shares(int side, int patches_along_cube, Dealing deal) {
    if (deal == Dealing::balanced)
        return balanced_shares(cubes_of(0, 1, side * patches_along_cube), cubed(side));
    std::vector<Hierarchy> cubes(cubed(side));
    for (int rank = 0; rank < cubed(side); ++rank)
        cubes[rank] = cubes_of(rank, side, patches_along_cube);
    return cubes;
}

std::vector<int> most_linked_ranks(const std::vector<Hierarchy>& shares, std::size_t count) {
    const Owners owners(shares);
    std::vector<std::size_t> links(shares.size());
    for (int rank = 0; rank < std::ssize(shares); ++rank) {
        const auto link_to = [&](int other) {
            if (other >= 0 && other != rank) ++links[rank], ++links[other];
        };
        for (int level = 0; level < std::ssize(shares[rank].levels); ++level)
            for (const auto [x, y, z] : shares[rank].levels[level]) {
                if (level > 0) link_to(owners.at(level - 1, {x / 2, y / 2, z / 2}));
                for (const Corner next : {Corner{x + 8, y, z}, {x, y + 8, z}, {x, y, z + 8}})
                    link_to(owners.at(level, next));
            }
    }
    std::vector<int> ranks(shares.size());
    std::iota(ranks.begin(), ranks.end(), 0);
    std::ranges::stable_sort(ranks, std::greater(), [&](int rank) { return links[rank]; });
    ranks.resize(std::min(count, ranks.size()));
    return ranks;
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
