// Deposits particles on one level, halos included. Masses are summed as integers, whose sum does
// not depend on the order, so neither the threads nor the order of the particles change a bit.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#include "detail/atomics.hpp"
#include "detail/mesh/halo_lookup.hpp"

namespace poisson_gravity::detail {

// A cell's mass in units of the largest particle mass, as two digits. One digit
// would lose the light particles of a zoom simulation beside its heavy ones.
struct alignas(16) MassSum {
    Word high;
    Word low;

    // It can be cut into this many equal pieces, so a sum's piece is the sum of the pieces.
    static constexpr int pieces = 64;

    // The largest base in which this many particles cannot overflow the high digit.
    static double radix_for(std::size_t particles) {
        return std::ldexp(1.0, 62 - int(std::bit_width(particles)));
    }

    // Images may bring all 27 shares of a cloud into one cell, each with a whole low digit. And a
    // coarse cell may get all pieces of the 4^3 cells around it, however few the particles are.
    PG_INLINE static double low_radix(double radix) { return radix < 0x1p54 ? radix / 16 : 0x1p50; }

    PG_INLINE static MassSum of(double mass, double radix) {
        const auto whole = static_cast<long long>(mass * radix);
        const auto rest = static_cast<long long>((mass * radix - double(whole)) * low_radix(radix));
        return {Word(whole), Word((rest + pieces / 2) & -pieces)};
    }

    PG_INLINE void operator+=(const MassSum& more) { *this = {high + more.high, low + more.low}; }
    PG_INLINE MassSum operator*(int count) const { return {high * count, low * count}; }
    PG_INLINE bool is_zero() const { return (high | low) == 0; }

    PG_INLINE void add_atomically(const MassSum& more) {
        atomic_take(high, more.high);
        atomic_take(low, more.low);
    }

    // The one form of its value whose low digit is below its radix.
    PG_INLINE MassSum carried(double radix) const {
        const Word rest = low & (Word(low_radix(radix)) - 1);
        const auto carry = static_cast<long long>(double(static_cast<long long>(low - rest)) *
                                                  (1 / low_radix(radix)));
        return {high + Word(carry), rest};
    }

    // Exactly. Its low digit is below its radix.
    PG_INLINE MassSum piece(double radix) const {
        const auto cut = [](Word digit) {
            return Word(static_cast<long long>(digit - digit % pieces) / pieces);
        };
        return MassSum{cut(high), high % pieces * (Word(low_radix(radix)) / pieces) + cut(low)}
            .carried(radix);
    }

    PG_INLINE double value(double radix) const {
        const double per_radix = 1 / radix;  // exact, and the same for every cell
        const auto [whole, rest] = carried(radix);
        return (static_cast<long long>(whole) +
                static_cast<long long>(rest) * (1 / low_radix(radix))) *
               per_radix;
    }
};

// Both members are maxima, over threads and over ranks.
struct ParticleSurvey {
    double largest_mass;    // NaN if a particle is bad, which makes every density so
    double from_first_bad;  // the count of particles from that one on, or 0

    PG_INLINE std::size_t first_bad(std::size_t count) const {
        return count - std::size_t(from_first_bad);
    }
};

// Along a periodic axis. It is fused by name, so that passes for different instruction sets agree
// however far the particle lies.
PG_INLINE double wrapped_position(double position, double cells) {
    if (0 <= position && position < cells) return position;
    return std::fma(-cells, std::floor(position / cells), position);
}

// `offset` is the particle's position minus the cell's centre, in cells.
PG_INLINE double deposit_weight(Deposit deposit, double offset) {
    const double distance = std::fabs(offset);
    if (deposit == Deposit::ngp) return -0.5 <= offset && offset < 0.5 ? 1 : 0;
    if (deposit == Deposit::cic) return distance < 1 ? 1 - distance : 0;
    if (distance < 0.5) return 0.75 - distance * distance;
    return distance < 1.5 ? 0.5 * (1.5 - distance) * (1.5 - distance) : 0;
}

// Along one axis: of the cell below `home`, of that cell, and of the one above.
PG_INLINE std::array<double, 3> cloud_weights(Deposit deposit, double position, std::int64_t home) {
    const double offset = position - double(home) - 0.5;
    return {deposit_weight(deposit, offset + 1), deposit_weight(deposit, offset),
            deposit_weight(deposit, offset - 1)};
}

using CloudWeights = std::array<std::array<double, 3>, 3>;

struct DepositParticles {
    static constexpr int parts = 1;
    Particles particles;
    Deposit deposit;
    bool folds;  // what reaches beyond a face comes back into the domain
    double cell_size;
    HaloLookup places;
    const double* largest_mass;
    double radix;
    MassSum* sums;

    PG_INLINE void operator()(std::size_t item, int) const {
        const double mass = particles.mass[item] / *largest_mass;
        if (!std::isfinite(*largest_mass) || !std::isfinite(mass)) return;
        const BlockGrid grid = places.grid();
        Corner home{};
        CloudWeights weights{};
        PG_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            const auto cells = double(grid.extent[axis] * block_side);
            double position =
                (particles.position[axis][item] - places.tree.domain.origin[axis]) / cell_size;
            if (grid.wraps[axis]) position = wrapped_position(position, cells);
            if (!(std::fabs(position - cells / 2) < cells / 2 + density_ghost + 2)) return;
            const bool walled = folds && !grid.wraps[axis];
            if (walled) position = std::fmin(std::fmax(position, 0.0), cells);
            home[axis] = std::int64_t(std::floor(position)) - (walled && position == cells ? 1 : 0);
            weights[axis] = cloud_weights(deposit, position, home[axis]);
            const auto [below, own, above] = weights[axis];
            if (walled && position < 1) weights[axis] = {0, below + own, above};
            if (walled && position >= cells - 1) weights[axis] = {below, own + above, 0};
        }
        spread(mass, home, weights);
    }

    PG_INLINE void spread(double mass, const Corner& home, const CloudWeights& weights) const {
        BlockCoord found{INT64_MIN};
        Share kept{};
        for (int direction = 0; direction < directions; ++direction) {
            const Cell step = cell_of<3>(direction);
            const double share =
                mass * weights[0][step[0]] * weights[1][step[1]] * weights[2][step[2]];
            if (share == 0) continue;
            const Corner cell = neighbour_of(home, direction);
            const BlockCoord coord = block_of(cell);
            if (!same_coord(coord, found)) kept = places.share_of(coord);
            found = coord;
            if (!kept.holds(within_block(cell[0]), within_block(cell[1]), within_block(cell[2])))
                continue;
            const Address at{kept.slot, index_within_block(cell[0], cell[1], cell[2])};
            sums[places.tree.tiling.index(at)].add_atomically(MassSum::of(share, radix));
        }
    }
};

// The gas stays as it is, because the next level interpolates it without the particles. The three
// arrays are laid out alike, and an item is any run of a block's length.
template <class Real, class Total = Real>
struct AddParticles {
    static constexpr int parts = block_cells;
    const Real* gas;
    const MassSum* sums;
    const double* largest_mass;
    double radix;
    double cell_volume;
    Total* total;

    PG_INLINE void operator()(std::size_t item, int part) const {
        const std::size_t cell = item * block_cells + part;
        total[cell] = Total(gas[cell] + sums[cell].value(radix) * *largest_mass / cell_volume);
    }
};

}  // namespace poisson_gravity::detail
