#include "src/library/ranks/ghost_requests.hpp"

#include <span>
#include <tuple>

#include "detail/passes/composite/cubes.hpp"
#include "src/library/ranks/boundary_blocks.hpp"

namespace poisson_gravity::detail {
namespace {

CellBox around_both(CellBox a, const CellBox& b) {
    for (int axis = 0; axis < 3; ++axis) {
        a.first[axis] = std::min(a.first[axis], b.first[axis]);
        a.end[axis] = std::max(a.end[axis], b.end[axis]);
    }
    return a;
}

bool reads_no_padding(Halo halo) {
    return halo == Halo::outputs || halo == Halo::tiles || halo == Halo::walls;
}

// Collects the requests of one own block at a time.
class RequestCollector {
public:
    explicit RequestCollector(const GlobalMesh& mesh)
        : mesh_(mesh), requests_(mesh.tree().finest - mesh.coarsest() + 1) {}

    // The reaches have one scope, and the widest comes first.
    void add(int level, const Corner& corner, std::span<const Reach> reaches) {
        if (reaches.front().only_near_edges && !may_touch_edge(level, block_of(corner))) return;
        switch (reaches.front().region) {
            case Region::own: return add_around(level, CellBox::cube(corner, block_side), reaches);
            case Region::coarse: return add_around(level - 1, CellBox::under(corner), reaches);
            case Region::face_neighbours: return add_face_neighbours(level, corner, reaches);
            case Region::coarse_leaves: return add_coarse_leaves(level, corner, reaches);
            case Region::images: return add_images(level, corner, reaches);
            case Region::finer_faces: return add_finer_faces(level, corner, reaches);
        }
    }

    std::vector<LevelRequests> requests() && { return std::move(requests_); }

private:
    const Domain& domain() const { return mesh_.tree().domain; }

    bool is_ghost(int level, Slot block) const {
        return block != no_slot && !mesh_.is_own(level, block);
    }

    int covered_octants(int level, Slot block) const {
        int count = 0;
        for (int octant = 0; octant < octants && level < mesh_.tree().finest; ++octant)
            count += mesh_.tree().child({level, block}, octant) != no_slot ? 1 : 0;
        return count;
    }

    bool may_touch_edge(int level, const BlockCoord& coord) const {
        if (domain().is_padded(level)) return true;
        const bool has_leaves = covered_octants(level, mesh_.find(level, coord)) < octants;
        for (int direction = 0; direction < directions; ++direction) {
            const Slot next = mesh_.find(level, neighbour_of(coord, direction));
            if (next == no_slot || (has_leaves && covered_octants(level, next) > 0)) return true;
        }
        return false;
    }

    void request(int level, const Reach& reach, Slot block, const CellBox& cells) {
        requests_[level - mesh_.coarsest()][int(reach.halo)].add(block, cells);
    }

    // These cells of the block at `coord`, or for walls, all its face values.
    void request_within(int level, const Reach& reach, Slot block, const BlockCoord& coord,
                        const CellBox& cells) {
        const CellBox part = cells.within(coord);
        if (reach.halo != Halo::walls || part.empty()) return request(level, reach, block, part);
        const int faces = count_bits(domain().grid(level).faces_of(coord));
        request(level, reach, block, {{}, {block_side, block_side, faces}});
    }

    std::array<Slot, 6> across_faces(int level, const Corner& corner) const {
        std::array<Slot, 6> next{};
        for (int face = 0; face < 6; ++face)
            next[face] = mesh_.find(
                level, neighbour_of(block_of(corner), direction_through(face / 2, face % 2)));
        return next;
    }

    void add_around(int level, const CellBox& cells, std::span<const Reach> reaches) {
        if (level < mesh_.coarsest()) return;
        // Stencils reach over a periodic face into padding, but particles, ghost cells and tiles do
        // not.
        for (const Reach& reach : reaches)
            if (reads_no_padding(reach.halo) && domain().is_padded(level))
                add_wrapped(level, cells.grown(reach.layers), reach);
        cells.grown(reaches.front().layers).for_each_block([&](const BlockCoord& coord) {
            const Slot block = mesh_.find(level, coord);
            if (!is_ghost(level, block)) return;
            for (const Reach& reach : reaches)
                request_within(level, reach, block, coord, cells.grown(reach.layers));
        });
    }

    // The domain's own cells that these are, or are periodic copies of.
    void add_wrapped(int level, const CellBox& cells, const Reach& reach) {
        const CellBox all = CellBox::of(domain(), level);
        for (int direction = 0; direction < directions; ++direction) {
            CellBox copy = cells;
            bool exists = true;
            for (int axis = 0; axis < 3; ++axis) {
                const std::int64_t shift = (cell_of<3>(direction)[axis] - 1) * all.end[axis];
                exists &= shift == 0 || domain().wraps[axis];
                copy.first[axis] += shift;
                copy.end[axis] += shift;
            }
            copy = copy.cut_to(all);
            if (!exists || copy.empty()) continue;
            copy.for_each_block([&](const BlockCoord& coord) {
                if (const Slot block = mesh_.find(level, coord); is_ghost(level, block))
                    request_within(level, reach, block, coord, copy);
            });
        }
    }

