// The arrays among a call's arguments, which arrive by DLPack.
#pragma once

#include <nanobind/ndarray.h>

#include <cstdint>

#include "poisson_gravity/kick.hpp"
#include "src/python/bindings/arguments.hpp"

namespace poisson_gravity::python {

using Shape = std::vector<std::int64_t>;

// From an array's first value to its first own cell.
inline std::int64_t ghost_offset(const Strides& strides, int ghost) {
    return ghost * (strides.x + strides.y + strides.z);
}

// Checks each array's type, place and shape, and keeps it alive. An array of const values is only
// read. One that is absent or None gives a null pointer.
class Arrays {
public:
    Arrays(Arguments& arguments, const Execution& execution)
        : arguments_(arguments), execution_(execution) {}

    template <class T>
    T* packed(const char* name, const Shape& shape) {
        const View view = take<T>(name);
        require_packed(view, shape);
        return static_cast<T*>(view.data);
    }

    template <class T>
    std::pair<T*, Shape> strided(const char* name, const Shape& shape) {
        const View view = take<T>(name);
        require_shape(view, shape);
        return {static_cast<T*>(view.data), view.strides};
    }

    // [patches][components][z][y][x], where a scalar has no axis of components.
    struct Cubes {
        std::int64_t patches;
        int cells;
        int components = 1;
        int least_ghost = 0;
        int most_ghost = 0;
    };

    template <class T>
    KickField<T> field(const char* name, const Cubes& cubes, int* ghost_found = nullptr) {
        const View view = take<T>(name);
        if (!view.present) return {};
        const int ghost = ghost_of(view, cubes);
        const Strides strides = strides_of(view, cubes.components);
        if (ghost_found != nullptr) *ghost_found = ghost;
        return {static_cast<T*>(view.data) + ghost_offset(strides, ghost), strides};
    }

    struct View {
        std::string name;
        bool present = false;
        void* data = nullptr;
        Shape shape{};
        Shape strides{};
    };

    View hold(std::string name, nb::handle value, nb::dlpack::dtype type, bool written);

    static void require_shape(const View& view, const Shape& shape);
    static void require_packed(const View& view, const Shape& shape);
    // The layers that its last axis has around so many cells, or the nearest count allowed.
    static int ghost_around(std::int64_t cells, const View& view, int least, int most);
    // Of an array whose last axes are [components][z][y][x].
    static Strides strides_of(const View& view, int components);

private:
    template <class T>
    View take(const char* name) {
        return hold(name, arguments_.take(name), nb::dtype<std::remove_const_t<T>>(),
                    !std::is_const_v<T>);
    }

    static int ghost_of(const View& view, const Cubes& cubes);

    Arguments& arguments_;
    Execution execution_;
    std::vector<nb::ndarray<nb::ro>> held_;
};

// Values of "float32", "float64" or "int32" on a GPU: NaN or -1 if `unset`, or else uninitialised.
nb::ndarray<nb::array_api> device_array(const std::vector<std::size_t>& shape,
                                        const std::string& type, int device, bool unset);

// The same, with a copy of a flat array's values.
nb::ndarray<nb::array_api> device_copy(
    const nb::ndarray<nb::ro, nb::ndim<1>, nb::c_contig, nb::device::cpu>& values, int device);

}  // namespace poisson_gravity::python
