#include "src/library/ranks/neighbourhood.hpp"

#include "src/library/ranks/side_by_side.hpp"

namespace poisson_gravity::detail {

Neighbourhood::Neighbourhood(const MeshFrame& frame, std::vector<std::vector<Corner>> own,
                             int coarsest, int threads)
    : frame_(frame), coarsest_(coarsest), threads_(threads) {
    for (int number = coarsest; number < int(own.size()); ++number)
        levels_.push_back({PatchGrid(frame.domain, number, frame.tiling)});
    side_by_side(threads, 0, finest() + 1, [&](int number) {
        at(number).corners = std::move(own[number]);
        number_own(at(number));
    });
    for (int number = -1; number >= coarsest; --number) {
        at(number + 1).own.for_each([&](const BlockCoord& over) {
            if (octant_of(over) == 0) at(number).corners.push_back(corner_of(parent_of(over)));
        });
        number_own(at(number));
    }
}

void Neighbourhood::number_own(Level& level) const {
    level.own_count = level.corners.size();
    for (std::size_t number = level.own_count; number-- > 0;) {
        const auto [x, y, z] = level.corners[number];
        const BlockCoord patch = patch_at(level.corners[number]);
        if (((x | y | z) & (tiling().side() - 1)) != 0 || !level.grid.contains(patch)) continue;
        level.numbers[patch] = Slot(number);
    }
    for (const auto& [region, of_patches] : level.numbers.tables()) {
        CellMask patches;
        for (int index = 0; index < block_cells; ++index)
            if (of_patches[index] != no_slot) patches.add(index);
        level.own.add(region, patches);
    }
}

// Passes reach the neighbours of an own patch, their children, and the neighbours of its parent. A
// ghost's own neighbours say where its level ends. A particle reaches as far from its leaf, and the
// way to any patch leads through those under it.
std::vector<Notice> Neighbourhood::notices(int rank, bool has_particles) {
    std::vector<PatchSet> beside(levels_.size()), around(levels_.size());
    side_by_side(threads_, coarsest_, finest() + 1, [&](int number) {
        Level& level = at(number);
        beside[number - coarsest_] = level.own.grown(level.grid);
        level.inner = level.inner.grown(level.grid) | beside[number - coarsest_];
    });
    for (int number = finest() - 1; number >= coarsest_; --number) {
        const Level& finer = at(number + 1);
        at(number).inner =
            at(number).inner | (has_particles ? finer.inner : finer.own).parents_of_any();
    }

    side_by_side(threads_, coarsest_, finest() + 1, [&](int number) {
        const Level& level = at(number);
        PatchSet near = level.inner.grown(level.grid);
        if (number > 0) near = std::move(near) | beside[number - 1 - coarsest_].children();
        if (number > 0 && has_particles)
            near = std::move(near) | at(number - 1).inner.children().grown(level.grid);
        around[number - coarsest_] = std::move(near);
    });

    std::vector<Notice> notices;
    PatchSet wanted;
    for (int number = finest(); number >= coarsest_; --number) {
        const Level& level = at(number);
        wanted = std::move(around[number - coarsest_]) | wanted.parents_of_any();
        for (const auto& [region, patches] : level.own.regions())
            notices.push_back({Notice::claim, number, rank, 0, region, patches});
        for (const auto& [region, patches] : wanted.regions())
            notices.push_back({Notice::question, number, rank, 0, region, patches});
    }
    return notices;
}

void Neighbourhood::learn(std::span<const Notice> answers) {
    const Notice* rival = nullptr;
    for (const Notice& claim : answers) {
        if (claim.kind != Notice::claim) continue;
        Level& level = at(claim.level);
        const bool overlaps = !(claim.patches & level.own.in(claim.region)).empty();
        if (overlaps && claim.level >= 0 && (rival == nullptr || claim.level < rival->level))
            rival = &claim;
        PatchNumbers::Table& numbers = level.numbers.in(claim.region);
        PatchSet::for_each_in(claim.region, claim.patches, [&](const BlockCoord& patch) {
            Slot& number = numbers[index_in_region(patch)];
            if (number != no_slot) return;
            number = Slot(level.corners.size());
            const int side = tiling().side();
            level.corners.push_back({patch[0] * side, patch[1] * side, patch[2] * side});
            level.owners.push_back(claim.rank);
        });
        level.foreign.add(claim.region, claim.patches);
    }
    if (rival == nullptr) return;
    const Level& level = at(rival->level);
    const Cell first = (rival->patches & level.own.in(rival->region)).first_cell();
    const Slot patch = number_of(rival->level, moved(corner_of(rival->region), first));
    LevelShape shape{};
    shape.number = rival->level;
    throw MeshError(rival->level,
                    text_of(PatchName{shape, std::size_t(patch), level.corners[patch]},
                            " overlaps a patch of rank ", rival->rank));
}

}  // namespace poisson_gravity::detail
