// What the cases share whose arrays lie where the backend works.
#pragma once

#include "program/cli/options.hpp"
#include "program/measure/filler.hpp"
#include "program/measure/machine.hpp"

namespace poisson_gravity::bench {

struct Residence {
    Residence(Backend backend, const app::Options& options, const app::Machine& machine)
        : on_gpu(backend == Backend::gpu), execution(options.execution(backend)) {
        execution.device = machine.device_id();
        execution.memory = on_gpu ? Memory::device : Memory::host;
    }

    template <class Real>
    Array<Real> allocate(std::size_t values) const {
        return Array<Real>(values, on_gpu ? Placement::device : Placement::pageable,
                           execution.device);
    }
    app::Filler filler() const {
        return on_gpu ? app::Filler::on_device(execution.device) : app::Filler();
    }

    bool on_gpu;
    Execution execution;
};

}  // namespace poisson_gravity::bench
