// Lets a plan reach its other ranks through the package's Network, which is written in Python.
#pragma once

#include <nanobind/nanobind.h>

#include <memory>

#include "detail/ranks/network.hpp"

namespace poisson_gravity::python {

// The result needs no GIL, even to be destroyed, so the caller keeps the object alive.
std::unique_ptr<detail::Network> network_through(nanobind::handle object);

}  // namespace poisson_gravity::python
