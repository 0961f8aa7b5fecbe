#include "src/library/known_margins.hpp"

#include <set>

#include "detail/numerics/faces.hpp"
#include "src/library/ranks/directory.hpp"
#include "src/library/state_values.hpp"

namespace poisson_gravity::detail {
namespace {

struct MarginNotice {
    BlockName name;
    int rank;
    bool is_held;  // or else wanted
};

struct NamedValues {
    BlockName name;
    KnownMargins::BlockValues values;
};

BlockName name_under(const BlockName& name) {
    return {name[0] >> 1, name[1] >> 1, name[2] >> 1, name[3] - 1};
}

// A home passes each wish on to the rank that holds the block.
ByRank<MarginNotice> for_holders(const std::vector<MarginNotice>& heard, int ranks) {
    std::map<BlockName, int> holders;
    for (const MarginNotice& notice : heard)
        if (notice.is_held) holders[notice.name] = notice.rank;
    ByRank<MarginNotice> wishes(ranks);
    for (const MarginNotice& notice : heard)
        if (!notice.is_held && holders.contains(notice.name))
            wishes[holders[notice.name]].push_back(notice);
    return wishes;
}

}  // namespace

KnownMargins::KnownMargins(const KeptMargins& kept, const Domain& domain, std::optional<int> gpu)
    : domain_(domain) {
    const std::vector<double> values = on_host(kept.values, gpu);
    for (std::size_t block = 0; block < kept.blocks.size(); ++block)
        if (const BlockName& name = kept.blocks[block]; (kept.levels >> name[3] & 1) != 0)
            std::copy_n(&values[block * block_cells], block_cells, blocks_[name].begin());
}

void KnownMargins::fetch(std::span<const BlockName> blocks, Ranks& ranks) {
    std::set<BlockName> wanted;
    for (BlockName name : blocks)
        for (; name[3] >= 0 && !blocks_.contains(name); name = name_under(name))
            wanted.insert(name);
    ByRank<MarginNotice> by_home(ranks.size());
    const auto post = [&](const BlockName& name, bool is_held) {
        by_home[home_of(int(name[3]), region_of({name[0], name[1], name[2]}), ranks.size())]
            .push_back({name, ranks.rank(), is_held});
    };
    for (const auto& [name, values] : blocks_) post(name, true);
    for (const BlockName& name : wanted) post(name, false);

    ranks.agree();
    std::exception_ptr failure;
    const auto heard = ranks.alltoallv<MarginNotice>(failure, [&] { return std::move(by_home); });
    const auto wishes = ranks.alltoallv<MarginNotice>(
        failure, [&] { return for_holders(joined(heard), ranks.size()); });
    const auto fetched = ranks.alltoallv<NamedValues>(failure, [&] {
        ByRank<NamedValues> granted(ranks.size());
        for (const MarginNotice& wish : joined(wishes))
            granted[wish.rank].push_back({wish.name, blocks_.at(wish.name)});
        return granted;
    });
    if (failure) std::rethrow_exception(failure);
    for (const NamedValues& block : joined(fetched)) blocks_.emplace(block.name, block.values);
}

const KnownMargins::BlockValues* KnownMargins::find(const BlockName& name) {
    if (const auto found = blocks_.find(name); found != blocks_.end()) return &found->second;
    const BlockValues* parent = name[3] > 0 ? find(name_under(name)) : nullptr;
    return parent != nullptr ? &(blocks_[name] = refined(*parent, name)) : nullptr;
}

// By parabolas through the parent's own cells.
KnownMargins::BlockValues KnownMargins::refined(const BlockValues& parent,
                                                const BlockName& name) const {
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
        values[cell] = interpolated(along[0][i], along[1][j], along[2][k],
                                    [&](auto... at) { return parent[index_within_block(at...)]; });
    }
    return values;
}

}  // namespace poisson_gravity::detail
