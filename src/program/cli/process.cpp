#include "program/cli/process.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "files/partial_file.hpp"
#include "program/cli/exit_code.hpp"

namespace poisson_gravity::app {
namespace {

std::atomic<bool> guarding{false};

// Otherwise the next file opened would take the stream's number, and get what is printed.
void occupy_closed_streams() {
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
        if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
}

void end_by_signal(int signal) {
    PartialFile::remove_all();
    std::signal(signal, SIG_DFL);
    std::raise(signal);
    std::_Exit(128 + signal);  // a container's first process survives its own signal
}

// A signal that is ignored, as under nohup, stays so.
void catch_signal(int signal) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_DFL) return;
    action.sa_handler = end_by_signal;
    action.sa_flags = SA_NODEFER;
    sigaction(signal, &action, nullptr);
}

void end_as_unable() {
    if (!guarding) return;
    PartialFile::remove_all();
    std::fputs(
        "PoissonGravity: a library ended the run; if threads cannot start, lower -t, or raise the "
        "limit on memory (ulimit -v) or on processes (ulimit -u)\n",
        stderr);
    std::_Exit(machine_unable);
}

}  // namespace

GuardedProcess::GuardedProcess() {
    occupy_closed_streams();
    for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_IGN);
    // Batch systems announce a job's end with SIGXCPU, SIGUSR1, SIGUSR2 or SIGALRM.
    for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGUSR1, SIGUSR2, SIGALRM})
        catch_signal(signal);
    [[maybe_unused]] static const int once = std::atexit(end_as_unable);
    guarding = true;
}

GuardedProcess::~GuardedProcess() { guarding = false; }

}  // namespace poisson_gravity::app
