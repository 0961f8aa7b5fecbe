program solver_test
  use checks
  implicit none (type, external)

  type(pg_solver) :: solver
  type(box_data), target :: data(3), expected(3)
  type(pg_box_fields) :: fields(3), expected_fields(3)
  character(len=300) :: message
  integer :: box, stat

  do box = 1, 3
    call fill(boxes(box), data(box), fields(box))
    call fill(boxes(box), expected(box), expected_fields(box))
  end do
  call solver%create(walled_domain(), boxes, levels, ratios)
  call solver%solve(expected_fields)

  call obeys_gauss_law()
  call takes_boxes_in_any_order()
  call keeps_a_state_for_warm_starts()
  call takes_any_section()
  call refuses_arrays_that_do_not_fit()
  call refuses_bad_meshes()
  call pulls_particles(PG_DOUBLE)
  call pulls_particles(PG_SINGLE)
  call solver%destroy()

contains

  subroutine obeys_gauss_law()
    real(c_double), allocatable, target :: x(:, :, :), y(:, :, :), z(:, :, :)
    type(pg_box_fields) :: with_faces(3)
    real(c_double), allocatable, target :: others(:, :, :, :, :)
    integer :: n(3), axis, along(3)
    allocate (x(25, 20, 20), y(24, 21, 20), z(24, 20, 21), others(17, 13, 11, 3, 3))
    with_faces = fields
    with_faces(2)%face_gradient = [pg_view(x), pg_view(y), pg_view(z)]
    do box = 1, 3, 2
      do axis = 1, 3
        along = 0
        along(axis) = 1
        n = int(boxes(box)%end - boxes(box)%first) + along
        with_faces(box)%face_gradient(axis) = pg_view(others(:n(1), :n(2), :n(3), axis, box))
      end do
    end do
    call solver%solve(with_faces, pg_hierarchy_fields(plain_source=1))
    call expect(all(abs(4*(x(2:, :, :) - x(:24, :, :) + y(:, 2:, :) - y(:, :20, :) + z(:, :, 2:) - &
                           z(:, :, :20)) - data(2)%values(16:39, 8:27, 12:31, rho)) < 1e-8), &
                "the fluxes of each fine cell add up to its source")
  end subroutine obeys_gauss_law

  subroutine takes_boxes_in_any_order()
    integer, parameter :: order(3) = [2, 3, 1]
    call solver%regrid(boxes([1, 3]), levels([1, 3]))
    call solver%regrid(boxes(order), levels(order))
    call solver%solve(fields(order))
    call expect(all([(same(data(box), expected(box)), box=1, 3)]), "the same bits after a regrid")
    call solver%regrid(boxes, levels)
  end subroutine takes_boxes_in_any_order

  subroutine keeps_a_state_for_warm_starts()
    type(pg_convergence) :: cold, warm
    call solver%solve(fields, convergence=cold)
    call solver%solve(fields, pg_hierarchy_fields(warm_start=1), convergence=warm)
    call expect(cold%cycles > 5 .and. warm%cycles <= 1, "a converged guess needs no more cycles")
    call solver%solve(fields, scale_factors=[2.0_c_double, 2.0_c_double])
    call expect(all(abs(data(2)%values(:, :, :, phi) - 2*expected(2)%values(:, :, :, phi)) &
                    < 1e-6), &
                "the potential follows the scale factor")
  end subroutine keeps_a_state_for_warm_starts

  subroutine takes_any_section()
    type :: cell
      real(c_double) :: density, potential
    end type cell
    type(cell), allocatable, target :: cells(:, :, :)
    real(c_double), allocatable, target :: pull(:, :, :, :)
    type(pg_box_fields) :: mixed(3)
    allocate (cells(48, 20, 20), pull(24, 3, 20, 20))
    cells(::2, :, :)%density = data(2)%values(16:39, 8:27, 12:31, rho)
    mixed = fields
    mixed(2)%density = pg_view(cells(::2, :, :)%density)
    mixed(2)%potential = pg_view(cells(::2, :, :)%potential)
    mixed(2)%acceleration = pg_view(pull, component_axis=2)
    call solver%solve(mixed)
    call expect(all(abs(cells(::2, :, :)%potential - expected(2)%values(16:39, 8:27, 12:31, phi)) &
                    <= 0), "a component of every other element")
    call expect(all(abs(reshape(pull, [24, 20, 20, 3], order=[1, 4, 2, 3]) - &
                        expected(2)%values(16:39, 8:27, 12:31, gx:gz)) <= 0), &
                "components on any axis")
  end subroutine takes_any_section

  subroutine refuses_arrays_that_do_not_fit()
    real(c_float), allocatable, target :: single(:, :, :)
    type(pg_box_fields) :: bad(3)
    allocate (single(1, 12, 10))
    bad = fields
    bad(3)%density = pg_view(single)
    call solver%solve(bad, stat=stat, errmsg=message)
    call expect_refused(stat, message, "fields(3)%density is not in config%precision")
    bad = fields
    bad(2)%potential = pg_view(data(2)%values(:, :, :, phi))
    call solver%solve(bad, stat=stat, errmsg=message)
    call expect_refused(stat, message, "fields(2)%potential has 28 x 24 x 24 own cells of 1 "// &
                        "components; its box needs 24 x 20 x 20")
    call solver%solve(fields, pg_hierarchy_fields(potential_ghost=3), stat=stat, errmsg=message)
    call expect_refused(stat, message, "fewer ghost layers than potential_ghost")
    call solver%solve(fields(:2), stat=stat, errmsg=message)
    call expect_refused(stat, message, "one element for each box")
    call solver%solve(fields, scale_factors=[1.0_c_double], stat=stat, errmsg=message)
    call expect_refused(stat, message, "a value for each level")
    call solver%solve(fields, mass=[1.0_c_double], stat=stat, errmsg=message)
    call expect_refused(stat, message, "mass, x, y and z")
  end subroutine refuses_arrays_that_do_not_fit

  subroutine refuses_bad_meshes()
    type(pg_solver) :: unmade
    call solver%regrid(boxes, levels - 1, stat=stat, errmsg=message)
    call expect_refused(stat, message, "levels count from 0")
    call solver%regrid([boxes, boxes(1)], [levels, 0], stat=stat, errmsg=message)
    call expect_refused(stat, message, "overlap")
    call solver%solve(fields)
    call expect(all([(same(data(box), expected(box)), box=1, 3)]), "the former mesh stays")
    call unmade%create(walled_domain(), boxes, levels(:2), stat=stat, errmsg=message)
    call expect_refused(stat, message, "differ in size")
    call unmade%solve(fields, stat=stat, errmsg=message)
    call expect_refused(stat, message, "plan")
  end subroutine refuses_bad_meshes

  ! Two masses 12 cells apart in empty space.
  subroutine pulls_particles(precision)
    integer, intent(in) :: precision
    real(c_double), allocatable, target :: doubles(:, :, :, :)
    real(c_float), allocatable, target :: singles(:, :, :, :)
    real(c_double) :: position(3, 2), pull(3, 2), well(2)
    type(pg_box_fields) :: gas(1)
    allocate (doubles(24, 24, 24, gz), source=0.0_c_double)
    singles = real(doubles, c_float)
    gas(1) = pg_box_fields(pg_view(singles(:, :, :, rho)), pg_view(singles(:, :, :, phi)), &
                           pg_view(singles(:, :, :, gx:gz)))
    if (precision == PG_DOUBLE) then
      gas(1) = pg_box_fields(pg_view(doubles(:, :, :, rho)), pg_view(doubles(:, :, :, phi)), &
                             pg_view(doubles(:, :, :, gx:gz)))
    end if
    position = reshape([12, 6, 12, 12, 18, 12], [3, 2])
    call solver%create(pg_hierarchy_config(precision=precision, root_cells=24, max_particles=2, &
                                           gravity_faces=PG_GRAVITY_FACE_OPEN), &
                       [pg_box(0, 24)], [0])
    call solver%solve(gas, mass=[1.0_c_double, 3.0_c_double], x=position(1, :), y=position(2, :), &
                      z=position(3, :), particle_potential=well, particle_acceleration=pull)
    call expect(all(abs(144*pull - reshape([0, 3, 0, 0, -1, 0], [3, 2])) < 0.05), "Newton's law")
    call expect(well(2) < well(1) .and. well(1) < 0, "the heavier one has the deeper well")
  end subroutine pulls_particles
end program solver_test
