! The composite solve on a Fortran code's own list of boxes, which may mix levels in any order.
module poisson_gravity_solver
  use, intrinsic :: iso_fortran_env, only: error_unit
  use poisson_gravity_calls
  use poisson_gravity_views
  implicit none (type, external)
  private
  public :: pg_box_fields, pg_solver

  ! As BoxFields in box.hpp. All but the first two are optional.
  type :: pg_box_fields
    type(pg_array) :: density, potential, acceleration, face_gradient(3), residual
    type(pg_array) :: earlier_potential, wall_values
  end type pg_box_fields

  ! A call that fails sets `stat` and `errmsg`, or stops the program if `stat` is absent.
  type :: pg_solver
    type(c_ptr) :: plan = c_null_ptr  ! for the functions of the C interface
    type(c_ptr), private :: state = c_null_ptr
    integer, private :: precision = 0, levels = 0
    type(pg_box), allocatable, private :: boxes(:)
    integer, allocatable, private :: order(:)  ! of the boxes, level by level
  contains
    procedure :: create, regrid, solve, destroy, make_plan
  end type pg_solver

  character(len=*), parameter :: field_names(9) = [character(len=17) :: "density", "potential", &
    "acceleration", "face_gradient(1)", "face_gradient(2)", "face_gradient(3)", "residual", &
    "earlier_potential", "wall_values"]
  integer, parameter :: potential = 2, acceleration = 3, face_gradient = 4, wall_values = 9
  integer, parameter :: fault_length = 256

