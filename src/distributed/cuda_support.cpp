#include "src/distributed/cuda_support.hpp"

#include <mpi.h>

// Before version 5, Open MPI's query tells only how it was built, whatever transport runs.
#if defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION >= 5
#include <mpi-ext.h>
#endif

namespace poisson_gravity::detail {

bool mpi_confirms_cuda_support() {
#if defined(MPIX_GPU_SUPPORT_CUDA)
    // MPICH has MPIX_Query_cuda_support too, but in 3.4 it fails an assertion.
    int supported = 0;
    return MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &supported) == MPI_SUCCESS &&
           supported != 0;
#elif defined(OMPI_HAVE_MPI_EXT_CUDA) && OMPI_MAJOR_VERSION >= 5
    return MPIX_Query_cuda_support() != 0;
#else
    return false;
#endif
}

}  // namespace poisson_gravity::detail
