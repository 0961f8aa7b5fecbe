// The tallies of a plan's blocks, and their sums over each level and all ranks.
#pragma once

#include <cmath>

#include "detail/methods/engine.hpp"
#include "detail/passes/composite/tallies.hpp"
#include "detail/ranks/halo_exchange.hpp"

namespace poisson_gravity::detail {

template <class Maxima>
class Tallies {
public:
    using Sum = TallySum<Maxima>;

    void fit(MemorySpace& space, const Mesh& mesh, HaloExchange& halo) {
        const std::size_t ranks = halo.alone() ? 0 : halo.ranks().size();
        const std::size_t levels = mesh.finest() + 1;
        tree_ = mesh.tree();
        of_blocks_.resize(space, mesh.blocks());
        terms_.resize(space, levels * std::max<std::size_t>(groups({0, mesh.finest()}), ranks));
        sums_.resize(space, levels);
        halo.reserve_for_collectives(levels * ranks * sizeof(Sum));
    }

    // The sums' padding travels with them.
    template <class Engine>
    void prepare(Engine& engine) const {
        engine.clear(sums_.data(), sums_.size());
    }

    Tally<Maxima>* data() const { return of_blocks_.data(); }

    template <class Engine>
    LevelSums<Maxima> sum(Engine& engine, HaloExchange& halo, Levels levels) const {
        const SumLevels<Maxima> last = begin_sum(engine, halo, levels);
        engine.fold(last, last.levels);
        return sums(levels);
    }

    // Returns the last step, which leaves sums().
    template <class Engine>
    SumLevels<Maxima> begin_sum(Engine& engine, HaloExchange& halo, Levels levels) const {
        const unsigned count = levels.last - levels.first + 1;
        SumTallies<Maxima> in_groups{data(), {}, count, groups(levels), terms_.data()};
        std::copy_n(&tree_.first[levels.first], count + 1, in_groups.first.begin());
        const auto sum_of = [&](int terms) {
            return SumLevels<Maxima>{terms_.data(), terms, count, sums_.data()};
        };
        engine.fold(in_groups, count * in_groups.groups);
        if (halo.alone()) return sum_of(int(in_groups.groups));
        engine.fold(sum_of(int(in_groups.groups)), count);
        halo.gather(engine, sums_.data(), terms_.data(), count);
        return sum_of(halo.ranks().size());
    }

    LevelSums<Maxima> sums(Levels levels) const {
        return {sums_.data(), levels.first, levels.last};
    }

private:
    // A warp takes its parts in turn, so both steps get about as many.
    unsigned groups(Levels levels) const {
        std::uint32_t most = 0;
        for (int level = levels.first; level <= levels.last; ++level)
            most = std::max(most, tree_.first[level + 1] - tree_.first[level]);
        return unsigned(std::sqrt(most)) + 1;
    }

    BlockTree tree_{};
    Buffer<Tally<Maxima>> of_blocks_;
    Buffer<Sum> terms_;
    Buffer<Sum> sums_;
};

}  // namespace poisson_gravity::detail
