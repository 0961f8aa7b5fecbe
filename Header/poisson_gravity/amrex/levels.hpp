// The grids of a plan, and whether a solve's MultiFabs lie on them.
#pragma once

#include <algorithm>

#include "poisson_gravity/amrex/mesh.hpp"
#include "poisson_gravity/amrex/solve.hpp"

namespace poisson_gravity::detail::for_amrex {

using Potentials = amrex::Vector<amrex::MultiFab*>;
using Sources = amrex::Vector<const amrex::MultiFab*>;

inline bool has_ghost_cells(const amrex::MultiFab* data) { return data->nGrowVect().min() > 0; }
inline bool has_ghost_cells(const Potentials& phi) {
    return std::all_of(phi.begin(), phi.end(), [](auto* data) { return has_ghost_cells(data); });
}

struct Levels {
    int count() const { return int(grids.size()); }

    bool has_face(GravityFace kind) const {
        const GravityFaces& faces = *mesh.gravity_faces;
        return std::find(faces.begin(), faces.end(), kind) != faces.end();
    }

    // Then the solver's blocks are the caller's cells, from this refined level on.
    bool fill_whole_blocks(int first) const {
        for (int level = first; level < count(); ++level)
            if (mesh.ratios[level - 1] != 2 || !grids[level].coarsenable(8)) return false;
        return geometry[0].Domain().coarsenable(8);
    }

    bool nears_open_face(int level) const {
        constexpr int added = 32;  // more cells than the solver adds to a level
        return has_face(GravityFace::open) &&
               !geometry[level].Domain().contains(amrex::grow(grids[level].minimalBox(), added));
    }

    void require_on(int level, const amrex::MultiFab* data, const char* name, int components = 1,
                    const amrex::IntVect& nodal = amrex::IntVect(0)) const {
        const std::string which = std::string(name) + " of level " + std::to_string(level);
        require(data != nullptr, which + " is null");
        if (nodal == 0) refuse_if(unserved_data(*data));
        require(data->boxArray() == amrex::convert(grids[level], nodal) &&
                    data->DistributionMap() == owners[level],
                which + " does not lie on the " + (nodal == 0 ? "cells" : "faces") +
                    " of the grids that setGrids was given");
        require(data->nComp() >= components, which + " needs three components");
    }

    void validate(const Potentials& phi, const Sources& rhs, const AmrexSolve& how) const {
        const int first = how.first_level, solved = int(phi.size());
        require(first >= 0 && solved > 0 && solved <= count() - first,
                "the solve has levels that setGrids was not given, or none");
        const auto fits = [&](const auto& list) { return list.empty() || list.size() == solved; };
        require(rhs.size() == solved && fits(how.gradient) && fits(how.residual) &&
                    fits(how.acceleration),
                "rhs and each output need as many levels as phi");
        for (int at = 0; at < solved; ++at) {
            require_on(first + at, phi[at], "phi");
            require_on(first + at, rhs[at], "rhs");
            if (!how.residual.empty()) require_on(first + at, how.residual[at], "residual");
            if (!how.acceleration.empty())
                require_on(first + at, how.acceleration[at], "acceleration", 3);
            for (int axis = 0; axis < AMREX_SPACEDIM && !how.gradient.empty(); ++axis)
                require_on(first + at, how.gradient[at][axis], "gradient", 1,
                           amrex::IntVect::TheDimensionVector(axis));
        }
        require(has_ghost_cells(phi) || !has_face(GravityFace::dirichlet),
                "phi needs a ghost cell, which holds the value on a Dirichlet face");
        if (first == 0 || how.coarse == nullptr) return;
        require_on(first - 1, how.coarse, "coarse");
        require(how.coarser.empty() || how.coarser.size() == first - 1,
                "coarser needs the levels from 0 to first_level - 2");
        for (int level = 0; level < how.coarser.size(); ++level)
            require_on(level, how.coarser[level], "coarser");
    }

    amrex::Vector<amrex::Geometry> geometry;  // of all levels that there may be
    Hierarchy mesh;                           // with this rank's boxes
    amrex::Vector<amrex::BoxArray> grids{};
    amrex::Vector<amrex::DistributionMapping> owners{};
};

}  // namespace poisson_gravity::detail::for_amrex
