! Tells the library where an array, or any section of one, lies. Nothing is copied.
module poisson_gravity_views
  use poisson_gravity_types
  implicit none (type, external)
  private
  public :: pg_array, pg_view, assignment(=)

  type, bind(c) :: pg_array
    type(pg_output_field) :: field = pg_output_field()
    integer(c_int) :: precision = 0  ! 0 if there is no array
    integer(c_int) :: extents(4) = 0  ! the own cells along x, y and z, and the components
    integer(c_int) :: ghost = 0
  end type pg_array

  ! pg_view(array, ghost, component_axis). The array has `ghost` layers around its own cells. It is
  ! (x, y, z), (x, y, z, component), (x, y, z, patch) or (x, y, z, component, patch), unless its
  ! components have another axis. It must be a target, as the view outlives the call.
  interface pg_view
    module procedure single_3d, single_4d, single_5d, double_3d, double_4d, double_5d
  end interface

  interface assignment(=)
    module procedure assign_input, assign_output
  end interface

contains

  ! `next` holds the neighbours of the array's first element, along each dimension.
  type(pg_array) function view_of(precision, extents, ghost, component_axis, first, next) &
    result(view)
    integer, intent(in) :: precision, extents(:)
    integer, intent(in), optional :: ghost, component_axis
    type(c_ptr), intent(in) :: first, next(:)
    integer(c_intptr_t) :: steps(5)
    integer :: cells(5), order(5), axis

    order = [1, 2, 3, 4, max(4, size(extents))]
    if (present(component_axis)) then
      if (size(extents) == 3 .or. component_axis < 1 .or. component_axis > 4) then
        error stop "pg_view: component_axis is from 1 to 4, of an array with components"
      end if
      order(:4) = [pack([1, 2, 3, 4], [1, 2, 3, 4] /= component_axis), component_axis]
    end if
    if (present(ghost)) view%ghost = ghost
    if (view%ghost < 0) error stop "pg_view: ghost is negative"

    steps = 0
    cells = 1
    do axis = 1, size(extents)
      steps(axis) = (address(next(axis)) - address(first))/precision
      cells(axis) = extents(axis)
    end do
    steps = steps(order)
    view%precision = precision
    view%extents = cells(order(:4)) - 2*view%ghost*[1, 1, 1, 0]
    view%field%values = transfer(address(first) + view%ghost*sum(steps(:3))*precision, first)
    view%field%strides = pg_strides(steps(1), steps(2), steps(3), steps(4), steps(5))
  end function view_of

  integer(c_intptr_t) function address(pointer)
    type(c_ptr), intent(in) :: pointer
    address = transfer(pointer, address)
  end function address

  impure elemental subroutine assign_input(field, view)
    type(pg_input_field), intent(out) :: field
    type(pg_array), intent(in) :: view
    field = pg_input_field(view%field%values, view%field%strides)
  end subroutine assign_input

  impure elemental subroutine assign_output(field, view)
    type(pg_output_field), intent(out) :: field
    type(pg_array), intent(in) :: view
    field = view%field
  end subroutine assign_output

  ! Without bind(c), gfortran gets the address of a section such as cells(:, :, :)%density wrong.
  type(pg_array) function single_3d(array, ghost, component_axis) result(view) bind(c, name="")
    real(c_float), pointer, intent(in) :: array(:, :, :)
    integer(c_int), intent(in), optional :: ghost, component_axis
    integer :: at(3), next(3)
    if (size(array) == 0) return
    at = lbound(array)
    next = min(at + 1, ubound(array))
    view = view_of(PG_SINGLE, shape(array), ghost, component_axis, &
                   c_loc(array(at(1), at(2), at(3))), &
                   [c_loc(array(next(1), at(2), at(3))), &
                    c_loc(array(at(1), next(2), at(3))), &
                    c_loc(array(at(1), at(2), next(3)))])
  end function single_3d

  type(pg_array) function single_4d(array, ghost, component_axis) result(view) bind(c, name="")
    real(c_float), pointer, intent(in) :: array(:, :, :, :)
    integer(c_int), intent(in), optional :: ghost, component_axis
    integer :: at(4), next(4)
    if (size(array) == 0) return
    at = lbound(array)
    next = min(at + 1, ubound(array))
    view = view_of(PG_SINGLE, shape(array), ghost, component_axis, &
                   c_loc(array(at(1), at(2), at(3), at(4))), &
                   [c_loc(array(next(1), at(2), at(3), at(4))), &
                    c_loc(array(at(1), next(2), at(3), at(4))), &
                    c_loc(array(at(1), at(2), next(3), at(4))), &
                    c_loc(array(at(1), at(2), at(3), next(4)))])
  end function single_4d

  type(pg_array) function single_5d(array, ghost, component_axis) result(view) bind(c, name="")
    real(c_float), pointer, intent(in) :: array(:, :, :, :, :)
    integer(c_int), intent(in), optional :: ghost, component_axis
    integer :: at(5), next(5)
    if (size(array) == 0) return
    at = lbound(array)
    next = min(at + 1, ubound(array))
    view = view_of(PG_SINGLE, shape(array), ghost, component_axis, &
                   c_loc(array(at(1), at(2), at(3), at(4), at(5))), &
                   [c_loc(array(next(1), at(2), at(3), at(4), at(5))), &
                    c_loc(array(at(1), next(2), at(3), at(4), at(5))), &
                    c_loc(array(at(1), at(2), next(3), at(4), at(5))), &
                    c_loc(array(at(1), at(2), at(3), next(4), at(5))), &
                    c_loc(array(at(1), at(2), at(3), at(4), next(5)))])
  end function single_5d

  type(pg_array) function double_3d(array, ghost, component_axis) result(view) bind(c, name="")
    real(c_double), pointer, intent(in) :: array(:, :, :)
    integer(c_int), intent(in), optional :: ghost, component_axis
    integer :: at(3), next(3)
    if (size(array) == 0) return
    at = lbound(array)
    next = min(at + 1, ubound(array))
    view = view_of(PG_DOUBLE, shape(array), ghost, component_axis, &
                   c_loc(array(at(1), at(2), at(3))), &
                   [c_loc(array(next(1), at(2), at(3))), &
                    c_loc(array(at(1), next(2), at(3))), &
                    c_loc(array(at(1), at(2), next(3)))])
  end function double_3d

  type(pg_array) function double_4d(array, ghost, component_axis) result(view) bind(c, name="")
    real(c_double), pointer, intent(in) :: array(:, :, :, :)
    integer(c_int), intent(in), optional :: ghost, component_axis
    integer :: at(4), next(4)
    if (size(array) == 0) return
    at = lbound(array)
    next = min(at + 1, ubound(array))
    view = view_of(PG_DOUBLE, shape(array), ghost, component_axis, &
                   c_loc(array(at(1), at(2), at(3), at(4))), &
                   [c_loc(array(next(1), at(2), at(3), at(4))), &
                    c_loc(array(at(1), next(2), at(3), at(4))), &
                    c_loc(array(at(1), at(2), next(3), at(4))), &
                    c_loc(array(at(1), at(2), at(3), next(4)))])
  end function double_4d

  type(pg_array) function double_5d(array, ghost, component_axis) result(view) bind(c, name="")
    real(c_double), pointer, intent(in) :: array(:, :, :, :, :)
    integer(c_int), intent(in), optional :: ghost, component_axis
    integer :: at(5), next(5)
    if (size(array) == 0) return
    at = lbound(array)
    next = min(at + 1, ubound(array))
    view = view_of(PG_DOUBLE, shape(array), ghost, component_axis, &
                   c_loc(array(at(1), at(2), at(3), at(4), at(5))), &
                   [c_loc(array(next(1), at(2), at(3), at(4), at(5))), &
                    c_loc(array(at(1), next(2), at(3), at(4), at(5))), &
                    c_loc(array(at(1), at(2), next(3), at(4), at(5))), &
                    c_loc(array(at(1), at(2), at(3), next(4), at(5))), &
                    c_loc(array(at(1), at(2), at(3), at(4), next(5)))])
  end function double_5d
end module poisson_gravity_views
