// What one machine can show of many ranks. All of it is the composite solve in double under
// `amrex`, from no guess, with open faces and the acceleration, on four refined levels.
#pragma once

#include <nlohmann/json.hpp>

#include "poisson_gravity/array.hpp"
#include "poisson_gravity/hierarchy.hpp"

namespace poisson_gravity::test {

using Figures = nlohmann::ordered_json;

inline constexpr int refined_levels = 4;

// With a cube of every level, a rank in the middle lies under eight others.
enum class Dealing { cubes, balanced };
inline const char* name_of(Dealing deal) {
    return deal == Dealing::cubes ? "cubes" : "balance_patches";
}

// These two need no GPU.
Figures measure_division();
Figures compare_deals();

Figures measure_shared_gpu();
Figures replay_busiest_rank(int ranks_along_side, Dealing deal);

// Each level has the root's count of patches, over the middle of the one before.
std::vector<Hierarchy> concentric_shares(int ranks_along_side, int patches_along_cube,
                                         Dealing deal);
// Of such shares, those whose patches have the most neighbours, parents and children in others.
std::vector<int> most_linked_ranks(const std::vector<Hierarchy>& shares, std::size_t count);

HierarchyConfig config_on_gpu();

// A rank's arrays on GPU 0, with the density of `nested`.
class DeviceFields {
public:
    explicit DeviceFields(const Hierarchy& own);

    HierarchyFields<double> fields();
    // Of the bits of both outputs. Those of the ranks add up to that of one process.
    std::uint64_t checksum() const;

private:
    Array<double> density_, potential_, acceleration_;
};

// Of seven calls after a first. Each follows prepare().
double median_ms(const std::function<void()>& prepare, const std::function<void()>& work);

}  // namespace poisson_gravity::test
