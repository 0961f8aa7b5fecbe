// Refuses a request that is larger than the host's memory, before anything is allocated.
#pragma once

#include <cstddef>
#include <string>

namespace poisson_gravity::app {

// Sizes are doubles, so that products of a file's declared extents cannot overflow.

// The machine's memory, or less if this process's control group is limited to less.
double host_memory_bytes();

// The most that this process has had resident so far; 0 if the system does not tell.
std::size_t peak_resident_bytes();

// Throws Error (out_of_memory): "<what> needs 3.2 TB of host memory, and there are 24 GB".
void require_host_memory(double bytes, const std::string& what);

// "1.50 GB", in powers of 1000.
std::string format_bytes(double bytes);

}  // namespace poisson_gravity::app
