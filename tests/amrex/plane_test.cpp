// A code that is built for two dimensions can include the header, and learns that it is not served.
#include "poisson_gravity/amrex.hpp"

int main() {
    const std::string reason = poisson_gravity::AmrexPoisson::unserved({}, {}, {});
    return reason == "only three dimensions are served" ? 0 : 1;
}
