// The results in the borrowed patches, which particles and the caller's ghost cells read.
#pragma once

#include "detail/methods/traffic.hpp"
#include "detail/ranks/borders.hpp"

namespace poisson_gravity::detail {

template <class Real>
class BorrowedOutputs {
public:
    BorrowedOutputs(MemorySpace& space, const Mesh& mesh, Borders& borders)
        : space_(space), mesh_(mesh), borders_(borders) {}

    // It may throw, so it comes before any work.
    template <class Engine>
    void make_room(Engine& engine, const HierarchyFields<Real>& fields) {
        if (borders_.alone() || !wants_potential(fields)) return;
        const int accelerations = fields.particle_acceleration != nullptr ? 3 : 0;
        const std::size_t cells = mesh_.borrowed() * patch_cells;
        potential_.resize(space_, cells);
        acceleration_.resize(space_, accelerations * cells);
        for (int level = 0; level <= mesh_.finest(); ++level)
            engine.post()->reserve((1 + accelerations) * sizeof(Real) *
                                   borders_[level].outputs.most_cells());
    }

    // `packed` holds the rank's own results.
    template <class Engine>
    void fetch(Engine& engine, const Traffic<Real>& traffic, const HierarchyFields<Real>& packed) {
        if (borders_.alone() || !wants_potential(packed)) return;
        for (int level = traffic.first_read(); level <= traffic.levels.last; ++level) {
            const LevelShape& shape = mesh_[level].shape;
            const auto parcel = [&](Real* own, Real* borrowed, int components) {
                const std::size_t piece = std::size_t(components) * patch_cells;
                return pull(borders_[level].outputs,
                            tiled(own + shape.first * piece, shape.tiling, 0, components),
                            tiled(borrowed + shape.first_borrowed * piece, shape.tiling,
                                  shape.patches, components),
                            components);
            };
            borders_.exchange(engine, parcel(packed.potential, potential_.data(), 1),
                              parcel(packed.acceleration, acceleration_.data(),
                                     packed.particle_acceleration != nullptr ? 3 : 0));
        }
    }

    // These two are indexed by PatchTree::patch_of().
    JoinedArray<Real> potential(const Real* own) const {
        return {own, potential_.data(), mesh_.patches() * patch_cells};
    }
    JoinedArray<Real> acceleration(const Real* own) const {
        return {own, acceleration_.data(), 3 * mesh_.patches() * patch_cells};
    }

private:
    static bool wants_potential(const HierarchyFields<Real>& fields) {
        return fields.potential_ghost > 0 || wants_samples(fields);
    }

    MemorySpace& space_;
    const Mesh& mesh_;
    Borders& borders_;
    Buffer<Real> potential_;
    Buffer<Real> acceleration_;
};

}  // namespace poisson_gravity::detail
