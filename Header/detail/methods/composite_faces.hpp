// The potential on the faces of a composite solve's box.
#pragma once

#include <algorithm>

#include "detail/methods/block_fields.hpp"
#include "detail/methods/composite_cycle.hpp"

namespace poisson_gravity::detail {

template <class Real, class Engine>
class CompositeFaces {
public:
    CompositeFaces(Engine& engine, const CompositeStorage<Real>& plan, HaloExchange& halo,
                   const HierarchyFields<Real>& fields)
        : engine_(engine), plan_(plan), halo_(halo), fields_(fields) {}

    // The caller's, on the dirichlet faces alone.
    RootFaces<const Real> given() const {
        RootFaces<const Real> given = fields_.face_potential;
        for (int face = 0; face < 6; ++face)
            if (plan_.faces[face] != GravityFace::dirichlet) given[face] = nullptr;
        return given;
    }
    bool any_given() const { return std::ranges::count(given(), nullptr) < 6; }

    // Each rank reads the values at its own blocks, so different ones would go unnoticed.
    void require_same_on_all_ranks() const {
        if (!any_given()) return;
        Word hash = 0;
        engine_.clear(plan_.face_hash.data(), 1);
        engine_.run(HashFaces<Real>{plan_.root_axes, given(), plan_.face_hash.data()},
                    divide_up(plan_.largest_face(), HashFaces<Real>::run));
        engine_.read(&hash, plan_.face_hash.data(), 1);
        require(hash == halo_.ranks().gather(hash).front(),
                "this rank and rank 0 differ in face_potential, which each gives whole");
    }

    void load_dirichlet(Levels levels, const std::optional<WallValues<Real>>& walls) const {
        if (!walls) return interpolate(given(), levels);
        for (int number = levels.first; number <= levels.last; ++number) {
            const CompositeLevel& level = plan_[number];
            engine_.run(LoadWallValues<Real>{level.view(), level.items_at_domain_faces.data(),
                                             plan_.faces, *walls},
                        level.counts.at_domain_faces);
        }
    }

    // With the root, they come from its mean source, which the survey has left in place of its
    // potential.
    void find_open(Levels levels) const {
        const double* values = plan_.open_faces.data();
        if (levels.first == 0)
            convolve_root();
        else
            values = StateAccess::open_faces(*fields_.state);
        interpolate(plan_.open_faces_in(values), levels);
    }

private:
    void convolve_root() const {
        auto& fft = engine_.open();
        const LevelView root = plan_[0].view();
        const Buffer<double>& values = plan_.open_faces;
        const RootFaces<double> faces = plan_.open_faces_in(values.data());
        convolve_images(engine_, halo_, fft, plan_.root_axes,
                        {root.shape.grid, plan_.tree.index[0], {}}, halo_.partition.root,
                        root.potential, root.shape.cell_size * root.shape.cell_size);
        // Each rank finds the values in its own slab.
        if (!halo_.alone()) engine_.clear(values.data(), values.size());
        engine_.run(ReadOpenFaces{plan_.root_axes, fft.grid(), first_plane(fft, halo_),
                                  fft.values(), faces},
                    plan_.largest_face());
        halo_.reduce(engine_, values.data(), values.size(), Reduction::sum);

        if (fields_.state != nullptr)
            engine_.write(StateAccess::open_faces(*fields_.state), values.data(), values.size());
        if (std::ranges::count(fields_.open_face_potential, nullptr) < 6)
            engine_.run(WriteOpenFaces<Real>{plan_.root_axes, faces, fields_.open_face_potential},
                        plan_.largest_face());
    }

    template <class Value>
    void interpolate(const RootFaces<const Value>& on_root, Levels levels) const {
        for (int number = levels.first; number <= levels.last; ++number) {
            const CompositeLevel& level = plan_[number];
            engine_.run(InterpolateFaces<Value>{level.view(), level.items_at_domain_faces.data(),
                                                plan_.root_axes, on_root},
                        level.counts.at_domain_faces);
        }
    }

    Engine& engine_;
    const CompositeStorage<Real>& plan_;
    HaloExchange& halo_;
    const HierarchyFields<Real>& fields_;
};

}  // namespace poisson_gravity::detail
