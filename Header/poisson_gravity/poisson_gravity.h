/* The C interface, for C99 and Fortran. It mirrors the C++ one: make a plan, submit, wait.
 *
 * Fill each struct with its pg_*_init function, passing its sizeof, then set what differs from the
 * defaults. Structs only ever grow at the end, and members that a caller's version lacks take their
 * defaults.
 */
#ifndef POISSON_GRAVITY_H
#define POISSON_GRAVITY_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum pg_status {
    PG_SUCCESS = 0,
    PG_INVALID_ARGUMENT = 1, /* the caller's settings or data */
    PG_UNAVAILABLE = 2,      /* no such GPU, no driver, or a build without CUDA */
    PG_OUT_OF_MEMORY = 3,
    PG_RUNTIME_FAILURE = 4, /* a CUDA call or a transform failed */
    PG_NOT_CONVERGED = 5    /* a solve reached its limit of cycles or iterations, or diverged */
} pg_status;

/* Receives one NUL-terminated line, which is empty after a success. Any pg_error* may be NULL. */
typedef struct pg_error {
    char message[512];
} pg_error;

enum { PG_DEFAULT = -1 };

/* As the composite solve's tolerance: stop once the force is as good as the mesh allows. */
static const double PG_MESH_TOLERANCE = 1e30;
enum { PG_SINGLE = 4, PG_DOUBLE = 8 }; /* the bytes of a value, so sizeof(real) serves too */
enum { PG_CPU = 0, PG_GPU = 1 };
enum { PG_SOR = 0, PG_MG = 1, PG_DIRECT = 2, PG_COMPOSITE = 3 };
enum { PG_CQUAD = 4, PG_QUAD = 5 };
enum { PG_HOST_MEMORY = 0, PG_DEVICE_MEMORY = 1 };
enum {
    PG_KERNEL_AUTOMATIC = 0,
    PG_KERNEL_SHARED = 1,
    PG_KERNEL_REGISTERS = 2,
    PG_KERNEL_GLOBAL = 3
};
enum { PG_SOLVE = 0, PG_KICK = 1, PG_SOLVE_AND_KICK = 2 };
enum { PG_CONVERGED = 0, PG_ITERATION_LIMIT = 1, PG_NOT_FINITE = 2, PG_IMPRECISE = 5 };
enum { PG_FACE_PERIODIC = 0, PG_FACE_OUTFLOW = 1, PG_FACE_REFLECTING = 2, PG_FACE_DIODE = 3 };
enum { PG_FACE_VACUUM = 4 }; /* no gas lies beyond */
enum {
    PG_GRAVITY_FACE_PERIODIC = 0,
    PG_GRAVITY_FACE_MIRROR = 1,
    PG_GRAVITY_FACE_DIRICHLET = 2,
    PG_GRAVITY_FACE_OPEN = 3
};
enum { PG_DIVERGED = 3, PG_BAD_PARTICLE = 4 }; /* how else a composite solve may end */
enum { PG_NGP = 0, PG_CIC = 1, PG_TSC = 2 };
enum { PG_POLISHED = 0, PG_AMREX = 1 }; /* how the composite solve treats the edges of levels */
enum { PG_PAGEABLE = 0, PG_PINNED = 1, PG_ON_DEVICE = 2 };

/* Where a field's cells lie, as distances in values, none of them negative. The field's pointer is
 * that of the first patch's first own cell, so ghost cells may lie before it. All zero means
 * packed: [patches][components][z][y][x]. */
typedef struct pg_strides {
    ptrdiff_t x, y, z;
    ptrdiff_t component; /* of a vector */
    ptrdiff_t patch;
} pg_strides;

/* A field of a kick's patches, or of one box. `values` points to the first own cell, or is NULL if
 * the field is absent. Fields may interleave, but an output shares no value with another field. */
typedef struct pg_input_field {
    const void* values;
    pg_strides strides;
} pg_input_field;

typedef struct pg_output_field {
    void* values;
    pg_strides strides;
} pg_output_field;

/* The cells from `first` up to, and without, `end`: x, y, z, in cells of the box's own level and
 * from 0 at the domain's low corner. */
typedef struct pg_box {
    int64_t first[3];
    int64_t end[3];
} pg_box;