contains

  ! `levels` has the level of each box, from 0. A rank that lacks the finest gives `level_count`.
  subroutine create(solver, config, boxes, levels, ratios, options, level_count, stat, errmsg)
    class(pg_solver), intent(inout) :: solver
    type(pg_hierarchy_config), intent(in) :: config
    type(pg_box), intent(in) :: boxes(:)
    integer, intent(in) :: levels(:)
    integer, intent(in), optional :: ratios(:), level_count
    type(pg_options), intent(in), optional :: options
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    type(pg_box), allocatable, target :: sorted(:)
    integer(c_size_t), allocatable, target :: counts(:)
    integer(c_int32_t), allocatable, target :: given_ratios(:)
    type(pg_hierarchy_config) :: mesh
    character(len=fault_length) :: fault
    type(pg_error) :: error
    integer :: status

    call solver%destroy()
    call sort_by_level(boxes, levels, level_count, solver%order, sorted, counts, fault)
    mesh = config
    mesh%levels = size(counts)
    if (size(counts) > 0) mesh%level_patches = c_loc(counts)
    if (size(sorted) > 0) mesh%boxes = c_loc(sorted)
    if (present(ratios)) then
      given_ratios = ratios
      mesh%ratio_count = size(ratios)
      if (size(ratios) > 0) mesh%ratios = c_loc(given_ratios)
    end if
    solver%boxes = boxes
    solver%levels = size(counts)
    solver%precision = config%precision
    status = solver%make_plan(mesh, options, error)
    if (status == PG_SUCCESS) status = pg_field_state_create(solver%state, error)
    if (status /= PG_SUCCESS) call solver%destroy()
    call report(status, error, fault, stat, errmsg)
  end subroutine create

  integer function make_plan(solver, mesh, options, error) result(status)
    class(pg_solver), intent(inout) :: solver
    type(pg_hierarchy_config), intent(in) :: mesh
    type(pg_options), intent(in), optional :: options
    type(pg_error), intent(out) :: error
    status = pg_plan_create_hierarchy(solver%plan, mesh, options, error)
  end function make_plan

  ! Takes the whole new list. After a failure, the solver keeps the former one.
  subroutine regrid(solver, boxes, levels, level_count, stat, errmsg)
    class(pg_solver), intent(inout) :: solver
    type(pg_box), intent(in) :: boxes(:)
    integer, intent(in) :: levels(:)
    integer, intent(in), optional :: level_count
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    type(pg_box), allocatable :: sorted(:)
    integer(c_size_t), allocatable :: counts(:)
    integer, allocatable :: order(:)
    character(len=fault_length) :: fault
    type(pg_error) :: error
    integer :: status

    call sort_by_level(boxes, levels, level_count, order, sorted, counts, fault)
    status = pg_plan_regrid_boxes(solver%plan, 0_c_size_t, size(counts, kind=c_size_t), counts, &
                                  sorted, error)
    if (status == PG_SUCCESS) then
      solver%boxes = boxes
      solver%order = order
      solver%levels = size(counts)
    end if
    call report(status, error, fault, stat, errmsg)
  end subroutine regrid

  ! Returns when the results are there. `settings` gives G, the range, tolerances and the like.
  subroutine solve(solver, fields, settings, scale_factors, mass, x, y, z, particle_potential, &
                   particle_acceleration, convergence, stat, errmsg)
    class(pg_solver), intent(inout) :: solver
    type(pg_box_fields), intent(in) :: fields(:)
    type(pg_hierarchy_fields), intent(in), optional :: settings
    real(c_double), intent(in), optional :: scale_factors(:)
    real(c_double), intent(in), optional, contiguous, target :: mass(:), x(:), y(:), z(:)
    real(c_double), intent(inout), optional, contiguous, target :: particle_potential(:), &
                                                                   particle_acceleration(:, :)
    type(pg_convergence), intent(out), optional :: convergence
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    type(pg_output_field), allocatable, target :: lists(:, :)
    real(c_double), allocatable, target :: factors(:)
    real(c_float), allocatable, target :: single_potential(:), single_acceleration(:, :)
    type(pg_hierarchy_fields) :: job
    character(len=fault_length) :: fault
    type(pg_error) :: error
    integer :: status, known

    fault = ""
    if (present(settings)) job = settings
    if (.not. c_associated(job%state)) job%state = solver%state
    if (c_associated(solver%plan)) then
      call list_views(solver, fields, job, lists, fault)
      if (present(scale_factors)) call take_scale_factors()
      call take_particles()
    end if
    ! The library refuses this, and so all ranks fail together.
    if (fault /= "") job%tolerance = -2

    status = pg_plan_submit_hierarchy(solver%plan, job, error)
    if (status == PG_SUCCESS) status = pg_plan_wait(solver%plan, error)
    if (status == PG_SUCCESS) then
      if (allocated(single_potential)) particle_potential = single_potential
      if (allocated(single_acceleration)) particle_acceleration = single_acceleration
    end if
    if (present(convergence)) then
      known = pg_plan_get_convergence(solver%plan, convergence, c_sizeof(convergence))
      if (known /= PG_SUCCESS) convergence = pg_convergence()
    end if
    call report(status, error, fault, stat, errmsg)

  contains

    subroutine take_scale_factors()
      if (size(scale_factors) < solver%levels) then
        fault = "scale_factors needs a value for each level"
        return
      end if
      factors = scale_factors
      job%scale_factors = c_loc(factors)
    end subroutine take_scale_factors

    subroutine take_particles()
      logical :: given(4)
      given = [present(mass), present(x), present(y), present(z)]
      if (.not. any([given, present(particle_potential), present(particle_acceleration)])) return
      if (.not. all(given)) then
        fault = "particles need mass, x, y and z"
        return
      end if
      if (any([size(x), size(y), size(z)] /= size(mass))) fault = "mass, x, y and z differ in size"
      if (present(particle_potential)) then
        if (size(particle_potential) /= size(mass)) fault = "particle_potential must be (particles)"
      end if
      if (present(particle_acceleration)) then
        if (any(shape(particle_acceleration) /= [3, size(mass)])) then
          fault = "particle_acceleration must be (3, particles)"
        end if
      end if
      if (fault /= "" .or. size(mass) == 0) return

      job%particles = size(mass)
      job%particle_mass = c_loc(mass)
      job%particle_position = [c_loc(x), c_loc(y), c_loc(z)]
      if (solver%precision == PG_DOUBLE) then
        if (present(particle_potential)) job%particle_potential = c_loc(particle_potential)
        if (present(particle_acceleration)) job%particle_acceleration = c_loc(particle_acceleration)
        return
      end if
      if (present(particle_potential)) then
        allocate (single_potential(size(mass)))
        job%particle_potential = c_loc(single_potential)
      end if
      if (present(particle_acceleration)) then
        allocate (single_acceleration(3, size(mass)))
        job%particle_acceleration = c_loc(single_acceleration)
      end if
    end subroutine take_particles
  end subroutine solve

  subroutine destroy(solver)
    class(pg_solver), intent(inout) :: solver
    call pg_plan_destroy(solver%plan)
    call pg_field_state_destroy(solver%state)
    solver%plan = c_null_ptr
    solver%state = c_null_ptr
  end subroutine destroy

  ! After a fault it leaves no level. The library refuses that, and so all ranks fail together.
  subroutine sort_by_level(boxes, levels, level_count, order, sorted, counts, fault)
    type(pg_box), intent(in) :: boxes(:)
    integer, intent(in) :: levels(:)
    integer, intent(in), optional :: level_count
    integer, allocatable, intent(out) :: order(:)
    type(pg_box), allocatable, intent(out) :: sorted(:)
    integer(c_size_t), allocatable, intent(out) :: counts(:)
    character(len=*), intent(out) :: fault
    integer, parameter :: max_levels = 32
    integer :: finest, level, box

    finest = max(maxval(levels), 0)
    if (present(level_count)) finest = level_count - 1
    fault = ""
    if (any(levels < 0 .or. levels > finest) .or. finest >= max_levels) then
      fault = "levels count from 0, and must be less than level_count and 32"
    end if
    if (size(levels) /= size(boxes)) fault = "boxes and levels differ in size"
    if (fault /= "") finest = -1
    counts = [(count(levels == level), level=0, finest)]
    order = [(pack([(box, box=1, size(levels))], levels == level), level=0, finest)]
    sorted = boxes(order)
  end subroutine sort_by_level

  ! The C interface takes a list for each field. An input's view is laid out as an output's.
  subroutine list_views(solver, fields, job, lists, fault)
    class(pg_solver), intent(in) :: solver
    type(pg_box_fields), intent(in) :: fields(:)
    type(pg_hierarchy_fields), intent(inout) :: job
    type(pg_output_field), allocatable, target, intent(out) :: lists(:, :)
    character(len=*), intent(inout) :: fault
    type(pg_array) :: views(size(field_names))
    integer :: place, box, field

    if (size(fields) /= size(solver%boxes)) fault = "fields needs one element for each box"
    if (fault /= "" .or. size(fields) == 0) return
    allocate (lists(size(fields), size(views)))
    do place = 1, size(fields)
      box = solver%order(place)
      associate (f => fields(box))
        views = [f%density, f%potential, f%acceleration, f%face_gradient, f%residual, &
                 f%earlier_potential, f%wall_values]
      end associate
      lists(place, :) = views%field
      do field = 1, size(views)
        if (views(field)%precision /= 0) call check(views(field))
      end do
    end do
    job%box_density = c_loc(lists(1, 1))
    job%box_potential = c_loc(lists(1, 2))
    job%box_acceleration = c_loc(lists(1, 3))
    job%box_face_gradient = [c_loc(lists(1, 4)), c_loc(lists(1, 5)), c_loc(lists(1, 6))]
    job%box_residual = c_loc(lists(1, 7))
    job%box_earlier_potential = c_loc(lists(1, 8))
    job%box_wall_values = c_loc(lists(1, 9))

  contains

    subroutine check(view)
      type(pg_array), intent(in) :: view
      character(len=*), parameter :: sizes = '(a, 2(i0, " x "), i0, " own cells of ", i0, a)'
      character(len=200) :: has, needs, number
      integer :: extents(4), axis

      extents(:3) = int(solver%boxes(box)%end - solver%boxes(box)%first) + &
                    [(merge(1, 0, field == face_gradient + axis), axis=0, 2)]
      extents(4) = merge(3, 1, field == acceleration)
      if (view%precision /= solver%precision) then
        has = " is not in config%precision"
      else if (any(view%extents /= extents)) then
        write (has, sizes) " has ", view%extents, " components"
        write (needs, sizes) "; its box needs ", extents
        has = trim(has)//needs(:100)
      else if (field == potential .and. view%ghost < job%potential_ghost) then
        has = " has fewer ghost layers than potential_ghost"
      else if (field == wall_values .and. view%ghost == 0) then
        has = " needs a ghost layer"
      else
        return
      end if
      write (number, "(i0)") box
      if (fault == "") fault = "fields("//trim(number)//")%"//trim(field_names(field))//trim(has)
    end subroutine check
  end subroutine list_views

  ! A fault that was found here explains the library's refusal.
  subroutine report(status, error, fault, stat, errmsg)
    integer, intent(in) :: status
    type(pg_error), intent(in) :: error
    character(len=*), intent(in) :: fault
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    character(len=:), allocatable :: message

    if (present(stat)) stat = status
    if (status == PG_SUCCESS) return
    message = trim(fault)
    if (fault == "") message = pg_message(error)
    if (present(errmsg)) errmsg = message
    if (present(stat)) return
    write (error_unit, "(2a)") "PoissonGravity: ", message
    error stop
  end subroutine report
end module poisson_gravity_solver
