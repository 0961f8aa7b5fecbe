! Solves one patch inside a uniform sphere, where the potential is r^2 if 4 pi G rho = 6.
!
!     gfortran $(pkg-config --variable=fortran poisson_gravity) patches.f90 \
!         $(pkg-config --libs poisson_gravity)
program patches
  use, intrinsic :: iso_fortran_env, only: error_unit
  use poisson_gravity
  implicit none (type, external)

  real(c_double), parameter :: h = 0.1_c_double
  real(c_double), target :: density(16, 16, 16), coarse(12, 12, 12), potential(10, 10, 10)
  type(pg_options) :: options
  type(pg_batch_config) :: config
  type(pg_batch) :: batch
  type(c_ptr) :: plan
  type(pg_error) :: error
  integer :: wrong

  density = 6
  coarse = radius_squared(12, 2*h)
  options = pg_options(interpolation=PG_QUAD)
  config = pg_batch_config(max_patches=1, precision=PG_DOUBLE)
  batch = pg_batch(patches=1, cell_size=h, density=c_loc(density), coarse_potential=c_loc(coarse), &
                   potential=c_loc(potential))

  call check(pg_plan_create_batch(plan, config, options, error))
  call check(pg_plan_submit_batch(plan, batch, error))
  call check(pg_plan_wait(plan, error))
  call pg_plan_destroy(plan)

  wrong = count(.not. abs(potential - radius_squared(10, h)) < 1e-13_c_double)
  print '(i0, " of ", i0, " cells are wrong")', wrong, size(potential)
  if (wrong /= 0) error stop

contains

  ! Fortran's (x, y, z, patch) is the library's axis order.
  function radius_squared(side, width) result(cube)
    integer, intent(in) :: side
    real(c_double), intent(in) :: width
    real(c_double) :: cube(side, side, side), x(side)
    integer :: i, j, k
    x = [((i - 0.5_c_double*(side + 1))*width, i=1, side)]
    do concurrent (i=1:side, j=1:side, k=1:side)
      cube(i, j, k) = x(i)**2 + x(j)**2 + x(k)**2
    end do
  end function radius_squared

  subroutine check(status)
    integer(c_int), intent(in) :: status
    if (status == PG_SUCCESS) return
    write (error_unit, "(a)") pg_message(error)
    error stop
  end subroutine check
end program patches
