// Works out the tables of a line's transform, and keeps them on the side that computes.
#pragma once

#include <cmath>
#include <vector>

#include "detail/mesh/fft_line.hpp"

namespace poisson_gravity::detail {

template <class Real>
class FftTables {
public:
    // The grid has radices.
    FftTables(MemorySpace& space, const FftGrid& grid, int axis) : grid_(grid) {
        const int length = line_.length = grid.line(axis);
        line_.cells = grid.cells[axis];
        line_.fold = grid.folds[axis];
        line_.twiddles = store(space, twiddles_, add_stages());
        const std::vector<int> mode_at = modes_by_position();
        line_.mode_at = store(space, mode_at_, mode_at);

        std::vector<int> position_of(length);
        for (int position = 0; position < length; ++position)
            position_of[mode_at[position]] = position;
        std::vector<OppositePositions> row_modes;
        std::vector<Complex<Real>> turns;
        for (const int mode : mode_at) {
            if (2 * mode > length) continue;
            row_order_.push_back(mode);
            row_modes.push_back({position_of[mode], position_of[(length - mode) % length]});
            turns.push_back(turn_of(mode));
        }
        line_.row_modes = store(space, row_modes_, row_modes);
        line_.turns = store(space, turns_, turns);
    }

    const FftLine<Real>& line() const { return line_; }

    // The waves that a row of the grid holds in these places, as far as it has such: one in each,
    // or with real transforms two.
    std::vector<int> waves_in_row(std::size_t first, std::size_t end, bool is_real) const {
        std::vector<int> waves;
        for (std::size_t place = first; place < std::min(end, row_order_.size()); ++place) {
            const int mode = row_order_[place];
            waves.push_back(grid_.wave_of(0, mode));
            // Mode 0 has no partner. Its place holds round-off, so any small factor will do.
            if (is_real)
                waves.push_back(mode == 0 ? grid_.modes(0) - 1
                                          : grid_.wave_of(0, line_.length - mode));
        }
        return waves;
    }

private:
    // Returns their twiddles.
    std::vector<Complex<Real>> add_stages() {
        const int prime = large_prime_of(line_.length);
        std::vector<int> radices = radices_of(line_.length / prime);
        // Only with an odd radix do neighbouring butterflies of the last stage meet no bank twice.
        std::stable_partition(radices.begin(), radices.end(),
                              [](int radix) { return radix % 2 == 0; });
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
        line_.last = {prime, int(twiddles.size())};
        for (int first = 0; prime > 1 && first <= prime / 2; first += PrimeStage::modes_at_once)
            for (int r = 1; r <= prime / 2; ++r)
                for (int k = first; k < first + PrimeStage::modes_at_once; ++k)
                    twiddles.push_back(root_of_unity<Real>(r * k % prime, prime));
        return twiddles;
    }

    std::vector<int> modes_by_position() const {
        std::vector<int> modes(line_.length);
        for (int position = 0; position < line_.length; ++position) {
            int& mode = modes[position] = position % line_.last.radix;
            for (int index = line_.stage_count - 1; index >= 0; --index) {
                const FftStage& stage = line_.stages[index];
                mode = mode * stage.radix + position / stage.stride % stage.radix;
            }
        }
        return modes;
    }

    // There and back, it also makes up for the half of the images that a fold leaves out.
    Complex<Real> turn_of(int mode) const {
        if (line_.fold == Fold::none) return {1, 0};
        const Complex<double> turn = root_of_unity<double>(mode, 4 * line_.length) * std::sqrt(2.0);
        return {Real(turn.x), Real(turn.y)};
    }

    template <class T>
    static const T* store(MemorySpace& space, Buffer<T>& buffer, const std::vector<T>& values) {
        buffer = {space, values.size()};
        buffer.assign(values);
        return buffer.data();
    }

    FftGrid grid_;
    FftLine<Real> line_{};
    std::vector<int> row_order_;
    Buffer<Complex<Real>> twiddles_;
    Buffer<int> mode_at_;
    Buffer<OppositePositions> row_modes_;
    Buffer<Complex<Real>> turns_;
};

}  // namespace poisson_gravity::detail
