// Shares the blocks of a kick's patches among OpenMP threads.
#include "detail/kick/kicker.hpp"

#include <bit>
#include <cstring>
#include <type_traits>

#include "CPU_Solver/group/lanes.hpp"
#include "CPU_Solver/level/engine.hpp"
#include "detail/passes/kicks.hpp"

namespace poisson_gravity::cpu {
namespace {

// The 16 bytes that every processor's vectors hold.
template <class Real>
struct RowLanes {
    using Scalar = Real;
    using Value = typename VectorOf<Real, 16>::Type;
    static constexpr int count = lane_count<Value>;

    template <class T>
    static Value load(const T* first, std::ptrdiff_t stride) {
        Value value{};
        if (std::is_same_v<T, Real> && stride == 1)
            std::memcpy(&value, first, sizeof value);
        else
            for (int lane = 0; lane < count; ++lane) value[lane] = first[lane * stride];
        return value;
    }

    template <class T>
    static void store(T* first, std::ptrdiff_t stride, Value value) {
        if (std::is_same_v<T, Real> && stride == 1)
            std::memcpy(first, &value, sizeof value);
        else
            for (int lane = 0; lane < count; ++lane) first[lane * stride] = T(value[lane]);
    }

    static bool any(Mask<Value> mask) {
        const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(mask);
        return (halves[0] | halves[1]) != 0;
    }
};

template <class Real>
class CpuKicker final : public detail::Kicker<Real> {
public:
    explicit CpuKicker(const KickConfig& config) : config_(config), engine_(config.execution) {}

    void submit(const detail::AnyKick<Real>& any) override {
        with_team(engine_.threads(), [&] {
            std::visit(
                [&](const auto& kick) {
                    detail::run_kick<RowLanes<Real>>(engine_, kick, config_, {&failures_});
                },
                any);
        });
    }

    std::optional<Timings> wait() override { return Timings{}; }
    detail::FailureLog* failure_log() override { return &failures_; }

private:
    KickConfig config_;
    Engine engine_;
    detail::FailureLog failures_;
};

}  // namespace
}  // namespace poisson_gravity::cpu

namespace poisson_gravity::detail {

template <class Real>
std::unique_ptr<Kicker<Real>> make_cpu_kicker(const KickConfig& config) {
    return std::make_unique<cpu::CpuKicker<Real>>(config);
}

template std::unique_ptr<Kicker<float>> make_cpu_kicker(const KickConfig&);
template std::unique_ptr<Kicker<double>> make_cpu_kicker(const KickConfig&);

}  // namespace poisson_gravity::detail