/* How and where a plan solves; options.hpp gives the ranges. The default is named first. */
typedef struct pg_options {
    size_t struct_size;
    int32_t backend;         /* PG_CPU, PG_GPU */
    int32_t scheme;          /* PG_DEFAULT: PG_COMPOSITE for a hierarchy, PG_DIRECT for a batch */
    int32_t interpolation;   /* PG_CQUAD, PG_QUAD */
    int32_t gradient_points; /* 3, 5 */
    int32_t memory;          /* PG_HOST_MEMORY, PG_DEVICE_MEMORY: where the caller's arrays live */
    int32_t device;          /* 0 */
    int32_t kernel;          /* PG_KERNEL_AUTOMATIC */
    int32_t profile;         /* 0; otherwise the GPU's phases are timed for pg_plan_get_info */
    void* stream;            /* NULL, or the caller's cudaStream_t; see Execution::stream */

    /* These start as PG_DEFAULT, which lets the library choose. */
    int32_t threads;
    int32_t streams;
    int64_t chunk_patches;
    int64_t device_memory_limit; /* bytes */
    double sor_omega;
    int32_t sor_min_iterations;
    int32_t sor_max_iterations;
    double mg_tolerance;
    int32_t mg_pre_smoothing;
    int32_t mg_post_smoothing;
    int32_t mg_max_cycles;
    int32_t reserved;
    double composite_tolerance;
    int32_t composite_max_cycles;
    int32_t reserved_too;
} pg_options;

typedef struct pg_batch_config {
    size_t struct_size;
    size_t max_patches; /* of one batch; must be set */
    int32_t precision;  /* PG_SINGLE, PG_DOUBLE */
    int32_t operation;  /* PG_SOLVE, PG_KICK, PG_SOLVE_AND_KICK */
    int32_t cells;      /* 8, 16, 32 */
    int32_t pot_ghost;  /* 5; 1 to 5 */
    int32_t gra_ghost;  /* 1; 0 to 2 */
    int32_t reserved;
} pg_batch_config;

/* The void pointers point to the plan's precision. Arrays have the axis order patch, z, y, x, and
 * stay alive and untouched until pg_plan_wait returns. One that is written may overlap no other. */
typedef struct pg_batch {
    size_t struct_size;
    size_t patches;
    double cell_size;             /* 1 */
    double poisson_coefficient;   /* 1; 4 pi G */
    double time_step;             /* 0 */
    const void* density;          /* [patches][density_side^3] */
    const void* coarse_potential; /* [patches][coarse_side^3] */
    void* potential;              /* [patches][output_side^3]; a kick alone reads it */
    void* fluid;                  /* [patches][5][cells^3], for a kick */
    int32_t* iterations;          /* [patches], optional */
    int32_t* status;              /* [patches]: PG_CONVERGED and so on; see pg_plan_wait */
} pg_batch;

/* A mesh of patches or of boxes, by the rules of Hierarchy in hierarchy.hpp. A plan copies what it
 * needs, so the arrays may go once it is made. */
typedef struct pg_hierarchy_config {
    size_t struct_size;
    size_t levels;
    const size_t* level_patches; /* [levels], root first: how many patches or boxes */
    const int64_t* corners;      /* [patches][3]: x, y, z of the first cell, in its level's cells */
    double root_cell_size;       /* 1 */
    int32_t root_cells[3];       /* x, y, z */
    int32_t gas_faces[6];        /* PG_DEFAULT follows gravity, or PG_FACE_OUTFLOW... */
    int32_t reserved;
    int32_t precision;          /* PG_SINGLE, PG_DOUBLE */
    int32_t deposit;            /* PG_CIC, PG_NGP, PG_TSC */
    size_t max_particles;       /* 0 */
    double self_cell_weight;    /* 2.837297479 */
    double limiter;             /* 2 */
    int32_t gravity_faces[6];   /* must be set, at -x, +x ... +z: PG_GRAVITY_FACE_OPEN and so on */
    int32_t patch_size;         /* P: 8, 16, 32 */
    int32_t source_as_in_gamer; /* 0; see HierarchyConfig in hierarchy.hpp */

    /* Only PG_COMPOSITE takes boxes, ratios above 2 and unequal widths. */
    const pg_box* boxes;        /* NULL, or in place of corners: level by level, root first */
    const int32_t* ratios;      /* [ratio_count], from each level to the next: 2, 4, 8 */
    size_t ratio_count;         /* 0; ratios left out are 2, and regrids may use further ones */
    double root_cell_widths[3]; /* all PG_DEFAULT, or x, y, z in place of root_cell_size */
    double origin[3];           /* 0; the domain's low corner, for the particles' positions */

    int32_t discretisation; /* PG_POLISHED, or PG_AMREX for the answers of AMReX's MLMG */
    int32_t reserved_too;
} pg_hierarchy_config;

