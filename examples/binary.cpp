// A binary of particles, on levels that follow it, or crossing the edge of a fixed one.
// Usage: binary [ORBITS] [cpu|gpu] [composite|mesh|amrex|direct] [follow|cross]
#include <cstdio>
#include <numbers>

#include "particle_run.hpp"

constexpr double separation = 0.2;
constexpr int steps_per_orbit = 200;

// A circular orbit about the box's centre, in a plane that is tilted against the mesh. Unequal
// masses leave no symmetry to hide an error.
Bodies circular_binary() {
    const double speed = 1 / std::sqrt(separation);
    Bodies binary{{2.0 / 3, 1.0 / 3}, {}, {}};
    for (const double share : {-binary.mass[1], binary.mass[0]}) {
        binary.position.push_back({0.5 + share * separation, 0.5, 0.5});
        binary.velocity.push_back({0, 0.8 * share * speed, 0.6 * share * speed});
    }
    return binary;
}

// The patch method needs two patches to each side; the composite solve would do with fewer.
Levels following(const Bodies& binary) {
    return {patches_around(binary.position, 1, 2), patches_around(binary.position, 2, 2),
            patches_around(binary.position, 3, 2)};
}

// Level 2 ends at the middle of the box.
Levels over_half_the_orbit(const Bodies&) {
    return {patches_around({{0.49, 0.49, 0.49}, {0.51, 0.51, 0.51}}, 1, 3),
            patches_around({{0.32, 0.49, 0.49}, {0.32, 0.51, 0.51}}, 2, 2)};
}

int main(int argc, char** argv) try {
    std::vector<std::string> words{"10", "cpu", "composite", "follow"};
    std::copy_n(argv + 1, std::min(argc - 1, 4), words.begin());
    const double orbits = std::atof(words[0].c_str());
    if (argc > 5 || !(orbits > 0) || (words[3] != "follow" && words[3] != "cross"))
        throw std::invalid_argument(
            "usage: binary [ORBITS] [cpu|gpu] [composite|mesh|amrex|direct] [follow|cross]");

    const auto levels_for = words[3] == "follow" ? following : over_half_the_orbit;
    ParticleRun run(circular_binary(), config_for(words[1], words[2]), levels_for);
    const double first_energy = run.bodies.energy();
    double centre_drift = 0, energy_drift = 0;
    for (int step = 1; step <= orbits * steps_per_orbit; ++step) {
        run.step(2 * std::numbers::pi * std::pow(separation, 1.5) / steps_per_orbit);
        const auto [x, y, z] = run.bodies.weighted(run.bodies.position);
        centre_drift = std::max(centre_drift, std::hypot(x - 0.5, y - 0.5, z - 0.5));
        energy_drift = std::max(energy_drift, std::abs(run.bodies.energy() / first_energy - 1));
    }

    std::printf(
        "over %g orbits the centre of mass drifted %.3f finest cells, and the energy %.1e\n",
        orbits, centre_drift * (root_cells << levels_for(run.bodies).size()), energy_drift);
    // The force is of second order, and 12 cells or more lie between the particles: 1/12^2 < 0.01.
    return energy_drift < 0.01 ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
