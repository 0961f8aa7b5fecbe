#include "program/report/ranks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "files/names.hpp"
#include "program/report/table.hpp"

namespace poisson_gravity::app {
namespace {

// The results of the GPU, or of the CPU if it ran alone.
std::vector<std::size_t> results_compared_by_rank(const Report& report) {
    std::vector<std::size_t> indices;
    for (std::size_t index = 0; index < report.results.size(); ++index)
        if (report.results[index].backend == report.results.back().backend)
            indices.push_back(index);
    return indices;
}

}  // namespace

void list_ranks(const Communicator& ranks, std::size_t own_patches, Report& report) {
    const std::optional<DeviceInfo>& device = report.machine.device;
    const auto hosts = ranks.gather_bytes(report.machine.host.name);
    const auto devices =
        ranks.gather_bytes(device ? fmt::format("{}: {}", device->id, device->name) : "");
    const std::vector<std::size_t> patches = ranks.gather(own_patches);
    for (std::size_t rank = 0; rank < hosts.size(); ++rank)
        report.ranks.push_back({hosts[rank], devices[rank], patches[rank], {}});
    for (const Result& result : report.results) {
        const std::vector<double> seconds = ranks.gather(result.own_seconds);
        for (std::size_t rank = 0; rank < seconds.size(); ++rank)
            report.ranks[rank].seconds.push_back(seconds[rank]);
    }
}

void mark_slow_ranks(Report& report) {
    constexpr double tolerated = 1.25;
    std::vector<RankInfo>& ranks = report.ranks;
    for (const std::size_t result : results_compared_by_rank(report)) {
        const auto per_patch = [result](const RankInfo& rank) {
            return rank.seconds[result] / static_cast<double>(rank.patches);
        };
        std::vector<double> times(ranks.size());
        std::transform(ranks.begin(), ranks.end(), times.begin(), per_patch);
        std::sort(times.begin(), times.end());
        const double median = times[(times.size() - 1) / 2];  // of two ranks, the faster
        for (RankInfo& rank : ranks) rank.slow |= per_patch(rank) > tolerated * median;
    }
}

std::string rank_table(const Report& report) {
    const std::vector<std::size_t> shown = results_compared_by_rank(report);
    std::vector<std::string> headings{"Rank", "host", "GPU", "patches"};
    std::vector<std::string> throughput{"cells/s", "all ranks",
                                        report.machine.device ? "with transfers" : no_value, ""};
    for (const std::size_t index : shown) {
        const Result& result = report.results[index];
        headings.push_back(name_of(result.scheme));
        throughput.push_back(format_rate(
            report.cells_per_patch * static_cast<double>(result.patches) / result.total.median));
    }
    headings.emplace_back();

    Table table(headings);
    for (std::size_t number = 0; number < report.ranks.size(); ++number) {
        const RankInfo& rank = report.ranks[number];
        std::vector<std::string> row{
            std::to_string(number), fmt::format("{:.18}", printable(rank.host)),
            rank.device.empty() ? no_value : fmt::format("{:.24}", rank.device),
            format_count(rank.patches)};
        for (const std::size_t index : shown) row.push_back(format_seconds(rank.seconds[index]));
        row.emplace_back(rank.slow ? "SLOW" : "");
        table.add_row(row);
    }
    table.add_row(throughput);
    return table.text();
}

}  // namespace poisson_gravity::app
