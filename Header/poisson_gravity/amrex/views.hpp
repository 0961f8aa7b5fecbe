// A solve's MultiFabs as views of boxes.
#pragma once

#include <deque>
#include <utility>

#include "poisson_gravity/amrex/coarse_source.hpp"
#include "poisson_gravity/amrex/levels.hpp"

namespace poisson_gravity::detail::for_amrex {

class Views {
public:
    Views(const Levels& levels, const Potentials& phi, const Sources& rhs, const AmrexSolve& how,
          bool polishes)
        : levels_(levels), boxes_(levels.mesh.patches()) {
        const int first = how.first_level;
        for (int at = 0; at < phi.size(); ++at)
            for_own_boxes(first + at, [&](BoxFields<amrex::Real>& box, int own) {
                box.density = view_of(*rhs[at], own);
                box.potential = view_of(*phi[at], own);
                if (has_walls()) box.wall_values = view_of(std::as_const(*phi[at]), own);
                if (!how.residual.empty()) box.residual = view_of(*how.residual[at], own);
                if (!how.acceleration.empty())
                    box.acceleration = view_of(*how.acceleration[at], own);
                for (int axis = 0; axis < AMREX_SPACEDIM && !how.gradient.empty(); ++axis)
                    box.face_gradient[axis] = view_of(*how.gradient[at][axis], own);
            });
        if (first == 0) return;
        const bool reaches_in =
            polishes || !levels.fill_whole_blocks(first) || levels.nears_open_face(first);
        add_given(first - 1, how.coarse, reaches_in);
        for (int level = 0; level < first - 1 && reaches_in; ++level) {
            if (how.coarse == nullptr)
                add_given(level, nullptr, true);
            else if (!how.coarser.empty())
                add_given(level, how.coarser[level], true);
        }
    }

    const BoxFields<amrex::Real>* data() const { return boxes_.data(); }

private:
    bool has_walls() const { return levels_.has_face(GravityFace::dirichlet); }

    template <class Visit>
    void for_own_boxes(int level, const Visit& visit) {
        const std::vector<std::vector<Box>>& all = levels_.mesh.boxes;
        std::size_t first = 0;
        for (int coarser = 0; coarser < level; ++coarser) first += all[coarser].size();
        for (std::size_t own = 0; own < all[level].size(); ++own)
            visit(boxes_[first + own], int(own));
    }

    amrex::MultiFab& zeros(int level) {
        made_.emplace_back(levels_.grids[level], levels_.owners[level], 1, 1).setVal(0);
        return made_.back();
    }

    // A level under the range. It is only read, but must have ghost cells like any potential.
    void add_given(int level, const amrex::MultiFab* given, bool with_source) {
        const bool serves = given != nullptr && has_ghost_cells(given);
        amrex::MultiFab& potential = serves ? const_cast<amrex::MultiFab&>(*given) : zeros(level);
        if (given != nullptr && !serves) amrex::MultiFab::Copy(potential, *given, 0, 0, 1, 0);
        for_own_boxes(level, [&](auto& box, int own) { box.potential = view_of(potential, own); });
        if (!with_source) return;
        const amrex::MultiFab& source =
            given != nullptr ? made_.emplace_back(implied_source(*given, levels_.geometry[level]))
                             : zeros(level);
        for_own_boxes(level, [&](auto& box, int own) {
            box.density = view_of(source, own);
            if (has_walls()) box.wall_values = box.density;
        });
    }

    const Levels& levels_;
    std::vector<BoxFields<amrex::Real>> boxes_;
    std::deque<amrex::MultiFab> made_;
};

}  // namespace poisson_gravity::detail::for_amrex
