#include "files/output_file.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <system_error>

#include "poisson_gravity/error.hpp"

namespace poisson_gravity::app {
namespace {

namespace fs = std::filesystem;

struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
};
using Stream = std::unique_ptr<std::FILE, Close>;

Stream open_unbuffered(const fs::path& path, const char* mode) {
    Stream stream(std::fopen(path.c_str(), mode));
    if (stream) std::setvbuf(stream.get(), nullptr, _IONBF, 0);
    return stream;
}

bool put(const Stream& stream, std::string_view text) {
    return stream && std::fwrite(text.data(), 1, text.size(), stream.get()) == text.size();
}

[[noreturn]] void fail(const fs::path& path, const std::error_code& cause) {
    throw Error(ErrorKind::runtime_failure,
                fmt::format("cannot write {}: {}", path.string(), cause.message()));
}

}  // namespace

OutputFile::OutputFile(fs::path path) : path_(std::move(path)), target_(path_), temporary_(path_) {
    try {
        if (fs::is_directory(path_) || !path_.has_filename())
            fail(path_, std::make_error_code(std::errc::is_a_directory));
        if (fs::exists(path_)) check(access(path_.c_str(), W_OK) == 0);
        if (fs::is_other(path_)) return;
        // A link to a file that does not exist yet is followed too.
        while (fs::is_symlink(target_)) target_ = target_.parent_path() / fs::read_symlink(target_);
        target_ = fs::absolute(target_);
        fs::create_directories(target_.parent_path());
        temporary_ = target_.parent_path() /
                     fmt::format("PoissonGravity-{:08x}.partial", std::random_device()());
        check(open_unbuffered(temporary_, "wx") != nullptr);
        fs::remove(temporary_);
    } catch (const fs::filesystem_error& error) {
        fail(path_, error.code());
    }
}

OutputFile::~OutputFile() {
    if (replaces()) std::remove(temporary_.c_str());
}

void OutputFile::check(bool succeeded) const {
    if (!succeeded) fail(path_, {errno, std::generic_category()});
}

void OutputFile::commit() {
    if (!replaces()) return;
    const Stream stream = open_unbuffered(temporary_, "r");
    check(stream && fsync(fileno(stream.get())) == 0);
    std::error_code absent;
    if (const fs::file_status previous = fs::status(target_, absent); !absent)
        fs::permissions(temporary_, previous.permissions(), absent);
    check(std::rename(temporary_.c_str(), target_.c_str()) == 0);
}

void OutputFile::write(std::string_view text) {
    const Stream stream = open_unbuffered(temporary_, "w");
    check(put(stream, text));
    commit();
}

// In place, because renaming a longer copy would drop what other runs append meanwhile.
void OutputFile::append(std::string_view text) {
    const Stream stream = open_unbuffered(target_, "a");
    check(stream != nullptr);
    const long length = std::ftell(stream.get());
    if (put(stream, text)) return;
    const std::error_code cause(errno, std::generic_category());
    std::error_code ignored;
    fs::resize_file(target_, length, ignored);
    fail(path_, cause);
}

bool same_file(const fs::path& first, const fs::path& second) {
    std::error_code error;
    if (fs::equivalent(first, second, error)) return true;
    const fs::path resolved = fs::weakly_canonical(fs::absolute(first), error);
    return !error && resolved == fs::weakly_canonical(fs::absolute(second), error);
}

}  // namespace poisson_gravity::app
