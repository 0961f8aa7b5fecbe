// Where a range's boxes do not fill whole blocks, and for the polish, the solver reaches into the
// coarser level and needs its source and wall values. MLMG's callers give only its potential, which
// implies both.
#pragma once

#include <AMReX_Geometry.H>
#include <AMReX_MultiFab.H>

#include <limits>

namespace poisson_gravity::detail::for_amrex {

// A level's potential along one axis, counted from one cell.
struct PotentialLine {
    static constexpr amrex::Real absent = std::numeric_limits<amrex::Real>::max();
    amrex::Array4<const amrex::Real> potential;
    amrex::IntVect cell;
    int axis;

    AMREX_GPU_DEVICE amrex::Real operator[](int step) const {
        return potential(cell + step * amrex::IntVect::TheDimensionVector(axis));
    }
    AMREX_GPU_DEVICE bool has(int step) const { return (*this)[step] != absent; }

    // It is one-sided where the level ends.
    AMREX_GPU_DEVICE amrex::Real second_difference() const {
        const int middle = !has(-1) ? 1 : !has(1) ? -1 : 0;
        if (!has(middle - 1) || !has(middle) || !has(middle + 1)) return 0;
        return ((*this)[middle - 1] - (*this)[middle]) + ((*this)[middle + 1] - (*this)[middle]);
    }

    // Half a cell further out.
    AMREX_GPU_DEVICE amrex::Real on_face(int outward) const {
        const amrex::Real rise = has(-outward) ? (*this)[0] - (*this)[-outward] : 0;
        return (*this)[0] + rise / 2 + 3 * second_difference() / 8;
    }
};

// The Laplacian in the valid cells, and the potential on the domain's faces in the ghost cells.
inline amrex::MultiFab implied_source(const amrex::MultiFab& given,
                                      const amrex::Geometry& geometry) {
    amrex::MultiFab padded(given.boxArray(), given.DistributionMap(), 1, 2);
    padded.setVal(PotentialLine::absent);
    amrex::MultiFab::Copy(padded, given, 0, 0, 1, 0);
    padded.FillBoundary(geometry.periodicity());

    amrex::MultiFab source(given.boxArray(), given.DistributionMap(), 1, 1);
    source.setVal(0);
    const auto potentials = padded.const_arrays();
    const auto sources = source.arrays();
    const auto per_width = geometry.InvCellSizeArray();
    const amrex::Box domain = geometry.Domain();
    amrex::ParallelFor(source, [=] AMREX_GPU_DEVICE(int box, int i, int j, int k) noexcept {
        amrex::ignore_unused(j, k);
        const amrex::IntVect cell(AMREX_D_DECL(i, j, k));
        amrex::Real laplacian = 0;
        for (int axis = 0; axis < AMREX_SPACEDIM; ++axis) {
            const PotentialLine line{potentials[box], cell, axis};
            laplacian += line.second_difference() * per_width[axis] * per_width[axis];
            const amrex::IntVect step = amrex::IntVect::TheDimensionVector(axis);
            if (!domain.contains(cell - step)) sources[box](cell - step) = line.on_face(-1);
            if (!domain.contains(cell + step)) sources[box](cell + step) = line.on_face(1);
        }
        sources[box](cell) = laplacian;
    });
    amrex::Gpu::streamSynchronize();
    return source;
}

}  // namespace poisson_gravity::detail::for_amrex
