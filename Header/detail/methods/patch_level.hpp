// The levels of the patch method.
#pragma once

#include <numeric>

#include "detail/mesh/fft_grid.hpp"
#include "detail/mesh/mesh.hpp"
#include "detail/passes/tables/ghost_lists.hpp"
#include "detail/ranks/partition.hpp"

namespace poisson_gravity::detail {

// All that the host works out for the patch method. No regrid changes it.
struct PatchLayout {
    MeshFrame frame;
    std::array<Boundary, 6> gas_faces;
    GreenFunction root;
    bool periodic;  // the root's solve then drops the mean density
    Sharing sharing{};
    static constexpr int added_levels = 0;
};

// The tables of a refined level, in two steps: between them the host reads the counts.
class PatchLevel {
public:
    template <class Engine>
    void count_halos(Engine& engine, MemorySpace& space, const Mesh& mesh, int number,
                     HaloCounts* counts) {
        const Slot coarse_blocks = mesh[number - 1].shape.held();
        reach_.resize(space, entry_of(coarse_blocks, 0), Holds::table);
        coarse_reach_.resize(space, coarse_blocks, Holds::table);
        engine.clear(reach_.data(), reach_.size());
        engine.clear(coarse_reach_.data(), coarse_reach_.size());
        engine.run(MarkReach{reach(mesh, number), mesh[number].corners.data()},
                   mesh[number].shape.blocks);
        engine.run(NumberHalos{reach(mesh, number), counts}, coarse_blocks);
    }

    template <class Engine>
    void list_halos(Engine& engine, MemorySpace& space, const Mesh& mesh, int number,
                    const HaloCounts& counts, const std::array<Boundary, 6>& faces) {
        const MeshLevel& level = mesh[number];
        const MeshLevel& coarser = mesh[number - 1];
        assign_slots(level.shape, counts);
        neighbours.resize(space, level.shape.blocks);
        inner_halos.resize(space, counts.inner);
        outer_halos.resize(space, counts.outer);
        coarse_halos.resize(space, counts.coarse);
        if (space.overdrawn()) return;
        engine.run(ListHalos{reach(mesh, number), coarser.corners.data(), faces, inner_halos.data(),
                             outer_halos.data(), coarse_halos.data()},
                   coarser.shape.held());
        engine.run(FindNeighbours{reach(mesh, number), level.corners.data(), neighbours.data()},
                   level.shape.blocks);
    }

    HaloLookup lookup(const Mesh& mesh, int number) const {
        const LevelShape& shape = mesh[number].shape;
        return {mesh.tree(),
                number,
                reach_.data(),
                first_of_family_,
                first_outer_,
                number > 0 ? shape.held() : shape.blocks,
                number > 0 ? mesh[number - 1].shape.held() : 0};
    }

    Slot halo_slots = 0;  // with those of the ghost patches
    Buffer<Neighbours> neighbours;
    Buffer<InnerHalo> inner_halos;
    Buffer<OuterHalo> outer_halos;
    Buffer<OuterHalo> coarse_halos;  // of the coarser level's potential

private:
    LevelReach reach(const Mesh& mesh, int number) const {
        return {lookup(mesh, number), coarse_reach_.data(), mesh[number - 1].shape.held()};
    }

    void assign_slots(const LevelShape& shape, const HaloCounts& counts) {
        std::array<Slot, octants> slots{};
        for (unsigned bits = 0; bits < Halves::kinds; ++bits) {
            Slot& of_family = slots[Halves{bits}.family()];
            of_family = std::max(of_family, counts.with_halves[bits]);
        }
        std::exclusive_scan(slots.begin(), slots.end(), first_of_family_.begin(), shape.held());
        first_outer_ = first_of_family_.back() + slots.back();
        halo_slots = first_outer_ + counts.outer - shape.blocks;
    }

    Buffer<HaloReach> reach_;
    Buffer<OuterReach> coarse_reach_;
    std::array<Slot, octants> first_of_family_{};
    Slot first_outer_ = 0;
};

}  // namespace poisson_gravity::detail
