// The cold collapse of a ball of particles, on levels that follow its density.
// Usage: collapse [FREE_FALL_TIMES] [cpu|gpu] [composite|amrex]
#include <cstdio>
#include <map>
#include <numbers>
#include <random>

#include "particle_run.hpp"

constexpr int particles = 8192;
constexpr double radius = 0.3;
constexpr int steps_per_free_fall = 200;

// Of the mass 1, uniform but for its noise, and off the box's centre.
Bodies cold_ball() {
    std::mt19937 random(1);
    const auto coordinate = [&] { return double(random()) / std::mt19937::max() * 2 - 1; };
    Bodies ball{std::vector(particles, 1.0 / particles), {}, std::vector<Vector>(particles)};
    while (ball.position.size() < particles) {
        const double x = coordinate(), y = coordinate(), z = coordinate();
        if (std::hypot(x, y, z) < 1)
            ball.position.push_back({0.47 + radius * x, 0.52 + radius * y, 0.56 + radius * z});
    }
    return ball;
}

// A patch goes where it holds a particle for every sixteen cells. Levels need no nesting.
Levels where_crowded(const Bodies& ball) {
    Levels levels(3);
    for (int level = 1; level <= 3; ++level) {
        std::map<pg::Corner, int> counts;
        for (const Vector& at : ball.position) ++counts[patches_around({at}, level, 0).front()];
        for (const auto& [corner, count] : counts)
            if (count >= 512 / 16) levels[level - 1].push_back(corner);
    }
    return levels;
}

int main(int argc, char** argv) try {
    std::vector<std::string> words{"0.95", "cpu", "composite"};
    std::copy_n(argv + 1, std::min(argc - 1, 3), words.begin());
    const double free_falls = std::atof(words[0].c_str());
    if (argc > 4 || !(free_falls > 0))
        throw std::invalid_argument(
            "usage: collapse [FREE_FALL_TIMES] [cpu|gpu] [composite|amrex]");

    const Bodies ball = cold_ball();
    ParticleRun run(ball, config_for(words[1], words[2]), where_crowded);
    double momentum = 0;
    for (int step = 1; step <= free_falls * steps_per_free_fall; ++step) {
        run.step(std::numbers::pi * std::pow(radius / 2, 1.5) / steps_per_free_fall);
        const auto [x, y, z] = run.bodies.weighted(run.bodies.velocity);
        momentum = std::max(momentum, std::hypot(x, y, z) * std::sqrt(radius));
    }

    std::printf(
        "over %g free-fall times the momentum drifted %.1e of M sqrt(GM/R), and the energy %.1e\n",
        free_falls, momentum, std::abs(run.bodies.energy() / ball.energy() - 1));
    // The ball is 19 root cells wide, and the force of second order: 1/19^2 < 0.003.
    return momentum < 0.003 ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
