#include "src/library/ranks/divide.hpp"

#include "detail/methods/composite_method.hpp"
#include "detail/methods/patch_method.hpp"
#include "src/library/ranks/ages.hpp"
#include "src/library/ranks/leaf_directory.hpp"
#include "src/library/ranks/level_division.hpp"
#include "src/library/ranks/side_by_side.hpp"
#include "src/library/ranks/slab_copies.hpp"

namespace poisson_gravity::detail {
namespace {

// A grid this small takes a GPU no longer than a message would.
constexpr std::size_t most_gathered_cells = cubed(64);

// The most that a cell of a copy list adds to the messages of an exchange, times the lists that may
// travel together.
constexpr std::size_t cell_bytes_of(Halo halo) {
    if (halo == Halo::outputs) return 0;  // few solves exchange them, and those reserve for it
    if (halo == Halo::cubes) return cubed(octant_side) * sizeof(float);
    return (halo == Halo::octants ? 4 : halo == Halo::fluxes ? 3 : 2) * sizeof(double);
}

// What no regrid changes.
struct DivisionRules {
    std::shared_ptr<Ranks> ranks;
    MeshFrame frame;
    std::vector<Reach> reaches;
    bool has_particles;
    int threads;
    std::optional<CompositeLayout> composite{};
};

// It takes one sum and three rounds of messages, and plans anew only the levels that have changed
// on some rank, and the one under them.
class Divider {
public:
    Divider(const DivisionRules& rules, const NewShare& share)
        : rules_(rules),
          ranks_(*rules.ranks),
          share_(share),
          former_(share.former),
          partition_(-former_.coarsest) {
        partition_.levels = share.first + int(share.levels.size());
    }

    Partition divide(MemorySpace& space) && {
        std::vector<std::vector<Corner>> own = own_levels();
        count_with_others(own);
        std::exception_ptr failure;
        const std::vector<Notice> answers = consult_directory(ranks_, failure, [&] {
            mesh_.emplace(rules_.frame, std::move(own), coarsest_shared(), rules_.threads);
            return notices();
        });
        Ranks::unless_failed(failure, [&] {
            mesh_->learn(answers);
            ask_for_ghosts();
            ask_for_slabs();
        });
        CopyPlanBuilder::settle(builders_, ranks_, rules_.threads, failure);
        if (failure) std::rethrow_exception(failure);

        finish_levels(space);
        partition_.root = root_ ? root_->finish(space, ranks_.size()) : former_.root;
        partition_.bottom = bottom_ ? bottom_->finish(space, ranks_.size()) : former_.bottom;
        partition_.ages.resize(partition_.levels);
        for (int level = changed_; level < partition_.levels && !share_.ages.empty(); ++level)
            partition_.ages[level] = ages_from(answers, *mesh_, level);
        if (rules_.has_particles) list_owners(space);
        partition_.most_bytes = most_bytes();
        return std::move(partition_);
    }

private:
    std::span<const Corner> former_own(int level) const {
        const LevelBlocks& blocks = former_.blocks(level);
        return std::span(blocks.corners).first(blocks.share.own);
    }

    std::vector<std::vector<Corner>> own_levels() const {
        std::vector<std::vector<Corner>> own;
        own.reserve(partition_.levels);
        for (int level = 0; level < share_.first; ++level)
            own.emplace_back(former_own(level).begin(), former_own(level).end());
        own.insert(own.end(), share_.levels.begin(), share_.levels.end());
        return own;
    }

    void count_with_others(const std::vector<std::vector<Corner>>& own) {
        Sums counts{};
        for (int level = 0; level < partition_.levels; ++level) {
            require_few_enough(own[level].size(), rules_.frame.tiling);
            counts[level] = own[level].size();
            counts[max_levels + level] =
                level >= former_.levels || !std::ranges::equal(own[level], former_own(level));
        }
        totals_ = ranks_.sum(counts);
        while (changed_ < partition_.levels && totals_[max_levels + changed_] == 0) ++changed_;
    }

    int coarsest_shared() const {
        return std::max(partition_.coarsest,
                        rules_.composite ? rules_.composite->sharing.gathered + 1 : 0);
    }
    bool is_kept(int level) const { return changed_ > 0 && level < changed_ - 1; }

    std::vector<Notice> notices() {
        if (rules_.has_particles)
            for (const SharedOverlap& shared : share_.exported)
                mesh_->expect_particles(shared.level, shared.block);
        std::vector<Notice> notices = mesh_->notices(ranks_.rank(), rules_.has_particles);
        std::vector<std::vector<Notice>> former(share_.first + share_.ages.size());
        side_by_side(rules_.threads, changed_, int(former.size()), [&](int level) {
            former[level] = former_claims(level, ranks_.rank(), former_own(level),
                                          share_.ages[level - share_.first]);
        });
        for (const std::vector<Notice>& claims : former)
            notices.insert(notices.end(), claims.begin(), claims.end());
        return notices;
    }

    // Those of the slabs come first, and then each level's.
    std::span<CopyPlanBuilder> builders_of(int level) {
        return std::span(builders_).subspan((level + 1 - mesh_->coarsest()) * all_halos.size(),
                                            all_halos.size());
    }

