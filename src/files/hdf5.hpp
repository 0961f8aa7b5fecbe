// HDF5's C interface under owning handles. HDF5 converts byte orders and number types.
// A failure throws one line that starts with the file's name: Error (invalid_argument) for a file
// being read, Error (runtime_failure) for one being written.
#pragma once

#include <hdf5.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "files/output_file.hpp"
#include "poisson_gravity/error.hpp"

namespace poisson_gravity::app::hdf5 {

using Shape = std::vector<hsize_t>;

std::string format_shape(const Shape& shape);  // "[64][16][16][16]"
std::size_t row_size(const Shape& shape);      // the values to one index of the first axis
std::size_t count_values(const Shape& shape);

// Owns an identifier of any kind.
class Handle {
public:
    Handle() = default;
    explicit Handle(hid_t id) : id_(id) {}
    Handle(Handle&& other) noexcept : id_(other.release()) {}
    Handle& operator=(Handle&& other) noexcept {
        std::swap(id_, other.id_);
        return *this;
    }
    ~Handle() {
        if (id_ >= 0) H5Idec_ref(id_);
    }

    hid_t get() const { return id_; }
    hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

private:
    hid_t id_ = H5I_INVALID_HID;
};

template <class T>
hid_t native_type() {
    if constexpr (std::is_enum_v<T>) {
        return native_type<std::underlying_type_t<T>>();
    } else if constexpr (std::is_floating_point_v<T>) {
        return sizeof(T) == 4 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
    } else {
        static_assert(std::is_signed_v<T> && (sizeof(T) == 4 || sizeof(T) == 8));
        return sizeof(T) == 4 ? H5T_NATIVE_INT32 : H5T_NATIVE_INT64;
    }
}

// What a file, its groups and its datasets have in common: an identifier, attributes, and whom to
// blame.
class Object {
public:
    hid_t id() const { return handle_.get(); }

    [[noreturn]] void fail(const std::string& cause) const;
    // For calls of the C interface. `action` completes "cannot ...", as in "read /density".
    void check(std::int64_t status, const std::string& action) const;
    Handle own(hid_t id, const std::string& action) const;

    // Its attributes: scalars or arrays of one element. Empty if absent.
    std::optional<double> number_attribute(const std::string& name) const;     // or a string's
    std::optional<std::string> text_attribute(const std::string& name) const;  // or a number's
    bool flag_attribute(const std::string& name,
                        bool absent = false) const;  // a boolean or a number
    // Empty unless the attribute has several numbers, which must then be three.
    std::optional<std::array<double, 3>> vector_attribute(const std::string& name) const;
    bool has_attribute(const std::string& name) const;
    void set_attribute(const std::string& name, const std::array<double, 3>& vector) const;
    void set_attribute(const std::string& name, int value) const;
    void set_attribute(const std::string& name, double value) const;
    void set_attribute(const std::string& name, const std::string& value) const;

protected:
    Object(std::string file_name, ErrorKind kind) : file_name_(std::move(file_name)), kind_(kind) {}
    Object(const Object& file, Handle handle)
        : handle_(std::move(handle)), file_name_(file.file_name_), kind_(file.kind_) {}

    Handle handle_;

private:
    std::string read_strings(const Handle& attribute, const Handle& type, std::size_t count,
                             const std::string& action) const;
    using Value = std::variant<double, std::string, bool>;  // a string is trimmed
    std::optional<Value> read_attribute(const std::string& name) const;
    void write_attribute(const std::string& name, hid_t type, const void* value,
                         const Shape& shape = {}) const;

    std::string file_name_;
    ErrorKind kind_;
};

class Dataset : public Object {
public:
    Dataset(const Object& file, Handle handle, std::string name);

    const std::string& name() const { return name_; }
    const Shape& shape() const { return shape_; }  // empty for a scalar, [0] for no values at all
    std::size_t row_size() const { return hdf5::row_size(shape_); }
    Handle type() const;
    Handle layout() const;  // the properties that it was created with
    bool is_single_precision() const;
    // Fails unless it holds numbers in this shape.
    void require_shape(const Shape& expected) const;
    // Axes of length 1 do not count here: MATLAB saves a vector as [1][n] or [n][1].
    void require_squeezed_shape(const Shape& expected) const;
    // Reads rows of that shape, whatever axes of length 1 the dataset adds or lacks.
    void read_rows_of(const Shape& shape, std::size_t first, std::size_t count,
                      double* values) const;

    // A row is one index of the first axis. Reading fails where HDF5 would silently give zeros: for
    // values that are not stored, and for a dataset that is too small for floats.
    template <class T>
    void read_rows(std::size_t first, std::size_t count, T* values) const {
        read_rows(first, count, native_type<T>(), values);
    }
    template <class T>
    void write_rows(std::size_t first, std::size_t count, const T* values) const {
        write_rows(first, count, native_type<T>(), values);
    }
    void read_rows(std::size_t first, std::size_t count, hid_t type, void* values) const;
    void write_rows(std::size_t first, std::size_t count, hid_t type, const void* values) const;

private:
    std::pair<Handle, Handle> select(std::size_t axis, std::size_t first, std::size_t count) const;
    void require_filters() const;
    void require_range_of_floats() const;
    void transfer(std::size_t axis, std::size_t first, std::size_t count, hid_t type,
                  void* values) const;
    void transfer(hid_t memory, hid_t stored, hid_t type, void* values) const;

    std::string name_;
    Shape shape_;
    mutable bool vetted_ = false;  // by the first read
};

class Group : public Object {
public:
    Group(const Object& file, Handle handle) : Object(file, std::move(handle)) {}
};

class File : public Object {
public:
    static File open(const std::filesystem::path& path);
    // create() and modify() work on output.temporary(). Drop the datasets, close(), then
    // output.commit().
    static File create(const OutputFile& output);
    static File modify(const OutputFile& output);
    void close();

    bool has(const std::string& path) const;  // a group or dataset, such as "/expected/fluid"
    Dataset dataset(const std::string& path) const;
    Group group(const std::string& path) const;

    // Creates the groups on the way too.
    template <class T>
    Dataset create_dataset(const std::string& path, const Shape& shape) const {
        return create_dataset(path, shape, native_type<T>());
    }
    Dataset create_dataset(const std::string& path, const Shape& shape, hid_t type) const;
    template <class T>
    void write(const std::string& path, const Shape& shape, const T* values) const {
        create_dataset<T>(path, shape).write_rows(0, shape.front(), values);
    }

private:
    File(const std::filesystem::path& name, ErrorKind kind);
};

}  // namespace poisson_gravity::app::hdf5
