// Any command line is either refused as a bad argument, or gives options that the library accepts.
#include "program/cli/options.hpp"

#include <cstdint>
#include <cstdlib>
#include <sstream>

#include "src/library/settings.hpp"

using namespace poisson_gravity;

// One argument a line.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    std::istringstream lines(std::string(data, data + size));
    std::vector<std::string> arguments;
    for (std::string line; std::getline(lines, line);) arguments.emplace_back(line.c_str());

    app::Options options;
    try {
        options = app::parse_options(arguments);
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::invalid_argument) throw;
        return 0;
    }
    if (options.help || options.version || options.list_devices) return 0;
    if (options.schemes.empty() || options.command.find('\n') != std::string::npos) std::abort();
    for (const Scheme scheme : options.schemes)
        detail::checked_options(options.solver(scheme), scheme);
    detail::checked_execution(options.execution(Backend::gpu));
    return 0;
}
