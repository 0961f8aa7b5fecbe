#include "src/library/ranks/ghost_requests.hpp"

#include <tuple>

#include "detail/mesh/surroundings.hpp"
#include "src/library/mesh/cell_box.hpp"

namespace poisson_gravity::detail {
namespace {

bool reads_no_padding(Halo halo) {
    return halo == Halo::outputs || halo == Halo::tiles || halo == Halo::walls;
}

// From the level that is touched to that of the blocks from which a pass touches it.
int levels_to_pass(Region region) {
    if (region == Region::coarse || region == Region::coarse_leaves) return 1;
    return region == Region::finer_faces ? -1 : 0;
}

auto scope_of(const Reach& reach) { return std::pair(reach.region, reach.only_near_edges); }

// Those that touch a level, in groups of one scope. Of a halo's, only the widest is left.
std::vector<std::vector<Reach>> grouped(std::span<const Reach> all, const Neighbourhood& mesh,
                                        int level) {
    std::vector reaches(all.begin(), all.end());
    std::ranges::stable_sort(
        reaches, {}, [](const Reach& reach) { return std::tuple(scope_of(reach), -reach.layers); });
    std::vector<std::vector<Reach>> groups;
    for (const Reach& reach : reaches) {
        const int from = level + levels_to_pass(reach.region);
        if (from < std::max(reach.first_level, mesh.coarsest()) ||
            from > std::min(reach.last_level, mesh.finest()))
            continue;
        if (groups.empty() || scope_of(groups.back().front()) != scope_of(reach))
            groups.emplace_back();
        if (std::ranges::count(groups.back(), reach.halo, &Reach::halo) == 0)
            groups.back().push_back(reach);
    }
    return groups;
}

class RequestCollector {
public:
    RequestCollector(const Neighbourhood& mesh, int level)
        : mesh_(mesh),
          level_(level),
          is_padded_(domain().is_padded(level)),
          request_of_(mesh.tiling().blocks(mesh[level].corners.size()), no_slot) {
        requests_.reserve(mesh.tiling().blocks(mesh[level].owners.size()));
    }

    // The reaches have one scope, and the widest comes first.
    void add(std::span<const Reach> reaches) {
        const Region region = reaches.front().region;
        if (region == Region::finer_faces) return add_faces_beside_leaves(reaches);
        const int from = level_ + levels_to_pass(region);
        const Tiling tiling = mesh_.tiling();
        starting_points(from, reaches.front()).for_each([&](const BlockCoord& patch) {
            const std::size_t first = tiling.blocks(mesh_.number_of(from, patch));
            for (std::size_t block = first; block < first + tiling.blocks(1); ++block)
                add_from(mesh_.corner_of_block(from, Slot(block)), reaches);
        });
    }

    std::vector<GhostRequest> requests() && { return std::move(requests_); }

private:
    const Domain& domain() const { return mesh_.domain(); }

    // Few own patches lie near enough to foreign ones, and only those are looked at.
    PatchSet starting_points(int from, const Reach& reach) {
        const Neighbourhood::Level& level = mesh_[from];
        if (is_padded_) return level.own;
        const PatchSet& near = near_foreign(from);
        if (!reach.only_near_edges && reach.region != Region::coarse_leaves) return near;
        const PatchSet lacking = near.grown(level.grid) - level.own - level.foreign;
        PatchSet at_edges = (near & lacking.grown(level.grid)) | near.at_faces(level.grid);
        if (from != level_ || from == mesh_.finest()) return at_edges;
        const PatchSet finer = mesh_[from + 1].own | mesh_[from + 1].foreign;
        return at_edges |
               ((near - finer.parents_of_all()) & finer.parents_of_any().grown(level.grid));
    }

    // Of the level itself or the finer one.
    const PatchSet& near_foreign(int from) {
        std::optional<PatchSet>& near = near_foreign_[from - level_];
        const PatchSet& foreign = mesh_[level_].foreign;
        if (!near)
            near = mesh_[from].own &
                   (from == level_ ? foreign : foreign.children()).grown(mesh_[from].grid);
        return *near;
    }

    void add_from(const Corner& corner, std::span<const Reach> reaches) {
        switch (reaches.front().region) {
            case Region::own: return add_around(CellBox::cube(corner, block_side), reaches);
            case Region::coarse: return add_around(CellBox::under(corner), reaches);
            case Region::face_neighbours: return add_face_neighbours(corner, reaches);
            case Region::coarse_leaves: return add_coarse_leaves(corner, reaches);
            case Region::images: return add_images(corner, reaches);
            case Region::finer_faces: return;
        }
    }

    // Blocks that follow one another have most of their neighbours in common.
    Slot foreign_at(const BlockCoord& coord) {
        auto& [known, block] = recent_[index_in_region(coord)];
        if (!same_coord(known, coord)) block = mesh_.find(level_, known = coord);
        return mesh_.is_foreign(level_, block) ? block : no_slot;
    }

    void request(const Reach& reach, Slot block, const CellSpan& cells) {
        if (request_of_[block] == no_slot) {
            request_of_[block] = Slot(requests_.size());
            requests_.push_back({block});
        }
        requests_[request_of_[block]].cells[int(reach.halo)].add(cells);
    }

