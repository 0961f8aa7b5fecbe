// What passes between portable code and the code compiled for one instruction set.
#pragma once

#include <type_traits>

#include "detail/numerics/settings.hpp"
#include "poisson_gravity/batch.hpp"

namespace poisson_gravity::detail {
template <class Real>
struct InterpolateHalos;
template <class Real>
struct RefinedLevel;
}  // namespace poisson_gravity::detail

namespace poisson_gravity::cpu {

// An odd number of cache lines from plane to plane keeps a line along z out of a single cache set.
constexpr int plane_stride(int side) { return (side * side) | 1; }

// Where each array starts in a thread's workspace, in vectors.
struct WorkspaceLayout {
    int potential = 0;
    int coarse = 0;
    int planes = 0;  // scratch for fluid_components planes of the solve cube
    int source = 0;  // sor and mg
    int bottom = 0;  // mg
    int size = 0;
};

template <class Real>
struct GroupSetup {
    PatchGeometry geometry;
    Scheme scheme;
    detail::SolverSettings<Real> settings;
    WorkspaceLayout layout;
    void* workspace = nullptr;
    const Real* basis = nullptr;  // of the direct solve, or of multigrid's bottom solve
    const Real* factors = nullptr;
};

template <class Real>
using RunGroup = void (*)(const GroupSetup<Real>&, const Batch<Real>&, Real* acceleration);

template <class Real>
struct Sweep;

// Runs all parts of one item of a pass.
template <class Pass>
using RunItem = void (*)(const Pass&, std::size_t item);

template <class Real>
struct EntryPoints {
    RunGroup<Real> run_group;
    void (*gather_patch)(const detail::RefinedLevel<Real>&, std::size_t patch, Real* density,
                         Real* coarse_potential);
    RunItem<detail::InterpolateHalos<Real>> interpolate_halo;
    RunItem<Sweep<Real>> sweep_root;
};

struct CompositeKernels;

struct InstructionSet {
    const char* name;
    int vector_bytes;
    EntryPoints<float> in_single;
    EntryPoints<double> in_double;
    const CompositeKernels* composite;

    template <class Real>
    const EntryPoints<Real>& in() const {
        if constexpr (std::is_same_v<Real, float>)
            return in_single;
        else
            return in_double;
    }
};

extern const InstructionSet baseline;
#ifdef __x86_64__
extern const InstructionSet avx2;
extern const InstructionSet avx512;
#endif

}  // namespace poisson_gravity::cpu
