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

    void pad_from(int cells) const {
        for (int position = cells; position < line_.length; ++position) values_[position] = Value{};
    }

    // Calls use(position) for each position in turn, when its mode is ready.
    template <detail::Way way, class Use>
    void transform(const Use& use) const {
        constexpr bool there = way != detail::Way::back;
        constexpr bool back = way != detail::Way::there;
        const int part = line_.stages[0].stride;
        if (there) run_stage<false>(0, 0, line_.length);
        for (int first = 0; first < line_.length; first += part) {
            for (int stage = 1; there && stage < line_.stage_count; ++stage)
                run_stage<false>(stage, first, first + part);
            for (int position = first; position < first + part; ++position) use(position);
            for (int stage = line_.stage_count - 1; back && stage > 0; --stage)
                run_stage<true>(stage, first, first + part);
        }
        if (back) run_stage<true>(0, 0, line_.length);
    }

private:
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
