// FFTW's plans, for float and double alike.
#pragma once

#include <fftw3.h>

#include <memory>
#include <mutex>

#include "detail/require.hpp"

namespace poisson_gravity::cpu {

template <class Real>
struct Fftw;

template <>
struct Fftw<float> {
    using Complex = fftwf_complex;
    using Plan = fftwf_plan_s;
    static constexpr auto plan_complex = fftwf_plan_many_dft;
    static constexpr auto plan_to_complex = fftwf_plan_many_dft_r2c;
    static constexpr auto plan_to_real = fftwf_plan_many_dft_c2r;
    static constexpr auto run_complex = fftwf_execute_dft;
    static constexpr auto run_to_complex = fftwf_execute_dft_r2c;
    static constexpr auto run_to_real = fftwf_execute_dft_c2r;
    static constexpr auto destroy = fftwf_destroy_plan;
    static constexpr auto export_wisdom = fftwf_export_wisdom_to_string;
    static constexpr auto import_wisdom = fftwf_import_wisdom_from_string;
    static constexpr auto forget_wisdom = fftwf_forget_wisdom;
};

template <>
struct Fftw<double> {
    using Complex = fftw_complex;
    using Plan = fftw_plan_s;
    static constexpr auto plan_complex = fftw_plan_many_dft;
    static constexpr auto plan_to_complex = fftw_plan_many_dft_r2c;
    static constexpr auto plan_to_real = fftw_plan_many_dft_c2r;
    static constexpr auto run_complex = fftw_execute_dft;
    static constexpr auto run_to_complex = fftw_execute_dft_r2c;
    static constexpr auto run_to_real = fftw_execute_dft_c2r;
    static constexpr auto destroy = fftw_destroy_plan;
    static constexpr auto export_wisdom = fftw_export_wisdom_to_string;
    static constexpr auto import_wisdom = fftw_import_wisdom_from_string;
    static constexpr auto forget_wisdom = fftw_forget_wisdom;
};

// FFTW has one planner per process, which only one thread may use at a time.
std::unique_lock<std::mutex> lock_planner();

template <class Real>
struct DestroyFftwPlan {
    void operator()(typename Fftw<Real>::Plan* plan) const {
        const auto lock = lock_planner();
        Fftw<Real>::destroy(plan);
    }
};

template <class Real>
using FftwPlan = std::unique_ptr<typename Fftw<Real>::Plan, DestroyFftwPlan<Real>>;

// The process's planner, borrowed. The host's wisdom and thread count would change our plans, and
// so their speed and bits: both are put aside meanwhile. Destroy no plan while it lives.
template <class Real>
class FftwPlanner {
public:
    FftwPlanner();
    FftwPlanner(const FftwPlanner&) = delete;
    FftwPlanner& operator=(const FftwPlanner&) = delete;
    ~FftwPlanner();

    // Plans are estimated, not measured: a measured one would change the bits from run to run.
    template <class Make, class... Arguments>
    FftwPlan<Real> plan(Make make, Arguments... arguments) const {
        auto* plan = make(arguments..., FFTW_ESTIMATE);
        if (plan == nullptr)
            detail::fail(ErrorKind::runtime_failure, "FFTW cannot plan the root level's transform");
        return FftwPlan<Real>(plan);
    }

private:
    std::unique_lock<std::mutex> lock_;
    char* hosts_wisdom_;
    int hosts_threads_;
};

}  // namespace poisson_gravity::cpu
