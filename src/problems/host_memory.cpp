#include "problems/host_memory.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "poisson_gravity/error.hpp"
#include "problems/control_groups.hpp"

namespace poisson_gravity::app {

double host_memory_bytes() {
    return std::min(
        control_group_limits().memory_bytes,
        static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE)));
}

// getrusage() would count the parent's memory at the time of the fork.
std::size_t peak_resident_bytes() {
    const std::string label = "VmHWM:";
    std::ifstream status("/proc/self/status");
    for (std::string line; std::getline(status, line);)
        if (line.starts_with(label)) return 1024 * std::stoull(line.substr(label.size()));
    return 0;
}

void require_host_memory(double bytes, const std::string& what) {
    const double present = host_memory_bytes();
    if (bytes > present)
        throw Error(ErrorKind::out_of_memory,
                    fmt::format("{} needs {} of host memory, and there are {}", what,
                                format_bytes(bytes), format_bytes(present)));
}

std::string format_bytes(double bytes) {
    constexpr std::array units{"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    std::size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) bytes /= 1000;
    return fmt::format("{:.3g} {}", bytes, units[unit]);
}

}  // namespace poisson_gravity::app
