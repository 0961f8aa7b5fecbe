#include "src/library/ranks/leaf_directory.hpp"

#include "src/library/ranks/patch_set.hpp"

namespace poisson_gravity::detail {
namespace {

// Of each rank's part of the curve, on average. They decide where the parts end.
constexpr std::size_t samples_of_a_part = 32;

// The first cell of each run of leaves in the rank's own patches, counted on the finest level.
std::vector<Corner> runs_of_own_leaves(const Partition& partition, Tiling tiling) {
    const auto patch_at = [side = tiling.side()](const Corner& corner) {
        return BlockCoord{corner[0] / side, corner[1] / side, corner[2] / side};
    };
    std::vector<Corner> runs;
    PatchSet finer;
    for (int level = partition.levels - 1; level >= 0; --level) {
        const LevelBlocks& known = partition.blocks(level);
        const std::int64_t octant_width = std::int64_t{tiling.side() / 2}
                                          << (partition.levels - 1 - level);
        for (const Corner& corner : std::span(known.corners).first(known.share.own)) {
            bool is_in_run = false;
            for (int octant = 0; octant < octants; ++octant) {
                const BlockCoord child = child_of(patch_at(corner), octant);
                const bool has_leaves = !finer.has(child);
                if (!std::exchange(is_in_run, has_leaves) && has_leaves)
                    runs.push_back({child[0] * octant_width, child[1] * octant_width,
                                    child[2] * octant_width});
            }
        }
        finer = {};
        for (const Corner& corner : known.corners) finer.add(patch_at(corner));
    }
    return runs;
}

std::vector<Corner> samples_of(const std::vector<Corner>& runs, const Partition& partition,
                               int ranks) {
    std::size_t patches = 0;
    for (int level = 0; level < partition.levels; ++level)
        patches += partition.blocks(level).share.total;
    std::vector<Corner> samples;
    for (std::size_t run = 0; run < runs.size();
         run += divide_up(patches, samples_of_a_part * ranks))
        samples.push_back(runs[run]);
    return samples;
}

// Each starts where a run does, so no run is cut.
std::vector<Signpost> equal_parts(std::vector<Corner> samples, int ranks) {
    std::ranges::sort(samples, precedes_in_morton_order);
    std::vector<Signpost> parts{{{}, 0}};
    for (int rank = 1; rank < ranks; ++rank)
        parts.push_back({samples[rank * samples.size() / ranks], rank});
    return parts;
}

// Neighbours of one owner are merged.
std::vector<Signpost> owners_of(const ByRank<Corner>& runs) {
    std::vector<Signpost> owners;
    for (int rank = 0; rank < int(runs.size()); ++rank)
        for (const Corner& first : runs[rank]) owners.push_back({first, rank});
    std::ranges::sort(owners, precedes_in_morton_order, &Signpost::first);
    const auto same_rank = [](const Signpost& a, const Signpost& b) { return a.rank == b.rank; };
    owners.erase(std::unique(owners.begin(), owners.end(), same_rank), owners.end());
    return owners;
}

}  // namespace

LeafDirectory share_leaf_directory(Ranks& ranks, const Partition& partition, Tiling tiling) {
    const std::vector<Corner> runs = runs_of_own_leaves(partition, tiling);
    std::vector<Corner> samples = ranks.allgatherv(samples_of(runs, partition, ranks.size()));
    LeafDirectory directory;
    std::exception_ptr failure;
    const ByRank<Corner> heard = ranks.alltoallv<Corner>(failure, [&] {
        directory.keepers = equal_parts(std::move(samples), ranks.size());
        const Signposts keepers{directory.keepers.data(), directory.keepers.size()};
        ByRank<Corner> by_keeper(ranks.size());
        for (const Corner& run : runs) by_keeper[keepers.rank_at(run)].push_back(run);
        return by_keeper;
    });
    if (failure) std::rethrow_exception(failure);
    directory.owners = owners_of(heard);
    return directory;
}

}  // namespace poisson_gravity::detail
