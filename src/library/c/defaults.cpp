// The C structs' defaults, which are those of the C++ interface.
#include "src/library/c/structs.hpp"

using namespace poisson_gravity;
using detail::write_struct;

void pg_options_init(pg_options* options, size_t size) {
    const SolverOptions solver;
    const Execution execution;
    pg_options defaults{};
    defaults.backend = static_cast<int32_t>(execution.backend);
    defaults.memory = static_cast<int32_t>(execution.memory);
    defaults.device = execution.device;
    defaults.scheme = static_cast<int32_t>(solver.scheme);
    defaults.interpolation = static_cast<int32_t>(solver.interpolation);
    defaults.gradient_points = static_cast<int32_t>(solver.gradient);
    defaults.kernel = static_cast<int32_t>(solver.kernel);
    defaults.threads = defaults.streams = PG_DEFAULT;
    defaults.chunk_patches = defaults.device_memory_limit = PG_DEFAULT;
    defaults.sor_omega = defaults.mg_tolerance = PG_DEFAULT;
    defaults.sor_min_iterations = defaults.sor_max_iterations = PG_DEFAULT;
    defaults.mg_pre_smoothing = defaults.mg_post_smoothing = defaults.mg_max_cycles = PG_DEFAULT;
    defaults.composite_tolerance = defaults.composite_max_cycles = PG_DEFAULT;
    write_struct(options, size, defaults);
}

void pg_batch_config_init(pg_batch_config* config, size_t size) {
    const BatchConfig model;
    pg_batch_config defaults{};
    defaults.precision = PG_SINGLE;
    defaults.operation = static_cast<int32_t>(model.operation);
    defaults.cells = model.geometry.cells;
    defaults.pot_ghost = model.geometry.pot_ghost;
    defaults.gra_ghost = model.geometry.gra_ghost;
    write_struct(config, size, defaults);
}

void pg_batch_init(pg_batch* batch, size_t size) {
    const Batch<float> model;
    pg_batch defaults{};
    defaults.cell_size = model.cell_size;
    defaults.poisson_coefficient = model.poisson_coefficient;
    defaults.time_step = model.time_step;
    write_struct(batch, size, defaults);
}

void pg_hierarchy_config_init(pg_hierarchy_config* config, size_t size) {
    const Hierarchy hierarchy;
    const HierarchyConfig model;
    pg_hierarchy_config defaults{};
    defaults.root_cell_size = hierarchy.root_cell_size;
    std::ranges::fill(defaults.gas_faces, PG_DEFAULT);
    defaults.precision = PG_SINGLE;
    defaults.deposit = static_cast<int32_t>(model.deposit);
    defaults.discretisation = static_cast<int32_t>(model.discretisation);
    defaults.self_cell_weight = model.self_cell_weight;
    defaults.limiter = model.limiter;
    std::ranges::fill(defaults.gravity_faces, PG_DEFAULT);
    defaults.patch_size = hierarchy.patch_size;
    std::ranges::fill(defaults.root_cell_widths, PG_DEFAULT);
    write_struct(config, size, defaults);
}

void pg_hierarchy_fields_init(pg_hierarchy_fields* fields, size_t size) {
    const HierarchyFields<float> model;
    pg_hierarchy_fields defaults{};
    defaults.gravitational_constant = model.gravitational_constant;
    defaults.background_density = model.background_density;
    defaults.density_floor = model.density_floor;
    defaults.last_level = model.levels.last;
    defaults.tolerance = PG_DEFAULT;
    defaults.average_face_gradients = model.average_face_gradients;
    write_struct(fields, size, defaults);
}