/* What a solve keeps for later ranges of levels and warm starts. Hold one for each field that you
 * solve. */
typedef struct pg_field_state pg_field_state;

typedef struct pg_hierarchy_fields {
    size_t struct_size;
    const void* density;           /* [patches][P^3] */
    void* potential;               /* [patches][P^3] */
    void* acceleration;            /* [patches][3][P^3], optional */
    int32_t* iterations;           /* [patches], optional */
    int32_t* status;               /* [patches]; see pg_plan_wait */
    double gravitational_constant; /* 1 */
    double background_density;     /* 0; with periodic gravity, 0 stands for the mean density */
    double density_floor;          /* minus infinity */
    const double* scale_factors;   /* [levels] in host memory; NULL means 1 */
    size_t particles;
    const double* particle_mass;
    const double* particle_position[3]; /* x, y, z */

    /* These two are optional, and for PG_COMPOSITE alone. A face has a value for each root cell on
     * it: [z][y] on those of x, [z][x] on those of y, and [y][x]. */
    const void* face_potential[6]; /* read on dirichlet faces; NULL means 0 */
    void* open_face_potential[6];  /* written on open faces */

    void* particle_potential;    /* [particles], optional */
    void* particle_acceleration; /* [particles][3]; needs acceleration too */

    /* The levels to solve; hierarchy.hpp explains these and the rest. */
    size_t first_level;            /* 0 */
    size_t last_level;             /* the finest; it counts as all leaves */
    const void* earlier_potential; /* NULL, or blended into that of level first_level - 1 */
    double earlier_weight;         /* 0 */
    int32_t warm_start;            /* 0; otherwise PG_COMPOSITE starts from the potential */
    int32_t potential_ghost;       /* 0; up to 4 layers to fill around each patch */
    pg_strides density_strides;
    pg_strides potential_strides;
    pg_strides acceleration_strides;
    pg_field_state* state; /* NULL; a solve with the root fills it, and later ones read it */

    /* The rest is for PG_COMPOSITE alone. */
    double tolerance;               /* PG_DEFAULT, or in place of composite_tolerance */
    double absolute_tolerance;      /* 0; a solve also ends once no leaf's residual exceeds it */
    int32_t plain_source;           /* 0; otherwise laplacian(potential) = density */
    int32_t evaluate_only;          /* 0; otherwise the potential is an input, and is not solved */
    int32_t average_face_gradients; /* 1; with 0, a face under finer ones has its own difference */
    int32_t reserved;

    /* Each is NULL or has a view for each box or patch, in the mesh's order; box.hpp explains the
     * fields. They take the place of density, potential, acceleration and earlier_potential above.
     * The lists lie in host memory, and may go once the submission returns. No strides.patch is
     * read. */
    const pg_input_field* box_density;
    const pg_output_field* box_potential;
    const pg_output_field* box_acceleration; /* three components; it and the rest are optional */
    const pg_output_field* box_face_gradient[3]; /* x, y, z; one longer along its own axis */
    const pg_output_field* box_residual;
    const pg_input_field* box_earlier_potential;
    const pg_input_field* box_wall_values; /* its ghost cells hold the dirichlet faces' potential */
} pg_hierarchy_fields;

/* How a composite solve ended. */
typedef struct pg_convergence {
    size_t struct_size;
    int32_t status; /* as a patch's, or PG_DIVERGED or PG_BAD_PARTICLE */
    int32_t cycles;
    double residual;               /* the largest of any leaf, over the largest source */
    size_t level;                  /* where it is furthest from converging, or not finite */
    size_t patch;                  /* or box, counted from 0 on that level */
    size_t particle;               /* the first bad one */
    double residual_by_cycle[128]; /* before the first cycle and after each; then zeros */
    int32_t rank; /* that has this particle, or else this patch, and numbers it so */
    int32_t reserved;
    double absolute_residual; /* the largest of any leaf */
} pg_convergence;

/* What one rank of a distributed plan has sent to the others. */
typedef struct pg_messages {
    size_t count;
    size_t bytes;
    size_t collectives; /* reductions and gathers among all ranks, besides */
} pg_messages;

typedef struct pg_communication {
    size_t struct_size;
    pg_messages solve;
    pg_messages cycle;    /* the last of a composite solve's */
    int32_t through_nccl; /* 1 if NCCL carried the messages, and 0 if MPI did */
    int32_t reserved;
} pg_communication;

