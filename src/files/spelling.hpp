// Whether two names were meant to be the same.
#pragma once

#include <string>
#include <string_view>

namespace poisson_gravity::app {

// Its letters and digits, in upper case: " Root-Cells" gives "ROOTCELLS".
std::string folded(std::string_view name);

// Of folded names: a plural or, if `right` is long enough to be recognised, a typing error.
bool is_slip_for(std::string_view name, std::string_view right);

}  // namespace poisson_gravity::app
