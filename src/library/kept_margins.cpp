#include "src/library/kept_margins.hpp"

#include <map>

#include "detail/numerics/faces.hpp"
#include "detail/state_access.hpp"
#include "src/library/state_values.hpp"

namespace poisson_gravity::detail {
namespace {

using BlockName = decltype(KeptMargins::blocks)::value_type;
using BlockValues = std::array<double, block_cells>;

struct NamedValues {
    BlockName name;
    BlockValues values;
};

std::uint32_t bits_of(Levels levels) {
    return levels.empty() ? 0 : (2U << levels.last) - (1U << levels.first);
}

// In the caller's coordinates, which no change of the margins moves.
std::vector<BlockName> names_of(const BoxCover& cover, const Domain& domain) {
    std::vector<BlockName> names;
    for (const MarginBlock& block : cover.margin_blocks) {
        const auto along = [&](int axis) {
            return blocks_to(block.corner[axis] - domain.given_first(axis, block.level));
        };
        names.push_back({along(0), along(1), along(2), block.level});
    }
    return names;
}

// Those of all ranks, and any finer ones that are asked for.
class KnownBlocks {
public:
    KnownBlocks(const KeptMargins& kept, const Domain& domain, std::optional<int> gpu, Ranks* ranks)
        : domain_(domain) {
        const std::vector<double> values = on_host(kept.values, gpu);
        std::vector<NamedValues> known;
        for (std::size_t block = 0; block < kept.blocks.size(); ++block) {
            if ((kept.levels >> kept.blocks[block][3] & 1) == 0) continue;
            known.push_back({kept.blocks[block], {}});
            std::copy_n(&values[block * block_cells], block_cells, known.back().values.begin());
        }
        if (ranks != nullptr)
            known = ranks->allgatherv(known, Ranks::starts_of(ranks->gather(known.size())));
        for (const NamedValues& block : known) blocks_.emplace(block.name, block.values);
    }

    // Null if not even the root is known there.
    const BlockValues* find(const BlockName& name) {
        if (const auto found = blocks_.find(name); found != blocks_.end()) return &found->second;
        const auto [x, y, z, level] = name;
        const BlockValues* parent = level > 0 ? find({x >> 1, y >> 1, z >> 1, level - 1}) : nullptr;
        return parent != nullptr ? &(blocks_[name] = refined(*parent, name)) : nullptr;
    }

private:
    // By parabolas through the parent's own cells.
    BlockValues refined(const BlockValues& parent, const BlockName& name) const {
        std::array<std::array<Parabola, block_side>, 3> along{};
        for (int axis = 0; axis < 3; ++axis) {
            const int coarser = int(name[3]) - 1;
            const std::int64_t to_end = domain_.cells_along(axis, coarser) -
                                        domain_.given_first(axis, coarser) -
                                        (name[axis] >> 1) * block_side;
            for (int cell = 0; cell < block_side; ++cell)
                along[axis][cell] = parabola_at((name[axis] & 1) * block_side + cell, 1,
                                                std::min<std::int64_t>(to_end, block_side),
                                                GravityFace::open, GravityFace::open);
        }
        BlockValues values;
        for (int cell = 0; cell < block_cells; ++cell) {
            const auto [i, j, k] = cell_of<block_side>(cell);
            values[cell] = interpolated(along[0][i], along[1][j], along[2][k], [&](auto... at) {
                return parent[index_within_block(at...)];
            });
        }
        return values;
    }

    Domain domain_;
    std::map<BlockName, BlockValues> blocks_;
};

}  // namespace

void MarginKeeper::follow(const BoxCover& cover) {
    if (cover.reaches_margin(0))
        fit(own_, cover, {0, -1}, {});
    else
        own_ = {};
}

template <class Real>
KeptMargins* MarginKeeper::prepare(Submission<Real>& job, const Wait& wait) {
    FieldState* state = job.fields.state;
    KeptMargins& kept = state != nullptr ? StateAccess::margins(*state) : own_;
    const bool is_range = job.levels.first > 0;
    if (job.box_levels.empty() || !job.cover.reaches_margin(job.levels.first)) {
        if (!is_range) kept.levels = 0;
        return nullptr;
    }
    require(!is_range || StateAccess::is_filled(state), "a solve from level ", job.box_levels.first,
            " touches an open face, and takes the potential beyond it from one that includes the "
            "root; give both the same state");
    const bool has_wanted =
        fit(kept, job.cover, job.fields.warm_start ? job.touched() : job.under(), wait);
    require(!is_range || has_wanted, "a regrid has brought level ", job.box_levels.first,
            " to an open face that no refined level touched before; solve once from the root, with "
            "the same state");
    job.fields.warm_start &= has_wanted;
    job.kept_margins = kept.values.data();
    return &kept;
}

template KeptMargins* MarginKeeper::prepare(Submission<float>&, const Wait&);
template KeptMargins* MarginKeeper::prepare(Submission<double>&, const Wait&);

bool MarginKeeper::fit(KeptMargins& kept, const BoxCover& cover, Levels wanted,
                       const Wait& wait) const {
    const auto on_all_ranks = [&](bool holds) {
        return ranks_ != nullptr ? ranks_->sum(!holds) == 0 : holds;
    };
    std::uint32_t needed = 0;
    for (int level = wanted.first; level <= wanted.last; ++level)
        if (cover.reaches_margin(level)) needed |= 1U << level;
    const bool has_needed = (needed & ~kept.levels) == 0;
    if (kept.cover == cover.identity && (has_needed || kept.levels == 0)) return has_needed;

    const Domain domain = given_.with(cover.margins);
    KeptMargins next{{}, names_of(cover, domain), cover.identity, 0};
    if (on_all_ranks(next.blocks == kept.blocks) && has_needed) {
        kept.cover = cover.identity;
        return true;
    }
    // It is never empty, so that a rank without such blocks takes part like the others.
    const std::size_t size = std::max<std::size_t>(next.blocks.size(), 1) * block_cells;
    std::vector<double> values;
    if (needed != 0 && kept.levels != 0) {
        wait();
        KnownBlocks known(kept, domain, gpu_, ranks_);
        values.resize(size);
        bool is_complete = true;
        for (std::size_t block = 0; block < next.blocks.size() && is_complete; ++block) {
            const BlockValues* found = known.find(next.blocks[block]);
            is_complete = found != nullptr;
            if (is_complete) std::ranges::copy(*found, &values[block * block_cells]);
        }
        if (on_all_ranks(is_complete)) next.levels = ~0U;
    }
    // A captured graph may hold the array.
    next.values = kept.values.size() == size ? std::move(kept.values) : nans(size, gpu_);
    copy_values(next.values.data(), values.data(), values.size(), gpu_);
    kept = std::move(next);
    return (needed & ~kept.levels) == 0;
}

// No range ends on a level between two of the caller's, so that one must follow the coarser level.
void MarginKeeper::mark_solved(KeptMargins& kept, const BoxCover& cover, Levels levels) {
    kept.levels |= bits_of(levels);
    const auto next = std::ranges::upper_bound(cover.block_level, levels.last);
    if (next != cover.block_level.end()) kept.levels &= ~bits_of({levels.last + 1, *next - 1});
}

}  // namespace poisson_gravity::detail
