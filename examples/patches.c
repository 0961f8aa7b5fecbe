/* Solves one patch inside a uniform sphere, where the potential is r^2 if 4 pi G rho = 6.
 *
 *     cc patches.c $(pkg-config --cflags --libs poisson_gravity) -lm
 */
#include <math.h>
#include <stdio.h>

#include <poisson_gravity/poisson_gravity.h>

/* The cubes of the default geometry; pg_batch_sides gives them for any other. */
enum { DENSITY_SIDE = 16, COARSE_SIDE = 12, OUTPUT_SIDE = 10 };
#define CUBED(side) ((side) * (side) * (side))

/* All cubes of a patch share their centre. */
static double radius_squared(int cell, int side, double width) {
    const int index[3] = {cell % side, cell / side % side, cell / side / side};
    double sum = 0;
    for (int axis = 0; axis < 3; ++axis) sum += pow((index[axis] + 0.5 - side / 2.0) * width, 2);
    return sum;
}

int main(void) {
    static double density[CUBED(DENSITY_SIDE)];
    static double coarse[CUBED(COARSE_SIDE)];
    static double potential[CUBED(OUTPUT_SIDE)];
    const double h = 0.1;
    for (int cell = 0; cell < CUBED(DENSITY_SIDE); ++cell) density[cell] = 6;
    for (int cell = 0; cell < CUBED(COARSE_SIDE); ++cell)
        coarse[cell] = radius_squared(cell, COARSE_SIDE, 2 * h);

    pg_options options;
    pg_options_init(&options, sizeof options);
    options.interpolation = PG_QUAD; /* exact for a parabola */
    int32_t gpus = 0;
    if (pg_device_count(&gpus, NULL) == PG_SUCCESS) options.backend = PG_GPU;

    pg_batch_config config;
    pg_batch_config_init(&config, sizeof config);
    config.precision = PG_DOUBLE;
    config.max_patches = 1;

    pg_batch batch;
    pg_batch_init(&batch, sizeof batch);
    batch.patches = 1;
    batch.cell_size = h;
    batch.density = density;
    batch.coarse_potential = coarse;
    batch.potential = potential;

    pg_plan* plan = NULL;
    pg_error error;
    const int failed = pg_plan_create_batch(&plan, &config, &options, &error) ||
                       pg_plan_submit_batch(plan, &batch, &error) || pg_plan_wait(plan, &error);
    pg_plan_destroy(plan);
    if (failed) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }

    int wrong = 0;
    for (int cell = 0; cell < CUBED(OUTPUT_SIDE); ++cell)
        wrong += !(fabs(potential[cell] - radius_squared(cell, OUTPUT_SIDE, h)) < 1e-13);
    printf("%s: %d of %d cells are wrong\n", gpus ? "GPU" : "CPU", wrong, CUBED(OUTPUT_SIDE));
    return wrong != 0;
}
