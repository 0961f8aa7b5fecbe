#include "support.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <nlohmann/json.hpp>
#include <sstream>

#include "program/program.hpp"

namespace poisson_gravity::app {

namespace fs = std::filesystem;

Words words(const std::string& line) {
    std::istringstream stream(line);
    return {std::istream_iterator<std::string>(stream), {}};
}

Outcome run(const Words& arguments) {
    std::ostringstream out;
    std::ostringstream err;
    const int exit_code = run_program(arguments, out, err);
    return {exit_code, out.str(), err.str()};
}

Outcome run_on_cpu(Words arguments) {
    arguments.insert(arguments.begin(), {"--backend", "cpu", "--repeat", "1"});
    return run(arguments);
}

Outcome run_on_cpu(const std::string& line) { return run_on_cpu(words(line)); }

Outcome run_in_shell(const std::string& command) {
    const int status = std::system(("{ " + command + "; } </dev/null >.out 2>.err").c_str());
    Outcome outcome{WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_text(".out"),
                    read_text(".err")};
    fs::remove(".out");
    fs::remove(".err");
    return outcome;
}

testing::AssertionResult contains(const std::string& text, const std::string& part) {
    if (text.find(part) != std::string::npos) return testing::AssertionSuccess() << text;
    return testing::AssertionFailure() << "'" << part << "' is not in:\n" << text;
}

testing::AssertionResult passes(const Outcome& outcome) {
    if (outcome.exit_code == 0 && outcome.err.empty()) return contains(outcome.out, "PASSED");
    return testing::AssertionFailure() << "exit code " << outcome.exit_code << "\n"
                                       << outcome.out << outcome.err;
}

testing::AssertionResult is_refused(const Outcome& outcome, int exit_code, const Words& parts) {
    const auto lines = std::count(outcome.err.begin(), outcome.err.end(), '\n');
    if (outcome.exit_code != exit_code || lines != 1 || !outcome.out.empty())
        return testing::AssertionFailure() << "exit code " << outcome.exit_code << "\n"
                                           << outcome.out << outcome.err;
    for (const std::string& part : parts)
        if (auto found = contains(outcome.err, part); !found) return found;
    return testing::AssertionSuccess();
}

std::string read_text(const fs::path& path) {
    std::ostringstream text;
    text << std::ifstream(path, std::ios::binary).rdbuf();
    return text.str();
}

void write_text(const fs::path& path, const std::string& text) {
    std::ofstream(path, std::ios::binary) << text;
}

JsonFile::JsonFile(const fs::path& path) {
    const nlohmann::json leaves = nlohmann::json::parse(read_text(path)).flatten();
    for (const auto& [pointer, leaf] : leaves.items()) {
        Value& value = leaves_[pointer];
        if (leaf.is_boolean()) value = leaf.get<bool>();
        if (leaf.is_number()) value = leaf.get<double>();
        if (leaf.is_string()) value = leaf.get<std::string>();
    }
}

const std::string& why_no_gpu() {
    static const std::string reason = []() -> std::string {
        try {
            device_count();
            return {};
        } catch (const Error& error) {
            return error.what();
        }
    }();
    return reason;
}

InEmptyFolder::InEmptyFolder() {
    std::string pattern = fs::temp_directory_path() / "poisson-gravity-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot create " + pattern);
    folder_ = pattern;
    fs::current_path(folder_);
}

InEmptyFolder::~InEmptyFolder() {
    fs::current_path(previous_);
    fs::remove_all(folder_);
}

Words InEmptyFolder::files_here() {
    Words names;
    for (const auto& entry : fs::directory_iterator(".")) names.push_back(entry.path().filename());
    std::sort(names.begin(), names.end());
    return names;
}

}  // namespace poisson_gravity::app
