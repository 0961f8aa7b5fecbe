#include "src/library/ranks/wishes.hpp"

#include <initializer_list>

#include "detail/numerics/kick.hpp"
#include "detail/passes/composite/tile.hpp"
#include "src/library/ranks/frontier.hpp"

namespace poisson_gravity::detail {
namespace {

CellBox around_both(CellBox a, const CellBox& b) {
    for (int axis = 0; axis < 3; ++axis) {
        a.first[axis] = std::min(a.first[axis], b.first[axis]);
        a.end[axis] = std::max(a.end[axis], b.end[axis]);
    }
    return a;
}

struct Layers {
    Wishes& wishes;
    int count;
};

// Adds so many layers around the cells, and those, to each of the wishes.
void wish_around(const Atlas& atlas, int level, const CellBox& cells,
                 std::initializer_list<Layers> wanted) {
    const int most = std::ranges::max_element(wanted, {}, &Layers::count)->count;
    cells.grown(most).for_each_place([&](const Place& place) {
        const Slot piece = atlas.find(level, place);
        if (piece == no_slot || atlas.is_own(level, piece)) return;
        for (const Layers& layers : wanted)
            layers.wishes.add(piece, cells.grown(layers.count).within(place));
    });
}

// What crosses the faces of an own piece between its level and the next ones.
class FaceWishes {
public:
    FaceWishes(const Atlas& atlas, int level, Slot piece, const Corner& corner)
        : atlas_(atlas), level_(level), piece_(piece), corner_(corner) {
        for (int face = 0; face < 6; ++face)
            next_[face] = atlas.find(
                level, neighbour_of(place_of(corner), direction_through(face / 2, face % 2)));
    }

    void add_cubes(Wishes& wishes) const {
        for (const Slot next : next_)
            if (next != no_slot && !atlas_.is_own(level_, next))
                wishes.add(next, CellBox::cube({}, 1));
    }

    // With the cells around them in their plane.
    void add_coarse_leaves(Wishes& wishes) const {
        const CellBox under = CellBox::under(corner_);
        for (int face = 0; face < 6; ++face) {
            if (next_[face] != no_slot) continue;
            const int axis = face / 2;
            CellBox leaves = under.grown(1);
            leaves.first[axis] = face % 2 == 0 ? under.first[axis] - 1 : under.end[axis];
            leaves.end[axis] = leaves.first[axis] + 1;
            wish_around(atlas_, level_ - 1, leaves, {{wishes, 0}});
        }
    }

    void add_fluxes(Wishes& wishes) const {
        const PatchTree& tree = atlas_.tree();
        for (int octant = 0; octant < octants; ++octant) {
            if (tree.child({level_, piece_}, octant) != no_slot) continue;
            for (int face = 0; face < 6; ++face) {
                const int bit = 1 << face / 2;
                const Slot parent = ((octant & bit) != 0) == (face % 2 == 1) ? next_[face] : piece_;
                const Slot finer =
                    parent != no_slot ? tree.child({level_, parent}, octant ^ bit) : no_slot;
                const int its_face = face ^ 1;
                if (finer != no_slot && !atlas_.is_own(level_ + 1, finer))
                    wishes.add(finer, {{0, 0, its_face}, {octant_side, octant_side, its_face + 1}});
            }
        }
    }

private:
    const Atlas& atlas_;
    int level_;
    Slot piece_;
    Corner corner_;
    std::array<Slot, 6> next_{};
};

void wish_octant(const Atlas& atlas, int level, const Corner& corner, Wishes& wishes) {
    const Place place = place_of(corner);
    const Slot parent = atlas.find(level - 1, parent_of(place));
    if (!atlas.is_own(level - 1, parent))
        wishes.add(parent, CellBox::under(corner).within(parent_of(place)));
}

}  // namespace

void Wishes::add(Slot piece, CellBox cells) {
    if (cells.empty()) return;
    std::vector<CellBox>& others = boxes[piece];
    const auto joins = [&](const CellBox& other) {
        return around_both(cells, other).size() <= cells.size() + other.size();
    };
    for (auto other = others.begin();
         (other = std::ranges::find_if(others, joins)) != others.end();) {
        cells = around_both(cells, *other);
        others.erase(other);
    }
    others.push_back(cells);
}

std::vector<LevelWishes> patch_method_wishes(const Atlas& atlas) {
    const Frontier frontier(atlas);
    std::vector<LevelWishes> wishes(atlas.tree().finest + 1);
    for (int level = 0; level <= atlas.tree().finest; ++level)
        for (const Corner& corner : frontier.pieces(level)) {
            const int beside = level > 0 ? density_ghost : gradient_reach(Gradient::five_point);
            wish_around(
                atlas, level, CellBox::cube(corner, patch_side),
                {{wishes[level].beside, beside}, {wishes[level].outputs, max_potential_ghost}});
            if (level == 0) continue;
            wish_octant(atlas, level, corner, wishes[level - 1].octants);
            // The CPU interpolates a whole halo, for which it reads one more layer.
            wish_around(atlas, level - 1, CellBox::under(corner),
                        {{wishes[level - 1].under, coarse_ghost + 1},
                         {wishes[level - 1].outputs, max_potential_ghost}});
        }
    return wishes;
}

std::vector<LevelWishes> composite_wishes(const Atlas& atlas, int added_levels) {
    const Frontier frontier(atlas);
    const int finest = atlas.tree().finest;
    std::vector<LevelWishes> all(added_levels + finest + 1);
    const auto of = [&](int level) -> LevelWishes& { return all[level + added_levels]; };
    for (int level = -added_levels; level <= finest; ++level)
        for (const Corner& corner : frontier.pieces(level)) {
            wish_around(atlas, level, CellBox::cube(corner, patch_side),
                        {{of(level).beside, tile_ghost - 1},
                         {of(level).outputs, level >= 0 ? max_potential_ghost : 0}});
            if (level > -added_levels) {
                wish_around(atlas, level - 1, CellBox::under(corner),
                            {{of(level - 1).under, coarse_tile_ghost},
                             {of(level - 1).outputs, level > 0 ? max_potential_ghost : 0}});
                wish_octant(atlas, level, corner, of(level - 1).octants);
            }
            if (level < 0) continue;
            const FaceWishes faces(atlas, level, atlas.find(level, place_of(corner)), corner);
            if (level < finest) faces.add_fluxes(of(level + 1).fluxes);
            if (level == 0) continue;
            faces.add_coarse_leaves(of(level - 1).beside);
            faces.add_cubes(of(level).cubes);
        }
    return all;
}

}  // namespace poisson_gravity::detail
