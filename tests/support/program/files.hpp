// A folder for a test, and readers of what the program leaves in it.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <map>
#include <numeric>
#include <string>
#include <variant>
#include <vector>

#include "files/hdf5.hpp"

namespace poisson_gravity::app {

// Each test works in an empty folder of its own, with a blank and an accent in its name.
class InEmptyFolder : public testing::Test {
protected:
    InEmptyFolder();
    ~InEmptyFolder() override;

    std::string path(const std::string& name) const { return folder_ / name; }
    static std::vector<std::string> files_here();

private:
    std::filesystem::path previous_ = std::filesystem::current_path();
    std::filesystem::path folder_;
};

std::string read_text(const std::filesystem::path& path);
void write_text(const std::filesystem::path& path, const std::string& text);

// A JSON file as its leaves, by their pointers: "/results/0/scheme". Throws if it is not valid.
class JsonFile {
public:
    using Leaf = std::variant<std::monostate, bool, double, std::string>;

    explicit JsonFile(const std::filesystem::path& path);

    const std::map<std::string, Leaf>& leaves() const { return leaves_; }
    bool has(const std::string& pointer) const { return leaves_.contains(pointer); }
    bool is_null(const std::string& pointer) const { return leaves_.at(pointer).index() == 0; }
    bool flag(const std::string& pointer) const { return std::get<bool>(leaves_.at(pointer)); }
    double number(const std::string& pointer) const {
        return std::get<double>(leaves_.at(pointer));
    }
    std::string text(const std::string& pointer) const {
        return std::get<std::string>(leaves_.at(pointer));
    }

private:
    std::map<std::string, Leaf> leaves_;
};

template <class T = double>
std::vector<T> read_dataset(const std::filesystem::path& path, const std::string& name) {
    const hdf5::File file = hdf5::File::open(path);
    const hdf5::Dataset dataset = file.dataset(name);
    const hdf5::Shape& shape = dataset.shape();
    std::vector<T> values(std::reduce(shape.begin(), shape.end(), hsize_t{1}, std::multiplies()));
    dataset.read_rows(0, shape.front(), values.data());
    return values;
}

}  // namespace poisson_gravity::app
