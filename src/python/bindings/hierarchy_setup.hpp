// A hierarchy's mesh and settings, as Python gives them.
#pragma once

#include <nanobind/ndarray.h>

#include "src/python/bindings/arguments.hpp"

namespace poisson_gravity::python {

using Corners = nb::ndarray<const std::int64_t, nb::shape<-1, 3>, nb::c_contig, nb::device::cpu>;

std::vector<std::vector<Corner>> levels_of(const std::vector<Corners>& arrays);

struct HierarchySetup {
    HierarchySetup(const std::vector<Corners>& levels, const nb::kwargs& given);

    HierarchyConfig config;
    Hierarchy mesh;
};

}  // namespace poisson_gravity::python
