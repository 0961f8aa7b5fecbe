// The stages and tables of the Fourier transform of a line, which both backends do in place.
//
// The way there is by decimation in frequency and leaves the modes in digit-reversed positions. The
// way back is its transpose and takes them from there. Conjugating them in between turns that
// transpose into the inverse.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "detail/mesh/fft_grid.hpp"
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

struct OppositePositions {
    int of_mode;
    int of_opposite;
};

template <class Real>
struct FftLine {
    int length;
    int stage_count;
    FftStage stages[most_fft_stages];
    const Complex<Real>* twiddles;
    const int* mode_at;  // of each position
    // Of the modes from 0 to length / 2, in the order of their positions. A row of the grid holds
    // its modes in this order.
    const OppositePositions* row_modes;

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
    return std::ranges::none_of(grid.length, [](int length) { return radices_of(length).empty(); });
}

// Owns the tables of a line whose length has radices.
template <class Real>
class FftTables {
public:
    FftTables(MemorySpace& space, int length) {
        std::vector<int> radices = radices_of(length);
        // Only with an odd radix do neighbouring butterflies of the last stage meet no bank twice.
        std::stable_partition(radices.begin(), radices.end(),
                              [](int radix) { return radix % 2 == 0; });
        line_.length = length;
        line_.twiddles = store(space, twiddles_, add_stages(radices));
        const std::vector<int> mode_at = modes_by_position();
        line_.mode_at = store(space, mode_at_, mode_at);

        std::vector<int> position_of(length);
        for (int position = 0; position < length; ++position)
            position_of[mode_at[position]] = position;
        std::vector<OppositePositions> row_modes;
        for (const int mode : mode_at) {
            if (2 * mode > length) continue;
            row_order_.push_back(mode);
            row_modes.push_back({position_of[mode], position_of[(length - mode) % length]});
        }
        line_.row_modes = store(space, row_modes_, row_modes);
    }

    const FftLine<Real>& line() const { return line_; }

    // The modes that a row of the grid holds in these places, as far as it has such.
    std::vector<int> modes_in_row(std::size_t first, std::size_t end) const {
        return {row_order_.begin() + std::min(first, row_order_.size()),
                row_order_.begin() + std::min(end, row_order_.size())};
    }

private:
    // Returns their twiddles.
    std::vector<Complex<Real>> add_stages(const std::vector<int>& radices) {
        std::vector<Complex<Real>> twiddles;
        int stride = line_.length;
        for (const int radix : radices) {
            stride /= radix;
            line_.stages[line_.stage_count++] = {radix, stride, line_.length / radix,
                                                 ((1U << 31) - 1) / stride + 1,
                                                 int(twiddles.size())};
            for (int offset = 0; offset < stride; ++offset)
                for (int r = 1; r < radix; ++r)
                    twiddles.push_back(root_of_unity<Real>(r * offset, radix * stride));
        }
        return twiddles;
    }

    std::vector<int> modes_by_position() const {
        std::vector<int> modes(line_.length);
        for (int position = 0; position < line_.length; ++position)
            for (int index = line_.stage_count - 1; index >= 0; --index) {
                const FftStage& stage = line_.stages[index];
                modes[position] =
                    modes[position] * stage.radix + position / stage.stride % stage.radix;
            }
        return modes;
    }

    template <class T>
    static const T* store(MemorySpace& space, Buffer<T>& buffer, const std::vector<T>& values) {
        buffer = {space, values.size()};
        buffer.assign(values);
        return buffer.data();
    }

    FftLine<Real> line_{};
    std::vector<int> row_order_;
    Buffer<Complex<Real>> twiddles_;
    Buffer<int> mode_at_;
    Buffer<OppositePositions> row_modes_;
};

}  // namespace poisson_gravity::detail
