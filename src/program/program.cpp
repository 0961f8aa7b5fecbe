#include "program/program.hpp"

#include <omp.h>

#include <new>
#include <ostream>

#include "files/input_kind.hpp"
#include "program/batch/job.hpp"
#include "program/cli/outputs.hpp"
#include "program/cli/process.hpp"
#include "program/cli/text.hpp"
#include "program/hierarchy/job.hpp"
#include "program/report/report.hpp"

namespace poisson_gravity::app {
namespace {

// A hierarchy file changes the options' default scheme.
Report solve(Options& options, const Communicator& ranks, Outputs& outputs) {
    const std::optional<InputKind> kind =
        options.input ? std::optional(input_kind(*options.input)) : std::nullopt;
    if (kind ? kind == InputKind::batch_file : options.problem != Problem::nested)
        return run_batch(options, ranks, outputs);
    if (kind == InputKind::hierarchy_file && !options.schemes_given)
        options.schemes = {Scheme::composite};
    return run_hierarchy(options, outputs, ranks);
}

void print(const std::string& text, std::ostream& out) {
    if (!(out << text << std::flush))
        throw Error(ErrorKind::runtime_failure, "cannot write to the standard output");
}

ExitCode run(Options options, const Communicator& ranks, std::ostream& out) {
    if (options.help || options.version || options.list_devices) {
        if (!ranks.is_first()) return passed;
        print(options.help      ? help_text()
              : options.version ? version_text() + "\n"
                                : device_list_text(),
              out);
        return passed;
    }
    Outputs outputs(ranks.is_first() ? options : Options());
    const Report report = solve(options, ranks, outputs);
    if (ranks.is_first()) outputs.attempt([&] { print(screen_text(report), out); });
    if (outputs.json) outputs.attempt([&] { outputs.json->write(json_text(report, options)); });
    if (outputs.note) outputs.attempt([&] { outputs.note->append(note_text(report, options)); });
    outputs.require_all_written();
    return report.passed() ? passed : check_failed;
}

// The exit code, and the message if there is no report.
Failure attempt(const std::vector<std::string>& arguments, const Communicator& ranks,
                std::ostream& out) {
    try {
        const ExitCode code = run(parse_options(arguments), ranks, out);
        ranks.barrier();  // the first rank may yet have failed to write
        return {code, ""};
    } catch (const Failure& of_another_rank) {
        return of_another_rank;
    } catch (const Error& error) {
        const bool is_input = error.kind() == ErrorKind::invalid_argument;
        return ranks.fail({is_input ? bad_input : machine_unable, error.what()});
    } catch (const std::bad_alloc&) {
        return ranks.fail({machine_unable, "the host is out of memory"});
    } catch (const std::exception& error) {
        return ranks.fail({machine_unable, error.what()});
    }
}

}  // namespace

int run_program(const std::vector<std::string>& arguments, std::ostream& out, std::ostream& err,
                const Communicator& ranks) {
    const GuardedProcess guarded;
    const int callers_threads = omp_get_max_threads();
    const Failure outcome = attempt(arguments, ranks, out);
    omp_set_num_threads(callers_threads);
    if (ranks.is_first() && !outcome.message.empty())
        err << "PoissonGravity: " << printable(outcome.message) << std::endl;
    return outcome.exit_code;
}

}  // namespace poisson_gravity::app
