#include "src/library/ranks/level_division.hpp"

#include <numeric>

#include "detail/passes/routing.hpp"
#include "src/library/ranks/curve.hpp"

namespace poisson_gravity::detail {
namespace {

// Of the patches of a region, so that any eight, or 64, lie together.
constexpr std::array<int, block_cells> in_morton_order = [] {
    std::array<int, block_cells> indices{};
    for (int turn = 0; turn < block_cells; ++turn)
        for (int bit = 0; bit < 9; ++bit)
            indices[turn] |= (turn >> bit & 1) << (bit % 3 * 3 + bit / 3);
    return indices;
}();

// The shortest run that holds all that are true, if it may go on at the start.
std::pair<int, int> first_and_length(const std::vector<bool>& is_held) {
    const auto extent = int(is_held.size());
    int first = 0, longest_gap = 0;
    for (int at = 0, gap = 0; at < 2 * extent; ++at) {
        gap = is_held[at % extent] ? 0 : std::min(gap + 1, extent);
        if (gap > longest_gap) first = (at + 1) % extent, longest_gap = gap;
    }
    return {first, extent - longest_gap};
}

}  // namespace

LevelDivision::LevelDivision(const Neighbourhood& mesh, int level, std::span<const Reach> reaches,
                             std::span<CopyPlanBuilder> halos)
    : mesh_(mesh), level_(level) {
    number_own();
    for (CopyPlanBuilder& builder : halos)
        builder = CopyPlanBuilder(
            [&mesh, level](const BlockCoord& block) { return mesh.find(level, block); });
    const Tiling tiling = mesh.tiling();
    for (const auto& [block, cells] : ghost_requests(mesh, reaches, level)) {
        const std::size_t patch = tiling.patches(block);
        number_next(Slot(patch));
        const auto slot = Slot(tiling.blocks(numbers_[patch]) + (block - tiling.blocks(patch)));
        const BlockCoord coord = block_of(mesh.corner_of_block(level, block));
        for (std::size_t halo = 0; halo < halos.size(); ++halo)
            cells[halo].for_each_span([&](const CellSpan& span) {
                halos[halo].add(slot, span.first, span.size,
                                known().owners[patch - known().own_count], coord, span.first);
            });
    }
    number_rest();
}

LevelDivision::LevelDivision(const Neighbourhood& mesh, int level, const LevelBlocks& former)
    : mesh_(mesh), level_(level) {
    number_own();
    for (const Corner& ghost :
         std::span(former.corners).subspan(former.share.own, former.share.ghosts)) {
        const Slot patch = mesh.number_of(level, mesh.patch_at(ghost));
        // Its owner has failed, and is about to say why.
        if (patch == no_slot) throw MeshError(max_levels - 1, "a rank has withheld its patches");
        number_next(patch);
    }
    number_rest();
}

void LevelDivision::number_own() {
    numbers_.assign(known().corners.size(), no_slot);
    numbered_ = Slot(known().own_count);
    std::iota(numbers_.begin(), numbers_.begin() + numbered_, 0);
}

void LevelDivision::number_next(Slot patch) {
    if (numbers_[patch] == no_slot) numbers_[patch] = numbered_++;
}

void LevelDivision::number_rest() {
    ghosts_ = numbered_ - known().own_count;
    for (auto patch = Slot(known().own_count); patch < Slot(numbers_.size()); ++patch)
        number_next(patch);
}

LevelBlocks LevelDivision::blocks(std::size_t total, bool has_particles) const {
    const std::size_t own = known().own_count;
    LevelBlocks blocks{known().corners, {own, ghosts_, total}, {}};
    if (has_particles) blocks.owners.resize(known().owners.size());
    for (std::size_t patch = own; patch < numbers_.size(); ++patch) {
        const Corner& corner = blocks.corners[numbers_[patch]] = known().corners[patch];
        if (has_particles)
            blocks.owners[numbers_[patch] - own] = ParticleOwner::entry(
                known().owners[patch - own], !known().inner.has(mesh_.patch_at(corner)));
    }
    return blocks;
}

void LevelDivision::share(SharedLevel& shared, Tables& tables, int ranks,
                          std::span<const Reach> reaches, std::span<CopyPlanBuilder> halos,
                          bool orders_blocks) const {
    for (const Halo halo : all_halos)
        if (std::ranges::count(reaches, halo, &Reach::halo) > 0)
            halos[int(halo)].build(shared.plans[int(halo)], ranks, tables);
    if (orders_blocks) tables.add(order_of_own(halos, shared.interior), shared.order);
    if (level_ < 0) {
        shared.slots.window = window();
        std::vector<Slot> slots(shared.slots.window.size(), no_slot);
        for (std::size_t block = 0; block < numbers_.size(); ++block)
            slots[shared.slots.window.number_of(block_of(known().corners[block]))] =
                numbers_[block];
        tables.add(slots, shared.slots.slots);
        tables.add(known().corners, shared.corners);
    }
}

std::vector<Slot> LevelDivision::order_of_own(std::span<const CopyPlanBuilder> halos,
                                              Slot& interior) const {
    std::vector<bool> travels(known().own_count);
    for (const Halo halo : {Halo::beside, Halo::under, Halo::fluxes})
        for (const BoxCopy& copy : halos[int(halo)].owned()) travels[copy.slot] = true;
    if (level_ > mesh_.coarsest())
        (known().own & mesh_[level_ - 1].foreign.children()).for_each([&](const BlockCoord& block) {
            travels[mesh_.number_of(level_, block)] = true;
        });

    std::vector<BlockCoord> regions;
    for (const auto& [region, blocks] : known().own.regions()) regions.push_back(region);
    std::vector<Slot> order, last;
    order.reserve(known().own_count);
    for (const std::size_t region :
         along_curve(regions, blocks_to(std::ranges::max(known().grid.extent)) + 1)) {
        const PatchNumbers::Table& numbers = *known().numbers.table_of(regions[region]);
        for (const int index : in_morton_order)
            if (const Slot slot = numbers[index]; slot != no_slot && slot < Slot(known().own_count))
                (travels[slot] ? last : order).push_back(slot);
    }
    interior = Slot(order.size());
    order.insert(order.end(), last.begin(), last.end());
    return order;
}

GridWindow LevelDivision::window() const {
    GridWindow window = GridWindow::whole(mesh_.domain().grid(level_));
    std::array<std::vector<bool>, 3> is_held;
    for (int axis = 0; axis < 3; ++axis) is_held[axis].resize(known().grid.extent[axis]);
    (known().own | known().foreign).for_each([&](const BlockCoord& patch) {
        for (int axis = 0; axis < 3; ++axis) is_held[axis][patch[axis]] = true;
    });
    for (int axis = 0; axis < 3; ++axis) {
        const auto [first, length] = first_and_length(is_held[axis]);
        window.first[axis] = first << mesh_.tiling().bits;
        window.length[axis] = length << mesh_.tiling().bits;
    }
    return window;
}

}  // namespace poisson_gravity::detail
