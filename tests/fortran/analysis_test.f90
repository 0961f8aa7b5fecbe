! The calls of analysis.hpp reach Fortran through the C interface.
program analysis_test
  use checks
  implicit none (type, external)

  real(c_double), parameter :: pi = acos(-1.0_c_double)
  real(c_double), allocatable, target :: density(:, :, :), potential(:, :, :), tides(:, :, :, :)
  real(c_double), allocatable, target :: x(:, :, :), y(:, :, :), z(:, :, :)
  real(c_double), target :: mass(1) = 2, centre(1) = 8.5_c_double
  real(c_double) :: well(1), far(1), pull(3, 1), energy, points(3, 2)
  type(pg_box), target :: box(1) = pg_box([0, 0, 0], [17, 17, 17])
  integer(c_size_t), target :: box_count(1) = 1
  type(pg_output_field), target :: views(6)
  type(pg_hierarchy_config) :: config
  type(pg_communication) :: sent = pg_communication(through_nccl=1)
  type(pg_hierarchy_fields) :: star, fields
  type(pg_error) :: error
  type(c_ptr) :: plan, sampler
  integer :: status

  allocate (density(17, 17, 17), potential(17, 17, 17), tides(17, 17, 17, 6), source=0.0_c_double)
  allocate (x(18, 17, 17), y(17, 18, 17), z(17, 17, 18))
  views = [pg_view(density), pg_view(potential), pg_view(x), pg_view(y), pg_view(z), pg_view(tides)]
  config = pg_hierarchy_config(precision=PG_DOUBLE, root_cells=17, levels=1, boxes=c_loc(box), &
                               level_patches=c_loc(box_count), gravity_faces=PG_GRAVITY_FACE_OPEN)
  star = pg_hierarchy_fields(particles=1, particle_mass=c_loc(mass), &
                             particle_position=c_loc(centre))
  call expect(pg_add_softened(views(1:1), config, fields=star, deepest_level=0_c_size_t) == 0, &
              "a softened star")
  call expect(abs(density(9, 9, 9) - 2) < 1e-14, "fills its cell")

  fields = pg_hierarchy_fields(box_density=c_loc(views(1)), box_potential=c_loc(views(2)))
  fields%box_face_gradient = [c_loc(views(3)), c_loc(views(4)), c_loc(views(5))]
  call expect(pg_plan_create_hierarchy(plan, config) == PG_SUCCESS, "a plan")
  call expect(pg_plan_submit_hierarchy(plan, fields) == PG_SUCCESS, "a submission")
  call expect(pg_plan_wait(plan) == PG_SUCCESS, "a solve")
  call expect(pg_plan_get_communication(plan, sent, c_sizeof(sent)) == PG_SUCCESS, "its messages")
  call expect(sent%through_nccl == 0, "no NCCL on a CPU")
  call pg_plan_destroy(plan)

  call expect(pg_own_potential(well, config, fields=star) == PG_SUCCESS, "a well")
  call expect(abs(well(1)/potential(9, 9, 9) - 1) < 1e-6, "is all the potential there")
  call expect(pg_tidal_tensor(views(6:6), config, solved=fields) == PG_SUCCESS, "tides")
  call expect(all(abs(tides(9, 9, 9, :) + 8*pi/3*[1, 0, 0, 1, 0, 1]) < 1e-6), "compress the star")

  points = reshape(8.5_c_double + [0, 100, 0, 0, 96, 3], [3, 2])
  call expect(pg_sampler_create(sampler, config, solved=fields, beyond_open_faces=1) == 0, &
              "a sampler")
  call expect(pg_sampler_sample(sampler, 1_c_size_t, points, far, pull) == PG_SUCCESS, "a sample")
  call pg_sampler_destroy(sampler)
  call expect(abs(far(1) + 2e-2) < 1e-4 .and. abs(pull(2, 1) + 2e-4) < 2e-6, "of a point mass")

  status = pg_potential_energy(energy, 2_c_size_t, [mass, mass], points, &
                               gravitational_constant=5.0_c_double)
  call expect(status == PG_SUCCESS .and. abs(energy + 4) < 1e-14, "the energy of a pair")
  status = pg_sampler_create(sampler, config, solved=star, beyond_open_faces=0, error=error)
  call expect_refused(status, pg_message(error), "boxes")
  call expect(.not. c_associated(sampler), "leaves no sampler")
end program analysis_test
