! On three ranks, each with one box.
program ranks_test
  use mpi_f08
  use checks
  use poisson_gravity_mpi
  implicit none (type, external)

  type(pg_solver) :: alone
  type(pg_distributed_solver) :: shared
  type(pg_mpi_options) :: options
  type(box_data), target :: data, expected(3)
  type(pg_box_fields) :: own(1), whole(3)
  character(len=300) :: message
  integer :: rank, box, stat

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call pg_mpi_options_init(options, c_sizeof(options))
  call expect(all(transfer(options, [0]) == transfer(pg_mpi_options(), [0])), "pg_mpi_options")

  do box = 1, 3
    call fill(boxes(box), expected(box), whole(box))
  end do
  call alone%create(walled_domain(), boxes, levels, ratios)
  call alone%solve(whole)
  call alone%destroy()

  box = rank + 1
  call fill(boxes(box), data, own(1))
  shared%communicator = MPI_COMM_WORLD%MPI_VAL
  call shared%create(walled_domain(), [boxes(box)], [levels(box)], ratios, level_count=2)
  call shared%solve(own)
  call expect(same(data, expected(box)), "the bits of one rank")

  if (rank == 1) own(1)%density = pg_view(data%values(:, :, :, rho))
  call shared%solve(own, stat=stat, errmsg=message)
  call expect(stat == PG_INVALID_ARGUMENT, "a fault on one rank fails all")
  call shared%regrid([boxes(box)], [levels(box) - rank], 2, stat)
  call expect(stat == PG_INVALID_ARGUMENT, "and so does a bad level")

  ! The first rank takes every box.
  box = merge(3, 0, rank == 0)
  call shared%regrid(boxes(:box), levels(:box), 2)
  call shared%solve(whole(:box))
  if (rank == 0) call expect(same(data, expected(1)), "ranks without boxes")
  call shared%destroy()
  call MPI_Finalize()
end program ranks_test
