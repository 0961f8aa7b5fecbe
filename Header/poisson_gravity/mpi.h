/* One hierarchy across the ranks of an MPI communicator, for C99 and Fortran. Link
 * PoissonGravity::mpi, or take the flags of pkg-config's poisson_gravity_mpi. */
#ifndef POISSON_GRAVITY_MPI_H
#define POISSON_GRAVITY_MPI_H

#include <mpi.h>

#include "poisson_gravity/poisson_gravity.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pg_mpi_options {
    size_t struct_size;
    /* PG_DEFAULT, for what MPI reports; 1 gives MPI device memory, and 0 pinned copies. */
    int32_t cuda_aware;
    int32_t reserved;
} pg_mpi_options;

void pg_mpi_options_init(pg_mpi_options* options, size_t size);

/* Each rank gives the same domain, settings and number of levels, and its own patches or boxes. Its
 * fields then hold those, and any particles. An array of no values may be NULL, and so may both
 * options.
 *
 * Every rank calls this, the regrids and pg_plan_submit_hierarchy, in the same order. If one of
 * these fails on any rank, all get the same status and message. Only a null communicator or handle,
 * through which the others cannot be reached, fails alone. */
pg_status pg_plan_create_distributed(pg_plan** plan, MPI_Comm communicator,
                                     const pg_hierarchy_config* own, const pg_options* options,
                                     const pg_mpi_options* mpi_options, pg_error* error);

/* The same for Fortran's handle, passed by value: an integer, or the MPI_VAL of a type(MPI_Comm).
 */
pg_status pg_plan_create_distributed_f(pg_plan** plan, MPI_Fint communicator,
                                       const pg_hierarchy_config* own, const pg_options* options,
                                       const pg_mpi_options* mpi_options, pg_error* error);

#ifdef __cplusplus
}
#endif
#endif
