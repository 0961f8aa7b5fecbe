// The two ways in which a solve is timed: with its arrays in place, and from host to host.
#pragma once

#include <algorithm>
#include <cstdint>

#include "program/measure/filler.hpp"
#include "program/measure/machine.hpp"
#include "program/measure/timing.hpp"

namespace poisson_gravity::app {

struct Harness {
    // For a plan on device arrays, timed by events.
    Execution on_device(std::size_t memory_limit) const {
        Execution execution = from_host(Backend::gpu);
        execution.memory = Memory::device;
        execution.profile = true;
        execution.device_memory_limit = memory_limit;
        return execution;
    }

    // For a plan on host arrays. Its limit on device memory spares the buffer of host_filler(),
    // which must be called first.
    Execution from_host(Backend backend) const {
        Execution execution = options.execution(backend);
        execution.device = machine.device_id();
        if (auto& limit = execution.device_memory_limit) *limit -= staging_bytes();
        return execution;
    }

    Filler host_filler(Backend backend) const {
        if (backend == Backend::cpu) return {};
        return Filler::through_device(machine.device_id(), staging_bytes());
    }

    std::size_t staging_bytes() const {
        constexpr std::size_t plenty = std::size_t{4} << 20;
        return std::min(plenty, options.gpu_memory_bytes.value_or(SIZE_MAX) / 16);
    }

    Runs time(const std::function<void()>& prepare, const std::function<Run()>& work) const {
        return time_runs(options.repeat, prepare, work, ranks);
    }

    const Options& options;
    const Machine& machine;
    const Communicator& ranks;
};

// Where a backend's plan best has its host arrays.
constexpr Placement host_placement(Backend backend) {
    return backend == Backend::gpu ? Placement::pinned : Placement::pageable;
}

}  // namespace poisson_gravity::app
