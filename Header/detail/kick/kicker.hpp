// What a backend gives KickPlan, which has already validated the settings and each kick.
#pragma once

#include <memory>
#include <optional>
#include <variant>

#include "detail/failure.hpp"
#include "poisson_gravity/kick.hpp"

namespace poisson_gravity::detail {

template <class Real>
using AnyKick = std::variant<SplitKick<Real>, UnsplitKick<Real>, WaveKick<Real>, HybridKick<Real>>;

template <class Real>
class Kicker {
public:
    virtual ~Kicker() = default;
    virtual void submit(const AnyKick<Real>& kick) = 0;
    virtual std::optional<Timings> wait() = 0;  // empty during a capture, when nothing has finished
    virtual FailureLog* failure_log() = 0;
};

template <class Real>
std::unique_ptr<Kicker<Real>> make_cpu_kicker(const KickConfig& config);
template <class Real>
std::unique_ptr<Kicker<Real>> make_gpu_kicker(const KickConfig& config);

}  // namespace poisson_gravity::detail
