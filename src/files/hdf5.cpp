#include "files/hdf5.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <numeric>
#include <string_view>
#include <system_error>

#include "files/hdf5_storage.hpp"

namespace poisson_gravity::app::hdf5 {
namespace {

// The deepest entry of HDF5's error stack, which holds the cause.
std::string latest_cause() {
    struct Found {
        std::string cause;
        bool in_locking = false;
    } found;
    const auto inspect = [](unsigned depth, const H5E_error2_t* error, void* data) -> herr_t {
        Found& so_far = *static_cast<Found*>(data);
        const std::string_view text = error->desc != nullptr ? error->desc : "";
        if (depth == 0) so_far.cause = text;
        // H5E_CANTLOCKFILE would need HDF5 1.10.7 or 1.12.1.
        if (text.starts_with("unable to lock the file")) so_far.in_locking = true;
        return 0;
    };
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, inspect, &found);

    // A failed system call lists all its arguments around the one part that matters.
    std::string& cause = found.cause;
    const std::string label = "error message = '";
    if (const std::size_t at = cause.find(label); at != std::string::npos) {
        cause.erase(0, at + label.size());
        cause = cause.substr(0, cause.find('\''));
    }
    cause = cause.substr(0, cause.find('\n'));
    if (!found.in_locking) return cause;
    return fmt::format(
        "HDF5 cannot lock it: {}; close it in the program that is writing it or, if the file "
        "system has no locks, set HDF5_USE_FILE_LOCKING=FALSE",
        cause);
}

bool is_numeric(const Handle& type) {
    const H5T_class_t kind = H5Tget_class(type.get());
    return kind == H5T_FLOAT || kind == H5T_INTEGER;
}

// h5py saves a boolean as an enumeration of FALSE and TRUE.
bool is_boolean(const Handle& type) {
    return H5Tget_class(type.get()) == H5T_ENUM && H5Tget_nmembers(type.get()) == 2 &&
           H5Tget_member_index(type.get(), "FALSE") >= 0 &&
           H5Tget_member_index(type.get(), "TRUE") >= 0;
}

Shape squeezed(Shape shape) {
    std::erase(shape, 1);
    return shape;
}

// Fortran pads strings with blanks, and C with zeros.
std::string trimmed(const char* text) {
    std::string trim = text != nullptr ? text : "";
    trim.erase(trim.find_last_not_of(" \t\r\n") + 1);
    return trim.erase(0, trim.find_first_not_of(" \t\r\n"));
}

}  // namespace

std::string format_shape(const Shape& shape) {
    return shape.empty() ? "a scalar" : fmt::format("[{}]", fmt::join(shape, "]["));
}

std::size_t row_size(const Shape& shape) {
    if (shape.empty()) return 1;
    return std::reduce(shape.begin() + 1, shape.end(), hsize_t{1}, std::multiplies());
}

std::size_t count_values(const Shape& shape) {
    return shape.empty() ? 1 : shape.front() * row_size(shape);
}

void Object::fail(const std::string& cause) const { throw Error(kind_, file_name_ + ": " + cause); }

void Object::check(std::int64_t status, const std::string& action) const {
    if (status < 0) fail(fmt::format("cannot {} ({})", action, latest_cause()));
}

Handle Object::own(hid_t id, const std::string& action) const {
    check(id, action);
    return Handle(id);
}

Dataset::Dataset(const Object& file, Handle handle, std::string name)
    : Object(file, std::move(handle)), name_(std::move(name)) {
    const std::string action = "read the shape of " + name_;
    const Handle space = own(H5Dget_space(id()), action);
    const int rank = H5Sget_simple_extent_ndims(space.get());
    check(rank, action);
    shape_.resize(rank);
    check(H5Sget_simple_extent_dims(space.get(), shape_.data(), nullptr), action);
    if (H5Sget_simple_extent_type(space.get()) == H5S_NULL) shape_ = {0};
}

Handle Dataset::layout() const {
    return own(H5Dget_create_plist(id()), "read the layout of " + name_);
}

Handle Dataset::type() const { return own(H5Dget_type(id()), "read the type of " + name_); }

bool Dataset::is_single_precision() const {
    const Handle stored = type();
    return H5Tget_class(stored.get()) == H5T_FLOAT && H5Tget_size(stored.get()) <= sizeof(float);
}

