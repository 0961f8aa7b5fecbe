// Fourier transforms of lines in cache, one in each lane. Compiled for each instruction set.
#pragma once

#include "CPU_Solver/group/lanes.hpp"
#include "detail/mesh/fft_line.hpp"

namespace poisson_gravity::cpu {

// The first stage cuts the lines into independent parts. Each goes through all further stages while
// it is in the first-level cache.
template <class V>
class LineBundle {
public:
    using Value = detail::Complex<V>;

    LineBundle(const detail::FftLine<RealOf<V>>& line, void* workspace)
        : line_(line), values_(static_cast<Value*>(workspace)) {}

    Value& operator[](int position) const { return values_[position]; }

    // By their numbers in the grid. The way there takes the cells, and then pad().
    void set_cell(int cell, const Value& value) const {
        const auto [position, sign] = line_.place_of(cell);
        values_[position] = with_sign(value, sign);
    }
    Value cell(int cell) const {
        const auto [position, sign] = line_.place_of(cell);
        return with_sign(values_[position], sign);
    }
    void pad() const {
        for (int cell = line_.cells; cell < line_.length; ++cell)
            values_[line_.place_of(cell).cell] = Value{};
    }

    // Replaces each pair of opposite modes by change(pair, modes).
    template <class Change>
    void for_each_pair(const Change& change) const {
        for (int pair = 0; pair <= line_.length / 2; ++pair) {
            const auto [mode, opposite] = line_.row_modes[pair];
            const detail::TwoModes<V> changed = change(pair, {values_[mode], values_[opposite]});
            values_[opposite] = changed.second;
            values_[mode] = changed.first;
        }
    }

    // Calls use(position) for each position in turn, when its mode is ready.
    template <detail::Way way, class Use>
    void transform(const Use& use) const {
        constexpr bool there = way != detail::Way::back;
        constexpr bool back = way != detail::Way::there;
        const bool has_stages = line_.stage_count > 0;
        const int part = has_stages ? line_.stages[0].stride : line_.length;
        if (there && has_stages) run_stage<false>(0, 0, line_.length);
        for (int first = 0; first < line_.length; first += part) {
            for (int stage = 1; there && stage < line_.stage_count; ++stage)
                run_stage<false>(stage, first, first + part);
            if (there && line_.last.radix > 1) run_prime_stage(first, first + part);
            for (int position = first; position < first + part; ++position) use(position);
            if (back && line_.last.radix > 1) run_prime_stage(first, first + part);
            for (int stage = line_.stage_count - 1; back && stage > 0; --stage)
                run_stage<true>(stage, first, first + part);
        }
        if (back && has_stages) run_stage<true>(0, 0, line_.length);
    }

private:
    PG_INLINE static Value with_sign(const Value& value, int sign) {
        return sign > 0 ? Value{value.x, value.y} : Value{-value.x, -value.y};
    }

    [[gnu::noinline, gnu::flatten]] void run_prime_stage(int begin, int end) const {
        const int radix = line_.last.radix;
        Value before[detail::largest_prime_radix];
        for (Value* first = values_ + begin; first < values_ + end; first += radix) {
            for (int r = 0; r < radix; ++r) before[r] = first[r];
            for (int group = 0; group < line_.last.groups(); ++group)
                line_.prime_butterfly(before, first, group);
        }
    }

    template <bool Back>
    [[gnu::noinline, gnu::flatten]] void run_stage(int index, int begin, int end) const {
        const detail::FftStage stage = line_.stages[index];
        detail::with_radix(stage.radix, [&](auto radix) {
            for (int group = begin; group < end; group += radix * stage.stride)
                for (int offset = 0; offset < stage.stride; ++offset)
                    butterfly<Back, decltype(radix)::value>(stage, values_ + group + offset,
                                                            offset);
        });
    }

    template <bool Back, int Radix>
    PG_INLINE void butterfly(const detail::FftStage& stage, Value* first, int offset) const {
        Value values[Radix];
        PG_UNROLL_ANYWHERE
        for (int r = 0; r < Radix; ++r)
            values[r] = {first[r * stage.stride].x, first[r * stage.stride].y};
        line_.template butterfly<Back>(values, stage, offset);
        PG_UNROLL_ANYWHERE
        for (int r = 0; r < Radix; ++r) first[r * stage.stride] = {values[r].x, values[r].y};
    }

    const detail::FftLine<RealOf<V>>& line_;
    Value* values_;
};

}  // namespace poisson_gravity::cpu
