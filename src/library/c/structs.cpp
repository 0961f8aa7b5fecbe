#include "src/library/c/structs.hpp"

namespace poisson_gravity::detail {
namespace {

std::optional<std::size_t> size_unless_default(const char* name, std::int64_t value) {
    require(value >= PG_DEFAULT, name, " is ", value, "; allowed: a positive number or PG_DEFAULT");
    return unless_default(value);
}

SolverOptions to_solver(const pg_options& options) {
    return {.scheme = checked<Scheme>("scheme", options.scheme,
                                      {{PG_DEFAULT, Scheme::automatic},
                                       {PG_SOR, Scheme::sor},
                                       {PG_MG, Scheme::mg},
                                       {PG_DIRECT, Scheme::direct},
                                       {PG_COMPOSITE, Scheme::composite}}),
            .interpolation = checked<Interpolation>(
                "interpolation", options.interpolation,
                {{PG_CQUAD, Interpolation::cquad}, {PG_QUAD, Interpolation::quad}}),
            .gradient = checked<Gradient>("gradient_points", options.gradient_points,
                                          {{3, Gradient::three_point}, {5, Gradient::five_point}}),
            .kernel = checked<Kernel>("kernel", options.kernel,
                                      {{PG_KERNEL_AUTOMATIC, Kernel::automatic},
                                       {PG_KERNEL_SHARED, Kernel::shared},
                                       {PG_KERNEL_REGISTERS, Kernel::registers},
                                       {PG_KERNEL_GLOBAL, Kernel::global}}),
            .sor = {.omega = unless_default(options.sor_omega),
                    .min_iterations = unless_default(options.sor_min_iterations),
                    .max_iterations = unless_default(options.sor_max_iterations)},
            .multigrid = {.max_cycles = unless_default(options.mg_max_cycles),
                          .pre_smoothing = unless_default(options.mg_pre_smoothing),
                          .post_smoothing = unless_default(options.mg_post_smoothing),
                          .tolerance = unless_default(options.mg_tolerance)},
            .composite = {.tolerance = unless_default(options.composite_tolerance),
                          .max_cycles = unless_default(options.composite_max_cycles)}};
}

Execution to_execution(const pg_options& options) {
    return {.backend = checked<Backend>("backend", options.backend,
                                        {{PG_CPU, Backend::cpu}, {PG_GPU, Backend::gpu}}),
            .memory = checked<Memory>(
                "memory", options.memory,
                {{PG_HOST_MEMORY, Memory::host}, {PG_DEVICE_MEMORY, Memory::device}}),
            .threads = unless_default(options.threads),
            .device = options.device,
            .streams = unless_default(options.streams),
            .chunk_patches = size_unless_default("chunk_patches", options.chunk_patches),
            .device_memory_limit =
                size_unless_default("device_memory_limit", options.device_memory_limit),
            .stream = options.stream,
            .profile = options.profile != 0};
}

std::optional<GravityFaces> to_gravity_faces(const std::int32_t (&given)[6]) {
    GravityFaces faces{};
    if (std::ranges::count(given, PG_DEFAULT) == std::ssize(faces)) return std::nullopt;
    for (std::size_t face = 0; face < faces.size(); ++face)
        faces[face] = checked<GravityFace>("a gravity face", given[face],
                                           {{PG_GRAVITY_FACE_PERIODIC, GravityFace::periodic},
                                            {PG_GRAVITY_FACE_MIRROR, GravityFace::mirror},
                                            {PG_GRAVITY_FACE_DIRICHLET, GravityFace::dirichlet},
                                            {PG_GRAVITY_FACE_OPEN, GravityFace::open}});
    return faces;
}

template <class Config>
Config config_with(const pg_options* given) {
    Config config;
    if (given) {
        const pg_options options = complete(given, pg_options_init, "pg_options");
        config.solver = to_solver(options);
        config.execution = to_execution(options);
    }
    return config;
}

// The C array has the layout of Items.
template <class Item, class Given>
std::vector<std::vector<Item>> cut_into_levels(std::size_t count, const std::size_t* sizes,
                                               const char* sizes_name, const Given* items,
                                               const char* items_name) {
    std::vector<std::vector<Item>> levels(count);
    for (std::vector<Item>& level : levels) {
        level.resize(required(sizes++, sizes_name));
        if (level.empty()) continue;
        const std::size_t bytes = level.size() * sizeof(Item);
        std::memcpy(level.data(), &required(items, items_name), bytes);
        items += bytes / sizeof(Given);
    }
    return levels;
}

}  // namespace

pg_batch_config completed(const pg_batch_config* config) {
    return complete(config, pg_batch_config_init, "pg_batch_config");
}
pg_batch completed(const pg_batch* batch) { return complete(batch, pg_batch_init, "pg_batch"); }
pg_hierarchy_config completed(const pg_hierarchy_config* config) {
    return complete(config, pg_hierarchy_config_init, "pg_hierarchy_config");
}
pg_hierarchy_fields completed(const pg_hierarchy_fields* fields) {
    return complete(fields, pg_hierarchy_fields_init, "pg_hierarchy_fields");
}

bool is_double(std::int32_t precision) {
    require(precision == PG_SINGLE || precision == PG_DOUBLE, "precision is ", precision,
            "; allowed: 4 or 8 bytes");
    return precision == PG_DOUBLE;
}

Placement to_placement(std::int32_t placement) {
    return checked<Placement>("placement", placement,
                              {{PG_PAGEABLE, Placement::pageable},
                               {PG_PINNED, Placement::pinned},
                               {PG_ON_DEVICE, Placement::device}});
}

BatchConfig to_batch_config(const pg_batch_config& config, const pg_options* options) {
    auto result = config_with<BatchConfig>(options);
    result.geometry = {config.cells, config.pot_ghost, config.gra_ghost};
    result.operation = checked<Operation>("operation", config.operation,
                                          {{PG_SOLVE, Operation::solve},
                                           {PG_KICK, Operation::kick},
                                           {PG_SOLVE_AND_KICK, Operation::solve_and_kick}});
    result.max_patches = config.max_patches;
    return result;
}

std::vector<std::vector<Corner>> to_levels(std::size_t count, const std::size_t* level_patches,
                                           const std::int64_t* corners) {
    return cut_into_levels<Corner>(count, level_patches, "level_patches", corners, "corners");
}

std::vector<std::vector<Box>> to_levels(std::size_t count, const std::size_t* level_boxes,
                                        const pg_box* boxes) {
    static_assert(sizeof(pg_box) == sizeof(Box) && offsetof(pg_box, end) == offsetof(Box, end));
    return cut_into_levels<Box>(count, level_boxes, "level_boxes", boxes, "boxes");
}

Execution to_execution(const pg_options* options) {
    return config_with<BatchConfig>(options).execution;
}

KickConfig to_kick_config(std::int32_t cells, const pg_options* options) {
    const auto shared = config_with<BatchConfig>(options);
    return {cells, shared.solver.gradient, shared.execution};
}

Hierarchy to_hierarchy(const pg_hierarchy_config& config) {
    Hierarchy hierarchy;
    std::copy_n(config.root_cells, hierarchy.root_cells.size(), hierarchy.root_cells.begin());
    hierarchy.root_cell_size = config.root_cell_size;
    hierarchy.patch_size = config.patch_size;
    for (std::size_t face = 0; face < hierarchy.gas_faces.size(); ++face)
        hierarchy.gas_faces[face] = checked<Boundary>("a face", config.gas_faces[face],
                                                      {{PG_DEFAULT, Boundary::automatic},
                                                       {PG_FACE_PERIODIC, Boundary::periodic},
                                                       {PG_FACE_OUTFLOW, Boundary::outflow},
                                                       {PG_FACE_REFLECTING, Boundary::reflecting},
                                                       {PG_FACE_DIODE, Boundary::diode},
                                                       {PG_FACE_VACUUM, Boundary::vacuum}});
    hierarchy.gravity_faces = to_gravity_faces(config.gravity_faces);
    if (std::ranges::count(config.root_cell_widths, PG_DEFAULT) < 3)
        hierarchy.root_cell_widths = std::to_array(config.root_cell_widths);
    hierarchy.origin = std::to_array(config.origin);
    require_within("ratio_count", config.ratio_count, std::size_t{0}, max_levels);
    if (config.ratio_count > 0)
        hierarchy.ratios.assign(&required(config.ratios, "ratios"),
                                config.ratios + config.ratio_count);

    const std::size_t* sizes = &required(config.level_patches, "level_patches");
    require(config.corners == nullptr || config.boxes == nullptr,
            "the config has both corners and boxes; allowed: either");
    if (config.boxes != nullptr)
        hierarchy.boxes = to_levels(config.levels, sizes, config.boxes);
    else
        hierarchy.levels = to_levels(config.levels, sizes, config.corners);
    return hierarchy;
}

HierarchyConfig to_hierarchy_config(const pg_hierarchy_config& config, const pg_options* options) {
    auto result = config_with<HierarchyConfig>(options);
    result.self_cell_weight = config.self_cell_weight;
    result.limiter = config.limiter;
    result.source_as_in_gamer = config.source_as_in_gamer != 0;
    result.max_particles = config.max_particles;
    result.deposit =
        checked<Deposit>("deposit", config.deposit,
                         {{PG_NGP, Deposit::ngp}, {PG_CIC, Deposit::cic}, {PG_TSC, Deposit::tsc}});
    result.discretisation = checked<Discretisation>(
        "discretisation", config.discretisation,
        {{PG_POLISHED, Discretisation::polished}, {PG_AMREX, Discretisation::amrex}});
    return result;
}

}  // namespace poisson_gravity::detail
