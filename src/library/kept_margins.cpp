#include "src/library/kept_margins.hpp"

#include "detail/state_access.hpp"
#include "src/library/known_margins.hpp"
#include "src/library/state_values.hpp"

namespace poisson_gravity::detail {
namespace {

std::uint32_t bits_of(Levels levels) {
    return levels.empty() ? 0 : (2U << levels.last) - (1U << levels.first);
}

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
        KnownMargins known(kept, domain, gpu_);
        if (ranks_ != nullptr) known.fetch(next.blocks, *ranks_);
        values.resize(size);
        bool is_complete = true;
        for (std::size_t block = 0; block < next.blocks.size() && is_complete; ++block) {
            const KnownMargins::BlockValues* found = known.find(next.blocks[block]);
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