/* What a plan chose and, with the profile option, the seconds of its latest finished submission. */
typedef struct pg_plan_info {
    size_t struct_size;
    char kernel[32];
    int32_t threads;
    int32_t streams;
    size_t chunk_patches;
    size_t device_bytes;
    double upload_seconds;
    double kernel_seconds;
    double download_seconds;
    double elapsed_seconds;
} pg_plan_info;

/* One thread uses a plan at a time; separate plans are independent. */
typedef struct pg_plan pg_plan;

void pg_options_init(pg_options* options, size_t size);
void pg_batch_config_init(pg_batch_config* config, size_t size);
void pg_batch_init(pg_batch* batch, size_t size);
void pg_hierarchy_config_init(pg_hierarchy_config* config, size_t size);
void pg_hierarchy_fields_init(pg_hierarchy_fields* fields, size_t size);

/* NULL options take the defaults. After a failure, *plan is NULL. */
pg_status pg_plan_create_batch(pg_plan** plan, const pg_batch_config* config,
                               const pg_options* options, pg_error* error);
pg_status pg_plan_create_hierarchy(pg_plan** plan, const pg_hierarchy_config* config,
                                   const pg_options* options, pg_error* error);
/* A regrid replaces all levels from `first_level` on by `levels` others. The arrays are as in
 * pg_hierarchy_config, for those levels alone. After a failure, the plan keeps its mesh. */
pg_status pg_plan_regrid(pg_plan* plan, size_t first_level, size_t levels,
                         const size_t* level_patches, const int64_t* corners, pg_error* error);
pg_status pg_plan_regrid_boxes(pg_plan* plan, size_t first_level, size_t levels,
                               const size_t* level_boxes, const pg_box* boxes, pg_error* error);
pg_status pg_plan_submit_batch(pg_plan* plan, const pg_batch* batch, pg_error* error);
pg_status pg_plan_submit_hierarchy(pg_plan* plan, const pg_hierarchy_fields* fields,
                                   pg_error* error);
/* On either backend, it fails if any solve since the last wait has failed, but for those that were
 * given a status array. The plan stays usable. A regrid begins with it. */
pg_status pg_plan_wait(pg_plan* plan, pg_error* error);
/* `size` is the caller's sizeof(pg_plan_info). */
pg_status pg_plan_get_info(const pg_plan* plan, pg_plan_info* info, size_t size, pg_error* error);
/* Of a composite plan's latest finished submission. `size` is the caller's sizeof. */
pg_status pg_plan_get_convergence(const pg_plan* plan, pg_convergence* convergence, size_t size,
                                  pg_error* error);
/* Of a hierarchy's latest submission; all zero unless the plan is distributed. */
pg_status pg_plan_get_communication(const pg_plan* plan, pg_communication* communication,
                                    size_t size, pg_error* error);
void pg_plan_destroy(pg_plan* plan); /* accepts NULL */

pg_status pg_field_state_create(pg_field_state** state, pg_error* error);
void pg_field_state_destroy(pg_field_state* state); /* accepts NULL */

/* The sides of the cubes in a batch's arrays. */
pg_status pg_batch_sides(const pg_batch_config* config, int32_t* density_side, int32_t* coarse_side,
                         int32_t* output_side, pg_error* error);

/* The most host memory that pg_plan_create_hierarchy would take with these arguments. */
pg_status pg_hierarchy_host_bytes(size_t* bytes, const pg_hierarchy_config* config,
                                  const pg_options* options, pg_error* error);

/* Writes a rank for each patch or box into `owners`. Every level is shared evenly, along a Hilbert
 * curve. */
pg_status pg_balance_patches(int32_t* owners, const pg_hierarchy_config* config, int32_t ranks,
                             pg_error* error);

/* Without a usable GPU, sets *count to 0 and returns PG_UNAVAILABLE with the reason. */
pg_status pg_device_count(int32_t* count, pg_error* error);
/* Makes this the thread's current device, as cudaSetDevice does. No other call changes or needs it.
 */
pg_status pg_use_device(int32_t device, pg_error* error);

/* Memory for callers that do not use the CUDA runtime: PG_PAGEABLE, PG_PINNED or PG_ON_DEVICE. */
pg_status pg_allocate(void** memory, size_t bytes, int32_t placement, int32_t device,
                      pg_error* error);
pg_status pg_free(void* memory, int32_t placement, pg_error* error);
/* Copies to, from or within a GPU, and returns when the bytes have arrived. */
pg_status pg_copy_with_device(void* to, const void* from, size_t bytes, int32_t device,
                              pg_error* error);

/* Kicks, as calls of their own; kick.hpp gives the formulas. */
enum { PG_SPLIT_KICK = 0, PG_UNSPLIT_KICK = 1, PG_WAVE_KICK = 2, PG_HYBRID_KICK = 3 };

