// What the benchmark suite times.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "problems/batch_data.hpp"

namespace poisson_gravity::bench {

enum class Path {
    device,  // the kernel alone, on arrays that are on the device
    host,    // the GPU, from pinned host memory to pinned host memory
    cpu,
};

struct Case {
    Path path;
    Scheme scheme;
    Kernel kernel;
    app::Precision precision;
    PatchGeometry geometry;
    std::size_t patches;
    int workers = 0;  // streams from the host; threads on the CPU

    // Such as host/direct/auto/single/cells:8/ghost:5/patches:2048/streams:4
    std::string name() const;
    BatchConfig config(int device) const;
};

// What one solve reads and writes, in values.
constexpr std::size_t input_size(PatchGeometry geometry) {
    return geometry.density_size() + geometry.coarse_size();
}
constexpr std::size_t moved_size(PatchGeometry geometry) {
    return input_size(geometry) + geometry.output_size();
}

// The patches of a full batch: enough to be many times the size of any cache.
std::size_t full_batch(PatchGeometry geometry);

// The first is the main one, on which batch sizes, streams and threads are varied.
using Geometries = std::vector<PatchGeometry>;
Geometries usual_geometries();

// Cases that share their arrays follow each other.
std::vector<Case> gpu_cases(const Geometries& geometries, int device);
std::vector<Case> cpu_cases(const Geometries& geometries, int most_threads);

}  // namespace poisson_gravity::bench
