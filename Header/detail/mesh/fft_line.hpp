// The stages of the Fourier transform of a line, which both backends do in place.
//
// The way there is by decimation in frequency and leaves the modes in digit-reversed positions. The
// way back is its transpose and takes them from there. Conjugating them in between turns that
// transpose into the inverse.
//
// A grid with a fold takes real transforms along all axes, so that the two parts of a complex value
// stay apart. They come from the Fourier transform of the reordered line, a pair of opposite modes
// at a time, after J. Makhoul, A fast cosine transform in one and two dimensions (1980).
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "detail/mesh/fft_grid.hpp"
#include "detail/numerics/faces.hpp"
#include "detail/numerics/fourier.hpp"

namespace poisson_gravity::detail {

// To the modes, from them, or both with the product in between.
enum class Way { there, back, both };

// With these, three stages reach a length within 7% of any from 256 to 1296.
inline constexpr std::array fft_radices{16, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2};
inline constexpr int most_fft_stages = 8;

// Calls use(radix) with the radix as a constant.
template <std::size_t Index = 0, class Use>
PG_INLINE void with_radix(int radix, const Use& use) {
    constexpr int candidate = std::get<Index>(fft_radices);
    if (radix == candidate) return use(std::integral_constant<int, candidate>{});
    if constexpr (Index + 1 < fft_radices.size()) with_radix<Index + 1>(radix, use);
}

// The fewest whose product is the length, and of those the most even, the largest first. None if
// there are no such radices.
inline std::vector<int> radices_of(int length, int largest = fft_radices.front(),
                                   int most = most_fft_stages) {
    const auto cost = [](const std::vector<int>& radices) {
        return std::pair(radices.size(), std::reduce(radices.begin(), radices.end()));
    };
    std::vector<int> best;
    for (const int radix : fft_radices) {
        if (most == 0 || radix > largest || length % radix != 0) continue;
        if (radix == length) return {radix};
        std::vector<int> radices = radices_of(length / radix, radix, most - 1);
        if (radices.empty()) continue;
        radices.insert(radices.begin(), radix);
        if (best.empty() || cost(radices) < cost(best)) best = radices;
    }
    return best;
}

inline constexpr int largest_prime_radix = 127;

// Its least factor that no radix holds, if that is at most the above, or else 1.
inline int large_prime_of(int length) {
    for (const int radix : fft_radices)
        while (length % radix == 0) length /= radix;
    for (int prime = fft_radices.front(); prime <= largest_prime_radix; ++prime)
        if (length % prime == 0) return prime;
    return 1;
}

// For an axis that may have more padding than it needs: the next even length of few stages,
// without the two radices that take the most arithmetic.
inline int convenient_length(int least) {
    int stages = 3;
    for (long reach = 1728; reach < least; reach *= 12) ++stages;
    int length = least + least % 2;
    while (length % 11 == 0 || length % 13 == 0 ||
           radices_of(length, fft_radices.front(), stages).empty())
        length += 2;
    return length;
}

// A butterfly takes `radix` positions that are `stride` apart. The last stage has the stride 1.
struct FftStage {
    int radix;
    int stride;
    int butterflies;
    unsigned inverse_stride;  // 2^31 / stride, rounded up
    int first_twiddle;        // [stride][radix - 1] of them follow
};

// A large prime comes after all other stages. Its butterflies are too large for registers.
struct PrimeStage {
    static constexpr int modes_at_once = 4;  // and their opposites
    int radix;                               // 1 if there is none
    int first_root;                          // [group of modes][value][mode] among the twiddles

    PG_INLINE int groups() const { return radix / 2 / modes_at_once + 1; }
};

struct OppositePositions {
    int of_mode;
    int of_opposite;
};

template <class Real>
struct FftLine {
    int length;
    int cells;
    Fold fold;
    int stage_count;
    FftStage stages[most_fft_stages];
    PrimeStage last;
    const Complex<Real>* twiddles;
    const int* mode_at;  // of each position
    // Of the modes from 0 to length / 2, in the order of their positions. A row of the grid holds
    // its modes in this order.
    const OppositePositions* row_modes;
    const Complex<Real>* turns;  // of the same modes, for real transforms

