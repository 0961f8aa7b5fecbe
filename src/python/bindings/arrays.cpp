#include "src/python/bindings/arrays.hpp"

#include <algorithm>
#include <functional>
#include <memory>
#include <numeric>

#include "detail/device_calls.hpp"
#include "detail/require.hpp"
#include "poisson_gravity/array.hpp"

namespace poisson_gravity::python {
namespace {

using detail::require;

std::string text_of(const Shape& shape) { return nb::repr(nb::tuple(nb::cast(shape))).c_str(); }

std::string text_of(nb::dlpack::dtype type) {
    constexpr std::array kinds{"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
    return (type.code < kinds.size() ? kinds[type.code] : "float") + std::to_string(type.bits);
}

std::string place_of(bool on_gpu, int device) {
    return on_gpu ? "on GPU " + std::to_string(device) : "on the host";
}

nb::ndarray<nb::ro> imported(const std::string& name, nb::handle value, bool written) {
    nb::ndarray<nb::ro> to_read;
    nb::ndarray<> to_write;
    require(written ? nb::try_cast(value, to_write, false) : nb::try_cast(value, to_read, false),
            name, " must be an array", written ? " that can be written," : "",
            " in this machine's byte order");
    return written ? nb::ndarray<nb::ro>(to_write) : to_read;
}

// A mask may be of either.
bool same_type(nb::dlpack::dtype given, nb::dlpack::dtype wanted) {
    return given == wanted || (given == nb::dtype<bool>() && wanted == nb::dtype<std::uint8_t>());
}

template <class T>
nb::ndarray<nb::array_api> device_array_of(const std::vector<std::size_t>& shape, int device,
                                           bool unset) {
    const std::size_t size =
        std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies());
    // Not every library takes a null pointer for an empty array.
    auto array =
        std::make_unique<Array<T>>(std::max<std::size_t>(size, 1), Placement::device, device);
    T* const values = array->data();
    if (unset) detail::fill_with_nan(values, size * sizeof(T), device);
    const nb::capsule owner(array.release(),
                            [](void* held) noexcept { delete static_cast<Array<T>*>(held); });
    return nb::ndarray<nb::array_api>(values, shape.size(), shape.data(), owner, nullptr,
                                      nb::dtype<T>(), nb::device::cuda::value, device);
}

}  // namespace

Arrays::View Arrays::hold(std::string name, nb::handle value, nb::dlpack::dtype type,
                          bool written) {
    if (value.is_none()) return {std::move(name)};
    const nb::ndarray<nb::ro>& array = held_.emplace_back(imported(name, value, written));
    if (!same_type(array.dtype(), type))
        throw nb::type_error(
            (name + " holds " + text_of(array.dtype()) + "; allowed: " + text_of(type)).c_str());

    const bool on_gpu = array.device_type() == nb::device::cuda::value ||
                        array.device_type() == nb::device::cuda_managed::value;
    const std::string place = place_of(on_gpu, array.device_id());
    const std::string wanted = place_of(execution_.memory == Memory::device, execution_.device);
    // A rank without boxes has no array that tells where to make its empty ones.
    require(place == wanted || array.size() == 0, name, " is ", place, "; it must be ", wanted);
    return {std::move(name), true, const_cast<void*>(array.data()),
            Shape(array.shape_ptr(), array.shape_ptr() + array.ndim()),
            Shape(array.stride_ptr(), array.stride_ptr() + array.ndim())};
}

void Arrays::require_shape(const View& view, const Shape& shape) {
    if (!view.present || view.shape == shape) return;
    detail::fail(ErrorKind::invalid_argument, view.name, " has the shape ", text_of(view.shape),
                 "; allowed: ", text_of(shape));
}

void Arrays::require_packed(const View& view, const Shape& shape) {
    require_shape(view, shape);
    if (!view.present || std::ranges::count(shape, 0) > 0) return;
    std::int64_t stride = 1;
    for (std::size_t axis = shape.size(); axis-- > 0; stride *= shape[axis])
        require(shape[axis] == 1 || view.strides[axis] == stride, view.name,
                " must be contiguous, in C order");
}

int Arrays::ghost_around(std::int64_t cells, const View& view, int least, int most) {
    const std::int64_t side = view.shape.empty() ? 0 : view.shape.back();
    return int(std::clamp<std::int64_t>((side - cells) / 2, least, most));
}

int Arrays::ghost_of(const View& view, const Cubes& cubes) {
    const int ghost = ghost_around(cubes.cells, view, cubes.least_ghost, cubes.most_ghost);
    Shape shape{cubes.patches};
    if (cubes.components > 1) shape.push_back(cubes.components);
    shape.insert(shape.end(), 3, cubes.cells + 2 * ghost);
    require_shape(view, shape);
    return ghost;
}

// The library would take strides that are all 0 for those of a packed array.
Strides Arrays::strides_of(const View& view, int components) {
    const bool vector = components > 1;
    const auto from_end = view.strides.rbegin();
    require(!vector || view.shape[0] == 0 || from_end[3] != 0, view.name,
            " has its three components in one place");
    return {from_end[0], from_end[1], from_end[2], vector ? from_end[3] : 1, view.strides[0]};
}

nb::ndarray<nb::array_api> device_array(const std::vector<std::size_t>& shape,
                                        const std::string& type, int device, bool unset) {
    if (type == "int32") return device_array_of<std::int32_t>(shape, device, unset);
    return type == "float32" ? device_array_of<float>(shape, device, unset)
                             : device_array_of<double>(shape, device, unset);
}

nb::ndarray<nb::array_api> device_copy(
    const nb::ndarray<nb::ro, nb::ndim<1>, nb::c_contig, nb::device::cpu>& values, int device) {
    nb::ndarray<nb::array_api> copy =
        device_array({values.size()}, text_of(values.dtype()), device, false);
    if (values.size() > 0) detail::copy_bytes(copy.data(), values.data(), values.nbytes(), device);
    return copy;
}

}  // namespace poisson_gravity::python
