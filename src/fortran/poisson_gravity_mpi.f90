! One hierarchy across the ranks of an MPI communicator. Link the library poisson_gravity_mpi too.
module poisson_gravity_mpi
  use poisson_gravity
  implicit none (type, external)
  public
  private :: make_plan

  ! Each rank gives its own boxes, and all make the same calls.
  type, extends(pg_solver) :: pg_distributed_solver
    integer :: communicator  ! or the MPI_VAL of a type(MPI_Comm)
    type(pg_mpi_options) :: mpi_options = pg_mpi_options()
  contains
    procedure :: make_plan
  end type pg_distributed_solver

contains

  integer function make_plan(solver, mesh, options, error) result(status)
    class(pg_distributed_solver), intent(inout) :: solver
    type(pg_hierarchy_config), intent(in) :: mesh
    type(pg_options), intent(in), optional :: options
    type(pg_error), intent(out) :: error
    status = pg_plan_create_distributed_f(solver%plan, solver%communicator, mesh, options, &
                                          solver%mpi_options, error)
  end function make_plan
end module poisson_gravity_mpi
