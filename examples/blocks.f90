! Gravity on an octree that is stored as in FLASH-X: one array unk(variable, i, j, k, block) with
! guard cells, and parents and leaves of all levels in one list. A periodic density cos(k x) pulls
! with -4 pi G sin(k x) / k.
program blocks
  use poisson_gravity
  implicit none (type, external)

  integer, parameter :: nb = 8, guard = 4, root_blocks = 4, max_blocks = 200
  integer, parameter :: dens = 1, gpot = 2, gacx = 3, gacz = 5
  real(c_double), parameter :: k = 2*acos(-1.0_c_double), h = 1.0_c_double/(nb*root_blocks)

  real(c_double), allocatable, target :: unk(:, :, :, :, :)
  integer :: corner(3, max_blocks), lrefine(max_blocks), used  ! corners in cells of their level
  logical :: is_leaf(max_blocks)

  type(pg_solver) :: gravity
  type(pg_hierarchy_config) :: config
  type(pg_box_fields), allocatable :: fields(:)
  integer, allocatable :: leaves(:)
  integer :: b, n, i, wrong

  call make_mesh()
  leaves = pack([(b, b=1, used)], is_leaf(:used))

  config%precision = PG_DOUBLE
  config%root_cells = nb*root_blocks
  config%root_cell_size = h
  config%gravity_faces = PG_GRAVITY_FACE_PERIODIC
  call gravity%create(config, [(pg_box(corner(:, leaves(n)), corner(:, leaves(n)) + nb), &
                                n=1, size(leaves))], lrefine(leaves) - 1)

  allocate (fields(size(leaves)))
  do n = 1, size(leaves)
    fields(n)%density = pg_view(unk(dens, :, :, :, leaves(n)), guard)
    fields(n)%potential = pg_view(unk(gpot, :, :, :, leaves(n)), guard)
    fields(n)%acceleration = pg_view(unk(gacx:gacz, :, :, :, leaves(n)), guard, component_axis=1)
  end do
  call gravity%solve(fields, pg_hierarchy_fields(gravitational_constant=1, potential_ghost=1))
  call gravity%destroy()

  ! The pull's amplitude is 2. It errs by up to (k h)^2 / 4 of that, which is 1% on the root.
  wrong = 0
  do n = 1, size(leaves)
    b = leaves(n)
    do i = 1, nb
      wrong = wrong + count(.not. abs(unk(gacx, i, 1:nb, 1:nb, b) + 2*sin(k*x(i, b))) < 0.02)
    end do
  end do
  print '(i0, " cells of ", i0, " leaves are wrong")', wrong, size(leaves)
  if (wrong /= 0) error stop

contains

  subroutine make_mesh()
    integer :: root, block, cell
    used = 0
    do root = 0, root_blocks**3 - 1
      call add_block(nb*mod(root/root_blocks**[0, 1, 2], root_blocks), 1)
    end do
    allocate (unk(gacz, 1 - guard:nb + guard, 1 - guard:nb + guard, 1 - guard:nb + guard, used))
    unk = 0
    do block = 1, used
      do cell = 1, nb
        unk(dens, cell, 1:nb, 1:nb, block) = cos(k*x(cell, block))
      end do
    end do
  end subroutine make_mesh

  ! Refines the eight blocks around the centre, each followed by its children.
  recursive subroutine add_block(first, level)
    integer, intent(in) :: first(3), level
    integer :: child
    used = used + 1
    corner(:, used) = first
    lrefine(used) = level
    is_leaf(used) = level == 2 .or. any(first < nb .or. first > 2*nb)
    if (is_leaf(used)) return
    do child = 0, 7
      call add_block(2*first + nb*mod(child/[1, 2, 4], 2), level + 1)
    end do
  end subroutine add_block

  real(c_double) function x(cell, block)
    integer, intent(in) :: cell, block
    x = (corner(1, block) + cell - 0.5_c_double)*h/2**(lrefine(block) - 1)
  end function x
end program blocks
