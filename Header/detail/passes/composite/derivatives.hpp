// The derivatives of the potential through the faces of an oct of leaves. The residual and the
// acceleration both come from here.
#pragma once

#include "detail/passes/composite/oct.hpp"

namespace poisson_gravity::detail {

// `Plain` promises a plain block. Without branches, all its loads can be in flight at once.
// Without `Padded`, the level is whole blocks long.
template <bool Plain, bool Padded = true>
class OctDerivatives {
public:
    PG_INLINE OctDerivatives(const LevelStack& stack, const Oct& oct)
        : phi(load_oct(stack.level.potential + oct.index())), stack_(stack), oct_(oct) {}

    // h times the outward derivative of the four cells on one face.
    PG_INLINE Quad<double> outward(int axis, int side) const {
        const Oct::Neighbour next = oct_.beside(axis, side);
        if constexpr (!Plain) {
            if (next.slot == no_slot) return beyond_level(axis, side);
            const Slot child = stack_.level.child(next.slot, Oct::octant_at(next.at));
            if (child != no_slot) return into_finer(child, axis, side);
        }
        // The compiler keeps only the loads of the four cells that are used.
        const double* cells = stack_.level.potential + next.index();
        const OctValues<double> beyond = axis == 0 ? read_oct(cells) : load_oct(cells);
        return each_spot([&](int spot) {
            return beyond[oct_cell(axis, 1 - side, spot)] - phi[oct_cell(axis, side, spot)];
        });
    }

    // The same from the oct's lower cells to its upper ones.
    PG_INLINE Quad<double> across(int axis) const {
        return each_spot(
            [&](int spot) { return phi[oct_cell(axis, 1, spot)] - phi[oct_cell(axis, 0, spot)]; });
    }

    // Tells a coarser leaf beyond this face, if there is one, what it loses: the same flux.
    PG_INLINE void record_flux(int axis, int side, const Quad<double>& outward) const {
        if (Plain || !oct_.ends_block(axis, side) || !oct_.block.meets_coarse_leaves(axis, side))
            return;
        stack_.level.flux(oct_.block.slot(), face_number(axis, side), oct_.at[first_tangent(axis)],
                          oct_.at[second_tangent(axis)]) =
            ((outward[0] + outward[1]) + (outward[2] + outward[3])) / 2;
    }

    // Where the level ends.
    PG_INLINE Quad<double> outward_to(const Quad<double>& given, GhostRule<double> rule, int axis,
                                      int side) const {
        return each_spot([&](int spot) {
            return rule.outward(given[spot], phi[oct_cell(axis, side, spot)],
                                phi[oct_cell(axis, 1 - side, spot)]);
        });
    }

    OctValues<double> phi;

private:
    template <class Value>
    PG_INLINE static Quad<double> each_spot(const Value& value) {
        return {value(0), value(1), value(2), value(3)};
    }

    PG_INLINE Quad<double> beyond_level(int axis, int side) const {
        const int face = face_number(axis, side);
        const bool on_wall = oct_.block.on_domain_face(face);
        if (on_wall && stack_.faces[face] == GravityFace::mirror) return {};
        const GhostRule<double> rule =
            on_wall ? beside_wall<double>(stack_.faces[face]) : beside_coarse_leaf<double>();
        const Quad<double> given = on_wall ? oct_.wall_values(stack_.level, axis, side)
                                           : oct_.template coarse_values<Padded>(
                                                 stack_, stack_.coarser.potential, axis, side);
        return outward_to(given, rule, axis, side);
    }

    PG_INLINE Quad<double> into_finer(Slot child, int axis, int side) const {
        const int a = 2 * oct_.at[first_tangent(axis)] % octant_side;
        const int b = 2 * oct_.at[second_tangent(axis)] % octant_side;
        return each_spot([&](int spot) {
            return -stack_.finer.flux(child, face_number(axis, 1 - side), a + spot % 2,
                                      b + spot / 2);
        });
    }

    const LevelStack& stack_;
    const Oct& oct_;
};

}  // namespace poisson_gravity::detail
