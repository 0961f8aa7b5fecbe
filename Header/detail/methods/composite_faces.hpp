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

    // After load_dirichlet(), for a solve that starts on the root.
    RootFaces<const double> collect_walls(int last_level) const {
        const Buffer<double>& all = plan_.fixed_faces;
        if (!halo_.alone()) engine_.clear(all.data(), all.size());
        for (int number = 0; number <= last_level; ++number) {
            const CompositeLevel& level = plan_[number];
            engine_.run(
                CollectWallValues{level.view(), level.items_at_domain_faces.data(), plan_.root_axes,
                                  plan_.fixed_faces_in(all.data(), plan_.root_axes)},
                level.counts.at_domain_faces);
        }
        halo_.reduce(engine_, all.data(), all.size(), Reduction::sum);
        return fixed_faces();
    }

    // From the root's convolution. No finer level touches an open face, as the margins keep it
    // away.
    void find_open(bool writes_callers) const {
        const Buffer<double>& layers = plan_.open_layers;
        read_layers(plan_.root_axes, {});
        halo_.exchange(engine_, pull(halo_.partition.root->open_layers, layers.data()));
        write_values(plan_.root_axes,
                     plan_.fixed_faces_in(plan_.fixed_faces.data(), plan_.root_axes));
        interpolate(fixed_faces(), {0, 0});
        if (!writes_callers) return;
        read_layers(plan_.given_axes, plan_.tree.domain.margins);
        halo_.reduce(engine_, layers.data(),
                     ReadOpenFaces::layers * plan_.fixed_cells(plan_.given_axes), Reduction::sum);
        write_values(plan_.given_axes, fields_.open_face_potential);
    }

private:
    RootFaces<const double> fixed_faces() const {
        return plan_.template fixed_faces_in<const double>(plan_.fixed_faces.data(),
                                                           plan_.root_axes);
    }

    RootFaces<double> layers_around(const ImageAxes& axes) const {
        return plan_.fixed_faces_in(plan_.open_layers.data(), axes, ReadOpenFaces::layers);
    }

    void read_layers(const ImageAxes& axes, const Margins& margins) const {
        auto& fft = engine_.root();
        Cell first = offsets_of(plan_.root_axes);
        for (int axis = 0; axis < 3; ++axis)
            first[axis] += margins[face_number(axis, 0)] - halo_.partition.root->first_cell[axis];
        engine_.run(ReadOpenFaces{axes, first, fft.grid(), fft.values(), layers_around(axes)},
                    plan_.largest_face());
    }

    template <class Value>
    void write_values(const ImageAxes& axes, const RootFaces<Value>& to) const {
        engine_.run(WriteOpenFaces<Value>{axes, layers_around(axes), to}, plan_.largest_face());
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