    // These cells of the block at `coord`, or for walls, all its face values.
    void request_within(const Reach& reach, Slot block, const BlockCoord& coord,
                        const CellBox& cells) {
        CellSpan part = cells.span_in(coord);
        if (reach.halo == Halo::walls && part.cells() > 0)
            part = {{}, {block_side, block_side, count_bits(mesh_[level_].grid.faces_of(coord))}};
        if (part.cells() > 0) request(reach, block, part);
    }

    void add_around(const CellBox& cells, std::span<const Reach> reaches) {
        // Stencils reach over a periodic face into padding, but particles, ghost cells and tiles do
        // not.
        for (const Reach& reach : reaches)
            if (is_padded_ && reads_no_padding(reach.halo))
                add_wrapped(cells.grown(reach.layers), reach);
        cells.grown(reaches.front().layers).for_each_block([&](const BlockCoord& coord) {
            const Slot block = foreign_at(coord);
            if (block == no_slot) return;
            for (const Reach& reach : reaches)
                request_within(reach, block, coord, cells.grown(reach.layers));
        });
    }

    // The domain's own cells that these are, or are periodic copies of.
    void add_wrapped(const CellBox& cells, const Reach& reach) {
        const CellBox all = CellBox::of(domain(), level_);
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
                if (const Slot block = foreign_at(coord); block != no_slot)
                    request_within(reach, block, coord, copy);
            });
        }
    }

    void add_images(const Corner& corner, std::span<const Reach> reaches) {
        if (!is_padded_) return;
        for (const Reach& reach : reaches) {
            CellBox cells = CellBox::cube(corner, block_side);
            for (int axis = 0; axis < 3; ++axis) {
                const std::int64_t end = domain().cells_along(axis, level_);
                if (cells.end[axis] <= end) continue;
                cells.first[axis] = std::min(cells.first[axis], end - reach.layers);
                cells.end[axis] = end + reach.layers;
            }
            add_wrapped(cells, reach);
        }
    }

    static BlockCoord across(const BlockCoord& coord, int face) {
        return neighbour_of(coord, direction_through(face / 2, face % 2));
    }

    void add_face_neighbours(const Corner& corner, std::span<const Reach> reaches) {
        for (int face = 0; face < 6; ++face) {
            const int axis = face / 2;
            const PatchGrid& grid = mesh_[level_].grid;
            BlockCoord next = across(block_of(corner), face);
            const bool is_over_padding = grid.seam[axis] < grid.extent[axis];
            if (is_over_padding && next[axis] < 0) next[axis] = grid.seam[axis];
            if (is_over_padding && next[axis] > grid.seam[axis] && face % 2 == 1) next[axis] = 0;
            if (const Slot block = foreign_at(next); block != no_slot)
                for (const Reach& reach : reaches) request(reach, block, {{}, {1, 1, 1}});
        }
    }

    void add_coarse_leaves(const Corner& corner, std::span<const Reach> reaches) {
        const CellBox under = CellBox::under(corner);
        for (int face = 0; face < 6; ++face) {
            if (mesh_.find(level_ + 1, across(block_of(corner), face)) != no_slot) continue;
            const int axis = face / 2;
            // A parabola that starts at the domain's end may then leave the leaf's octant.
            CellBox leaves = under.grown(domain().is_padded(level_ + 1) ? 2 : 1);
            leaves.first[axis] = face % 2 == 0 ? under.first[axis] - 1 : under.end[axis];
            leaves.end[axis] = leaves.first[axis] + 1;
            add_around(leaves, reaches);
        }
    }

    void add_faces_beside_leaves(std::span<const Reach> reaches) {
        const Neighbourhood::Level& coarser = mesh_[level_ - 1];
        (mesh_[level_].foreign & coarser.own.grown(coarser.grid).children())
            .for_each([&](const BlockCoord& finer) {
                for (int face = 0; face < 6; ++face) {
                    const BlockCoord next = across(finer, face);
                    const BlockCoord parent = coarser.grid.wrapped(parent_of(next));
                    if (mesh_.number_of(level_, child_of(parent, octant_of(next))) != no_slot ||
                        !coarser.own.has(parent))
                        continue;
                    for (const Reach& reach : reaches)
                        request(reach, mesh_.number_of(level_, finer),
                                {{0, 0, face}, {octant_side, octant_side, 1}});
                }
            });
    }

    const Neighbourhood& mesh_;
    int level_;
    bool is_padded_;
    std::vector<Slot> request_of_;  // each block
    std::vector<GhostRequest> requests_;
    std::array<std::optional<PatchSet>, 2> near_foreign_;
    struct Found {
        BlockCoord coord{INT64_MIN};
        Slot block = no_slot;
    };
    std::array<Found, block_cells> recent_{};
};

}  // namespace

std::vector<GhostRequest> ghost_requests(const Neighbourhood& mesh, std::span<const Reach> reaches,
                                         int level) {
    RequestCollector collector(mesh, level);
    for (const std::vector<Reach>& group : grouped(reaches, mesh, level)) collector.add(group);
    return std::move(collector).requests();
}

}  // namespace poisson_gravity::detail
