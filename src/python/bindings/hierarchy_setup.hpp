// A hierarchy's mesh and settings, as Python gives them.
#pragma once

#include <nanobind/ndarray.h>

#include "src/python/bindings/arguments.hpp"

namespace poisson_gravity::python {

// A level: [patches][3], or [boxes][2][3].
using LevelArray = nb::ndarray<const std::int64_t, nb::c_contig, nb::device::cpu>;

// Sets the mesh's boxes, or else its levels of patches. All arrays are of one kind.
void read_levels(const std::vector<LevelArray>& arrays, Hierarchy& mesh);

// The cells of each box or patch along x, y and z, from one regrid to the next.
class BoxSizes {
public:
    // By the levels of a mesh that the library has accepted.
    void replace(std::size_t first, const Hierarchy& mesh);

    std::size_t levels() const { return first_box_.size() - 1; }
    const std::vector<Corner>& all() const { return sizes_; }

private:
    std::vector<Corner> sizes_;
    std::vector<std::size_t> first_box_{0};  // of each level, and the end
};

struct HierarchySetup {
    HierarchySetup(const std::vector<LevelArray>& levels, const nb::kwargs& given);

    HierarchyConfig config;
    Hierarchy mesh;  // a plan drops its levels, and keeps their sizes
    BoxSizes sizes;
};

}  // namespace poisson_gravity::python
