// Solves a density wave in a periodic box with a refined centre, by the patch method. The
// potential of cos(kx) is -4 pi G cos(kx) / k^2.
#include <cmath>
#include <cstdio>
#include <numbers>
#include <vector>

#include <poisson_gravity/poisson_gravity.hpp>

namespace pg = poisson_gravity;

// The patches that fill a cube, from cell `low` up to cell `high` of their level.
std::vector<pg::Corner> fill_cube(int low, int high) {
    std::vector<pg::Corner> corners;
    for (int z = low; z < high; z += 8)
        for (int y = low; y < high; y += 8)
            for (int x = low; x < high; x += 8) corners.push_back({x, y, z});
    return corners;
}

int main() try {
    constexpr double k = 2 * std::numbers::pi;
    pg::Hierarchy hierarchy;
    hierarchy.root_cells = {32, 32, 32};
    hierarchy.root_cell_size = 1.0 / 32;
    hierarchy.levels = {fill_cube(0, 32), fill_cube(16, 48)};
    hierarchy.gravity_faces = pg::all_faces(pg::GravityFace::periodic);

    std::vector<double> density;
    double h = hierarchy.root_cell_size;
    for (const auto& level : hierarchy.levels) {
        for (const pg::Corner& corner : level)
            for (int cell = 0; cell < 512; ++cell)
                density.push_back(std::cos(k * h * (double(corner[0] + cell % 8) + 0.5)));
        h /= 2;
    }

    pg::HierarchyConfig config;  // set config.execution.backend to pg::Backend::gpu for a GPU
    config.solver.scheme = pg::Scheme::direct;
    pg::HierarchyPlan<double> plan(hierarchy, config);

    std::vector<double> potential(density.size());
    pg::HierarchyFields<double> fields;
    fields.density = density.data();
    fields.potential = potential.data();
    plan.submit(fields);
    plan.wait();

    // The seven-point Laplacian errs by (kh)^2 / 12, which is 0.3% on the root level.
    const double amplitude = 4 * std::numbers::pi * fields.gravitational_constant / (k * k);
    int wrong = 0;
    for (std::size_t cell = 0; cell < potential.size(); ++cell)
        wrong += !(std::abs(potential[cell] / amplitude + density[cell]) < 0.01);
    std::printf("%d of %zu cells are wrong\n", wrong, potential.size());
    return wrong != 0;
} catch (const pg::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
