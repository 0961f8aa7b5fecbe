// Runs a Problem through the public API, with any backend, scheme, kernel and precision.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "poisson_gravity/array.hpp"
#include "problem.hpp"

namespace poisson_gravity::batch_test {

struct Solver {
    bool single = true;
    SolverOptions options;
    Execution execution;
    Placement placement = Placement::pageable;  // of the arrays

    bool on_gpu() const { return execution.backend == Backend::gpu; }
    BatchConfig config(const Problem& problem) const;
    std::string name() const;
};

std::ostream& operator<<(std::ostream& out, const Solver& solver);

struct Result {
    Values potential;
    Values fluid;
    std::vector<std::int32_t> iterations;
    std::vector<PatchStatus> status;
};

Result run(const Solver& solver, const Problem& problem);
Result select(const Result& result, const Order& order);
PlanInfo plan_info(const Solver& solver, const Problem& problem);

std::vector<Placement> placements(const Solver& solver);  // that its backend takes

// An on-chip kernel that is asked for by name may refuse patches of 16 and 32.
bool accepts(const Solver& solver, const Problem& problem);

// Calls use(Real{}) with the solver's precision.
template <class Use>
auto in_precision(const Solver& solver, const Use& use) {
    return solver.single ? use(float{}) : use(double{});
}

// To, from or within arrays of this placement.
template <class T>
void copy_values(T* to, const T* from, std::size_t count, Placement placement) {
    if (placement == Placement::device)
        copy_with_device(to, from, count, 0);
    else
        std::copy_n(from, count, to);
}

// A problem's arrays, placed as a caller would. The outputs start poisoned.
template <class Real>
class Arrays {
public:
    Arrays(const Problem& problem, Placement placement);
    const Batch<Real>& batch() const { return batch_; }
    Result result() const;  // fails the test if anything was written past an array's end

private:
    Placement placement_;
    Array<Real> density_;
    Array<Real> coarse_;
    Array<Real> potential_;
    Array<Real> fluid_;
    Array<std::int32_t> iterations_;
    Array<PatchStatus> status_;
    Batch<Real> batch_;
};

// Skips its GPU cases where there is no GPU.
class SolverTest : public testing::TestWithParam<Solver> {
protected:
    void SetUp() override;
    Solver solver = GetParam();
};

// Every kernel of these schemes, in both precisions.
std::vector<Solver> solvers(const std::vector<Scheme>& schemes = {Scheme::sor, Scheme::mg,
                                                                  Scheme::direct},
                            const std::vector<Backend>& backends = {Backend::cpu, Backend::gpu});
std::vector<Solver> solvers_on(Backend backend);

inline std::string solver_name(const testing::TestParamInfo<Solver>& info) {
    return info.param.name();
}

}  // namespace poisson_gravity::batch_test