/* At least one of these. For gas a potential needs one ghost layer, or two with five points. */
typedef struct pg_kick_gravity {
    pg_input_field potential;
    pg_input_field acceleration; /* gas takes it instead of the gradient of potential */
    pg_input_field external_potential;
    pg_input_field external_acceleration; /* for gas alone */
} pg_kick_gravity;

/* A kick ignores the members of the other kinds. */
typedef struct pg_kick {
    size_t struct_size;
    size_t patches;
    int32_t kind; /* PG_SPLIT_KICK and so on */
    int32_t reserved;
    double time_step; /* 0 */
    double cell_size; /* 1 */
    pg_kick_gravity gravity;

    /* Split and unsplit. */
    pg_input_field density;   /* hybrid too, unless lambda is 0 */
    pg_output_field momentum; /* x, y, z */
    pg_output_field energy;

    /* Unsplit. The last three are optional. */
    pg_kick_gravity old_gravity;
    pg_input_field old_density;
    pg_input_field old_momentum;
    double energy_floor; /* 0; minus infinity for none */
    pg_input_field magnetic_energy;
    pg_input_field keep_internal_energy; /* of uint8_t: where it is not 0 */
    pg_output_field took_new_energy;     /* of uint8_t: 0 if a cell kept it, and else 1 */

    /* Wave and hybrid. */
    double eta;    /* 1; m / hbar */
    double lambda; /* 0 */
    pg_output_field real_part;
    pg_output_field imaginary_part;
    pg_output_field phase; /* hybrid, instead of the two parts */
} pg_kick;

typedef struct pg_kick_plan pg_kick_plan;

/* Of blocks [patches][fields][side][side][side]. */
pg_strides pg_block_strides(int32_t side, int32_t fields);
void pg_kick_init(pg_kick* kick, size_t size);

/* `cells` is 8, 16 or 32. NULL options take the defaults. After a failure, *plan is NULL. */
pg_status pg_kick_plan_create(pg_kick_plan** plan, int32_t precision, int32_t cells,
                              const pg_options* options, pg_error* error);
pg_status pg_kick_plan_submit(pg_kick_plan* plan, const pg_kick* kick, pg_error* error);
/* It fails if a kick has written a value that is not finite. `kernel_seconds` may be NULL, and gets
 * 0 without the profile option and device arrays. */
pg_status pg_kick_plan_wait(pg_kick_plan* plan, double* kernel_seconds, pg_error* error);
void pg_kick_plan_destroy(pg_kick_plan* plan); /* accepts NULL */

/* The calls of analysis.hpp, which describes them. Each takes a whole mesh and host arrays, and
 * returns when it is done. NULL options take the defaults. */
typedef struct pg_sampler pg_sampler;

/* `solved` are the fields of a finished solve. After a failure, *sampler is NULL. */
pg_status pg_sampler_create(pg_sampler** sampler, const pg_hierarchy_config* config,
                            const pg_options* options, const pg_hierarchy_fields* solved,
                            int32_t beyond_open_faces, pg_error* error);
/* At positions [points][3]. The outputs are [points], [points][3] and [points][6], or NULL. */
pg_status pg_sampler_sample(const pg_sampler* sampler, size_t points, const double* positions,
                            double* potential, double* acceleration, double* tides,
                            pg_error* error);
void pg_sampler_destroy(pg_sampler* sampler); /* accepts NULL */

/* From solved->box_face_gradient. Each box has six components: xx, xy, xz, yy, yz, zz. */
pg_status pg_tidal_tensor(const pg_output_field* box_tides, const pg_hierarchy_config* config,
                          const pg_options* options, const pg_hierarchy_fields* solved,
                          pg_error* error);
/* These two read only the particles of `fields`, and the second its gravitational_constant. */
pg_status pg_add_softened(const pg_output_field* box_density, const pg_hierarchy_config* config,
                          const pg_options* options, const pg_hierarchy_fields* fields,
                          size_t deepest_level, pg_error* error);
pg_status pg_own_potential(double* potential, const pg_hierarchy_config* config,
                           const pg_options* options, const pg_hierarchy_fields* fields,
                           pg_error* error);
/* Of uniform cells and points. `position` and `width` are [bodies][3]; NULL widths mean points. */
pg_status pg_potential_energy(double* energy, size_t bodies, const double* mass,
                              const double* position, const double* width,
                              double gravitational_constant, const pg_options* options,
                              pg_error* error);

#ifdef __cplusplus
}
#endif
#endif
