! The whole library, for Fortran.
module poisson_gravity
  use poisson_gravity_calls
  use poisson_gravity_solver
  use poisson_gravity_views
  implicit none (type, external)
  public
end module poisson_gravity