    void ask_for_ghosts() {
        const int count = partition_.levels - mesh_->coarsest();
        builders_.resize((1 + count) * all_halos.size());
        levels_.resize(count);
        side_by_side(rules_.threads, mesh_->coarsest(), partition_.levels, [&](int level) {
            std::optional<LevelDivision>& division = levels_[level - mesh_->coarsest()];
            if (is_kept(level))
                division.emplace(*mesh_, level, former_.blocks(level));
            else
                division.emplace(*mesh_, level, rules_.reaches, builders_of(level));
        });
    }

    void ask_for_slabs() {
        if (changed_ > 0) return;
        constexpr int count = SlabDivision::builder_count;
        const std::span builders(builders_);
        if (share_.slabs.root != nullptr) {
            root_.emplace(*mesh_, *share_.slabs.root, ranks_.rank(), builders.first(count));
            rules_.composite ? root_->plan_composite_root(*rules_.composite)
                             : root_->plan_patch_root();
        }
        if (rules_.composite && rules_.composite->shares_bottom())
            bottom_
                .emplace(*mesh_, *share_.slabs.bottom, ranks_.rank(),
                         builders.subspan(count, count))
                .plan_bottom(*rules_.composite);
    }

    void finish_levels(MemorySpace& space) {
        const int coarsest = mesh_->coarsest();
        std::vector<SharedLevel> shared(levels_.size());
        std::vector<Tables> tables(levels_.size());
        side_by_side(rules_.threads, coarsest, partition_.levels, [&](int level) {
            const LevelDivision& division = *levels_[level - coarsest];
            partition_.blocks(level) =
                division.blocks(level >= 0 ? totals_[level] : 0, rules_.has_particles);
            if (level == 0) partition_.root_window = division.window();
            if (!is_kept(level))
                division.share(shared[level - coarsest], tables[level - coarsest], ranks_.size(),
                               rules_.reaches, builders_of(level), rules_.composite.has_value());
        });

        partition_.first_changed = std::min(share_.first, std::max(changed_ - 1, 0));
        for (int level = coarsest; level < partition_.levels; ++level) {
            // Finer blocks that the rank learns of may bring coarser ones.
            if (0 <= level && level < partition_.first_changed &&
                partition_.blocks(level).corners != former_.blocks(level).corners)
                partition_.first_changed = level;
            if (is_kept(level)) {
                partition_.keep(level, former_);
                continue;
            }
            shared[level - coarsest].tables = tables[level - coarsest].finish(space);
            partition_.set(level, std::move(shared[level - coarsest]));
        }
    }

    void list_owners(MemorySpace& space) {
        std::vector<int> owners;
        for (int level = 0; level < partition_.levels; ++level) {
            const LevelBlocks& blocks = partition_.blocks(level);
            owners.insert(owners.end(), blocks.share.own, ranks_.rank());
            owners.insert(owners.end(), blocks.owners.begin(), blocks.owners.end());
        }
        partition_.owners = {space, owners.size(), Holds::table};
        partition_.owners.assign(owners);
    }

    std::size_t most_bytes() const {
        std::size_t most = 0;
        for (int level = mesh_->coarsest(); level < partition_.levels; ++level)
            for (const Halo halo : all_halos)
                most = std::max(most, cell_bytes_of(halo) * partition_[level][halo].most_cells());
        for (const SlabCopies* copies : {partition_.root.get(), partition_.bottom.get()})
            for (const CopyPlan* plan : {&copies->cells, &copies->images, &copies->open_layers})
                most = std::max(most, sizeof(double) * plan->most_cells());
        return most;
    }

    const DivisionRules& rules_;
    Ranks& ranks_;
    const NewShare& share_;
    const Partition& former_;
    Partition partition_;
    Sums totals_{};    // of each level's patches, and then of the ranks on which it has changed
    int changed_ = 0;  // the first such level
    std::optional<Neighbourhood> mesh_;
    std::vector<CopyPlanBuilder> builders_;
    std::vector<std::optional<LevelDivision>> levels_;
    std::optional<SlabDivision> root_, bottom_;
};

void share_by(Sharing& sharing, const DivisionRules& rules) {
    sharing.ranks = rules.ranks;
    sharing.divide = [rules](MemorySpace& space, const NewShare& share) {
        return Divider(rules, share).divide(space);
    };
    sharing.share_leaf_directory = [rules](const Partition& partition) {
        return share_leaf_directory(*rules.ranks, partition, rules.frame.tiling);
    };
}

int gathered_level(const CompositeLayout& layout) {
    const int coarsest = -layout.added_levels;
    if (coarsest < 0 &&
        layout.frame.domain.grid(coarsest).size() * block_cells <= most_gathered_cells)
        return coarsest;
    const auto [x, y, z] = layout.bottom_axes;
    return std::size_t(x.cells) * y.cells * z.cells <= most_gathered_cells ? coarsest - 1 : INT_MIN;
}

}  // namespace

void share(PatchLayout& layout, const std::shared_ptr<Ranks>& ranks, bool has_particles,
           int threads) {
    share_by(layout.sharing,
             {ranks, layout.frame, PatchMethod<double>::reach(), has_particles, threads});
}

void share(CompositeLayout& layout, const std::shared_ptr<Ranks>& ranks, bool has_particles,
           int threads) {
    layout.sharing.gathered = gathered_level(layout);
    share_by(layout.sharing, {ranks, layout.frame, CompositeMethod<double>::reach(layout),
                              has_particles, threads, layout});
}

}  // namespace poisson_gravity::detail