void Dataset::require_shape(const Shape& expected) const {
    if (!is_numeric(type()) && !is_boolean(type())) fail(name_ + " must hold real numbers");
    if (shape_ != expected)
        fail(fmt::format("{} is {}, and must be {}", name_, format_shape(shape_),
                         format_shape(expected)));
}

void Dataset::require_squeezed_shape(const Shape& expected) const {
    require_shape(squeezed(shape_) == squeezed(expected) ? shape_ : expected);
}

// The spaces in memory and in the file.
std::pair<Handle, Handle> Dataset::select(std::size_t axis, std::size_t first,
                                          std::size_t count) const {
    if (shape_.empty()) fail(name_ + " is a scalar, and must be an array");
    const std::string action = "select a part of " + name_;
    Shape start(shape_.size(), 0);
    Shape extent = shape_;
    start[axis] = first;
    extent[axis] = count;
    Handle stored = own(H5Dget_space(id()), action);
    check(H5Sselect_hyperslab(stored.get(), H5S_SELECT_SET, start.data(), nullptr, extent.data(),
                              nullptr),
          action);
    return {own(H5Screate_simple(static_cast<int>(extent.size()), extent.data(), nullptr), action),
            std::move(stored)};
}

// HDF5's own complaint about a missing filter names only its plugin folder.
void Dataset::require_filters() const {
    const Handle created = layout();
    for (int index = 0; index < H5Pget_nfilters(created.get()); ++index) {
        std::array<char, 32> filter_name{};
        const H5Z_filter_t filter =
            H5Pget_filter2(created.get(), index, nullptr, nullptr, nullptr, filter_name.size() - 1,
                           filter_name.data(), nullptr);
        if (H5Zfilter_avail(filter) <= 0)
            fail(fmt::format(
                "{} is compressed with '{}', which this HDF5 library lacks; save it with gzip",
                name_, filter_name.data()));
    }
}

// Beside a normal float, what underflows is below round-off. The search mostly ends at once.
void Dataset::require_range_of_floats() const {
    constexpr double least = std::numeric_limits<float>::min();
    const std::size_t rows_at_once = 1 + (std::size_t{1} << 16) / row_size();
    std::vector<double> values;
    double largest = 0;
    for (std::size_t first = 0; first < shape_.front() && largest < least; first += rows_at_once) {
        const std::size_t count = std::min<std::size_t>(rows_at_once, shape_.front() - first);
        values.resize(count * row_size());
        transfer(0, first, count, H5T_NATIVE_DOUBLE, values.data());
        for (const double value : values) largest = std::max(largest, std::abs(value));
    }
    if (largest > 0 && largest < least)
        fail(
            fmt::format("{} is at most {:.2g} in size, which underflows in single precision; use "
                        "--precision double, or other units",
                        name_, largest));
}

void Dataset::read_rows(std::size_t first, std::size_t count, hid_t type, void* values) const {
    if (count == 0) return;
    if (!vetted_ && !shape_.empty()) {
        require_stored(*this);
        if (type == H5T_NATIVE_FLOAT && !is_single_precision()) require_range_of_floats();
        vetted_ = true;
    }
    transfer(0, first, count, type, values);
}

void Dataset::read_rows_of(const Shape& shape, std::size_t first, std::size_t count,
                           double* values) const {
    require_squeezed_shape(shape);
    if (count == 0) return;
    require_stored(*this);
    if (count == shape.front()) return transfer(H5S_ALL, H5S_ALL, H5T_NATIVE_DOUBLE, values);
    const auto axis = std::find(shape_.begin(), shape_.end(), shape.front()) - shape_.begin();
    transfer(axis, first, count, H5T_NATIVE_DOUBLE, values);
}

void Dataset::transfer(std::size_t axis, std::size_t first, std::size_t count, hid_t type,
                       void* values) const {
    const auto [memory, stored] = select(axis, first, count);
    transfer(memory.get(), stored.get(), type, values);
}

void Dataset::transfer(hid_t memory, hid_t stored, hid_t type, void* values) const {
    if (H5Dread(id(), type, memory, stored, H5P_DEFAULT, values) >= 0) return;
    const std::string cause = latest_cause();
    require_filters();
    fail(fmt::format("cannot read {} ({})", name_, cause));
}

