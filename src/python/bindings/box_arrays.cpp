#include "src/python/bindings/box_arrays.hpp"

#include <algorithm>

#include "detail/require.hpp"

namespace poisson_gravity::python {
namespace {

using detail::require;

// Along x, y and z.
Corner values_in(Corner size, const BoxExtras& extras) {
    if (extras.staggered_axis >= 0) ++size[extras.staggered_axis];
    for (std::int64_t& values : size) values += 2 * extras.least_ghost;
    return size;
}

Shape shape_of(const Corner& size, const BoxExtras& extras) {
    const auto [x, y, z] = values_in(size, extras);
    return extras.components > 1 ? Shape{extras.components, z, y, x} : Shape{z, y, x};
}

void fix_ghost(BoxExtras& extras, const Arrays::View& array, const Corner& size) {
    extras.least_ghost = extras.most_ghost =
        Arrays::ghost_around(size[0], array, extras.least_ghost, extras.most_ghost);
}

}  // namespace

std::vector<BoxArrays::Location> BoxArrays::locate(const std::string& name, BoxExtras& extras,
                                                   nb::dlpack::dtype type, bool written) {
    const nb::object value = arguments_.take(name.c_str());
    if (value.is_none()) return {};
    if (nb::isinstance<nb::tuple>(value))
        return in_flat(arrays_.hold(name, value[0], type, written), extras);
    if (!nb::isinstance<nb::list>(value))
        return in_stack(arrays_.hold(name, value, type, written), extras);

    require(nb::len(value) == sizes_.size(), name, " has ", nb::len(value),
            " arrays; allowed: one for each of the ", sizes_.size(), " boxes");
    std::vector<Location> found(sizes_.size());
    for (std::size_t box = 0; box < found.size(); ++box) {
        const Arrays::View array =
            arrays_.hold(name + "[" + std::to_string(box) + "]", value[box], type, written);
        if (array.present) found[box] = in_own_array(array, box, extras);
    }
    return found;
}

BoxArrays::Location BoxArrays::in_own_array(const Arrays::View& array, std::size_t box,
                                            BoxExtras& extras) const {
    fix_ghost(extras, array, sizes_[box]);
    Arrays::require_shape(array, shape_of(sizes_[box], extras));
    const Strides strides = Arrays::strides_of(array, extras.components);
    return {array.data, ghost_offset(strides, extras.least_ghost), strides};
}

std::vector<BoxArrays::Location> BoxArrays::in_stack(const Arrays::View& array,
                                                     BoxExtras& extras) const {
    if (sizes_.empty() && !array.shape.empty() && array.shape[0] == 0) return {};
    require(!sizes_.empty() && std::ranges::count(sizes_, sizes_[0]) == std::ssize(sizes_),
            array.name,
            " is one array, which serves only boxes of one shape; allowed: a list with ",
            "an array for each of the ", sizes_.size(), " boxes");
    fix_ghost(extras, array, sizes_[0]);
    Shape shape = shape_of(sizes_[0], extras);
    shape.insert(shape.begin(), std::ssize(sizes_));
    Arrays::require_shape(array, shape);
    const Strides strides = Arrays::strides_of(array, extras.components);
    std::vector<Location> found;
    for (std::int64_t box = 0; box < shape[0]; ++box)
        found.push_back(
            {array.data, box * strides.patch + ghost_offset(strides, extras.least_ghost), strides});
    return found;
}

std::vector<BoxArrays::Location> BoxArrays::in_flat(const Arrays::View& array,
                                                    const BoxExtras& extras) const {
    std::vector<Location> found;
    std::int64_t values = 0;
    for (const Corner& size : sizes_) {
        const auto [x, y, z] = values_in(size, extras);
        const Strides strides{1, x, x * y, x * y * z};
        found.push_back({array.data, values + ghost_offset(strides, extras.least_ghost), strides});
        values += extras.components * strides.component;
    }
    Arrays::require_packed(array, {values});
    return found;
}

}  // namespace poisson_gravity::python
