// The files that a run writes.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "files/output_file.hpp"
#include "program/cli/options.hpp"

namespace poisson_gravity::app {

// Each is set if the options ask for it. Construction proves that they can be written, and refuses
// one that is the input or another output.
struct Outputs {
    explicit Outputs(const Options& options);

    // Once a run has finished, one output that cannot be written must not cost the others. Returns
    // whether it was written.
    bool attempt(const std::function<void()>& write);
    void require_all_written() const;  // throws the failures of those attempts

    std::optional<OutputFile> dump;
    std::optional<OutputFile> snapshot_copy;
    std::optional<OutputFile> json;
    std::optional<OutputFile> note;
    std::optional<OutputFile> cpu_table;
    std::optional<OutputFile> gpu_table;

private:
    std::vector<std::string> failures_;
};

}  // namespace poisson_gravity::app
