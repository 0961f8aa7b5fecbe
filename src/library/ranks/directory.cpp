#include "src/library/ranks/directory.hpp"

#include <bit>
#include <map>
#include <tuple>

#include "src/library/ranks/sorted_run.hpp"

namespace poisson_gravity::detail {
namespace {

// A cube of patches shares a home, which spares messages. Below the root it keeps its volume, or a
// few homes would hear from every rank.
void post(const Notice& notice, ByRank<Notice>& by_home) {
    constexpr int region_bits = std::countr_zero(unsigned{block_side});
    const int cube_bits = std::max(region_bits + 1 + std::min(notice.level, 0), 0);
    const auto home = [&](const BlockCoord& patch) {
        const auto [x, y, z] = patch;
        return home_of(notice.level, {x >> cube_bits, y >> cube_bits, z >> cube_bits},
                       int(by_home.size()));
    };
    if (cube_bits >= region_bits) return by_home[home(corner_of(notice.region))].push_back(notice);
    std::map<int, CellMask> parts;
    PatchSet::for_each_in(notice.region, notice.patches, [&](const BlockCoord& patch) {
        parts[home(patch)].add(index_in_region(patch));
    });
    for (const auto& [rank, patches] : parts) by_home[rank].emplace_back(notice).patches = patches;
}

ByRank<Notice> answers_to(std::vector<Notice> notices, int ranks) {
    const auto topic = [](const Notice& notice) { return std::tie(notice.level, notice.region); };
    std::ranges::stable_sort(notices, {}, topic);
    ByRank<Notice> answers(ranks);
    for (const Notice& asking : notices)
        for (Notice other : run_of(notices, topic(asking), topic)) {
            const bool is_answer =
                asking.kind == Notice::question
                    ? other.kind == Notice::claim && other.rank != asking.rank
                    : asking.kind == Notice::claim && other.kind == Notice::former;
            if (!is_answer) continue;
            other.patches = other.patches & asking.patches;
            if (!other.patches.empty()) answers[asking.rank].push_back(other);
        }
    return answers;
}

}  // namespace

int home_of(int level, const BlockCoord& cube, int ranks) {
    return int(scrambled(fingerprint_of_all(level, cube)) % ranks);
}

std::vector<Notice> consult_directory(Ranks& ranks, std::exception_ptr& failure,
                                      const std::function<std::vector<Notice>()>& make) {
    const ByRank<Notice> heard = ranks.alltoallv<Notice>(failure, [&] {
        ByRank<Notice> by_home(ranks.size());
        for (const Notice& notice : make()) post(notice, by_home);
        return by_home;
    });
    const ByRank<Notice> answers =
        ranks.alltoallv<Notice>(failure, [&] { return answers_to(joined(heard), ranks.size()); });
    std::vector<Notice> all;
    Ranks::unless_failed(failure, [&] { all = joined(answers); });
    return all;
}

}  // namespace poisson_gravity::detail
