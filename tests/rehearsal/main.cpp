#include <algorithm>
#include <bit>
#include <chrono>
#include <iostream>

#include "problems/nested.hpp"
#include "rehearsal/rehearsal.hpp"

namespace poisson_gravity::test {

HierarchyConfig config_on_gpu() {
    HierarchyConfig config;
    config.solver.scheme = Scheme::composite;
    config.discretisation = Discretisation::amrex;
    config.execution.backend = Backend::gpu;
    config.execution.memory = Memory::device;
    return config;
}

DeviceFields::DeviceFields(const Hierarchy& own)
    : density_(own.patches() * 512, Placement::device),
      potential_(density_.size(), Placement::device),
      acceleration_(3 * density_.size(), Placement::device) {
    Array<double> on_host(density_.size());
    app::fill_nested_density<double>(own, on_host.span());
    copy_with_device(density_.data(), on_host.data(), on_host.size(), 0);
}

HierarchyFields<double> DeviceFields::fields() {
    return {.density = density_.data(),
            .potential = potential_.data(),
            .acceleration = acceleration_.data()};
}

std::uint64_t DeviceFields::checksum() const {
    std::uint64_t sum = 0;
    std::vector<double> part(std::min<std::size_t>(potential_.size(), 1 << 20));
    for (const Array<double>* output : {&potential_, &acceleration_})
        for (std::size_t first = 0; first < output->size(); first += part.size()) {
            const std::size_t count = std::min(part.size(), output->size() - first);
            copy_with_device(part.data(), output->data() + first, count, 0);
            for (const double value : std::span(part).first(count))
                sum += std::bit_cast<std::uint64_t>(value);
        }
    return sum;
}

double median_ms(const std::function<void()>& prepare, const std::function<void()>& work) {
    std::array<double, 8> times{};
    for (double& time : times) {
        prepare();
        const auto start = std::chrono::steady_clock::now();
        work();
        time = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
                   .count();
    }
    std::sort(times.begin() + 1, times.end());
    return times[times.size() / 2];
}

}  // namespace poisson_gravity::test

int main(int count, char** arguments) try {
    using namespace poisson_gravity::test;
    const std::string_view part = count == 2 ? arguments[1] : "";
    Figures figures;
    if (part == "division") figures = measure_division();
    if (part == "deals") figures = compare_deals();
    if (part == "shared-gpu") figures = measure_shared_gpu();
    if (part == "replay") {
        for (const int side : {1, 2, 4, 8})
            figures.push_back(replay_busiest_rank(side, Dealing::cubes));
        for (const int side : {4, 8})
            figures.push_back(replay_busiest_rank(side, Dealing::balanced));
    }
    if (figures.is_null()) {
        std::cerr << "usage: rehearse_ranks division|deals|shared-gpu|replay\n";
        return 2;
    }
    std::cout << figures.dump(1) << '\n';
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
