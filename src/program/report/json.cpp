// The JSON report; docs/file-formats.md lists its keys.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "files/names.hpp"
#include "program/report/report.hpp"

namespace poisson_gravity::app {
namespace {

using Json = nlohmann::ordered_json;

constexpr int json_format_version = 1;

template <class T>
Json or_null(const std::optional<T>& value) {
    return value ? Json(*value) : Json();
}

Json only_if(bool applies, const Json& value) { return applies ? value : Json(); }

Json with_fields(Json object, const Fields& fields) {
    for (const auto& [key, value] : fields)
        object[key] = std::visit(
            []<class T>(const T& held) {
                if constexpr (std::is_same_v<T, std::monostate>)
                    return Json();
                else
                    return Json(held);
            },
            value);
    return object;
}

Json settings_json(const Report& report, const Options& options) {
    Json schemes = Json::array();
    for (const Scheme scheme : options.schemes) schemes.push_back(name_of(scheme));
    Json streams;
    for (const Result& result : report.results)
        if (result.backend == Backend::gpu) streams = result.plan.streams;
    return with_fields({{"command", options.command},
                        {"input", options.input ? Json(options.input->string()) : Json()},
                        {"schemes", schemes},
                        {"kernel", name_of(options.kernel)},
                        {"threads", report.machine.host.threads},
                        {"streams", streams},
                        {"omega", or_null(options.sor.omega)},
                        {"min_iterations", or_null(options.sor.min_iterations)},
                        {"max_iterations", or_null(options.sor.max_iterations)},
                        {"max_cycles", or_null(options.max_cycles)},
                        {"pre_smoothing", or_null(options.pre_smoothing)},
                        {"post_smoothing", or_null(options.post_smoothing)},
                        {"tolerance", or_null(options.tolerance)},
                        {"repeat", or_null(options.repeat)},
                        {"gpu_memory_bytes", or_null(options.gpu_memory_bytes)}},
                       report.settings);
}

Json host_json(const HostInfo& host, std::size_t peak_bytes) {
    return {{"name", host.name},
            {"cpu", host.cpu},
            {"threads", host.threads},
            {"memory_bytes", static_cast<std::size_t>(host.memory_bytes)},
            {"peak_resident_bytes", only_if(peak_bytes > 0, peak_bytes)}};
}

Json device_json(const DeviceInfo& device) {
    return {{"id", device.id},
            {"name", device.name},
            {"compute_capability",
             std::to_string(device.compute_major) + "." + std::to_string(device.compute_minor)},
            {"multiprocessors", device.multiprocessors},
            {"copy_engines", device.copy_engines},
            {"total_bytes", device.total_bytes},
            {"free_bytes", device.free_bytes},
            {"driver_version", device.driver_version},
            {"runtime_version", device.runtime_version}};
}

Json limits_json(const std::optional<Bandwidth>& limits) {
    const auto gigabytes = [&limits](double Bandwidth::*rate) {
        return limits ? Json((*limits).*rate / 1e9) : Json();
    };
    return {{"device_gb_per_s", gigabytes(&Bandwidth::device)},
            {"upload_gb_per_s", gigabytes(&Bandwidth::upload)},
            {"download_gb_per_s", gigabytes(&Bandwidth::download)}};
}

Json transfers_json(const Transfers& transfers, const Result& result, const Machine& machine) {
    return {{"upload_ms", 1e3 * transfers.phases.upload},
            {"kernel_ms", 1e3 * transfers.phases.kernel},
            {"download_ms", 1e3 * transfers.phases.download},
            {"submit_ms", 1e3 * transfers.submit},
            {"overlap", transfers.overlap()},
            {"plain_copy_ms", 1e3 * transfers.plain_copy},
            {"share_of_plain_copy", transfers.plain_copy / result.total.median},
            {"share_of_device_bandwidth", or_null(bandwidth_share(result, machine))}};
}

Json force_json(const std::optional<ForceDifference>& difference) {
    return difference ? Json{{"rms", difference->rms}, {"max", difference->largest}} : Json();
}

Json levels_json(const std::vector<LevelResult>& levels) {
    Json list;
    for (const LevelResult& level : levels)
        list.push_back(
            {{"patches", level.patches},
             {"compute_ns_per_patch",
              only_if(level.compute.runs > 0, ns_per_patch(level.compute.median, level.patches))},
             {"expected_error", or_null(level.expected_error)},
             {"compute_spread", only_if(level.compute.runs > 0, level.compute.spread)},
             {"mean_iterations", level.mean_iterations},
             {"cpu_gpu_difference", or_null(level.cpu_difference)},
             {"analytic_mean_error", or_null(level.analytic_mean_error)},
             {"analytic_max_error", or_null(level.analytic_max_error)},
             {"analytic_acceleration_error", or_null(level.analytic_acceleration_error)},
             {"force_difference", force_json(level.force_difference)}});
    return list;
}

Json messages_json(const JobMessages& job) {
    const auto figures = [](const Messages& messages) {
        return Json{{"messages", messages.count},
                    {"bytes", messages.bytes},
                    {"collectives", messages.collectives}};
    };
    return {{"largest", figures(job.largest)}, {"total", figures(job.total)}};
}

Json communication_json(const std::optional<JobCommunication>& sent) {
    if (!sent) return {};
    return {{"solve", messages_json(sent->solve)},
            {"cycle", sent->cycle ? messages_json(*sent->cycle) : Json()},
            {"through_nccl", sent->through_nccl}};
}

Json result_json(const Result& result, const Machine& machine) {
    const bool on_gpu = result.backend == Backend::gpu;
    const Json transfers =
        result.transfers ? transfers_json(*result.transfers, result, machine) : Json();
    const std::optional<Convergence>& convergence = result.convergence;
    return with_fields(
        {{"scheme", name_of(result.scheme)},
         {"backend", name_of(result.backend)},
         {"kernel", only_if(on_gpu, result.plan.kernel)},
         {"instruction_set", only_if(!on_gpu, result.plan.kernel)},
         {"patches", result.patches},
         {"compute_ns_per_patch", ns_per_patch(result.compute.median, result.patches)},
         {"compute_spread", result.compute.spread},
         {"total_ns_per_patch", ns_per_patch(result.total.median, result.patches)},
         {"total_spread", result.total.spread},
         {"runs", result.total.runs},
         {"mean_iterations", result.mean_iterations},
         {"unconverged_patches", result.unconverged.count},
         {"non_finite_patches", result.non_finite.count},
         {"analytic_mean_error", or_null(result.analytic_mean_error)},
         {"analytic_max_error", or_null(result.analytic_max_error)},
         {"expected_error", or_null(result.expected_error)},
         {"cpu_gpu_difference", or_null(result.cpu_difference)},
         {"residual", or_null(result.residual)},
         {"status", convergence ? Json(name_of(convergence->status)) : Json()},
         {"cycles", convergence ? Json(convergence->cycles) : Json()},
         {"residual_by_cycle", convergence ? Json(convergence->residual_by_cycle) : Json()},
         {"force_difference", force_json(result.force_difference)},
         {"streams", only_if(on_gpu, result.plan.streams)},
         {"chunk_patches", only_if(on_gpu, result.plan.chunk_patches)},
         {"device_bytes", only_if(on_gpu, result.plan.device_bytes)},
         {"transfers", transfers},
         {"levels", levels_json(result.levels)},
         {"communication", communication_json(result.communication)},
         {"digest", result.digest ? Json(fmt::format("{:016x}", *result.digest)) : Json()}},
        result.extra);
}

Json concurrency_json(const std::vector<Concurrency>& tests) {
    Json list;
    for (const Concurrency& test : tests)
        list.push_back({{"scheme", name_of(test.scheme)},
                        {"cpu_patches", test.cpu_patches},
                        {"cpu_only_ms", 1e3 * test.cpu_only},
                        {"gpu_only_ms", 1e3 * test.gpu_only},
                        {"together_ms", 1e3 * test.together},
                        {"overlap_ms", 1e3 * test.overlap()}});
    return list;
}

Json ranks_json(const std::vector<RankInfo>& ranks) {
    Json list;
    for (const RankInfo& rank : ranks) {
        Json times;
        for (const double seconds : rank.seconds)
            times.push_back(ns_per_patch(seconds, rank.patches));
        list.push_back({{"rank", list.size()},
                        {"host", rank.host},
                        {"device", only_if(!rank.device.empty(), rank.device)},
                        {"patches", rank.patches},
                        {"total_ns_per_patch", times},
                        {"slow", rank.slow}});
    }
    return list;
}

}  // namespace

std::string json_text(const Report& report, const Options& options) {
    const Machine& machine = report.machine;
    Json results = Json::array();
    for (const Result& result : report.results) results.push_back(result_json(result, machine));
    const Json json{{"format_version", json_format_version},
                    {"program_version", POISSON_GRAVITY_VERSION},
                    {"passed", report.passed()},
                    {"failures", report.failures},
                    {"notices", report.notices},
                    {"settings", settings_json(report, options)},
                    {"host", host_json(machine.host, report.peak_resident_bytes)},
                    {"device", machine.device ? device_json(*machine.device) : Json()},
                    {"limits", limits_json(machine.limits)},
                    {"results", results},
                    {"concurrency", concurrency_json(report.concurrency)},
                    {"ranks", ranks_json(report.ranks)}};
    // File names need not be valid UTF-8.
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace poisson_gravity::app
