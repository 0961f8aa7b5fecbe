// What the polish holds, in the memory of the side that computes. Without tiles it stays empty.
#pragma once

#include <numeric>

#include "detail/methods/composite_storage.hpp"
#include "detail/passes/polish/polish.hpp"

namespace poisson_gravity::detail {

class PolishStorage {
public:
    PolishStorage(MemorySpace& space, const HierarchyConfig& config)
        : shape(tile_shape(config)),
          space_(space),
          sampled_reach_(config.max_particles > 0 ? sampled_reach(config.deposit) : 0) {}

    // After the levels have been laid out.
    template <class Engine, class Real>
    void lay_out(Engine& engine, const Mesh& mesh, const CompositeStorage<Real>& plan) {
        if (shape.halo == 0) return;
        const std::size_t blocks = mesh.finest() > 0 ? mesh.blocks() : 0;
        items_.resize(space_, blocks, Holds::table);
        face_homes_.resize(space_, blocks, Holds::table);
        counts_.resize(space_, max_levels, Holds::table);
        engine.clear(counts_.data(), max_levels);
        for (int level = 0; blocks > 0 && level <= mesh.finest(); ++level) {
            const LevelShape& of = mesh[level].shape;
            engine.run(ListTiles{plan[level].view(), plan.tree.domain, plan.faces, items(of),
                                 counts_.data() + level, face_homes_.data() + of.first},
                       of.blocks);
        }
        std::array<std::int32_t, max_levels> counts{};
        engine.read(counts.data(), counts_.data(), max_levels);
        std::partial_sum(counts.begin(), counts.end(), first_tile.begin() + 1);

        root_held_ = mesh[0].shape.held();
        dipoles_.resize(space_, blocks > 0
                                    ? flux_index(Slot(blocks + mesh.ghosts()) - root_held_, 0, 0, 0)
                                    : 0);
        // Margins keep the tiles of refined levels away from open faces.
        const std::size_t walled = has_face(plan.faces, GravityFace::dirichlet) ? mesh.ghosts()
                                   : has_face(plan.faces, GravityFace::open)
                                       ? mesh[0].shape.first_ghost + mesh[0].shape.ghosts
                                       : 0;
        ghost_walls_.resize(space_, blocks > 0 ? walled * block_cells : 0);
        if (sampled_reach_ == 0) return;
        tile_numbers.resize(space_, mesh.blocks());
        tile_values_.resize(space_, std::size_t(first_tile.back()) * cubed(kept().side()));
        number_rims(engine, mesh, plan);
    }

    // They travel with the list of the fluxes, which has faces that record none.
    template <class Engine>
    void clear_dipoles(Engine& engine) const {
        engine.clear(dipoles_.data(), dipoles_.size());
    }

    Slot tiles_on(int level) const { return first_tile[level + 1] - first_tile[level]; }
    Slot* items(const LevelShape& level) const { return items_.data() + level.first; }
    KeptTiles kept() const { return {tile_values_.data(), tile_numbers.data(), sampled_reach_}; }
    RimMasses rims(double radix) const { return {rim_index_, rim_sums.data(), radix}; }

    // Of a refined level.
    float* dipoles(const LevelShape& level) const {
        return dipoles_.data() +
               flux_index(Slot(level.first + level.first_ghost) - root_held_, 0, 0, 0);
    }

    BlockField<double> walls(const LevelView& level) const {
        BlockField<double> planes = blocks_in(level.face_values, {1, block_side, block_area, 0, 0});
        planes.map.homes = face_homes_.data();
        planes.ghosts = ghost_walls_.data();
        return planes.on(level.shape);
    }

    TileShape shape;
    std::array<Slot, max_levels + 1> first_tile{};
    Buffer<Slot> tile_numbers;
    Buffer<MassSum> rim_sums;

private:
    template <class Engine, class Real>
    void number_rims(Engine& engine, const Mesh& mesh, const CompositeStorage<Real>& plan) {
        for (int level = 1; level <= mesh.finest(); ++level)
            rim_index_.first[level] = rim_index_.first[level - 1] + mesh[level - 1].known();
        rim_numbers_.resize(space_, entry_of(Slot(rim_index_.first[mesh.finest()]), 0),
                            Holds::table);
        rim_index_.numbers = rim_numbers_.data();
        engine.clear(rim_numbers_.data(), rim_numbers_.size(), no_slot);
        for (int level = 1; level <= mesh.finest(); ++level)
            engine.run(
                MarkRims{plan.tree, plan[level].view(), items(mesh[level].shape), rim_index_},
                tiles_on(level));
        std::int32_t count = 0;
        engine.clear(counts_.data(), 1);
        engine.run(NumberRims{rim_numbers_.data(), counts_.data()}, rim_numbers_.size());
        engine.read(&count, counts_.data(), 1);
        rim_sums.resize(space_, std::size_t(count) * block_cells);
    }

    MemorySpace& space_;
    int sampled_reach_;  // 0 without particles
    Slot root_held_ = 0;
    Buffer<Slot> items_;
    Buffer<BlockHome> face_homes_;
    Buffer<std::int32_t> counts_;
    Buffer<float> dipoles_;
    Buffer<double> ghost_walls_;
    Buffer<double> tile_values_;
    Buffer<Slot> rim_numbers_;
    RimIndex rim_index_{};
};

}  // namespace poisson_gravity::detail
