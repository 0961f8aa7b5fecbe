// Writes files so that a failure or a kill leaves the previous contents whole.
// Everything here throws Error (runtime_failure) with the file's name and the cause.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "files/partial_file.hpp"

namespace poisson_gravity::app {

class OutputFile {
public:
    // Creates missing folders and finds out now whether the file can be written.
    explicit OutputFile(std::filesystem::path path);

    const std::filesystem::path& path() const { return path_; }

    // A binary file is written to temporary(), and commit() gives it its name.
    const std::filesystem::path& temporary() const { return partial_ ? partial_->path() : path_; }
    void begin_as_copy_of(const std::filesystem::path& original);
    void commit();

    // Text needs no commit(). Where the process already writes to the file, as to a redirected
    // standard output, the text continues that stream.
    void write(std::string_view text);
    void append(std::string_view text);  // all of it or nothing

private:
    void send(std::string_view text, int descriptor) const;
    void check(bool succeeded) const;

    std::filesystem::path path_;          // as the user wrote it
    std::filesystem::path target_;        // with links followed
    std::optional<int> stream_;           // the descriptor that already writes to it
    std::optional<PartialFile> partial_;  // none for a pipe or a device
};

// Whether two names lead to one file, which need not exist yet.
bool same_file(const std::filesystem::path& first, const std::filesystem::path& second);

}  // namespace poisson_gravity::app
