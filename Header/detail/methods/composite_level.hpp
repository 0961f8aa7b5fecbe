// A level of the composite solve, in the memory of the side that computes.
#pragma once

#include "detail/chunks.hpp"
#include "detail/mesh/buffer.hpp"
#include "detail/mesh/level_view.hpp"
#include "detail/passes/tables/surroundings.hpp"
#include "detail/ranks/partition.hpp"

namespace poisson_gravity::detail {

// Over all ranks: see BlockCounts.
struct LevelTotals {
    Word blocks;
    Word at_coarse_leaves;
    Word fixed_faces;
};

// It is laid out in two steps: between them the host reads the counts.
class CompositeLevel {
public:
    // `finding` lacks only what belongs to this level. A refined level needs the coarser one,
    // unless `shared` orders its blocks. `ghosts` of them get surroundings too.
    template <class Engine>
    void find_surroundings(Engine& engine, MemorySpace& space, const LevelShape& of,
                           FindSurroundings finding, const CompositeLevel* coarser,
                           const SharedLevel* shared, Slot ghosts) {
        shape = of;
        interior_items = shared != nullptr ? shared->interior : shape.blocks;
        surroundings_.resize(space, shape.blocks + ghosts, Holds::table);
        items_at_coarse_leaves.resize(space, shape.number > 0 ? shape.blocks + ghosts : 0,
                                      Holds::table);
        items_at_domain_faces.resize(space, shape.number >= 0 ? shape.blocks : 0, Holds::table);
        padded_items.resize(space, shape.is_padded ? shape.blocks : 0, Holds::table);
        if (shared != nullptr) {
            finding.order = shared->order;
        } else if (shape.number > 0) {
            order_blocks(engine, space, *coarser, finding.tree.index[shape.number]);
            finding.order = order_.data();
        }
        finding.level = shape.number;
        finding.own = shape.blocks;
        finding.surroundings = surroundings_.data();
        finding.items_at_coarse_leaves = items_at_coarse_leaves.data();
        finding.items_at_domain_faces = items_at_domain_faces.data();
        finding.padded_items = padded_items.data();
        engine.run(finding, shape.blocks > 0 ? shape.blocks + ghosts : 0);
    }

    void fit_fields(MemorySpace& space, const BlockCounts& found) {
        counts = found;
        potential_.resize(space, shape.number >= 0 ? cells() : 0);
        residual_.resize(space, cells());
        correction_.resize(space, cells());
        fluxes_.resize(space,
                       shape.number > 0 ? std::size_t(shape.held()) * 6 * fluxes_per_face : 0);
        face_values_.resize(space, std::size_t(counts.domain_faces) * block_area);
    }

    // `children` is the finer level's index, or null to count all cells as leaves.
    template <class Engine>
    void mark_cover(Engine& engine, const Slot* children) const {
        engine.run(MarkCover{surroundings_.data(), children, shape.is_padded, shape.number < 0},
                   shape.blocks);
    }

    // Padding reads fluxes that no block records.
    template <class Engine>
    void clear_fluxes(Engine& engine) const {
        engine.clear(fluxes_.data(), fluxes_.size());
    }

    std::size_t cells() const { return std::size_t(shape.held()) * block_cells; }

    LevelView view(const Slot* children = nullptr) const {
        return {shape,
                surroundings_.data(),
                children,
                potential_.data(),
                residual_.data(),
                correction_.data(),
                fluxes_.data(),
                face_values_.data()};
    }

    LevelShape shape{};
    Slot interior_items = 0;  // the first ones, of which nothing travels
    BlockCounts counts{};
    Buffer<std::int32_t> items_at_coarse_leaves;
    Buffer<std::int32_t> items_at_domain_faces;
    Buffer<std::int32_t> padded_items;

private:
    template <class Engine>
    void order_blocks(Engine& engine, MemorySpace& space, const CompositeLevel& coarser,
                      const Slot* index) {
        const std::size_t groups = divide_up(coarser.surroundings_.size(), OrderChildren::group);
        order_.resize(space, shape.blocks + groups, Holds::table);
        OrderChildren pass{coarser.surroundings_.data(), coarser.shape.blocks, index,
                           order_.data() + shape.blocks, nullptr};
        engine.run(pass, groups);
        engine.run(AddUpCounts{pass.starts, groups}, 1);
        pass.order = order_.data();
        engine.run(pass, groups);
    }

    Buffer<Slot> order_;
    Buffer<Surroundings> surroundings_;
    Buffer<double> potential_;
    Buffer<float> residual_;
    Buffer<float> correction_;
    Buffer<double> fluxes_;
    Buffer<double> face_values_;
};

}  // namespace poisson_gravity::detail
