// Applies gravity to gas or waves, in the caller's arrays as they are. A kick is a call of its own,
// which takes the output of a batch or of a hierarchy.
#pragma once

#include "poisson_gravity/standard.hpp"
#ifdef POISSON_GRAVITY_HAS_CXX17

#include <cstddef>
#include <cstdint>
#include <memory>

#include "poisson_gravity/batch.hpp"
#include "poisson_gravity/strides.hpp"

namespace poisson_gravity {

// A scalar or a vector in each cell of each patch. Fields may interleave in one block, but one that
// is written shares no value with another, nor between its cells.
template <class T>
struct KickField {
    T* values = nullptr;  // the first patch's first own cell; null if the field is absent
    Strides strides{};
};

// Packed cubes with this many ghost layers, such as a batch's potential.
template <class Real>
constexpr KickField<const Real> with_ghosts(const Real* cubes, int cells, int ghost) {
    const Strides strides = block_strides(cells + 2 * ghost, 1);
    return {cubes ? cubes + ghost * (strides.x + strides.y + strides.z) : nullptr, strides};
}

// At least one of these. Gas feels the gradient of a potential, which then needs one ghost layer,
// or two with five points. Waves feel the potentials themselves.
template <class Real>
struct KickGravity {
    KickField<const Real> potential{};
    KickField<const Real> acceleration{};  // gas takes it instead of the gradient of `potential`
    KickField<const Real> external_potential{};
    KickField<const Real> external_acceleration{};  // for gas alone
};

// The patches of one kick share these.
struct KickStep {
    std::size_t patches = 0;  // at most max_batch_patches
    double time_step = 0;
    double cell_size = 1;  // for gradients
};

template <class Real>
struct KickedGas {
    KickField<const Real> density{};
    KickField<Real> momentum{};  // x, y, z
    KickField<Real> energy{};    // the total
};

// p += rho a dt, and the internal energy stays.
template <class Real>
struct SplitKick {
    KickStep step{};
    KickGravity<Real> gravity{};
    KickedGas<Real> gas{};
};

// With 0 for the start of the step, p += (rho0 a0 + rho a) dt / 2, and then
// E += (p0 . a0 + p . a) dt / 2. A cell keeps its internal energy instead if the mask says so, or
// if that energy would end below the floor.
template <class Real>
struct UnsplitKick {
    KickStep step{};
    KickGravity<Real> gravity{};
    KickedGas<Real> gas{};
    KickGravity<Real> old_gravity{};
    KickField<const Real> old_density{};
    KickField<const Real> old_momentum{};

    double energy_floor = 0;  // minus infinity for none
    // The rest is optional.
    KickField<const Real> magnetic_energy{};               // the part of E that is not internal
    KickField<const std::uint8_t> keep_internal_energy{};  // the mask: where it is not 0
    KickField<std::uint8_t> took_new_energy{};             // 0 if a cell kept it, and else 1
};

// psi *= exp(-i eta (phi + lambda |psi|^2) dt).
template <class Real>
struct WaveKick {
    KickStep step{};
    KickGravity<Real> gravity{};
    KickField<Real> real{};
    KickField<Real> imaginary{};
    double eta = 1;  // m / hbar
    double lambda = 0;
};

// S -= eta (phi + lambda rho) dt.
template <class Real>
struct HybridKick {
    KickStep step{};
    KickGravity<Real> gravity{};
    KickField<const Real> density{};  // needed unless lambda is 0
    KickField<Real> phase{};
    double eta = 1;
    double lambda = 0;
};

struct KickConfig {
    int cells = 8;  // per side of a patch: 8, 16 or 32
    Gradient gradient = Gradient::three_point;
    Execution execution{};
};

namespace detail {
template <class Real>
class Kicker;
}

// Kicks any number of patches. It follows the rules of BatchPlan. With device arrays, submit() only
// enqueues one kernel, which a CUDA graph can capture. With host arrays it returns when it is done.
template <class Real>
class KickPlan {
public:
    explicit KickPlan(const KickConfig& config);
    KickPlan(KickPlan&&) noexcept;
    KickPlan& operator=(KickPlan&&) noexcept;
    ~KickPlan();

    void submit(const SplitKick<Real>& kick);
    void submit(const UnsplitKick<Real>& kick);
    void submit(const WaveKick<Real>& kick);
    void submit(const HybridKick<Real>& kick);
    // It throws if any kick since the last wait() has written a value that is not finite. The other
    // cells are kicked. The timings need Execution::profile and device arrays.
    Timings wait();

private:
    template <class Kick>
    void submit_checked(Kick kick);

    KickConfig config_;
    std::unique_ptr<detail::Kicker<Real>, detail::DestroySolver> kicker_;
};

}  // namespace poisson_gravity
#endif