void Dataset::write_rows(std::size_t first, std::size_t count, hid_t type,
                         const void* values) const {
    if (count == 0) return;
    const auto [memory, stored] = select(0, first, count);
    const std::string action = "write " + name_;
    check(H5Dwrite(id(), type, memory.get(), stored.get(), H5P_DEFAULT, values), action);
    // Small writes are buffered, and closing the handle could not report their failure.
    check(H5Dflush(id()), action);
}

File::File(const std::filesystem::path& name, ErrorKind kind) : Object(name.string(), kind) {
    H5dont_atexit();  // HDF5's exit handler crashes on a file that a full disk kept from closing
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

File File::open(const std::filesystem::path& path) {
    File file(path, ErrorKind::invalid_argument);
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(path, error);
    if (!error && !std::ifstream(path)) error.assign(errno, std::generic_category());
    if (error) file.fail(error.message());
    if (size == 0) file.fail("the file is empty, and must be an HDF5 file");
    if (H5Fis_hdf5(path.c_str()) == 0) file.fail("this is not an HDF5 file");
    file.handle_ = file.own(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT), "open the file");
    return file;
}

File File::create(const OutputFile& output) {
    File file(output.path(), ErrorKind::runtime_failure);
    // Without time stamps, equal contents give equal files.
    const Handle creation = file.own(H5Pcreate(H5P_FILE_CREATE), "create the file");
    file.check(H5Pset_obj_track_times(creation.get(), false), "create the file");
    file.handle_ =
        file.own(H5Fcreate(output.temporary().c_str(), H5F_ACC_TRUNC, creation.get(), H5P_DEFAULT),
                 "create the file");
    return file;
}

File File::modify(const OutputFile& output) {
    File file(output.path(), ErrorKind::runtime_failure);
    file.handle_ = file.own(H5Fopen(output.temporary().c_str(), H5F_ACC_RDWR, H5P_DEFAULT),
                            "open the file for writing");
    return file;
}

void File::close() {
    check(H5Fflush(id(), H5F_SCOPE_GLOBAL), "write the file");
    check(H5Fclose(handle_.release()), "write the file");
}

bool File::has(const std::string& path) const {
    return H5Lexists(id(), path.c_str(), H5P_DEFAULT) > 0;
}

Dataset File::dataset(const std::string& path) const {
    if (!has(path)) fail(fmt::format("the dataset {} is missing", path));
    const auto open_with = [&](hid_t access) -> Dataset {
        return {*this, own(H5Dopen2(id(), path.c_str(), access), "open " + path), path};
    };
    // A dataset takes its cache only while no other handle has it open.
    const Handle access = access_by_rows(open_with(H5P_DEFAULT));
    return open_with(access.get());
}

Group File::group(const std::string& path) const {
    return {*this, own(H5Gopen2(id(), path.c_str(), H5P_DEFAULT), "open the group " + path)};
}

Dataset File::create_dataset(const std::string& path, const Shape& shape, hid_t type) const {
    const std::string action = "create " + path;
    const Handle links = own(H5Pcreate(H5P_LINK_CREATE), action);
    check(H5Pset_create_intermediate_group(links.get(), 1), action);
    const Handle creation = own(H5Pcreate(H5P_DATASET_CREATE), action);
    check(H5Pset_obj_track_times(creation.get(), false), action);
    const Handle space =
        own(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr), action);
    const hid_t created =
        H5Dcreate2(id(), path.c_str(), type, space.get(), links.get(), creation.get(), H5P_DEFAULT);
    return {*this, own(created, action), path};
}

// Several strings are joined with blanks.
std::string Object::read_strings(const Handle& attribute, const Handle& type, std::size_t count,
                                 const std::string& action) const {
    std::vector<std::string> texts;
    if (H5Tis_variable_str(type.get()) > 0) {
        std::vector<char*> stored(count);
        check(H5Aread(attribute.get(), type.get(), static_cast<void*>(stored.data())), action);
        for (char* text : stored) {
            texts.push_back(trimmed(text));
            H5free_memory(text);
        }
    } else {
        const std::size_t length = H5Tget_size(type.get());
        std::string stored(count * length, '\0');
        check(H5Aread(attribute.get(), type.get(), stored.data()), action);
        for (std::size_t at = 0; at < stored.size(); at += length)
            texts.push_back(trimmed(stored.substr(at, length).c_str()));
    }
    return fmt::format("{}", fmt::join(texts, " "));
}

bool Object::has_attribute(const std::string& name) const {
    const htri_t exists = H5Aexists(id(), name.c_str());
    check(exists, "read the attribute " + name);
    return exists > 0;
}

