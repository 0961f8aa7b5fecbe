// The whole C++ interface.
#pragma once

#include "poisson_gravity/analysis.hpp"
#include "poisson_gravity/array.hpp"
#include "poisson_gravity/batch.hpp"
#include "poisson_gravity/device.hpp"
#include "poisson_gravity/hierarchy.hpp"
#include "poisson_gravity/kick.hpp"
#include "poisson_gravity/strides.hpp"