    void add_images(int level, const Corner& corner, std::span<const Reach> reaches) {
        if (!domain().is_padded(level)) return;
        for (const Reach& reach : reaches) {
            CellBox cells = CellBox::cube(corner, block_side);
            for (int axis = 0; axis < 3; ++axis) {
                const std::int64_t end = domain().cells_along(axis, level);
                if (cells.end[axis] <= end) continue;
                cells.first[axis] = std::min(cells.first[axis], end - reach.layers);
                cells.end[axis] = end + reach.layers;
            }
            add_wrapped(level, cells, reach);
        }
    }

    void add_face_neighbours(int level, const Corner& corner, std::span<const Reach> reaches) {
        std::array neighbours = across_faces(level, corner);
        const LevelEnds ends{mesh_.tree(), level};
        for (int face = 0; face < 6; ++face) {
            const int axis = face / 2;
            const bool ends_domain =
                face % 2 == 0 ? corner[axis] == 0 : corner[axis] + block_side > ends.cells(axis);
            if (ends_domain && ends.wraps_over_padding(axis))
                neighbours[face] = ends.across(block_of(corner), axis, face % 2);
        }
        for (const Slot next : neighbours)
            for (const Reach& reach : reaches)
                if (is_ghost(level, next)) request(level, reach, next, CellBox::cube({}, 1));
    }

    void add_coarse_leaves(int level, const Corner& corner, std::span<const Reach> reaches) {
        const std::array next = across_faces(level, corner);
        const CellBox under = CellBox::under(corner);
        for (int face = 0; face < 6; ++face) {
            if (next[face] != no_slot) continue;
            const int axis = face / 2;
            // A parabola that starts at the domain's end may then leave the leaf's octant.
            CellBox leaves = under.grown(domain().is_padded(level) ? 2 : 1);
            leaves.first[axis] = face % 2 == 0 ? under.first[axis] - 1 : under.end[axis];
            leaves.end[axis] = leaves.first[axis] + 1;
            add_around(level - 1, leaves, reaches);
        }
    }

    void add_finer_faces(int level, const Corner& corner, std::span<const Reach> reaches) {
        const BlockTree& tree = mesh_.tree();
        if (level == tree.finest) return;
        const Slot block = mesh_.find(level, block_of(corner));
        const std::array next = across_faces(level, corner);
        for (int octant = 0; octant < octants; ++octant) {
            if (tree.child({level, block}, octant) != no_slot) continue;
            for (int face = 0; face < 6; ++face) {
                const int bit = 1 << face / 2;
                const Slot parent = ((octant & bit) != 0) == (face % 2 == 1) ? next[face] : block;
                const Slot finer =
                    parent != no_slot ? tree.child({level, parent}, octant ^ bit) : no_slot;
                if (!is_ghost(level + 1, finer)) continue;
                const int its_face = face ^ 1;
                for (const Reach& reach : reaches)
                    request(level + 1, reach, finer,
                            {{0, 0, its_face}, {octant_side, octant_side, its_face + 1}});
            }
        }
    }

    const GlobalMesh& mesh_;
    std::vector<LevelRequests> requests_;
};

auto scope_of(const Reach& reach) { return std::pair(reach.region, reach.only_near_edges); }

// Those that apply on a level, in groups of one scope. Of a halo's, only the widest is left.
std::vector<std::vector<Reach>> grouped(std::vector<Reach> reaches, int level) {
    std::ranges::stable_sort(
        reaches, {}, [](const Reach& reach) { return std::tuple(scope_of(reach), -reach.layers); });
    std::vector<std::vector<Reach>> groups;
    for (const Reach& reach : reaches) {
        if (level < reach.first_level || level > reach.last_level) continue;
        if (groups.empty() || scope_of(groups.back().front()) != scope_of(reach))
            groups.emplace_back();
        if (std::ranges::count(groups.back(), reach.halo, &Reach::halo) == 0)
            groups.back().push_back(reach);
    }
    return groups;
}

}  // namespace

void GhostRequests::add(Slot block, CellBox cells) {
    if (cells.empty()) return;
    std::vector<CellBox>& others = boxes[block];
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

std::vector<LevelRequests> ghost_requests(const GlobalMesh& mesh,
                                          const std::vector<Reach>& reaches) {
    const BoundaryBlocks boundary(mesh);
    RequestCollector collector(mesh);
    for (int level = mesh.coarsest(); level <= mesh.tree().finest; ++level) {
        const std::vector groups = grouped(reaches, level);
        for (const Corner& corner : boundary.blocks(level))
            for (const std::vector<Reach>& group : groups) collector.add(level, corner, group);
    }
    return std::move(collector).requests();
}

}  // namespace poisson_gravity::detail
