// Deals a scene out to ranks, whose results must be their shares of one process's, bit for bit.
#pragma once

#include "simulation/scenes.hpp"
#include "support/ranks/thread_ranks.hpp"

namespace poisson_gravity::test {

enum class Deal {
    with_particles,  // balanced, and each has the particles in its leaves

    balanced,
    random,
    by_level,  // the first rank has no patch, and each other has whole levels
};

class Split {
public:
    // Particles go at random to all ranks but the last.
    Split(Scene whole, int ranks, Deal deal, unsigned seed = 1);

    const Scene& whole() const { return whole_; }
    int ranks() const { return ranks_; }
    int owner_of(std::size_t level, std::size_t patch) const;
    std::size_t number_on_its_rank(std::size_t level, std::size_t patch) const;

    Scene scene_of(int rank) const;  // with one thread
    std::vector<double> patches_of(int rank, const std::vector<double>& values) const;
    Solution solution_of(int rank, const Solution& whole) const;

private:
    Scene whole_;
    int ranks_;
    std::vector<int> patch_owners_;
    std::vector<int> particle_owners_;
};

// NaN equals NaN.
AssertionResult same_bits(const std::vector<double>& found, const std::vector<double>& expected);
AssertionResult same_bits(const Solution& found, const Solution& expected);

template <class Real>
HierarchyPlan<Real> plan_on_ranks(Scene own, const Connect& connect,
                                  Placement placement = Placement::pageable) {
    own.config.execution.memory = memory_of(placement);
    return {own.hierarchy, own.config, connect()};
}

// With a few ranks, it tries both NCCL's calls and the network. That takes device arrays as they
// are, and host arrays through pinned memory.
template <class Real>
void expect_same_bits(const Split& split, Placement placement = Placement::pageable);

}  // namespace poisson_gravity::test
