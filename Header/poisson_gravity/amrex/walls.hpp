// A solve fills the ghost cells that gave it the wall values. So that the next does not take those
// for wall values, a box's face that still holds what was filled in gets its former values back.
#pragma once

#include "poisson_gravity/amrex/levels.hpp"

namespace poisson_gravity::detail::for_amrex {

// Of one field on one level. A slab is the ghost cells of a box on one Dirichlet face.
class KeptWalls {
public:
    enum Values { given, filled };

    KeptWalls(const Levels& levels, int level) {
        const amrex::Box& domain = levels.geometry[level].Domain();
        amrex::BoxList slabs;
        amrex::Vector<int> owners, boxes;
        for (int index = 0, own = 0; index < int(levels.grids[level].size()); ++index) {
            const int owner = levels.owners[level][index];
            const bool is_own = owner == amrex::ParallelDescriptor::MyProc();
            const amrex::Box box = levels.grids[level][index];
            for (int face = 0; face < 2 * AMREX_SPACEDIM; ++face) {
                const amrex::Box slab = face % 2 == 0 ? amrex::adjCellLo(box, face / 2)
                                                      : amrex::adjCellHi(box, face / 2);
                if ((*levels.mesh.gravity_faces)[face] != GravityFace::dirichlet ||
                    domain.intersects(slab))
                    continue;
                slabs.push_back(slab);
                owners.push_back(owner);
                if (is_own) boxes.push_back(own);
            }
            if (is_own) ++own;
        }
        if (slabs.isEmpty()) return;
        values_.define(amrex::BoxArray(slabs), amrex::DistributionMapping(owners), 2, 0);
        values_.setVal(0);
        boxes_.resize(boxes.size());
        is_new_.resize(boxes.size());
        amrex::Gpu::copy(amrex::Gpu::hostToDevice, boxes.begin(), boxes.end(), boxes_.begin());
    }

    // Finds the slabs to which the caller has written since the latest solve.
    void compare(amrex::MultiFab& phi) {
        int* is_new = is_new_.data();
        amrex::ParallelFor(int(is_new_.size()),
                           [=] AMREX_GPU_DEVICE(int slab) noexcept { is_new[slab] = 0; });
        for_each(phi, filled, [=] AMREX_GPU_DEVICE(int slab, amrex::Real ghost, amrex::Real kept) {
            if (ghost != kept && !(amrex::isnan(ghost) && amrex::isnan(kept)))
                amrex::HostDevice::Atomic::Add(is_new + slab, 1);
        });
    }

    // To the other slabs.
    void restore(amrex::MultiFab& phi, Values which) {
        const int* is_new = is_new_.data();
        for_each(phi, which, [=] AMREX_GPU_DEVICE(int slab, amrex::Real& ghost, amrex::Real kept) {
            if (is_new[slab] == 0) ghost = kept;
        });
    }

    void keep(amrex::MultiFab& phi, Values which) {
        for_each(phi, which,
                 [] AMREX_GPU_DEVICE(int, amrex::Real ghost, amrex::Real& kept) { kept = ghost; });
    }

    // It is public, as nvcc requires around a lambda for the device.
    template <class Visit>
    void for_each(amrex::MultiFab& phi, Values which, const Visit& visit) {
        if (boxes_.empty()) return;
        const auto ghosts = phi.arrays();
        const auto kept = values_.arrays();
        const int* boxes = boxes_.data();
        amrex::ParallelFor(values_, [=] AMREX_GPU_DEVICE(int slab, int i, int j, int k) noexcept {
            visit(slab, ghosts[boxes[slab]](i, j, k), kept[slab](i, j, k, which));
        });
        amrex::Gpu::streamSynchronize();
    }

private:
    amrex::MultiFab values_;
    amrex::Gpu::DeviceVector<int> boxes_;  // of each own slab, among the own ones
    amrex::Gpu::DeviceVector<int> is_new_;
};

}  // namespace poisson_gravity::detail::for_amrex
