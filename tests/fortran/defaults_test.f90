! A type starts with the bytes that the C interface's init function gives it.
program defaults_test
  use checks
  implicit none (type, external)

  type(pg_options) :: options(2)
  type(pg_batch_config) :: batch_config(2)
  type(pg_batch) :: batch(2)
  type(pg_hierarchy_config) :: config(2)
  type(pg_hierarchy_fields) :: fields(2)
  type(pg_kick) :: kick(2)
  type(pg_convergence) :: convergence
  type(pg_communication) :: communication
  type(pg_plan_info) :: info

  config(2) = pg_hierarchy_config()  ! a constructor has the defaults too
  call pg_options_init(options(1), c_sizeof(options(1)))
  call expect(all(transfer(options(1), [0]) == transfer(options(2), [0])), "options")
  call pg_batch_config_init(batch_config(1), c_sizeof(batch_config(1)))
  call expect(all(transfer(batch_config(1), [0]) == transfer(batch_config(2), [0])), "batch_config")
  call pg_batch_init(batch(1), c_sizeof(batch(1)))
  call expect(all(transfer(batch(1), [0]) == transfer(batch(2), [0])), "batch")
  call pg_hierarchy_config_init(config(1), c_sizeof(config(1)))
  call expect(all(transfer(config(1), [0]) == transfer(config(2), [0])), "config")
  call pg_hierarchy_fields_init(fields(1), c_sizeof(fields(1)))
  call expect(all(transfer(fields(1), [0]) == transfer(fields(2), [0])), "fields")
  call pg_kick_init(kick(1), c_sizeof(kick(1)))
  call expect(all(transfer(kick(1), [0]) == transfer(kick(2), [0])), "kick")

  call expect(convergence%struct_size == c_sizeof(convergence), "pg_convergence")
  call expect(communication%struct_size == c_sizeof(communication), "pg_communication")
  call expect(info%struct_size == c_sizeof(info), "pg_plan_info")
end program defaults_test
