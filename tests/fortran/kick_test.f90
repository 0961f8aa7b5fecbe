! A view of many patches serves the kicks of the C interface.
program kick_test
  use checks
  implicit none (type, external)

  integer, parameter :: dens = 1, momx = 2, momz = 4, ener = 5, gpot = 6
  real(c_double), allocatable, target :: u(:, :, :, :, :)
  type(pg_kick) :: kick
  type(pg_error) :: error
  type(c_ptr) :: plan
  integer :: j

  allocate (u(gpot, 0:9, 0:9, 0:9, 3), source=0.0_c_double)
  u(dens, :, :, :, :) = 2
  u(ener, :, :, :, :) = 1
  do j = 0, 9
    u(gpot, :, j, :, :) = 3*j
  end do

  kick = pg_kick(patches=3, time_step=0.5_c_double)
  kick%gravity%potential = pg_view(u(gpot, :, :, :, :), 1)
  kick%density = pg_view(u(dens, :, :, :, :), 1)
  kick%momentum = pg_view(u(momx:momz, :, :, :, :), 1, component_axis=1)
  kick%energy = pg_view(u(ener, :, :, :, :), 1)
  call expect(pg_kick_plan_create(plan, PG_DOUBLE, 8) == PG_SUCCESS, "a plan")
  call expect(pg_kick_plan_submit(plan, kick) == PG_SUCCESS, "a submission")
  call expect(pg_kick_plan_wait(plan) == PG_SUCCESS, "a kick")
  call pg_kick_plan_destroy(plan)
  call expect(all(abs(u(momx + 1, 1:8, 1:8, 1:8, :) + 3) < 1e-14), "the momentum gains rho g dt")
  call expect(count(abs(u(momx:momz, :, :, :, :)) > 0) == 3*8**3, "and no other changes")

  j = pg_kick_plan_create(plan, PG_DOUBLE, 7, error=error)
  call expect_refused(j, pg_message(error), "7")
end program kick_test
