// Solves one octant of an isolated ball on all levels at once, and finds the pull on a particle
// outside it, which is G M / r^2.
#include <cmath>
#include <cstdio>
#include <numbers>
#include <vector>

#include <poisson_gravity/poisson_gravity.hpp>

namespace pg = poisson_gravity;

// The box is 1 wide, and the ball's centre is its low corner.
constexpr double radius = 0.25;
constexpr double ball_mass = 32 * std::numbers::pi * radius * radius * radius / 105;

double ball_density(double r) {
    return r < radius ? std::pow(1 - r * r / (radius * radius), 2) : 0;
}

int main() try {
    using enum pg::GravityFace;
    pg::Hierarchy hierarchy;
    hierarchy.root_cells = {16, 16, 16};
    hierarchy.root_cell_size = 1.0 / 16;
    hierarchy.gravity_faces = {mirror, open, mirror, open, mirror, open};

    // Each level has 2 x 2 x 2 patches in the low corner, so it is half as wide as the one before.
    std::vector<double> density;
    for (const double h : {1.0 / 16, 1.0 / 32, 1.0 / 64}) {
        std::vector<pg::Corner>& level = hierarchy.levels.emplace_back();
        for (int patch = 0; patch < 8; ++patch) {
            const int x = patch % 2 * 8, y = patch / 2 % 2 * 8, z = patch / 4 * 8;
            level.push_back({x, y, z});
            for (int k = z; k < z + 8; ++k)
                for (int j = y; j < y + 8; ++j)
                    for (int i = x; i < x + 8; ++i)
                        density.push_back(ball_density(h * std::hypot(i + 0.5, j + 0.5, k + 0.5)));
        }
    }

    pg::HierarchyConfig config;  // set config.execution.backend to pg::Backend::gpu for a GPU
    config.max_particles = 1;
    pg::HierarchyPlan<double> plan(hierarchy, config);

    const double mass = 0, x = 0.3, y = 0.2, z = 0.1;  // without mass, it only samples the field
    std::vector<double> potential(density.size()), acceleration(3 * density.size()), pull(3);
    pg::HierarchyFields<double> fields;
    fields.density = density.data();
    fields.particles = {1, &mass, {&x, &y, &z}};
    fields.potential = potential.data();
    fields.acceleration = acceleration.data();
    fields.particle_acceleration = pull.data();
    plan.submit(fields);
    plan.wait();  // throws if the solve has failed

    const pg::Convergence ended = plan.convergence();
    const double found = std::hypot(pull[0], pull[1], pull[2]);
    const double newton = fields.gravitational_constant * ball_mass / (x * x + y * y + z * z);
    std::printf("%d cycles left a residual of %.1e; the pull is %.4f, and Newton's %.4f\n",
                ended.cycles, ended.residual, found, newton);
    // The error is of the order of (h / r)^2, which is 0.7% at the particle.
    return std::abs(found / newton - 1) < 0.01 ? 0 : 1;
} catch (const pg::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
