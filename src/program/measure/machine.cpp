#include "program/measure/machine.hpp"

#include <fmt/format.h>
#include <omp.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>

#include "problems/control_groups.hpp"
#include "problems/host_memory.hpp"

namespace poisson_gravity::app {
namespace {

std::string host_name() {
    std::array<char, 256> name{};
    gethostname(name.data(), name.size() - 1);
    return name.data();
}

std::string cpu_name() {
    std::ifstream info("/proc/cpuinfo");
    for (std::string line; std::getline(info, line);)
        if (const std::size_t colon = line.find(": ");
            line.starts_with("model name") && colon != std::string::npos)
            return line.substr(colon + 2);
    return "unnamed processor";
}

// The ranks that may run on one of this rank's cores, itself included.
int ranks_on_same_cores(const Communicator& ranks) {
    struct Seat {
        int node;
        cpu_set_t cores;
    } own{ranks.node(), {}};
    sched_getaffinity(0, sizeof(own.cores), &own.cores);
    const std::vector<Seat> seats = ranks.gather(own);
    return std::max<int>(1, std::count_if(seats.begin(), seats.end(), [&own](Seat other) {
                             CPU_AND(&other.cores, &other.cores, &own.cores);
                             return other.node == own.node && CPU_COUNT(&other.cores) > 0;
                         }));
}

// Threads that wait for a core hold up all the others at each barrier.
int default_threads(const Communicator& ranks) {
    const double cores = std::min(1.0 * omp_get_num_procs() / ranks_on_same_cores(ranks),
                                  control_group_limits().cores / ranks.ranks_in_node());
    if (ranks.ranks_in_node() == 1 && std::getenv("OMP_NUM_THREADS") != nullptr)
        return omp_get_max_threads();
    return std::clamp(static_cast<int>(cores), 1, omp_get_max_threads());
}

// A launcher may show each rank other GPUs, which then have the same numbers.
int ranks_on_same_device(const Communicator& ranks, int device) {
    const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
    const std::string seat =
        fmt::format("{} {} {}", ranks.node(), device, visible != nullptr ? visible : "");
    return static_cast<int>(std::ranges::count(ranks.gather_bytes(seat), seat));
}

// The number of GPUs; or 0 and the reason, if no flag demands one.
int count_gpus(const Options& options, std::string& reason) {
    if (options.backend == BackendChoice::cpu) return 0;
    try {
        return device_count();
    } catch (const Error& error) {
        if (options.backend || error.kind() != ErrorKind::unavailable) throw;
        reason = error.what();
        return 0;
    }
}

}  // namespace

Machine set_up_machine(const Options& options, const Communicator& ranks) {
    Machine machine;
    machine.host = {host_name(), cpu_name(), options.threads.value_or(default_threads(ranks)),
                    host_memory_bytes()};
    omp_set_num_threads(machine.host.threads);
    if (options.backend != BackendChoice::gpu) machine.backends.push_back(Backend::cpu);

    const int gpus = count_gpus(options, machine.no_gpu_reason);
    if (ranks.largest(gpus) == 0) return machine;
    if (gpus == 0)
        throw Error(ErrorKind::unavailable,
                    "other ranks have a GPU, and this one has none: " + machine.no_gpu_reason);

    const int id = options.device.value_or(ranks.rank_in_node() % gpus);
    use_device(id);
    const DeviceInfo device = describe_device(id);
    machine.backends.push_back(Backend::gpu);
    machine.device = device;
    machine.ranks_on_device = ranks_on_same_device(ranks, id);
    machine.limits =
        measure_bandwidth(id, device_memory_budget(options, device) / machine.ranks_on_device);
    return machine;
}

std::size_t device_memory_budget(const Options& options, const DeviceInfo& device) {
    return std::min(options.gpu_memory_bytes.value_or(device.free_bytes), device.free_bytes);
}

}  // namespace poisson_gravity::app
