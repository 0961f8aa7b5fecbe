// What one call of AmrexPoisson takes besides its potential and its source.
#pragma once

#include <AMReX_MultiFab.H>

namespace poisson_gravity {

struct AmrexSolve {
    int first_level = 0;                      // the vectors start here, as in MLMG
    const amrex::MultiFab* coarse = nullptr;  // level first_level - 1; null means 0
    amrex::Real relative = 1e-10, absolute = 0;
    bool correction = false;  // a sync solve: it has a state of its own

    // These outputs are optional.
    amrex::Vector<amrex::Array<amrex::MultiFab*, AMREX_SPACEDIM>> gradient{};  // as getGradSolution
    amrex::Vector<amrex::MultiFab*> residual{};
    amrex::Vector<amrex::MultiFab*> acceleration{};  // three components, at the cells' centres

    // The levels from 0 to first_level - 2, at the time of `coarse`. Only grids with a blocking
    // factor under 8, or a ratio above 2, can need them.
    amrex::Vector<const amrex::MultiFab*> coarser{};
};

}  // namespace poisson_gravity
