// The hardware that a run uses.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "poisson_gravity/device.hpp"
#include "problems/communicator.hpp"
#include "program/cli/options.hpp"

namespace poisson_gravity::app {

struct HostInfo {
    std::string name;
    std::string cpu;
    int threads = 0;  // that the run uses
    double memory_bytes = 0;
};

struct Machine {
    HostInfo host;
    std::vector<Backend> backends;     // to run, the CPU first
    std::optional<DeviceInfo> device;  // set if the GPU is among them
    std::optional<Bandwidth> limits;   // likewise
    int ranks_on_device = 1;           // that share it, this one included
    std::string no_gpu_reason;         // if a GPU would have been used, had there been one

    Placement host_placement() const { return device ? Placement::pinned : Placement::pageable; }
    int device_id() const { return device ? device->id : 0; }
};

// Sets OpenMP's thread count, finds the GPU and measures its limits. Throws Error (unavailable)
// if the options demand a GPU that is not there. Starting CUDA is slow, so check the input first.
// The ranks of a node share out its cores and GPUs, unless -t or -g says otherwise.
Machine set_up_machine(const Options& options, const Communicator& ranks = Communicator());

// The most device memory that a run may use.
std::size_t device_memory_budget(const Options& options, const DeviceInfo& device);

}  // namespace poisson_gravity::app