    // The position of a cell, or of the padding after the cells, and the sign that it takes there.
    PG_INLINE Image<int> place_of(int cell) const {
        if (fold == Fold::none) return {cell, 1};
        if (fold == Fold::even_at_end && cell < cells) cell = cells - 1 - cell;
        if (cell % 2 == 0) return {cell / 2, 1};
        return {length - 1 - cell / 2, fold == Fold::odd ? -1 : 1};
    }

    // From the values at one of `row_modes` to the two real modes that take their positions.
    template <class T>
    PG_INLINE TwoModes<T> to_real(int pair, const TwoModes<T>& modes) const {
        const Complex<Real> half = turns[pair] * Real(0.5);
        const Complex<T> own = modes.first * half, opposite = modes.second * half.conjugate();
        return {own + opposite, (own - opposite).times_i()};
    }

    // The other way. Each mode takes the position of its opposite, which turns the way back into
    // the inverse.
    template <class T>
    PG_INLINE TwoModes<T> from_real(int pair, const TwoModes<T>& modes) const {
        const Complex<Real> turn = turns[pair];
        const bool is_single =
            row_modes[pair].of_mode == row_modes[pair].of_opposite && turn.y == 0;
        const Complex<T> second = is_single ? Complex<T>{} : modes.second.times_i();
        return {(modes.first + second) * turn, (modes.first - second) * turn.conjugate()};
    }

    // Both ways, with a factor for each real mode between them.
    template <class T, class Factor>
    PG_INLINE TwoModes<T> multiplied(int pair, const TwoModes<T>& modes, const Factor& first,
                                     const Factor& second) const {
        return from_real(pair, to_real(pair, modes).conjugated_times(first, second));
    }

    // One group of the modes of a butterfly of the prime stage, which is not in place.
    template <class T>
    PG_INLINE void prime_butterfly(const Complex<T>* from, Complex<T>* to, int group) const {
        constexpr int count = PrimeStage::modes_at_once;
        const int pairs = last.radix / 2;
        const Complex<Real>* roots = twiddles + (last.first_root + group * pairs * count);
        Complex<T> even[count], odd[count];
        PG_UNROLL_ANYWHERE
        for (int k = 0; k < count; ++k) even[k] = from[0], odd[k] = Complex<T>{};
        for (int r = 1; r <= pairs; ++r, roots += count) {
            const Complex<T> lower = from[r], upper = from[last.radix - r];
            PG_UNROLL_ANYWHERE
            for (int k = 0; k < count; ++k) {
                const Complex<Real> root = roots[k];
                even[k] = even[k] + (lower + upper) * root.x;
                odd[k] = odd[k] + (lower - upper) * root.y;
            }
        }
        PG_UNROLL_ANYWHERE
        for (int k = 0; k < count; ++k) {
            const int mode = group * count + k;
            if (mode <= pairs) to[mode] = even[k] + odd[k].times_i();
            if (mode <= pairs && mode > 0) to[last.radix - mode] = even[k] - odd[k].times_i();
        }
    }

    // `offset` is the butterfly's first position, modulo the stride.
    template <bool Back, class T, int Radix>
    PG_INLINE void butterfly(Complex<T> (&values)[Radix], const FftStage& stage, int offset) const {
        if constexpr (!Back) SmallFourier<Real, T>::transform(values);
        if (stage.stride > 1) {
            const Complex<Real>* factors = twiddles + (stage.first_twiddle + offset * (Radix - 1));
            PG_UNROLL_ANYWHERE
            for (int r = 1; r < Radix; ++r) values[r] = values[r] * factors[r - 1];
        }
        if constexpr (Back) SmallFourier<Real, T>::transform(values);
    }
};

inline bool has_radices(const FftGrid& grid) {
    return std::ranges::all_of(std::array{0, 1, 2}, [&](int axis) {
        const int length = grid.line(axis), prime = large_prime_of(length);
        return (prime > 1 && length == prime) || !radices_of(length / prime).empty();
    });
}

}  // namespace poisson_gravity::detail
