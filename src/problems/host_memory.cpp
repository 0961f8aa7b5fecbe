#include "problems/host_memory.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include "poisson_gravity/error.hpp"

namespace poisson_gravity::app {
namespace {

// Batch systems and containers kill a job at its control group's limit, or at that of a parent.
double limited_by_control_groups(double bytes) {
    std::ifstream groups("/proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        const bool version_2 = line.starts_with("0::");
        if (!version_2 && line.find(":memory:") == std::string::npos) continue;
        std::filesystem::path folder = version_2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
        const std::filesystem::path group = std::string(".").append(line, line.rfind(':') + 1);
        for (const auto& part : group) {
            folder /= part;
            std::ifstream file(folder / (version_2 ? "memory.max" : "memory.limit_in_bytes"));
            if (double limit = 0; file >> limit) bytes = std::min(bytes, limit);
        }
    }
    return bytes;
}

}  // namespace

double host_memory_bytes() {
    return limited_by_control_groups(static_cast<double>(sysconf(_SC_PHYS_PAGES)) *
                                     static_cast<double>(sysconf(_SC_PAGESIZE)));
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
