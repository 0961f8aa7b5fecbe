// Keeps the potential of a field's margins in step with the mesh. A block that has none is
// interpolated from the coarser level.
#pragma once

#include <functional>

#include "detail/methods/submission.hpp"
#include "detail/ranks/ranks.hpp"

namespace poisson_gravity::detail {

class MarginKeeper {
public:
    using Wait = std::function<void()>;  // until the solves so far have finished

    // `ranks` is null unless the plan is distributed.
    MarginKeeper(const Domain& given, std::optional<int> gpu, Ranks* ranks)
        : given_(given), gpu_(gpu), ranks_(ranks) {}

    static std::size_t bytes_for(const BoxCover& cover) {
        return cover.margin_blocks.size() * block_cells * sizeof(double);
    }

    // After the plan has got a mesh.
    void follow(const BoxCover& cover);

    // Gives the job its margins, and returns them; null if its levels reach none. Without a state,
    // the plan's own serve as a guess.
    template <class Real>
    KeptMargins* prepare(Submission<Real>& job, const Wait& wait);

    static void mark_solved(KeptMargins& kept, const BoxCover& cover, Levels levels);

private:
    // Returns whether the wanted levels have values.
    bool fit(KeptMargins& kept, const BoxCover& cover, Levels wanted, const Wait& wait) const;

    Domain given_;
    std::optional<int> gpu_;
    Ranks* ranks_;
    KeptMargins own_;
};

}  // namespace poisson_gravity::detail
