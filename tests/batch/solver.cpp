#include "solver.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "poisson_gravity/device.hpp"

namespace poisson_gravity::batch_test {
namespace {

constexpr std::size_t guard_size = 64;
template <class T>
constexpr T guard_value = static_cast<T>(-77);

template <class T, class From>
Array<T> place(const std::vector<From>& given, Placement placement) {
    if (given.empty()) return {};
    std::vector<T> values(given.begin(), given.end());
    values.resize(given.size() + guard_size, guard_value<T>);
    Array<T> array(values.size(), placement);
    copy_values(array.data(), values.data(), values.size(), placement);
    return array;
}

template <class To, class T>
std::vector<To> fetch(const Array<T>& array, Placement placement) {
    if (array.size() == 0) return {};
    std::vector<T> values(array.size());
    copy_values(values.data(), array.data(), values.size(), placement);
    const auto end = values.end() - guard_size;
    EXPECT_EQ(std::count(end, values.end(), guard_value<T>), std::ptrdiff_t{guard_size})
        << "something was written past the end of an array";
    return {values.begin(), end};
}

Values initial_potential(const Problem& problem) {
    if (problem.operation() == Operation::kick) return problem.potential;
    Values poison(problem.patches * problem.geometry.output_size(),
                  std::numeric_limits<double>::quiet_NaN());
    return poison;
}

std::string why_there_is_no_gpu() {
    try {
        device_count();
        return {};
    } catch (const Error& error) {
        return error.what();
    }
}

std::vector<Kernel> kernels_of(Backend backend, Scheme scheme) {
    if (backend == Backend::cpu) return {Kernel::automatic};
    if (scheme == Scheme::sor) return {Kernel::registers, Kernel::shared, Kernel::global};
    return {scheme == Scheme::mg ? Kernel::registers : Kernel::shared, Kernel::global};
}

}  // namespace

BatchConfig Solver::config(const Problem& problem) const {
    BatchConfig config{problem.geometry, problem.operation(), problem.patches, options, execution};
    config.solver.interpolation = problem.interpolation;
    config.solver.gradient = problem.gradient;
    config.execution.memory = placement == Placement::device ? Memory::device : Memory::host;
    return config;
}

std::string Solver::name() const {
    constexpr std::array schemes{"sor", "mg", "direct"};
    constexpr std::array kernels{"", "_shared", "_registers", "_global"};
    return std::string(on_gpu() ? "gpu_" : "cpu_") + schemes.at(std::size_t(options.scheme)) +
           kernels.at(std::size_t(options.kernel)) + (single ? "_single" : "_double");
}

std::ostream& operator<<(std::ostream& out, const Solver& solver) { return out << solver.name(); }

template <class Real>
Arrays<Real>::Arrays(const Problem& problem, Placement placement)
    : placement_(placement),
      density_(place<Real>(problem.density, placement)),
      coarse_(place<Real>(problem.coarse, placement)),
      potential_(place<Real>(initial_potential(problem), placement)),
      fluid_(place<Real>(problem.fluid, placement)),
      iterations_(place<std::int32_t>(std::vector(problem.patches, -1), placement)),
      status_(place<PatchStatus>(std::vector(problem.patches, PatchStatus{-1}), placement)),
      batch_{problem.patches,    problem.cell_size, problem.poisson_coefficient, problem.time_step,
             density_.data(),    coarse_.data(),    potential_.data(),           fluid_.data(),
             iterations_.data(), status_.data()} {}

template <class Real>
Result Arrays<Real>::result() const {
    return {fetch<double>(potential_, placement_), fetch<double>(fluid_, placement_),
            fetch<std::int32_t>(iterations_, placement_), fetch<PatchStatus>(status_, placement_)};
}

template class Arrays<float>;
template class Arrays<double>;

Result run(const Solver& solver, const Problem& problem) {
    return in_precision(solver, [&]<class Real>(Real) {
        const Arrays<Real> arrays(problem, solver.placement);
        BatchPlan<Real> plan(solver.config(problem));
        plan.submit(arrays.batch());
        plan.wait();
        return arrays.result();
    });
}

Result select(const Result& result, const Order& order) {
    const std::size_t patches = result.status.size();
    return {select(result.potential, patches, order), select(result.fluid, patches, order),
            select(result.iterations, patches, order), select(result.status, patches, order)};
}

PlanInfo plan_info(const Solver& solver, const Problem& problem) {
    return in_precision(
        solver, [&]<class Real>(Real) { return BatchPlan<Real>(solver.config(problem)).info(); });
}

std::vector<Placement> placements(const Solver& solver) {
    if (!solver.on_gpu()) return {Placement::pageable};
    return {Placement::pageable, Placement::pinned, Placement::device};
}

bool accepts(const Solver& solver, const Problem& problem) {
    const Kernel kernel = solver.options.kernel;
    if (problem.geometry.cells == 8 || kernel == Kernel::automatic || kernel == Kernel::global)
        return true;
    try {
        plan_info(solver, problem);
        return true;
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::invalid_argument) throw;
        return false;
    }
}

void SolverTest::SetUp() {
    if (!solver.on_gpu()) return;
    static const std::string reason = why_there_is_no_gpu();
    if (!reason.empty()) GTEST_SKIP() << reason;
}

std::vector<Solver> solvers(const std::vector<Scheme>& schemes,
                            const std::vector<Backend>& backends) {
    std::vector<Solver> all;
    for (const Backend backend : backends)
        for (const Scheme scheme : schemes)
            for (const Kernel kernel : kernels_of(backend, scheme))
                for (const bool single : {true, false}) {
                    Solver& solver = all.emplace_back();
                    solver.single = single;
                    solver.options.scheme = scheme;
                    solver.options.kernel = kernel;
                    solver.execution.backend = backend;
                }
    return all;
}

std::vector<Solver> solvers_on(Backend backend) {
    return solvers({Scheme::sor, Scheme::mg, Scheme::direct}, {backend});
}

}  // namespace poisson_gravity::batch_test
