// Redirections, links and signals cost no output and leave no litter.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "support/program/run.hpp"

namespace poisson_gravity::app {
namespace {

namespace fs = std::filesystem;

using LostOutput = InEmptyFolder;

const std::string short_run = "'" PROGRAM_DIR "/PoissonGravity' -n 1 --backend cpu --repeat 1 ";

TEST_F(LostOutput, JsonContinuesARedirectedStream) {
    for (const std::string flags :
         {"--json /dev/stdout >>log", "--json log >>log", "--json /dev/fd/3 3>>log >&3",
          "--json /dev/stdout | cat >>log"}) {
        write_text("log", "earlier\n");
        ASSERT_EQ(run_in_shell(short_run + flags).exit_code, 0) << flags;
        const std::string log = read_text("log");
        EXPECT_TRUE(log.starts_with("earlier\n")) << flags;
        const std::size_t json = log.find('{', log.find("PASSED"));
        ASSERT_NE(json, std::string::npos) << flags;
        write_text("report.json", log.substr(json));
        EXPECT_TRUE(JsonFile("report.json").flag("/passed"));
    }
    const Outcome shared = run_in_shell(short_run + "--json /dev/stdout; echo later");
    EXPECT_TRUE(contains(shared.out, "PASSED"));
    EXPECT_TRUE(shared.out.ends_with("}\nlater\n"));
}

TEST_F(LostOutput, ADumpDoesNotReplaceTheLog) {
    write_text("log", "earlier\n");
    EXPECT_TRUE(
        is_refused(run_in_shell(short_run + "--output /dev/stdout >>log"), 2, {"overwrite"}));
    EXPECT_EQ(read_text("log"), "earlier\n");
}

TEST_F(LostOutput, TwoOutputsMayNotMeetThroughADanglingLink) {
    fs::create_symlink("result", "link");
    for (const char* flags : {"--output link --json result", "--output result --json link",
                              "--output result/file --json link/file"})
        EXPECT_TRUE(is_refused(run_on_cpu(flags), 2, {"overwrite"})) << flags;
    fs::create_symlink("loop", "loop");
    EXPECT_TRUE(is_refused(run_on_cpu("--output loop --json result"), 3, {"loop"}));
}

TEST_F(LostOutput, TheFilesAreWrittenThoughTheScreenFails) {
    const std::string command = "rm -f *; mkfifo pipe; env --default-signal " + short_run +
                                "-P --json report.json --output dump.h5 ";
    // The last is a pipe whose reader has gone.
    for (const char* screen : {">&-", "<&- >&-", ">/dev/full", "3<>pipe >pipe 3<&-"}) {
        const Outcome outcome = run_in_shell(command + screen);
        EXPECT_TRUE(is_refused(outcome, 3, {"standard output"})) << screen;
        EXPECT_TRUE(JsonFile("report.json").flag("/passed"));
        EXPECT_TRUE(contains(read_text("Note"), "CPU Processing Time"));
        EXPECT_EQ(read_dataset("dump.h5", "/results/sor/cpu/status"), std::vector<double>(8));
    }
}

TEST_F(LostOutput, TheNoteIsWrittenThoughTheJsonFails) {
    const Outcome outcome = run_on_cpu("-n 1 -P --json /dev/full");
    EXPECT_EQ(outcome.exit_code, 3);
    EXPECT_TRUE(contains(outcome.err, "/dev/full: No space left"));
    EXPECT_TRUE(contains(read_text("Note"), "CPU Processing Time"));
}

bool has_begun_a_file() {
    std::error_code gone;
    for (const fs::directory_entry& entry : fs::directory_iterator("."))
        if (entry.path().extension() == ".partial" && entry.file_size(gone) > 0 && !gone)
            return true;
    return false;
}

// Sends the signals to a run that is writing its dump, and returns the one that ended it.
int ending_signal(std::initializer_list<int> signals, const std::string& preamble = "") {
    const std::string command =
        preamble + "exec " + short_run + "-t 1 --repeat 1000000 --output dump.h5 >/dev/null";
    const pid_t child = fork();
    if (child == 0) {
        for (const int signal : signals) std::signal(signal, SIG_DFL);
        execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
        _exit(1);
    }
    int status = 0;
    while (!has_begun_a_file()) {
        if (waitpid(child, &status, WNOHANG) != 0) return 0;
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    for (const int signal : signals) kill(child, signal);
    waitpid(child, &status, 0);
    return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

TEST_F(LostOutput, ASignalLeavesThePreviousFileAndNoOther) {
    write_text("dump.h5", "previous");
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGALRM})
        EXPECT_EQ(ending_signal({signal}), signal);
    EXPECT_EQ(ending_signal({SIGHUP, SIGTERM}, "trap '' HUP; "), SIGTERM);  // as under nohup
    EXPECT_EQ(files_here(), Words{"dump.h5"});
    EXPECT_EQ(read_text("dump.h5"), "previous");
}

}  // namespace
}  // namespace poisson_gravity::app
