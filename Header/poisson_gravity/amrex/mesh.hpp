// AMReX's geometry, grids and MultiFabs in the library's terms.
#pragma once

#include <AMReX_Geometry.H>
#include <AMReX_LO_BCTYPES.H>
#include <AMReX_MultiFab.H>
#ifdef AMREX_USE_EB
#include <AMReX_EB2.H>
#endif

#include <algorithm>
#include <string>

#include "poisson_gravity/error.hpp"
#include "poisson_gravity/hierarchy.hpp"

namespace poisson_gravity::detail::for_amrex {

using Faces = amrex::Array<amrex::LinOpBCType, AMREX_SPACEDIM>;

inline void require(bool holds, const std::string& reason) {
    if (!holds) throw Error(ErrorKind::invalid_argument, "AmrexPoisson: " + reason);
}
inline void refuse_if(const std::string& reason) { require(reason.empty(), reason); }

// 0 unless it is the same along all axes.
inline int ratio_between(const amrex::Geometry& coarse, const amrex::Geometry& fine) {
    const int ratio = fine.Domain().length(0) / coarse.Domain().length(0);
    return ratio > 0 && amrex::refine(coarse.Domain(), ratio) == fine.Domain() ? ratio : 0;
}

inline std::string unserved_geometry(const amrex::Vector<amrex::Geometry>& geometry) {
#if AMREX_SPACEDIM != 3
    return "only three dimensions are served";
#elif defined(AMREX_USE_GPU) && !defined(AMREX_USE_CUDA)
    return "of AMReX's GPU backends, only CUDA is served";
#endif
#ifdef AMREX_USE_EB
    if (!amrex::EB2::IndexSpace::empty() && !geometry.empty() &&
        !amrex::EB2::IndexSpace::top().getLevel(geometry[0]).isAllRegular())
        return "embedded boundaries are not served";
#endif
    if (geometry.empty()) return "there is no geometry";
    if (!geometry[0].IsCartesian()) return "RZ and spherical coordinates are not served";
    const amrex::Real* widths = geometry[0].CellSize();
    const auto [shortest, longest] = std::minmax_element(widths, widths + AMREX_SPACEDIM);
    if (*longest > max_cell_aspect * *shortest)
        return "cell widths that differ by more than a factor of 16 are not served";
    for (int level = 1; level < geometry.size(); ++level) {
        const int ratio = ratio_between(geometry[level - 1], geometry[level]);
        if (ratio != 2 && ratio != 4 && ratio != 8)
            return "the refinement ratio to level " + std::to_string(level) +
                   " is not served; allowed: 2, 4 or 8, along all axes alike";
    }
    return {};
}

inline std::string unserved_faces(const amrex::Geometry& root, const Faces& low,
                                  const Faces& high) {
    using Kind = amrex::LinOpBCType;
    for (int axis = 0; axis < AMREX_SPACEDIM; ++axis)
        for (const Kind kind : {low[axis], high[axis]}) {
            if (kind != Kind::Periodic && kind != Kind::Dirichlet && kind != Kind::Neumann)
                return "only Periodic, Dirichlet and Neumann faces are served";
            if ((kind == Kind::Periodic) != root.isPeriodic(axis))
                return "the faces and the geometry disagree on whether axis " +
                       std::to_string(axis) + " is periodic";
        }
    return {};
}

inline std::string unserved_data(const amrex::MultiFab& data) {
    if (!data.is_cell_centered()) return "nodal data are not served";
    return data.isAllRegular() ? "" : "embedded boundaries are not served";
}

// Without boxes.
inline Hierarchy domain_of(const amrex::Vector<amrex::Geometry>& geometry, const Faces& low,
                           const Faces& high, bool open) {
    const auto face_of = [&](amrex::LinOpBCType kind) {
        if (kind == amrex::LinOpBCType::Periodic) return GravityFace::periodic;
        if (kind == amrex::LinOpBCType::Neumann) return GravityFace::mirror;
        return open ? GravityFace::open : GravityFace::dirichlet;
    };
    Hierarchy domain;
    GravityFaces faces{};
    std::array<double, 3> widths{};
    for (int axis = 0; axis < AMREX_SPACEDIM; ++axis) {
        domain.root_cells[axis] = geometry[0].Domain().length(axis);
        widths[axis] = geometry[0].CellSize(axis);
        faces[2 * axis] = face_of(low[axis]);
        faces[2 * axis + 1] = face_of(high[axis]);
    }
    domain.gravity_faces = faces;
    domain.root_cell_widths = widths;
    for (int level = 1; level < geometry.size(); ++level)
        domain.ratios.push_back(ratio_between(geometry[level - 1], geometry[level]));
    return domain;
}

// In the order of a MultiFab's IndexArray().
inline std::vector<Box> own_boxes(const amrex::Geometry& geometry, const amrex::BoxArray& grids,
                                  const amrex::DistributionMapping& owners) {
    std::vector<Box> boxes;
    for (int index = 0; index < int(grids.size()); ++index) {
        if (owners[index] != amrex::ParallelDescriptor::MyProc()) continue;
        const amrex::Box cells = grids[index] - geometry.Domain().smallEnd();
        const amrex::Dim3 first = amrex::begin(cells), end = amrex::end(cells);
        boxes.push_back({{first.x, first.y, first.z}, {end.x, end.y, end.z}});
    }
    return boxes;
}

// Of the rank's own box with this number.
template <class Data>
auto view_of(Data& data, int own) {
    const int index = data.IndexArray()[own];
    auto& fab = data[index];
    const amrex::Dim3 cells = amrex::length(fab.box());
    const std::ptrdiff_t row = cells.x, plane = row * cells.y;
    const amrex::Box valid = data.box(index);
    auto* first = fab.dataPtr() + fab.box().index(valid.smallEnd());
    return BoxView<std::remove_pointer_t<decltype(first)>>{first,
                                                           {1, row, plane, plane * cells.z, 0}};
}

}  // namespace poisson_gravity::detail::for_amrex
