! Solves two levels of boxes with a ratio of 4, each box in arrays of its own with ghost cells. A
! periodic density cos(k x) pulls with -4 pi G sin(k x) / k.
!
!     gfortran boxes.f90 $(pkg-config --libs poisson_gravity)
module poisson_gravity
  use, intrinsic :: iso_c_binding
  implicit none

  type, bind(c) :: pg_box
    integer(c_int64_t) :: first(3), end(3)
  end type
  type, bind(c) :: pg_view  ! pg_input_field and pg_output_field
    type(c_ptr) :: values
    integer(c_ptrdiff_t) :: strides(5)
  end type
  ! A type may stop short of its C struct, and pg_*_init fills in the defaults.
  type, bind(c) :: pg_hierarchy_config
    integer(c_size_t) :: struct_size, levels
    type(c_ptr) :: level_patches, corners
    real(c_double) :: root_cell_size
    integer(c_int32_t) :: root_cells(3), gas_faces(6), reserved, precision, deposit
    integer(c_size_t) :: max_particles
    real(c_double) :: self_cell_weight, limiter
    integer(c_int32_t) :: gravity_faces(6), patch_size, source_as_in_gamer
    type(c_ptr) :: boxes, ratios
    integer(c_size_t) :: ratio_count
  end type
  type, bind(c) :: pg_hierarchy_fields
    integer(c_size_t) :: struct_size
    type(c_ptr) :: density, potential, acceleration, iterations, status
    real(c_double) :: gravitational_constant, background_density, density_floor
    type(c_ptr) :: scale_factors
    integer(c_size_t) :: particles
    type(c_ptr) :: particle_mass, particle_position(3), face_potential(6), open_face_potential(6)
    type(c_ptr) :: particle_potential, particle_acceleration
    integer(c_size_t) :: first_level, last_level
    type(c_ptr) :: earlier_potential
    real(c_double) :: earlier_weight
    integer(c_int32_t) :: warm_start, potential_ghost
    integer(c_ptrdiff_t) :: density_strides(5), potential_strides(5), acceleration_strides(5)
    type(c_ptr) :: state
    real(c_double) :: tolerance, absolute_tolerance
    integer(c_int32_t) :: plain_source, evaluate_only, average_face_gradients, reserved
    type(c_ptr) :: box_density, box_potential, box_acceleration
  end type
  integer(c_int32_t), parameter :: pg_double = 8, pg_gravity_face_periodic = 0

  interface
    subroutine pg_hierarchy_config_init(config, size) bind(c)
      import
      type(pg_hierarchy_config) :: config
      integer(c_size_t), value :: size
    end subroutine
    subroutine pg_hierarchy_fields_init(fields, size) bind(c)
      import
      type(pg_hierarchy_fields) :: fields
      integer(c_size_t), value :: size
    end subroutine
    integer(c_int) function pg_plan_create_hierarchy(plan, config, options, error) bind(c)
      import
      type(c_ptr) :: plan
      type(pg_hierarchy_config) :: config
      type(c_ptr), value :: options
      character(kind=c_char) :: error(512)
    end function
    integer(c_int) function pg_plan_submit_hierarchy(plan, fields, error) bind(c)
      import
      type(c_ptr), value :: plan
      type(pg_hierarchy_fields) :: fields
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
end module

program solve_boxes
  use, intrinsic :: ieee_arithmetic, only: ieee_value, ieee_quiet_nan
  use, intrinsic :: iso_fortran_env, only: error_unit
  use poisson_gravity
  implicit none

  type :: box_data  ! (x, y, z, component), with the indices of the box's level
    real(c_double), allocatable :: values(:, :, :, :)
  end type
  integer, parameter :: ghost = 2, density = 1, potential = 2, acceleration = 3
  integer, parameter :: level(3) = [0, 0, 1]
  real(c_double), parameter :: k = 2*acos(-1.0_c_double), h(0:1) = 1/[32.0_c_double, 128.0_c_double]

  type(pg_box), target :: boxes(3) = [pg_box([0, 0, 0], [13, 16, 16]), &
                                      pg_box([13, 0, 0], [32, 16, 16]), &
                                      pg_box([36, 20, 8], [76, 44, 28])]
  integer(c_size_t), target :: level_boxes(2) = [2, 1]
  integer(c_int32_t), target :: ratios(1) = [4]
  type(box_data), target :: arrays(3)
  type(pg_view), target :: views(3, density:acceleration)
  type(pg_hierarchy_config) :: config
  type(pg_hierarchy_fields) :: fields
  type(c_ptr) :: plan
  character(kind=c_char, len=512) :: error
  integer :: b, i, field, lo(3), hi(3), n(3), wrong

  do b = 1, size(boxes)
    lo = int(boxes(b)%first)
    hi = int(boxes(b)%end) - 1
    n = hi - lo + 1 + 2*ghost
    allocate (arrays(b)%values(lo(1) - ghost:hi(1) + ghost, lo(2) - ghost:hi(2) + ghost, &
                               lo(3) - ghost:hi(3) + ghost, 5))
    arrays(b)%values = ieee_value(k, ieee_quiet_nan)  ! no ghost cell is read
    do i = lo(1), hi(1)
      arrays(b)%values(i, lo(2):hi(2), lo(3):hi(3), density) = cos(k*(i + 0.5)*h(level(b)))
    end do
    do field = density, acceleration  ! a view starts at the first own cell
      views(b, field) = pg_view(c_loc(arrays(b)%values(lo(1), lo(2), lo(3), field)), &
                                [1, n(1), n(1)*n(2), product(n), 0])
    end do
  end do

  call pg_hierarchy_config_init(config, c_sizeof(config))
  config%precision = pg_double
  config%root_cells = [32, 16, 16]
  config%root_cell_size = h(0)
  config%gravity_faces = pg_gravity_face_periodic
  config%levels = size(level_boxes)
  config%level_patches = c_loc(level_boxes)
  config%boxes = c_loc(boxes)
  config%ratio_count = size(ratios)
  config%ratios = c_loc(ratios)
  call check(pg_plan_create_hierarchy(plan, config, c_null_ptr, error))

  call pg_hierarchy_fields_init(fields, c_sizeof(fields))
  fields%box_density = c_loc(views(1, density))
  fields%box_potential = c_loc(views(1, potential))
  fields%box_acceleration = c_loc(views(1, acceleration))
  call check(pg_plan_submit_hierarchy(plan, fields, error))
  call check(pg_plan_wait(plan, error))
  call pg_plan_destroy(plan)

  ! The pull's amplitude is 2. It errs by up to (k h)^2 / 4 of that, which is 1% on the root.
  wrong = 0
  do b = 1, size(boxes)
    lo = int(boxes(b)%first)
    hi = int(boxes(b)%end) - 1
    do i = lo(1), hi(1)
      wrong = wrong + count(.not. abs(arrays(b)%values(i, lo(2):hi(2), lo(3):hi(3), acceleration) &
                                      + 2*sin(k*(i + 0.5)*h(level(b)))) < 0.02)
    end do
  end do
  print '(i0, " cells are wrong")', wrong
  if (wrong /= 0) error stop

contains

  subroutine check(status)
    integer(c_int), intent(in) :: status
    if (status == 0) return
    write (error_unit, '(a)') error(:index(error, c_null_char) - 1)
    error stop
  end subroutine
end program
