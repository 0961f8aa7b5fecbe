// Runs a Problem through the public API, with any backend, scheme, kernel and precision.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "problem.hpp"
#include "support/arrays.hpp"
#include "support/backends.hpp"

namespace poisson_gravity::test {

struct Solver {
    bool single = true;
    SolverOptions options{.scheme = Scheme::direct, .sor = {}, .multigrid = {}};
    Execution execution;
    Placement placement = Placement::pageable;  // of the arrays

    bool on_gpu() const { return execution.backend == Backend::gpu; }
    BatchConfig config(const Problem& problem) const;
    std::string name() const;
};

inline Backend backend_of(const Solver& solver) { return solver.execution.backend; }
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

// Calls use(Real{}) with the solver's precision.
template <class Use>
auto in_precision(const Solver& solver, const Use& use) {
    return solver.single ? use(float{}) : use(double{});
}

// A problem's arrays, placed as a caller would. The outputs start poisoned.
template <class Real>
class Arrays {
public:
    Arrays(const Problem& problem, Placement placement);
    const Batch<Real>& batch() const { return batch_; }
    Result result() const;  // fails the test if anything was written past an array's end

private:
    GuardedArray<Real> density_;
    GuardedArray<Real> coarse_;
    GuardedArray<Real> potential_;
    GuardedArray<Real> fluid_;
    GuardedArray<std::int32_t> iterations_;
    GuardedArray<PatchStatus> status_;
    Batch<Real> batch_;
};

class SolverTest : public OnBackendOf<Solver> {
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

}  // namespace poisson_gravity::test
