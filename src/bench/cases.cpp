#include "bench/cases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

#include "files/names.hpp"

namespace poisson_gravity::bench {
namespace {

using app::Precision;
using Cases = std::vector<Case>;

constexpr std::array schemes{Scheme::direct, Scheme::sor, Scheme::mg};
constexpr std::array precisions{Precision::float32, Precision::float64};
constexpr std::array batch_fractions{128, 16, 4, 1};
constexpr std::array stream_counts{1, 2, 4, 8, 32};
constexpr int usual_streams = 4;

// Not every scheme has every kernel, and not every cube fits on the chip.
template <class Real>
bool can_plan(BatchConfig config) {
    config.max_patches = 1;
    try {
        const BatchPlan<Real> plan(config);
        return true;
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::invalid_argument) throw;
        return false;
    }
}

void add_kernels(Cases& cases, Case base, std::initializer_list<Kernel> kernels, int device) {
    for (const Kernel kernel : kernels) {
        base.kernel = kernel;
        const auto exists =
            base.precision == Precision::float32 ? can_plan<float> : can_plan<double>;
        if (exists(base.config(device))) cases.push_back(base);
    }
}

void add_batch_sizes(Cases& cases, Case base) {
    for (const int fraction : batch_fractions) {
        base.patches = full_batch(base.geometry) / fraction;
        cases.push_back(base);
    }
}

void add_device_cases(Cases& cases, const Geometries& geometries, int device) {
    const PatchGeometry main = geometries.front();
    for (const PatchGeometry geometry : geometries)
        for (const Precision precision : precisions)
            for (const Scheme scheme : schemes) {
                const Case base{Path::device, scheme,   Kernel::automatic,
                                precision,    geometry, full_batch(geometry)};
                add_kernels(cases, base, {Kernel::registers, Kernel::shared}, device);
                // It is slow, so it varies one size at a time.
                if (geometry.cells == main.cells || geometry.pot_ghost == main.pot_ghost)
                    add_kernels(cases, base, {Kernel::global}, device);
                if (geometry == main) add_batch_sizes(cases, base);
            }
}

// The link decides these times, so one scheme and precision stand for all when streams vary.
void add_host_cases(Cases& cases, PatchGeometry geometry) {
    for (const Precision precision : precisions)
        for (const Scheme scheme : schemes) {
            Case base{Path::host,           scheme,       Kernel::automatic, precision, geometry,
                      full_batch(geometry), usual_streams};
            if (scheme != Scheme::direct || precision != Precision::float32) {
                cases.push_back(base);
                continue;
            }
            for (const int streams : stream_counts) {
                base.workers = streams;
                add_batch_sizes(cases, base);
            }
        }
}

// 1, 2, 4 and so on, and then all.
std::vector<int> thread_counts(int most) {
    std::vector<int> counts;
    for (int threads = 1; threads < most; threads *= 2) counts.push_back(threads);
    counts.push_back(most);
    return counts;
}

}  // namespace

std::string Case::name() const {
    constexpr std::array paths{"device", "host", "cpu"};
    std::string text =
        fmt::format("{}/{}/{}/{}/cells:{}/ghost:{}/patches:{}",
                    paths.at(static_cast<std::size_t>(path)), name_of(scheme), name_of(kernel),
                    name_of(precision), geometry.cells, geometry.pot_ghost, patches);
    if (path == Path::device) return text;
    return text + fmt::format("/{}:{}", path == Path::host ? "streams" : "threads", workers);
}

BatchConfig Case::config(int device) const {
    BatchConfig config;
    config.geometry = geometry;
    config.max_patches = patches;
    config.solver.scheme = scheme;
    config.solver.kernel = kernel;
    config.execution.backend = path == Path::cpu ? Backend::cpu : Backend::gpu;
    config.execution.device = device;
    if (path == Path::device) config.execution.memory = Memory::device;
    config.execution.profile = path == Path::device;
    if (path == Path::host) config.execution.streams = workers;
    if (path == Path::cpu) config.execution.threads = workers;
    return config;
}

std::size_t full_batch(PatchGeometry geometry) {
    constexpr std::size_t least_values = std::size_t{1} << 27;  // 512 MB in single precision
    return std::bit_ceil(least_values / moved_size(geometry));
}

Geometries usual_geometries() {
    return {{8, 5, 2},  {8, 4, 2},  {8, 3, 2},  {8, 2, 2},  {8, 1, 1}, {16, 5, 2},
            {32, 5, 2}, {32, 4, 2}, {32, 3, 2}, {32, 2, 2}, {32, 1, 1}};
}

std::vector<Case> gpu_cases(const Geometries& geometries, int device) {
    Cases cases;
    add_device_cases(cases, geometries, device);
    add_host_cases(cases, geometries.front());
    return cases;
}

std::vector<Case> cpu_cases(const Geometries& geometries, int most_threads) {
    Cases cases;
    for (const PatchGeometry geometry : geometries) {
        const bool main = geometry == geometries.front();
        if (!main && geometry.pot_ghost != geometries.front().pot_ghost) continue;
        // Each thread has the same work, however many there are.
        const std::size_t each = std::max<std::size_t>(16, full_batch(geometry) / 128);
        for (const Precision precision : precisions)
            for (const Scheme scheme : schemes)
                for (const int threads : thread_counts(most_threads))
                    if (main || (threads == most_threads && precision == Precision::float32))
                        cases.push_back({Path::cpu, scheme, Kernel::automatic, precision, geometry,
                                         std::min(each * threads, full_batch(geometry)), threads});
    }
    return cases;
}

}  // namespace poisson_gravity::bench
