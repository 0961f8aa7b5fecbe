// The derivatives of the potential through the faces of an oct of leaves. The residual and the
// acceleration both come from here.
#pragma once

#include "detail/passes/composite/oct.hpp"

namespace poisson_gravity::detail {

// Through the face of a coarse cell, from the outward differences of the four cells beside it.
template <class Value>
PG_INLINE Value flux_of(const Quad<Value>& outward) {
    return ((outward[0] + outward[1]) + (outward[2] + outward[3])) / 2;
}

// `Plain` promises a plain block. Without branches, all its loads can be in flight at once.
// Without `Padded`, the level is whole blocks long. With floats they are those of the correction,
// which is 0 where the level ends: ImposeCoarseCorrection has dealt with what it is given.
template <bool Plain, bool Padded = true, class Value = double>
class OctDerivatives {
public:
    PG_INLINE OctDerivatives(const LevelStack& stack, const Oct& oct)
        : phi(load_oct(stack.level.unknowns<Value>() + oct.index())), stack_(stack), oct_(oct) {}

    // h times the outward derivative of the four cells on one face.
    PG_INLINE Quad<Value> outward(int axis, int side) const {
        return borders_leaves(axis, side) ? into_leaves(axis, side) : beyond_leaves(axis, side);
    }

    // The same for both faces along an axis. Only one of them ends the oct's octant, so a GPU's
    // threads take the rare cases of both sides together.
    PG_INLINE std::array<Quad<Value>, 2> outward_along(int axis) const {
        const int side = oct_.at[axis] & 1;
        const bool is_rare = !borders_leaves(axis, side);
        const Quad<Value> rare = is_rare ? beyond_leaves(axis, side) : Quad<Value>{};
        const auto on = [&](int end) {
            const Quad<Value> usual = into_leaves(axis, end);
            return each_spot(
                [&](int spot) { return is_rare && side == end ? rare[spot] : usual[spot]; });
        };
        return {on(0), on(1)};
    }

    // The same from the oct's lower cells to its upper ones.
    PG_INLINE Quad<Value> across(int axis) const {
        return each_spot(
            [&](int spot) { return phi[oct_cell(axis, 1, spot)] - phi[oct_cell(axis, 0, spot)]; });
    }

    // Tells a coarser leaf beyond this face, if there is one, what it loses: the same flux.
    PG_INLINE void record_flux(int axis, int side, const Quad<Value>& outward) const {
        if (Plain || !oct_.ends_block(axis, side) || !oct_.block.meets_coarse_leaves(axis, side))
            return;
        double& flux = oct_.flux(stack_.level, axis, side);
        flux = (of_potential ? 0 : flux) + flux_of(outward);
    }

    // Where the level ends.
    PG_INLINE Quad<Value> outward_to(const Quad<Value>& given, GhostRule<Value> rule, int axis,
                                     int side) const {
        return each_spot([&](int spot) {
            const Value lower = phi[oct_cell(axis, 0, spot)], upper = phi[oct_cell(axis, 1, spot)];
            return rule.outward(given[spot], side == 0 ? lower : upper, side == 0 ? upper : lower);
        });
    }

    OctValues<Value> phi;

private:
    static constexpr bool of_potential = std::is_same_v<Value, double>;

    template <class At>
    PG_INLINE static Quad<Value> each_spot(const At& value) {
        return {value(0), value(1), value(2), value(3)};
    }

    PG_INLINE Slot child_of(const Oct::Neighbour& next) const {
        return stack_.level.child(next.slot, Oct::octant_at(next.at));
    }

    PG_INLINE bool borders_leaves(int axis, int side) const {
        const Oct::Neighbour next = oct_.beside(axis, side);
        return Plain || (next.slot != no_slot && child_of(next) == no_slot);
    }

    // Where the level ends, it reads the oct's own block instead.
    PG_INLINE Quad<Value> into_leaves(int axis, int side) const {
        Oct::Neighbour next = oct_.beside(axis, side);
        if (!Plain && next.slot == no_slot) next.slot = oct_.block.slot();
        // The compiler keeps only the loads of the four cells that are used.
        const Value* cells = stack_.level.unknowns<Value>() + next.index();
        const OctValues<Value> beyond = axis == 0 ? read_oct<Value>(cells) : load_oct(cells);
        return each_spot([&](int spot) {
            return beyond[oct_cell(axis, 1 - side, spot)] - phi[oct_cell(axis, side, spot)];
        });
    }

    PG_INLINE Quad<Value> beyond_leaves(int axis, int side) const {
        const Oct::Neighbour next = oct_.beside(axis, side);
        return next.slot == no_slot ? beyond_level(axis, side)
                                    : into_finer(child_of(next), axis, side);
    }

    PG_INLINE Quad<Value> beyond_level(int axis, int side) const {
        const bool on_wall = oct_.block.on_domain_face(face_number(axis, side));
        const GravityFace wall = face_at(stack_.faces, axis, side);
        if (on_wall && wall == GravityFace::mirror) return {};
        const GhostRule<Value> rule =
            on_wall ? beside_wall<Value>(wall) : beside_coarse_leaf<Value>();
        Quad<Value> given{};
        if constexpr (of_potential)
            given = on_wall ? oct_.wall_values(stack_.level, axis, side)
                            : oct_.template coarse_values<Padded>(stack_, stack_.coarser.potential,
                                                                  axis, side);
        return outward_to(given, rule, axis, side);
    }

    PG_INLINE Quad<Value> into_finer(Slot child, int axis, int side) const {
        const int a = 2 * oct_.at[first_tangent(axis)] % octant_side;
        const int b = 2 * oct_.at[second_tangent(axis)] % octant_side;
        return each_spot([&](int spot) {
            return -Value(
                stack_.finer.flux(child, face_number(axis, 1 - side), a + spot % 2, b + spot / 2));
        });
    }

    const LevelStack& stack_;
    const Oct& oct_;
};

}  // namespace poisson_gravity::detail
