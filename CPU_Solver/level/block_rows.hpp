// The derivatives of a block of leaves in the order that suits a CPU: whole rows inside it, and
// octs only on a face that borders another level. It is compiled for each instruction set.
#pragma once

#include <array>

#include "CPU_Solver/group/lanes.hpp"
#include "CPU_Solver/level/coarse_face.hpp"
#include "detail/passes/composite/derivatives.hpp"

namespace poisson_gravity::cpu {

// The block has neither covered cells nor padding. V's lanes choose the field, as in
// OctDerivatives. Instruction sets may share V, so it takes their bytes too.
template <class V, int vector_bytes = sizeof(V)>
class BlockRows {
public:
    using Value = RealOf<V>;
    static constexpr int width = lane_count<V>;
    using Outward = std::array<V, 6>;  // as in OctDerivatives, by face

    // Out of line, since several passes share it.
    [[gnu::noinline, gnu::flatten]] BlockRows(const detail::LevelStack& stack,
                                              const detail::Surroundings& block,
                                              bool records_fluxes)
        : stack_(stack), block_(block), phi_(unknowns_of(block.slot())) {
        detail::for_each_face([&](auto axis, auto end) {
            if (borders_leaves(axis, end))
                find_face_of_leaves(axis, end);
            else
                find_face_by_octs(axis, end, records_fluxes);
        });
    }

    PG_INLINE Value outward_on(int face, int spot) const { return faces_[face][spot]; }

    // Calls visit(cell, potential, outward) for each vector of cells.
    template <class Visit>
    PG_INLINE void for_each(const Visit& visit) const {
        for (int k = 0; k < side; ++k)
#pragma GCC unroll 8
            for (int j = 0; j < side; ++j)
#pragma GCC unroll 4
                for (int i = 0; i < side; i += width) {
                    const int cell = detail::cell_index(i, j, k);
                    const V own = load<V>(phi_ + cell);
                    const auto towards = [&](int step) {
                        return load<V>(phi_ + cell + step) - own;
                    };
                    const auto on_face = [&](int face, int b) {
                        return load<V>(&faces_[face][i + side * b]);
                    };
                    visit(cell, own,
                          Outward{i > 0 ? towards(-1) : at_end<0>(own, j + side * k),
                                  i + width < side ? towards(1) : at_end<1>(own, j + side * k),
                                  j > 0 ? towards(-side) : on_face(2, k),
                                  j + 1 < side ? towards(side) : on_face(3, k),
                                  k > 0 ? towards(-detail::block_area) : on_face(4, j),
                                  k + 1 < side ? towards(detail::block_area) : on_face(5, j)});
                }
    }

private:
    static constexpr int side = detail::block_side;

    PG_INLINE const Value* unknowns_of(detail::Slot slot) const {
        return stack_.level.unknowns<Value>() + detail::Address{slot, 0}.index();
    }

    // Along x, in the vector at this end of a row.
    template <int End>
    PG_INLINE V at_end(V own, int row) const {
        return [&]<int... lane>(std::integer_sequence<int, lane...>) {
            const V inner =
                shuffle<std::clamp(lane + 2 * End - 1, 0, width - 1)...>(own, own) - own;
            return shuffle<(lane == End * (width - 1) ? width + lane : lane)...>(
                inner, faces_[End][row] - V{});
        }
        (std::make_integer_sequence<int, width>{});
    }

    PG_INLINE bool borders_leaves(int axis, int end) const {
        const detail::Slot next = block_.beside[detail::direction_through(axis, end)];
        if (block_.plain || next == detail::no_slot) return block_.plain;
        bool covered = false;
        for (int octant = 0; octant < detail::octants; ++octant)
            covered |=
                (octant >> axis & 1) != end && stack_.level.child(next, octant) != detail::no_slot;
        return !covered;
    }

    PG_INLINE void find_face_of_leaves(int axis, int end) {
        const Value* next = unknowns_of(block_.beside[detail::direction_through(axis, end)]);
        const auto cell = [&](int on_end, int a, int b) {
            const auto [i, j, k] = detail::oriented(axis, on_end * (side - 1), a, b);
            return detail::cell_index(i, j, k);
        };
        for (int b = 0; b < side; ++b)
#pragma omp simd
            for (int a = 0; a < side; ++a)
                faces_[detail::face_number(axis, end)][a + side * b] =
                    next[cell(1 - end, a, b)] - phi_[cell(end, a, b)];
    }

    PG_INLINE void find_face_by_octs(int axis, int end, bool records_fluxes) {
        using Derivatives = detail::OctDerivatives<false, true, Value>;
        const auto find = [&](int a, int b, const auto& outward_of) {
            const detail::Oct oct = detail::Oct::on_face(block_, axis, end, a, b);
            const Derivatives derivatives(stack_, oct);
            const detail::Quad<Value> outward = outward_of(derivatives);
            if (records_fluxes) derivatives.record_flux(axis, end, outward);
            for (int spot = 0; spot < 4; ++spot)
                faces_[detail::face_number(axis, end)]
                      [2 * a + spot % 2 + side * (2 * b + spot / 2)] = outward[spot];
        };
        if constexpr (std::is_same_v<Value, double>)
            if (block_.domain_faces == 0 && block_.meets_coarse_leaves(axis, end))
                return CoarseFace(block_, stack_.coarser.potential, axis, end)
                    .for_each_oct(stack_.discretisation, [&](int a, int b, const auto& given) {
                        find(a, b, [&](const Derivatives& of) {
                            return of.outward_to(given, detail::beside_coarse_leaf<Value>(), axis,
                                                 end);
                        });
                    });
#pragma GCC unroll 1
        for (int oct = 0; oct < detail::fluxes_per_face; ++oct)
            find(oct % detail::octant_side, oct / detail::octant_side,
                 [&](const Derivatives& of) { return of.outward(axis, end); });
    }

    alignas(64) std::array<std::array<Value, detail::block_area>, 6> faces_;
    const detail::LevelStack& stack_;
    const detail::Surroundings& block_;
    const Value* phi_;
};

}  // namespace poisson_gravity::cpu
