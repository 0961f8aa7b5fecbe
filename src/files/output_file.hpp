// Writes files so that a failure or a kill leaves the previous contents whole.
// Everything here throws Error (runtime_failure) with the file's name and the cause.
#pragma once

#include <filesystem>
#include <string_view>

namespace poisson_gravity::app {

class OutputFile {
public:
    // Creates missing folders and finds out now whether the file can be written.
    explicit OutputFile(std::filesystem::path path);
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    ~OutputFile();  // removes an uncommitted temporary

    const std::filesystem::path& path() const { return path_; }

    // Either write to temporary() and then commit(), or call write() or append().
    const std::filesystem::path& temporary() const { return temporary_; }
    void commit();
    void write(std::string_view text);
    void append(std::string_view text);  // all of it or nothing

private:
    bool replaces() const { return temporary_ != target_; }
    void check(bool succeeded) const;

    std::filesystem::path path_;       // as the user wrote it
    std::filesystem::path target_;     // with links followed
    std::filesystem::path temporary_;  // the target itself, if that is a pipe or a device
};

// Whether two names lead to one file, which need not exist yet.
bool same_file(const std::filesystem::path& first, const std::filesystem::path& second);

}  // namespace poisson_gravity::app
