// What the coarse leaves beyond a block's face give to its octs. It looks each coarse cell up once,
// where the octs would each look up nine.
#pragma once

#include <array>

#include "CPU_Solver/level/one_thread.hpp"
#include "detail/passes/composite/residual.hpp"

namespace poisson_gravity::cpu {

// The block touches no face of the domain.
template <class Real>
class CoarseFace {
public:
    PG_INLINE CoarseFace(const detail::Surroundings& block, const Real* coarse, int axis, int end) {
#pragma GCC unroll 1
        for (int b = -1; b <= octs; ++b)
#pragma GCC unroll 6
            for (int a = -1; a <= octs; ++a) {
                const detail::Cell cell = detail::oriented(axis, end == 0 ? -1 : octs, a, b);
                const bool usable = usable_[index(a, b)] = block.lacks_block_over(cell);
                values_[index(a, b)] = usable ? coarse[block.coarse_index(cell)] : 0;
                all_usable_ &= usable;
            }
    }

    // Calls visit(a, b, given) for each oct along the face.
    template <class Visit>
    PG_INLINE void for_each_oct(Discretisation discretisation, const Visit& visit) const {
        const auto each = [&](const auto& is_usable) {
#pragma GCC unroll 1
            for (int oct = 0; oct < octs * octs; ++oct) {
                const int a = oct % octs, b = oct / octs;
                const auto from = [&](int i, int j) { return index(a + i, b + j); };
                visit(a, b,
                      detail::coarse_face_values<Real>(
                          values_.data(), from, [&](int i, int j) { return is_usable(from(i, j)); },
                          discretisation == Discretisation::polished,
                          {detail::Oct::to_middle(a), detail::Oct::to_middle(b)}));
            }
        };
        if (all_usable_) return each([](int) { return true; });
        each([&](int at) { return usable_[at]; });
    }

private:
    static constexpr int octs = detail::octant_side;
    static constexpr int side = octs + 2;  // a one-sided slope reaches further, but only inwards
    PG_INLINE static int index(int a, int b) { return a + 1 + side * (b + 1); }

    std::array<Real, side * side> values_;
    std::array<bool, side * side> usable_;
    bool all_usable_ = true;
};

// For a block that touches no face of the domain.
[[gnu::flatten]] inline void impose_by_faces(const detail::ImposeCoarseCorrection& pass,
                                             const detail::Surroundings& block) {
    detail::for_each_face([&](auto axis, auto end) {
        if (!block.meets_coarse_leaves(axis, end)) return;
        CoarseFace(block, pass.stack.coarser.correction, axis, end)
            .for_each_oct(pass.stack.discretisation, [&](int a, int b, const auto& given) {
                pass.impose(OneThread<0>{}, detail::Oct::on_face(block, axis, end, a, b), axis, end,
                            given);
            });
    });
}

}  // namespace poisson_gravity::cpu
