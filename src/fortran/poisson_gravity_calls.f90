! The functions of poisson_gravity.h and mpi.h. An argument that may be NULL there is optional.
module poisson_gravity_calls
  use poisson_gravity_types
  implicit none (type, external)
  public

  interface
    subroutine pg_options_init(options, size) bind(c)
      import
      type(pg_options), intent(out) :: options
      integer(c_size_t), value :: size
    end subroutine pg_options_init

    subroutine pg_batch_config_init(config, size) bind(c)
      import
      type(pg_batch_config), intent(out) :: config
      integer(c_size_t), value :: size
    end subroutine pg_batch_config_init

    subroutine pg_batch_init(batch, size) bind(c)
      import
      type(pg_batch), intent(out) :: batch
      integer(c_size_t), value :: size
    end subroutine pg_batch_init

    subroutine pg_hierarchy_config_init(config, size) bind(c)
      import
      type(pg_hierarchy_config), intent(out) :: config
      integer(c_size_t), value :: size
    end subroutine pg_hierarchy_config_init

    subroutine pg_hierarchy_fields_init(fields, size) bind(c)
      import
      type(pg_hierarchy_fields), intent(out) :: fields
      integer(c_size_t), value :: size
    end subroutine pg_hierarchy_fields_init

    function pg_plan_create_batch(plan, config, options, error) bind(c)
      import
      type(c_ptr), intent(out) :: plan
      type(pg_batch_config), intent(in) :: config
      type(pg_options), intent(in), optional :: options
      type(pg_error), intent(out), optional :: error
      integer(c_int) :: pg_plan_create_batch
    end function pg_plan_create_batch

    function pg_plan_create_hierarchy(plan, config, options, error) bind(c)
      import
      type(c_ptr), intent(out) :: plan
      type(pg_hierarchy_config), intent(in) :: config
      type(pg_options), intent(in), optional :: options
      type(pg_error), intent(out), optional :: error
      integer(c_int) :: pg_plan_create_hierarchy
    end function pg_plan_create_hierarchy

    function pg_plan_regrid(plan, first_level, levels, level_patches, corners, error) bind(c)
      import
      type(c_ptr), value :: plan
      integer(c_size_t), value :: first_level, levels
      integer(c_size_t), intent(in) :: level_patches(*)
      integer(c_int64_t), intent(in) :: corners(3, *)
      type(pg_error), intent(out), optional :: error
      integer(c_int) :: pg_plan_regrid
    end function pg_plan_regrid

    function pg_plan_regrid_boxes(plan, first_level, levels, level_boxes, boxes, error) bind(c)
      import
      type(c_ptr), value :: plan
      integer(c_size_t), value :: first_level, levels
      integer(c_size_t), intent(in) :: level_boxes(*)
      type(pg_box), intent(in) :: boxes(*)
      type(pg_error), intent(out), optional :: error
      integer(c_int) :: pg_plan_regrid_boxes
    end function pg_plan_regrid_boxes

    function pg_plan_submit_batch(plan, batch, error) bind(c)
      import
      type(c_ptr), value :: plan
      type(pg_batch), intent(in) :: batch
      type(pg_error), intent(out), optional :: error
      integer(c_int) :: pg_plan_submit_batch
    end function pg_plan_submit_batch

    function pg_plan_submit_hierarchy(plan, fields, error) bind(c)
      import
      type(c_ptr), value :: plan
      type(pg_hierarchy_fields), intent(in) :: fields
      type(pg_error), intent(out), optional :: error
      integer(c_int) :: pg_plan_submit_hierarchy
    end function pg_plan_submit_hierarchy

    function pg_plan_wait(plan, error) bind(c)
      import
      type(c_ptr), value :: plan
      type(pg_error), intent(out), optional :: error
      integer(c_int) :: pg_plan_wait
    end function pg_plan_wait

    function pg_plan_get_info(plan, info, size, error) bind(c)
      import
      type(c_ptr), value :: plan
      type(pg_plan_info), intent(out) :: info
      integer(c_size_t), value :: size
      type(pg_error), intent(out), optional :: error
      integer(c_int) :: pg_plan_get_info
    end function pg_plan_get_info

    function pg_plan_get_convergence(plan, convergence, size, error) bind(c)
      import
      type(c_ptr), value :: plan
      type(pg_convergence), intent(out) :: convergence
      integer(c_size_t), value :: size
      type(pg_error), intent(out), optional :: error
      integer(c_int) :: pg_plan_get_convergence
    end function pg_plan_get_convergence

    function pg_plan_get_communication(plan, communication, size, error) bind(c)
      import
      type(c_ptr), value :: plan
      type(pg_communication), intent(out) :: communication
      integer(c_size_t), value :: size
      type(pg_error), intent(out), optional :: error
      integer(c_int) :: pg_plan_get_communication
    end function pg_plan_get_communication

    subroutine pg_plan_destroy(plan) bind(c)
      import
      type(c_ptr), value :: plan
    end subroutine pg_plan_destroy

    function pg_field_state_create(state, error) bind(c)
      import
      type(c_ptr), intent(out) :: state
      type(pg_error), intent(out), optional :: error
      integer(c_int) :: pg_field_state_create
    end function pg_field_state_create

    subroutine pg_field_state_destroy(state) bind(c)
      import
      type(c_ptr), value :: state
    end subroutine pg_field_state_destroy

    function pg_batch_sides(config, density_side, coarse_side, output_side, error) bind(c)
      import
      type(pg_batch_config), intent(in) :: config
      integer(c_int32_t), intent(out) :: density_side, coarse_side, output_side
      type(pg_error), intent(out), optional :: error
      integer(c_int) :: pg_batch_sides
    end function pg_batch_sides

    function pg_hierarchy_host_bytes(bytes, config, options, error) bind(c)
      import
      integer(c_size_t), intent(out) :: bytes
      type(pg_hierarchy_config), intent(in) :: config
      type(pg_options), intent(in), optional :: options
      type(pg_error), intent(out), optional :: error
      integer(c_int) :: pg_hierarchy_host_bytes
    end function pg_hierarchy_host_bytes

    function pg_balance_patches(owners, config, ranks, error) bind(c)
      import
      integer(c_int32_t), intent(out) :: owners(*)
      type(pg_hierarchy_config), intent(in) :: config
      integer(c_int32_t), value :: ranks
      type(pg_error), intent(out), optional :: error
      integer(c_int) :: pg_balance_patches
    end function pg_balance_patches

    function pg_device_count(count, error) bind(c)
      import
      integer(c_int32_t), intent(out) :: count
      type(pg_error), intent(out), optional :: error
      integer(c_int) :: pg_device_count
    end function pg_device_count

    function pg_use_device(device, error) bind(c)
      import
      integer(c_int32_t), value :: device
      type(pg_error), intent(out), optional :: error
      integer(c_int) :: pg_use_device
    end function pg_use_device

    function pg_allocate(memory, bytes, placement, device, error) bind(c)
      import
      type(c_ptr), intent(out) :: memory
      integer(c_size_t), value :: bytes
      integer(c_int32_t), value :: placement, device
      type(pg_error), intent(out), optional :: error
      integer(c_int) :: pg_allocate
    end function pg_allocate

    function pg_free(memory, placement, error) bind(c)
      import
      type(c_ptr), value :: memory
      integer(c_int32_t), value :: placement
      type(pg_error), intent(out), optional :: error
      integer(c_int) :: pg_free
    end function pg_free

    function pg_copy_with_device(to, from, bytes, device, error) bind(c)
      import
      type(c_ptr), value :: to, from
      integer(c_size_t), value :: bytes
      integer(c_int32_t), value :: device
      type(pg_error), intent(out), optional :: error
      integer(c_int) :: pg_copy_with_device
    end function pg_copy_with_device

    function pg_block_strides(side, fields) bind(c)
      import
      integer(c_int32_t), value :: side, fields
      type(pg_strides) :: pg_block_strides
    end function pg_block_strides

    subroutine pg_kick_init(kick, size) bind(c)
      import
      type(pg_kick), intent(out) :: kick
      integer(c_size_t), value :: size
    end subroutine pg_kick_init

    function pg_kick_plan_create(plan, precision, cells, options, error) bind(c)
      import
      type(c_ptr), intent(out) :: plan
      integer(c_int32_t), value :: precision, cells
      type(pg_options), intent(in), optional :: options
      type(pg_error), intent(out), optional :: error
      integer(c_int) :: pg_kick_plan_create
    end function pg_kick_plan_create

    function pg_kick_plan_submit(plan, kick, error) bind(c)
      import
      type(c_ptr), value :: plan
      type(pg_kick), intent(in) :: kick
      type(pg_error), intent(out), optional :: error
      integer(c_int) :: pg_kick_plan_submit
    end function pg_kick_plan_submit

    function pg_kick_plan_wait(plan, kernel_seconds, error) bind(c)
      import
      type(c_ptr), value :: plan
      real(c_double), intent(out), optional :: kernel_seconds
      type(pg_error), intent(out), optional :: error
      integer(c_int) :: pg_kick_plan_wait
    end function pg_kick_plan_wait

    subroutine pg_kick_plan_destroy(plan) bind(c)
      import
      type(c_ptr), value :: plan
    end subroutine pg_kick_plan_destroy

    function pg_sampler_create(sampler, config, options, solved, beyond_open_faces, error) bind(c)
      import
      type(c_ptr), intent(out) :: sampler
      type(pg_hierarchy_config), intent(in) :: config
      type(pg_options), intent(in), optional :: options
      type(pg_hierarchy_fields), intent(in) :: solved
      integer(c_int32_t), value :: beyond_open_faces
      type(pg_error), intent(out), optional :: error
      integer(c_int) :: pg_sampler_create
    end function pg_sampler_create

    function pg_sampler_sample(sampler, points, positions, potential, acceleration, tides, error) &
      bind(c)
      import
      type(c_ptr), value :: sampler
      integer(c_size_t), value :: points
      real(c_double), intent(in) :: positions(3, *)
      real(c_double), intent(out), optional :: potential(*), acceleration(3, *), tides(6, *)
      type(pg_error), intent(out), optional :: error
      integer(c_int) :: pg_sampler_sample
    end function pg_sampler_sample

    subroutine pg_sampler_destroy(sampler) bind(c)
      import
      type(c_ptr), value :: sampler
    end subroutine pg_sampler_destroy

    function pg_tidal_tensor(box_tides, config, options, solved, error) bind(c)
      import
      type(pg_output_field), intent(in) :: box_tides(*)
      type(pg_hierarchy_config), intent(in) :: config
      type(pg_options), intent(in), optional :: options
      type(pg_hierarchy_fields), intent(in) :: solved
      type(pg_error), intent(out), optional :: error
      integer(c_int) :: pg_tidal_tensor
    end function pg_tidal_tensor

    function pg_add_softened(box_density, config, options, fields, deepest_level, error) bind(c)
      import
      type(pg_output_field), intent(in) :: box_density(*)
      type(pg_hierarchy_config), intent(in) :: config
      type(pg_options), intent(in), optional :: options
      type(pg_hierarchy_fields), intent(in) :: fields
      integer(c_size_t), value :: deepest_level
      type(pg_error), intent(out), optional :: error
      integer(c_int) :: pg_add_softened
    end function pg_add_softened

    function pg_own_potential(potential, config, options, fields, error) bind(c)
      import
      real(c_double), intent(out) :: potential(*)
      type(pg_hierarchy_config), intent(in) :: config
      type(pg_options), intent(in), optional :: options
      type(pg_hierarchy_fields), intent(in) :: fields
      type(pg_error), intent(out), optional :: error
      integer(c_int) :: pg_own_potential
    end function pg_own_potential

    function pg_potential_energy(energy, bodies, mass, position, width, gravitational_constant, &
                                 options, error) bind(c)
      import
      real(c_double), intent(out) :: energy
      integer(c_size_t), value :: bodies
      real(c_double), intent(in) :: mass(*), position(3, *)
      real(c_double), intent(in), optional :: width(3, *)
      real(c_double), value :: gravitational_constant
      type(pg_options), intent(in), optional :: options
      type(pg_error), intent(out), optional :: error
      integer(c_int) :: pg_potential_energy
    end function pg_potential_energy

    subroutine pg_mpi_options_init(options, size) bind(c)
      import
      type(pg_mpi_options), intent(out) :: options
      integer(c_size_t), value :: size
    end subroutine pg_mpi_options_init

    function pg_plan_create_distributed_f(plan, communicator, own, options, mpi_options, error) &
      bind(c)
      import
      type(c_ptr), intent(out) :: plan
      integer(c_int), value :: communicator
      type(pg_hierarchy_config), intent(in) :: own
      type(pg_options), intent(in), optional :: options
      type(pg_mpi_options), intent(in), optional :: mpi_options
      type(pg_error), intent(out), optional :: error
      integer(c_int) :: pg_plan_create_distributed_f
    end function pg_plan_create_distributed_f
  end interface

contains

  function pg_message(error) result(message)
    type(pg_error), intent(in) :: error
    character(len=:), allocatable :: message
    message = transfer(error%message, repeat(" ", size(error%message)))
    message = message(:index(message, c_null_char) - 1)
  end function pg_message
end module poisson_gravity_calls
