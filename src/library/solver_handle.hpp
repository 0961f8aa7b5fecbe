// How a plan holds its solver.
#pragma once

#include <memory>

#include "detail/device_calls.hpp"
#include "detail/require.hpp"
#include "poisson_gravity/batch.hpp"

namespace poisson_gravity::detail {

template <class Solver>
void DestroySolver::operator()(Solver* solver) const noexcept {
    const auto destroy = [](void* what) { delete static_cast<Solver*>(what); };
    if (backend == Backend::gpu) return release_on_device(device, destroy, solver);
    destroy(solver);
}

template <class Solver>
std::unique_ptr<Solver, DestroySolver> held(std::unique_ptr<Solver> solver,
                                            const Execution& execution) {
    return {solver.release(), {execution.backend, execution.device}};
}

template <class Solver, class Destroy>
Solver& present(const std::unique_ptr<Solver, Destroy>& solver) {
    require(solver != nullptr, "the plan has been moved from");
    return *solver;
}

}  // namespace poisson_gravity::detail
