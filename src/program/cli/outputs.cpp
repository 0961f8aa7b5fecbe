#include "program/cli/outputs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "poisson_gravity/error.hpp"

namespace poisson_gravity::app {
namespace {

// Text can follow the report in a log, but an HDF5 file would replace it.
void refuse_log(const std::optional<std::filesystem::path>& path, const char* role) {
    if (path && (same_file(*path, "/dev/stdout") || same_file(*path, "/dev/stderr")) &&
        std::filesystem::is_regular_file(*path))
        refuse(fmt::format("{}: {} would overwrite what the run prints; choose another name",
                           path->string(), role));
}

}  // namespace

Outputs::Outputs(const Options& options) {
    struct Wanted {
        const char* role;
        std::filesystem::path path;
        std::optional<OutputFile>* file;
    };
    std::vector<Wanted> wanted;
    if (options.input) wanted.push_back({"the input", *options.input, nullptr});
    if (options.dump) wanted.push_back({"the dump", *options.dump, &dump});
    if (options.snapshot_copy)
        wanted.push_back({"the new snapshot", *options.snapshot_copy, &snapshot_copy});
    if (options.json) wanted.push_back({"the JSON report", *options.json, &json});
    if (options.note) wanted.push_back({"the Note record", "Note", &note});
    if (options.radial_tables) {
        wanted.push_back({"the CPU's table", "Radial_PotOut_CPU", &cpu_table});
        wanted.push_back({"the GPU's table", "Radial_PotOut_GPU", &gpu_table});
    }

    for (std::size_t later = 0; later < wanted.size(); ++later)
        for (std::size_t earlier = 0; earlier < later; ++earlier)
            if (same_file(wanted[earlier].path, wanted[later].path))
                throw Error(ErrorKind::invalid_argument,
                            fmt::format("{}: {} would overwrite {}; choose another name",
                                        wanted[later].path.string(), wanted[later].role,
                                        wanted[earlier].role));
    refuse_log(options.dump, "the dump");
    refuse_log(options.snapshot_copy, "the new snapshot");
    for (const Wanted& output : wanted)
        if (output.file != nullptr) output.file->emplace(output.path);
}

bool Outputs::attempt(const std::function<void()>& write) {
    try {
        write();
        return true;
    } catch (const Error& error) {
        failures_.emplace_back(error.what());
        return false;
    }
}

void Outputs::require_all_written() const {
    if (!failures_.empty())
        throw Error(ErrorKind::runtime_failure, fmt::format("{}", fmt::join(failures_, "; ")));
}

}  // namespace poisson_gravity::app
