// The methods work on packed arrays. Those of the caller's that are not go through copies, which
// are made when they are first needed.
#pragma once

#include "detail/mesh/mesh.hpp"
#include "detail/methods/traffic.hpp"
#include "detail/passes/ghost_cells.hpp"
#include "detail/passes/packing.hpp"

namespace poisson_gravity::detail {

template <class Real>
class Packing {
public:
    using Fields = HierarchyFields<Real>;

    Packing(MemorySpace& space, const Mesh& mesh) : space_(space), mesh_(mesh) {}

    // It may throw, so it comes before any work.
    void make_room(const Fields& fields) {
        const auto fit = [&](Buffer<Real>& copy, bool needed, int components) {
            copy.resize(space_, needed ? mesh_.patches() * components * patch_cells : 0);
        };
        const int side = mesh_.tiling().side();
        fit(density_, !is_packed(fields.density_strides, 1, side), 1);
        fit(potential_,
            !is_packed(fields.potential_strides, 1, side) || fields.earlier_potential != nullptr,
            1);
        fit(acceleration_,
            fields.acceleration != nullptr && !is_packed(fields.acceleration_strides, 3, side), 3);
    }

    // Returns the fields that a method may use.
    template <class Engine>
    Fields pack(Engine& engine, const Traffic<Real>& traffic) const {
        for (int level = traffic.first_read(); level <= traffic.levels.last; ++level) {
            const LevelShape& shape = mesh_[level].shape;
            const auto copy = [&](StridedField<const Real> from, const Buffer<Real>& to,
                                  int components, StridedField<const Real> blended = {}) {
                if (!from || to.size() == 0) return;
                engine.receive(shape);
                engine.run(CopyPatches<Real>{from, packed(to.data(), components), shape.tiling,
                                             shape.first, components, blended,
                                             Real(traffic.fields.earlier_weight)},
                           shape.patches);
            };
            const LevelInput<Real> input = traffic.input(level);
            copy(input.density, density_, 1);
            copy(input.potential, potential_, 1, input.earlier_potential);
            copy(input.acceleration, acceleration_, 3);
        }
        Fields fields = traffic.fields;
        if (density_.size() > 0) fields.density = density_.data();
        if (potential_.size() > 0) fields.potential = potential_.data();
        if (acceleration_.size() > 0) fields.acceleration = acceleration_.data();
        return fields;
    }

    // `potential` is the packed one, with that of the borrowed patches.
    template <class Engine>
    void unpack(Engine& engine, const Traffic<Real>& traffic, JoinedArray<Real> potential) const {
        if (potential_.size() + acceleration_.size() == 0) return;
        const int ghost = traffic.fields.potential_ghost;
        for (int level = traffic.levels.first; level <= traffic.levels.last; ++level) {
            const LevelShape& shape = mesh_[level].shape;
            const auto copy = [&](const Buffer<Real>& from, StridedField<Real> to, int components) {
                if (from.size() == 0) return;
                engine.run(CopyPatches<Real>{packed<const Real>(from.data(), components), to,
                                             shape.tiling, shape.first, components},
                           shape.patches);
            };
            if (ghost > 0)
                engine.run(FillGhostCells<Real>{mesh_.tree(), mesh_.frame().faces, level,
                                                mesh_[level].corners.data(), potential,
                                                traffic.potential(), ghost},
                           shape.patches);
            else
                copy(potential_, traffic.potential(), 1);
            copy(acceleration_, traffic.acceleration(), 3);
            engine.deliver(shape);
        }
    }

private:
    template <class Value>
    StridedField<Value> packed(Value* first, int components) const {
        return strided(first, {}, mesh_.tiling().side(), components);
    }

    MemorySpace& space_;
    const Mesh& mesh_;
    Buffer<Real> density_;  // each is empty unless the current solve uses it
    Buffer<Real> potential_;
    Buffer<Real> acceleration_;
};

}  // namespace poisson_gravity::detail
