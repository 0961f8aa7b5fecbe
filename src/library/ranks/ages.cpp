#include "src/library/ranks/ages.hpp"

#include <map>

namespace poisson_gravity::detail {

std::vector<Notice> former_claims(int level, int rank, std::span<const Corner> corners,
                                  std::span<const RegridAge> ages) {
    std::map<RegridAge, PatchSet> by_age;
    for (std::size_t block = 0; block < ages.size(); ++block)
        by_age[ages[block]].add(block_of(corners[block]));
    std::vector<Notice> notices;
    for (const auto& [age, blocks] : by_age)
        for (const auto& [region, patches] : blocks.regions())
            notices.push_back({Notice::former, level, rank, age, region, patches});
    return notices;
}

std::vector<RegridAge> ages_from(std::span<const Notice> answers, const Neighbourhood& mesh,
                                 int level) {
    std::vector ages(mesh[level].own_count, brought_just_now);
    for (const Notice& former : answers) {
        if (former.kind != Notice::former || former.level != level) continue;
        const PatchNumbers::Table& numbers = *mesh[level].numbers.table_of(former.region);
        former.patches.for_each([&](int index) { ages[numbers[index]] = former.age; });
    }
    return ages;
}

}  // namespace poisson_gravity::detail
