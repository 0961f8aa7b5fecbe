#pragma once

namespace poisson_gravity::detail {

// Whether the running MPI says that it takes device memory. One that cannot tell counts as no.
bool mpi_confirms_cuda_support();

}  // namespace poisson_gravity::detail
