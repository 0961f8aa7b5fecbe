module checks
  use poisson_gravity
  implicit none (type, external)
  public

  ! (x, y, z, variable), with ghost cells
  type :: box_data
    real(c_double), allocatable :: values(:, :, :, :)
  end type box_data
  integer, parameter :: ghost = 2, rho = 1, phi = 2, gx = 3, gz = 5

  ! The levels come in no order.
  type(pg_box), parameter :: boxes(3) = [pg_box([0, 0, 0], [15, 12, 10]), &
                                         pg_box([16, 8, 12], [40, 28, 32]), &
                                         pg_box([15, 0, 0], [16, 12, 10])]
  integer, parameter :: levels(3) = [0, 1, 0], ratios(1) = [4]

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(len=*), intent(in) :: what
    if (.not. holds) error stop "FAILED: "//what
  end subroutine expect

  subroutine expect_refused(stat, message, words)
    integer, intent(in) :: stat
    character(len=*), intent(in) :: message, words
    call expect(stat == PG_INVALID_ARGUMENT .and. index(message, words) > 0, &
                '"'//words//'" in "'//trim(message)//'"')
  end subroutine expect_refused

  type(pg_hierarchy_config) function walled_domain()
    walled_domain = pg_hierarchy_config(precision=PG_DOUBLE, root_cells=[16, 12, 10], &
                                        gravity_faces=PG_GRAVITY_FACE_DIRICHLET)
  end function walled_domain

  ! A density that differs in every cell.
  subroutine fill(box, data, fields)
    type(pg_box), intent(in) :: box
    type(box_data), target, intent(out) :: data
    type(pg_box_fields), intent(out) :: fields
    integer :: lo(3), hi(3), i, j, k
    lo = int(box%first) - ghost
    hi = int(box%end) - 1 + ghost
    allocate (data%values(lo(1):hi(1), lo(2):hi(2), lo(3):hi(3), gz), source=0.0_c_double)
    do concurrent (i=lo(1):hi(1), j=lo(2):hi(2), k=lo(3):hi(3))
      data%values(i, j, k, rho) = 2 + sin(real(i + 3*j*j + 7*k*i, c_double))
    end do
    fields%density = pg_view(data%values(:, :, :, rho), ghost)
    fields%potential = pg_view(data%values(:, :, :, phi), ghost)
    fields%acceleration = pg_view(data%values(:, :, :, gx:gz), ghost)
  end subroutine fill

  logical function same(a, b)
    type(box_data), intent(in) :: a, b
    same = all(abs(a%values - b%values) <= 0) .and. any(a%values(:, :, :, phi) < 0)
  end function same
end module checks
