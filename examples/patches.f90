! Solves one patch inside a uniform sphere, where the potential is r^2 if 4 pi G rho = 6.
!
!     gfortran patches.f90 $(pkg-config --libs poisson_gravity)
program patches
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none

  ! A type may stop short of its C struct: the members that it lacks take their defaults.
  ! It must not end in padding, so 32-bit members come in pairs.
  type, bind(c) :: pg_options
    integer(c_size_t) :: struct_size
    integer(c_int32_t) :: backend, scheme, interpolation, gradient_points
  end type
  type, bind(c) :: pg_batch_config
    integer(c_size_t) :: struct_size, max_patches
    integer(c_int32_t) :: precision, operation
  end type
  type, bind(c) :: pg_batch
    integer(c_size_t) :: struct_size, patches
    real(c_double) :: cell_size, poisson_coefficient, time_step
    type(c_ptr) :: density, coarse_potential, potential
  end type
  integer(c_int32_t), parameter :: pg_cpu = 0, pg_direct = 2, pg_quad = 5, pg_double = 8, pg_solve = 0

  interface
    integer(c_int) function pg_plan_create_batch(plan, config, options, error) bind(c)
      import
      type(c_ptr) :: plan
      type(pg_batch_config) :: config
      type(pg_options) :: options
      character(kind=c_char) :: error(512)
    end function
    integer(c_int) function pg_plan_submit_batch(plan, batch, error) bind(c)
      import
      type(c_ptr), value :: plan
      type(pg_batch) :: batch
      character(kind=c_char) :: error(512)
    end function
    integer(c_int) function pg_plan_wait(plan, error) bind(c)
      import
      type(c_ptr), value :: plan
      character(kind=c_char) :: error(512)
    end function
    subroutine pg_plan_destroy(plan) bind(c)
      import
      type(c_ptr), value :: plan
    end subroutine
  end interface

  real(c_double), parameter :: h = 0.1_c_double
  real(c_double), target :: density(16, 16, 16), coarse(12, 12, 12), potential(10, 10, 10)
  type(pg_options) :: options
  type(pg_batch_config) :: config
  type(pg_batch) :: batch
  type(c_ptr) :: plan
  character(kind=c_char, len=512) :: error
  integer :: wrong

  density = 6
  coarse = radius_squared(12, 2*h)
  options = pg_options(c_sizeof(options), pg_cpu, pg_direct, pg_quad, gradient_points=3)
  config = pg_batch_config(c_sizeof(config), max_patches=1, precision=pg_double, operation=pg_solve)
  batch = pg_batch(c_sizeof(batch), patches=1, cell_size=h, poisson_coefficient=1, time_step=0, &
                   density=c_loc(density), coarse_potential=c_loc(coarse), potential=c_loc(potential))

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
  end function

  subroutine check(status)
    integer(c_int), intent(in) :: status
    if (status == 0) return
    write (error_unit, '(a)') error(:index(error, c_null_char) - 1)
    error stop
  end subroutine
end program
