#include "support/ranks/division_cost.hpp"

#include "CPU_Solver/level/engine.hpp"
#include "src/library/mesh/caller_mesh.hpp"
#include "src/library/mesh/layout.hpp"
#include "src/library/ranks/divide.hpp"
#include "support/ranks/thread_ranks.hpp"

namespace poisson_gravity::test {

std::vector<Hierarchy> balanced_shares(const Hierarchy& whole, int ranks) {
    Hierarchy none = whole;
    for (std::vector<Corner>& level : none.levels) level = {};
    std::vector shares(ranks, none);
    const std::vector<std::vector<int>> owners = balance_patches(whole, ranks);
    for (std::size_t level = 0; level < owners.size(); ++level)
        for (std::size_t patch = 0; patch < owners[level].size(); ++patch)
            shares[owners[level][patch]].levels[level].push_back(whole.levels[level][patch]);
    return shares;
}

DivisionCost cost_of_dividing(const Hierarchy& whole, int count) {
    HierarchyConfig config;
    config.execution.threads = 1;
    const detail::CompositeLayout unshared =
        detail::composite_layout(detail::mesh_frame(whole, Scheme::composite), config);
    const detail::Slabs root(unshared.root_green.value().grid, count),
        bottom(unshared.bottom_green.grid, count);
    const std::vector<Hierarchy> shares = balanced_shares(whole, count);
    std::vector<double> tables(count), sent(count);
    on_ranks(count, [&](int rank, const Connect& connect) {
        detail::CompositeLayout layout = unshared;
        detail::share(layout, std::make_shared<detail::Ranks>(connect()), false, 1);
        detail::MemorySpace space(0);  // which allocates only tables
        detail::Partition partition(layout.added_levels);
        const auto replace = [&](int first, const std::vector<std::vector<Corner>>& levels) {
            partition = layout.sharing.divide(
                space, {first, std::span(levels).subspan(first), partition, {}, {&root, &bottom}});
        };
        replace(0, {shares[rank].levels[0]});
        sent[rank] = double(traffic_of([&] { replace(1, shares[rank].levels); }).bytes);

        cpu::Engine engine(config.execution);
        detail::Mesh mesh(space, layout.frame);
        partition.first_changed = 0;
        partition.replace_levels_of(mesh, engine, rank);
        tables[rank] = double(space.used() - partition.root->layer_values.size() -
                              partition.bottom->layer_values.size());
        for (int level = partition.coarsest; level < partition.levels; ++level)
            tables[rank] += double(partition.blocks(level).corners.size() * sizeof(Corner));
    });
    const double share = double(whole.patches()) / count;
    return {std::ranges::max(tables) / share, std::ranges::max(sent) / share};
}

double cost_of_leaf_directory(const Hierarchy& whole, int count) {
    const std::vector<Hierarchy> shares = balanced_shares(whole, count);
    std::vector<std::size_t> received(count);
    on_ranks(count, [&](int rank, const Connect& connect) {
        detail::PatchLayout layout{};
        layout.frame = detail::mesh_frame(whole, Scheme::direct);
        detail::share(layout, std::make_shared<detail::Ranks>(connect()), true, 1);
        detail::MemorySpace space(0);
        const detail::Partition partition =
            layout.sharing.divide(space, {0, shares[rank].levels, detail::Partition(), {}, {}});
        received[rank] =
            traffic_of([&] { layout.sharing.share_leaf_directory(partition); }).received;
    });
    return double(std::ranges::max(received)) * count / double(whole.patches());
}

double cost_of_covering(const Hierarchy& whole, int count) {
    const std::vector<Hierarchy> shares = balanced_shares(whole, count);
    std::vector<std::size_t> received(count);
    on_ranks(count, [&](int rank, const Connect& connect) {
        detail::Ranks ranks(connect());
        detail::CallerMesh mesh(shares[rank], Scheme::composite, &ranks, true);
        const auto cover = [&] {
            mesh.replace(0, detail::levels_of(shares[rank]), [](const detail::MeshUpdate&) {});
        };
        cover();
        received[rank] = traffic_of(cover).received;
    });
    return double(std::ranges::max(received)) * count / double(whole.patches());
}

}  // namespace poisson_gravity::test