std::optional<std::array<double, 3>> Object::vector_attribute(const std::string& name) const {
    if (!has_attribute(name)) return std::nullopt;
    const std::string action = "read the attribute " + name;
    const Handle attribute = own(H5Aopen(id(), name.c_str(), H5P_DEFAULT), action);
    const hssize_t values =
        H5Sget_simple_extent_npoints(own(H5Aget_space(attribute.get()), action).get());
    if (values == 1 || !is_numeric(own(H5Aget_type(attribute.get()), action))) return std::nullopt;
    if (values != 3)
        fail(fmt::format("the attribute {} has {} values, and must have one or three", name,
                         values));
    std::array<double, 3> vector{};
    check(H5Aread(attribute.get(), H5T_NATIVE_DOUBLE, vector.data()), action);
    return vector;
}

std::optional<Object::Value> Object::read_attribute(const std::string& name) const {
    const std::string action = "read the attribute " + name;
    if (!has_attribute(name)) return std::nullopt;
    const Handle attribute = own(H5Aopen(id(), name.c_str(), H5P_DEFAULT), action);
    const Handle type = own(H5Aget_type(attribute.get()), action);
    const hssize_t values =
        H5Sget_simple_extent_npoints(own(H5Aget_space(attribute.get()), action).get());
    if (H5Tget_class(type.get()) == H5T_STRING && values > 0)
        return read_strings(attribute, type, values, action);
    if (values != 1)
        fail(fmt::format("the attribute {} has {} values, and must have one", name, values));
    if (!is_numeric(type) && !is_boolean(type))
        fail(fmt::format("the attribute {} must be a number or a string", name));
    double value = 0;
    check(H5Aread(attribute.get(), H5T_NATIVE_DOUBLE, &value), action);
    return is_boolean(type) ? Value(value != 0) : Value(value);
}

std::optional<double> Object::number_attribute(const std::string& name) const {
    const auto value = read_attribute(name);
    if (!value) return std::nullopt;
    if (const double* number = std::get_if<double>(&*value)) return *number;
    // As a number, False would make density_floor a floor at 0.
    if (std::holds_alternative<bool>(*value))
        fail(fmt::format("the attribute {} is a boolean, and must be a number", name));
    const std::string& text = std::get<std::string>(*value);
    char* stop = nullptr;
    const double number = std::strtod(text.c_str(), &stop);
    if (text.empty() || *stop != '\0')
        fail(fmt::format("the attribute {} is '{}', and must be a number, such as 8 or 1.5e-3",
                         name, text));
    return number;
}

std::optional<std::string> Object::text_attribute(const std::string& name) const {
    const auto value = read_attribute(name);
    if (!value) return std::nullopt;
    return std::visit([](const auto& either) { return fmt::format("{}", either); }, *value);
}

bool Object::flag_attribute(const std::string& name, bool absent) const {
    const auto value = read_attribute(name);
    if (value && std::holds_alternative<bool>(*value)) return std::get<bool>(*value);
    return number_attribute(name).value_or(absent ? 1 : 0) != 0;
}

void Object::write_attribute(const std::string& name, hid_t type, const void* value,
                             const Shape& shape) const {
    const std::string action = "write the attribute " + name;
    const Handle space =
        own(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr), action);
    const Handle attribute =
        own(H5Acreate2(id(), name.c_str(), type, space.get(), H5P_DEFAULT, H5P_DEFAULT), action);
    check(H5Awrite(attribute.get(), type, value), action);
}

void Object::set_attribute(const std::string& name, const std::array<double, 3>& vector) const {
    write_attribute(name, native_type<double>(), vector.data(), {vector.size()});
}

void Object::set_attribute(const std::string& name, int value) const {
    write_attribute(name, native_type<int>(), &value);
}

void Object::set_attribute(const std::string& name, double value) const {
    write_attribute(name, native_type<double>(), &value);
}

void Object::set_attribute(const std::string& name, const std::string& value) const {
    const std::string action = "write the attribute " + name;
    const Handle type = own(H5Tcopy(H5T_C_S1), action);
    check(H5Tset_size(type.get(), H5T_VARIABLE), action);
    check(H5Tset_cset(type.get(), H5T_CSET_UTF8), action);
    const char* text = value.c_str();
    write_attribute(name, type.get(), static_cast<const void*>(&text));
}

}  // namespace poisson_gravity::app::hdf5
