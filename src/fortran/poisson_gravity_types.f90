! The constants and structs of poisson_gravity.h, which explains them. Types have their defaults.
module poisson_gravity_types
  use, intrinsic :: iso_c_binding
  implicit none (type, external)
  public

  integer(c_int), parameter :: PG_SUCCESS = 0, PG_INVALID_ARGUMENT = 1, PG_UNAVAILABLE = 2, &
                               PG_OUT_OF_MEMORY = 3, PG_RUNTIME_FAILURE = 4, PG_NOT_CONVERGED = 5
  integer(c_int32_t), parameter :: PG_DEFAULT = -1
  integer(c_int32_t), parameter :: PG_SINGLE = 4, PG_DOUBLE = 8
  integer(c_int32_t), parameter :: PG_CPU = 0, PG_GPU = 1
  integer(c_int32_t), parameter :: PG_SOR = 0, PG_MG = 1, PG_DIRECT = 2, PG_COMPOSITE = 3
  integer(c_int32_t), parameter :: PG_CQUAD = 4, PG_QUAD = 5
  integer(c_int32_t), parameter :: PG_HOST_MEMORY = 0, PG_DEVICE_MEMORY = 1
  integer(c_int32_t), parameter :: PG_KERNEL_AUTOMATIC = 0, PG_KERNEL_SHARED = 1, &
                                   PG_KERNEL_REGISTERS = 2, PG_KERNEL_GLOBAL = 3
  ! Fortran cannot tell C's PG_KICK from the type pg_kick.
  integer(c_int32_t), parameter :: PG_SOLVE = 0, PG_KICK_ONLY = 1, PG_SOLVE_AND_KICK = 2
  integer(c_int32_t), parameter :: PG_CONVERGED = 0, PG_ITERATION_LIMIT = 1, PG_NOT_FINITE = 2, &
                                   PG_DIVERGED = 3, PG_BAD_PARTICLE = 4, PG_IMPRECISE = 5
  integer(c_int32_t), parameter :: PG_FACE_PERIODIC = 0, PG_FACE_OUTFLOW = 1, &
                                   PG_FACE_REFLECTING = 2, PG_FACE_DIODE = 3, PG_FACE_VACUUM = 4
  integer(c_int32_t), parameter :: PG_GRAVITY_FACE_PERIODIC = 0, PG_GRAVITY_FACE_MIRROR = 1, &
                                   PG_GRAVITY_FACE_DIRICHLET = 2, PG_GRAVITY_FACE_OPEN = 3
  integer(c_int32_t), parameter :: PG_NGP = 0, PG_CIC = 1, PG_TSC = 2
  integer(c_int32_t), parameter :: PG_POLISHED = 0, PG_AMREX = 1
  integer(c_int32_t), parameter :: PG_PAGEABLE = 0, PG_PINNED = 1, PG_ON_DEVICE = 2
  integer(c_int32_t), parameter :: PG_SPLIT_KICK = 0, PG_UNSPLIT_KICK = 1, PG_WAVE_KICK = 2, &
                                   PG_HYBRID_KICK = 3

  ! As the composite solve's tolerance: stop once the force is as good as the mesh allows.
  real(c_double), parameter :: PG_MESH_TOLERANCE = 1e30_c_double

  ! ieee_value is no constant expression.
  real(c_double), parameter, private :: minus_infinity = transfer(-2_c_int64_t**52, 1.0_c_double)

  type, bind(c) :: pg_error
    character(kind=c_char) :: message(512) = c_null_char
  end type pg_error

  type, bind(c) :: pg_strides
    integer(c_ptrdiff_t) :: x = 0, y = 0, z = 0, component = 0, patch = 0
  end type pg_strides

  type, bind(c) :: pg_input_field
    type(c_ptr) :: values = c_null_ptr
    type(pg_strides) :: strides = pg_strides()
  end type pg_input_field

  type, bind(c) :: pg_output_field
    type(c_ptr) :: values = c_null_ptr
    type(pg_strides) :: strides = pg_strides()
  end type pg_output_field

  type, bind(c) :: pg_box
    integer(c_int64_t) :: first(3) = 0, end(3) = 0
  end type pg_box

  type, bind(c) :: pg_options
    integer(c_size_t) :: struct_size = 128
    integer(c_int32_t) :: backend = PG_CPU, scheme = PG_DEFAULT, interpolation = PG_CQUAD
    integer(c_int32_t) :: gradient_points = 3, memory = PG_HOST_MEMORY, device = 0
    integer(c_int32_t) :: kernel = PG_KERNEL_AUTOMATIC, profile = 0
    type(c_ptr) :: stream = c_null_ptr
    integer(c_int32_t) :: threads = PG_DEFAULT, streams = PG_DEFAULT
    integer(c_int64_t) :: chunk_patches = PG_DEFAULT, device_memory_limit = PG_DEFAULT
    real(c_double) :: sor_omega = PG_DEFAULT
    integer(c_int32_t) :: sor_min_iterations = PG_DEFAULT, sor_max_iterations = PG_DEFAULT
    real(c_double) :: mg_tolerance = PG_DEFAULT
    integer(c_int32_t) :: mg_pre_smoothing = PG_DEFAULT, mg_post_smoothing = PG_DEFAULT
    integer(c_int32_t) :: mg_max_cycles = PG_DEFAULT, reserved = 0
    real(c_double) :: composite_tolerance = PG_DEFAULT
    integer(c_int32_t) :: composite_max_cycles = PG_DEFAULT, reserved_too = 0
  end type pg_options

  type, bind(c) :: pg_mpi_options
    integer(c_size_t) :: struct_size = 16
    integer(c_int32_t) :: cuda_aware = PG_DEFAULT, reserved = 0
  end type pg_mpi_options

  type, bind(c) :: pg_batch_config
    integer(c_size_t) :: struct_size = 40, max_patches = 0
    integer(c_int32_t) :: precision = PG_SINGLE, operation = PG_SOLVE
    integer(c_int32_t) :: cells = 8, pot_ghost = 5, gra_ghost = 1, reserved = 0
  end type pg_batch_config

  type, bind(c) :: pg_batch
    integer(c_size_t) :: struct_size = 88, patches = 0
    real(c_double) :: cell_size = 1, poisson_coefficient = 1, time_step = 0
    type(c_ptr) :: density = c_null_ptr, coarse_potential = c_null_ptr, potential = c_null_ptr
    type(c_ptr) :: fluid = c_null_ptr, iterations = c_null_ptr, status = c_null_ptr
  end type pg_batch

  type, bind(c) :: pg_hierarchy_config
    integer(c_size_t) :: struct_size = 224, levels = 0
    type(c_ptr) :: level_patches = c_null_ptr, corners = c_null_ptr
    real(c_double) :: root_cell_size = 1
    integer(c_int32_t) :: root_cells(3) = 0, gas_faces(6) = PG_DEFAULT, reserved = 0
    integer(c_int32_t) :: precision = PG_SINGLE, deposit = PG_CIC
    integer(c_size_t) :: max_particles = 0
    real(c_double) :: self_cell_weight = 2.837297479_c_double, limiter = 2
    integer(c_int32_t) :: gravity_faces(6) = PG_DEFAULT, patch_size = 8, source_as_in_gamer = 0
    type(c_ptr) :: boxes = c_null_ptr, ratios = c_null_ptr
    integer(c_size_t) :: ratio_count = 0
    real(c_double) :: root_cell_widths(3) = PG_DEFAULT, origin(3) = 0
    integer(c_int32_t) :: discretisation = PG_POLISHED, reserved_too = 0
  end type pg_hierarchy_config

  type, bind(c) :: pg_hierarchy_fields
    integer(c_size_t) :: struct_size = 504
    type(c_ptr) :: density = c_null_ptr, potential = c_null_ptr, acceleration = c_null_ptr
    type(c_ptr) :: iterations = c_null_ptr, status = c_null_ptr
    real(c_double) :: gravitational_constant = 1, background_density = 0
    real(c_double) :: density_floor = minus_infinity
    type(c_ptr) :: scale_factors = c_null_ptr
    integer(c_size_t) :: particles = 0
    type(c_ptr) :: particle_mass = c_null_ptr, particle_position(3) = c_null_ptr
    type(c_ptr) :: face_potential(6) = c_null_ptr, open_face_potential(6) = c_null_ptr
    type(c_ptr) :: particle_potential = c_null_ptr, particle_acceleration = c_null_ptr
    integer(c_size_t) :: first_level = 0, last_level = 31
    type(c_ptr) :: earlier_potential = c_null_ptr
    real(c_double) :: earlier_weight = 0
    integer(c_int32_t) :: warm_start = 0, potential_ghost = 0
    type(pg_strides) :: density_strides = pg_strides(), potential_strides = pg_strides()
    type(pg_strides) :: acceleration_strides = pg_strides()
    type(c_ptr) :: state = c_null_ptr
    real(c_double) :: tolerance = PG_DEFAULT, absolute_tolerance = 0
    integer(c_int32_t) :: plain_source = 0, evaluate_only = 0, average_face_gradients = 1
    integer(c_int32_t) :: reserved = 0
    type(c_ptr) :: box_density = c_null_ptr, box_potential = c_null_ptr
    type(c_ptr) :: box_acceleration = c_null_ptr, box_face_gradient(3) = c_null_ptr
    type(c_ptr) :: box_residual = c_null_ptr, box_earlier_potential = c_null_ptr
    type(c_ptr) :: box_wall_values = c_null_ptr
  end type pg_hierarchy_fields

  type, bind(c) :: pg_convergence
    integer(c_size_t) :: struct_size = 1088
    integer(c_int32_t) :: status = PG_CONVERGED, cycles = 0
    real(c_double) :: residual = 0
    integer(c_size_t) :: level = 0, patch = 0, particle = 0
    real(c_double) :: residual_by_cycle(128) = 0
    integer(c_int32_t) :: rank = 0, reserved = 0
    real(c_double) :: absolute_residual = 0
  end type pg_convergence

  type, bind(c) :: pg_messages
    integer(c_size_t) :: count = 0, bytes = 0, collectives = 0
  end type pg_messages

  type, bind(c) :: pg_communication
    integer(c_size_t) :: struct_size = 64
    type(pg_messages) :: solve = pg_messages(), cycle = pg_messages()
    integer(c_int32_t) :: through_nccl = 0, reserved = 0
  end type pg_communication

  type, bind(c) :: pg_plan_info
    integer(c_size_t) :: struct_size = 96
    character(kind=c_char) :: kernel(32) = c_null_char
    integer(c_int32_t) :: threads = 0, streams = 0
    integer(c_size_t) :: chunk_patches = 0, device_bytes = 0
    real(c_double) :: upload_seconds = 0, kernel_seconds = 0, download_seconds = 0
    real(c_double) :: elapsed_seconds = 0
  end type pg_plan_info

  type, bind(c) :: pg_kick_gravity
    type(pg_input_field) :: potential = pg_input_field(), acceleration = pg_input_field()
    type(pg_input_field) :: external_potential = pg_input_field()
    type(pg_input_field) :: external_acceleration = pg_input_field()
  end type pg_kick_gravity

  type, bind(c) :: pg_kick
    integer(c_size_t) :: struct_size = 976, patches = 0
    integer(c_int32_t) :: kind = PG_SPLIT_KICK, reserved = 0
    real(c_double) :: time_step = 0, cell_size = 1
    type(pg_kick_gravity) :: gravity = pg_kick_gravity()
    type(pg_input_field) :: density = pg_input_field()
    type(pg_output_field) :: momentum = pg_output_field(), energy = pg_output_field()
    type(pg_kick_gravity) :: old_gravity = pg_kick_gravity()
    type(pg_input_field) :: old_density = pg_input_field(), old_momentum = pg_input_field()
    real(c_double) :: energy_floor = 0
    type(pg_input_field) :: magnetic_energy = pg_input_field()
    type(pg_input_field) :: keep_internal_energy = pg_input_field()
    type(pg_output_field) :: took_new_energy = pg_output_field()
    real(c_double) :: eta = 1, lambda = 0
    type(pg_output_field) :: real_part = pg_output_field(), imaginary_part = pg_output_field()
    type(pg_output_field) :: phase = pg_output_field()
  end type pg_kick
end module poisson_gravity_types
