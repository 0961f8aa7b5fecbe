// One field of all boxes of a mesh, among a call's arguments.
#pragma once

#include <span>

#include "src/python/bindings/arrays.hpp"

namespace poisson_gravity::python {

// What each array has beyond one value in each cell of its box.
struct BoxExtras {
    int components = 1;
    int staggered_axis = -1;  // along which it has one more value
    int least_ghost = 0;
    int most_ghost = 0;
};

// A field comes in one of three forms:
// - a list with an array, or None, for each box;
// - one array whose first axis counts boxes of equal shape;
// - a tuple of one flat array, which holds the boxes one after another with `least_ghost` layers.
class BoxArrays {
public:
    // `sizes` has the cells of each box along x, y and z.
    BoxArrays(Arguments& arguments, Arrays& arrays, std::span<const Corner> sizes)
        : arguments_(arguments), arrays_(arrays), sizes_(sizes) {}

    // Sets view_of(box) for each box that has an array. Returns the ghost layers, which are alike.
    template <class ViewOf>
    int read(const std::string& name, BoxExtras extras, const ViewOf& view_of) {
        using T = std::remove_pointer_t<decltype(view_of(0).first)>;
        const std::vector<Location> found =
            locate(name, extras, nb::dtype<std::remove_const_t<T>>(), !std::is_const_v<T>);
        for (std::size_t box = 0; box < found.size(); ++box)
            view_of(box) = {static_cast<T*>(found[box].array) + found[box].first_own_cell,
                            found[box].strides};
        return extras.least_ghost;
    }

private:
    struct Location {
        void* array = nullptr;
        std::int64_t first_own_cell = 0;
        Strides strides{};
    };

    // The first array decides the ghost layers, which these leave in `extras`.
    std::vector<Location> locate(const std::string& name, BoxExtras& extras, nb::dlpack::dtype type,
                                 bool written);
    Location in_own_array(const Arrays::View& array, std::size_t box, BoxExtras& extras) const;
    std::vector<Location> in_stack(const Arrays::View& array, BoxExtras& extras) const;
    std::vector<Location> in_flat(const Arrays::View& array, const BoxExtras& extras) const;

    Arguments& arguments_;
    Arrays& arrays_;
    std::span<const Corner> sizes_;
};

}  // namespace poisson_gravity::python
