// Evolves a binary of particles on a mesh that follows it, with the fields kept where they are
// solved. Usage: binary [ORBITS] [cpu|gpu] [composite|direct]
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <numbers>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include <poisson_gravity/poisson_gravity.hpp>

namespace pg = poisson_gravity;
using Clock = std::chrono::steady_clock;
using Levels = std::vector<std::vector<pg::Corner>>;

// The box is 1 wide and open, and G is 1. Unequal masses leave no symmetry to hide an error.
constexpr int root_cells = 32;
constexpr int finest_level = 3;
constexpr double finest_cell = 1.0 / (root_cells << finest_level);
constexpr std::array mass{2.0 / 3, 1.0 / 3};
constexpr double separation = 0.2;
constexpr int steps_per_orbit = 200;

// Patches to each side of a particle's own. The composite solve would do with 1.
constexpr int reach = 2;
constexpr int patches_across = 2 * reach + 1;
constexpr std::size_t most_cells =
    root_cells * root_cells * root_cells +
    finest_level * mass.size() * patches_across * patches_across * patches_across * 512;

using Vectors = std::array<std::array<double, 3>, mass.size()>;  // one for each particle

struct Binary {
    Vectors position;
    Vectors velocity;

    double energy() const {
        const auto& [a, b] = position;
        double sum = -mass[0] * mass[1] / std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
        for (std::size_t particle = 0; particle < mass.size(); ++particle)
            for (const double v : velocity[particle]) sum += mass[particle] * v * v / 2;
        return sum;
    }

    double centre_drift() const {
        const auto along = [&](int axis) {
            return mass[0] * position[0][axis] + mass[1] * position[1][axis] - 0.5;
        };
        return std::hypot(along(0), along(1), along(2));
    }
};

// A circular orbit about the box's centre, in a plane that is tilted against the mesh.
Binary circular_binary() {
    const double speed = 1 / std::sqrt(separation);
    Binary binary{};
    for (const int particle : {0, 1}) {
        const double share = particle == 0 ? -mass[1] : mass[0];
        binary.position[particle] = {0.5 + share * separation, 0.5, 0.5};
        binary.velocity[particle] = {0, 0.8 * share * speed, 0.6 * share * speed};
    }
    return binary;
}

void advance(Vectors& values, const Vectors& rates, double time) {
    for (std::size_t particle = 0; particle < mass.size(); ++particle)
        for (int axis = 0; axis < 3; ++axis) values[particle][axis] += time * rates[particle][axis];
}

std::vector<pg::Corner> patches_around(const Vectors& points, int level, int patches_out) {
    const std::int64_t cells = root_cells << level;
    std::set<pg::Corner> corners;
    for (const auto& point : points) {
        pg::Corner low, high;
        for (int axis = 0; axis < 3; ++axis) {
            const auto own = std::int64_t(point[axis] * double(cells)) / 8;
            low[axis] = std::max<std::int64_t>(8 * (own - patches_out), 0);
            high[axis] = std::min(8 * (own + patches_out + 1), cells);
        }
        for (auto z = low[2]; z < high[2]; z += 8)
            for (auto y = low[1]; y < high[1]; y += 8)
                for (auto x = low[0]; x < high[0]; x += 8) corners.insert({x, y, z});
    }
    return {corners.begin(), corners.end()};
}

Levels refined_around(const Vectors& points) {
    Levels levels;
    for (int level = 1; level <= finest_level; ++level)
        levels.push_back(patches_around(points, level, reach));
    return levels;
}

class Gravity {
public:
    int regrids = 0;
    Clock::duration regridding{};

    Gravity(const Vectors& position, bool on_gpu, pg::Scheme scheme)
        : placement_(on_gpu ? pg::Placement::device : pg::Placement::pageable),
          plan_(root_alone(position), config(on_gpu, scheme)) {
        copy(density_.data(), std::vector<double>(most_cells).data(), most_cells);  // no gas
        copy(masses_.data(), mass.data(), mass.size());
    }

    Vectors pull(const Vectors& position) {
        pg::HierarchyFields<double> fields;
        fields.warm_start = !follow(position);  // a regrid renumbers the patches
        fields.density = density_.data();
        fields.potential = potential_.data();
        fields.acceleration = acceleration_.data();
        fields.particle_acceleration = pulls_.data();
        fields.particles = {mass.size(), masses_.data()};
        for (int axis = 0; axis < 3; ++axis) {
            const std::array along{position[0][axis], position[1][axis]};
            copy(positions_.data() + axis * along.size(), along.data(), along.size());
            fields.particles.position[axis] = positions_.data() + axis * along.size();
        }
        plan_.submit(fields);
        plan_.wait();

        Vectors pulls;
        for (const int particle : {0, 1})
            copy(pulls[particle].data(), pulls_.data() + 3 * particle, 3);
        return pulls;
    }

private:
    static pg::Hierarchy root_alone(const Vectors& position) {
        return {.root_cells = {root_cells, root_cells, root_cells},
                .root_cell_size = 1.0 / root_cells,
                .levels = {patches_around(position, 0, root_cells / 8)},
                .gravity_faces = pg::all_faces(pg::GravityFace::open)};
    }

    static pg::HierarchyConfig config(bool on_gpu, pg::Scheme scheme) {
        pg::HierarchyConfig config;
        config.solver.scheme = scheme;
        config.solver.composite.tolerance = 1e-7;
        config.execution.backend = on_gpu ? pg::Backend::gpu : pg::Backend::cpu;
        config.execution.memory = on_gpu ? pg::Memory::device : pg::Memory::host;
        config.max_particles = mass.size();
        config.deposit = pg::Deposit::tsc;
        return config;
    }

    // Replaces the levels from the first one that differs, and returns whether one did.
    bool follow(const Vectors& position) {
        const Levels wanted = refined_around(position);
        const auto differs = std::ranges::mismatch(wanted, refined_).in1;
        if (differs == wanted.end()) return false;
        const auto started = Clock::now();
        plan_.regrid(1 + (differs - wanted.begin()), {differs, wanted.end()});
        regridding += Clock::now() - started;
        ++regrids;
        refined_ = wanted;
        return true;
    }

    void copy(double* to, const double* from, std::size_t count) const {
        if (placement_ == pg::Placement::device)
            pg::copy_with_device(to, from, count, 0);
        else
            std::copy_n(from, count, to);
    }

    pg::Placement placement_;
    pg::HierarchyPlan<double> plan_;
    Levels refined_;
    pg::Array<double> density_{most_cells, placement_};
    pg::Array<double> potential_{most_cells, placement_};
    pg::Array<double> acceleration_{3 * most_cells, placement_};
    pg::Array<double> masses_{mass.size(), placement_};
    pg::Array<double> positions_{3 * mass.size(), placement_};
    pg::Array<double> pulls_{3 * mass.size(), placement_};
};

int main(int argc, char** argv) try {
    std::vector<std::string> words{"10", "cpu", "composite"};
    std::copy_n(argv + 1, std::min(argc - 1, 3), words.begin());
    const double orbits = std::atof(words[0].c_str());
    if (argc > 4 || !(orbits > 0) || (words[1] != "cpu" && words[1] != "gpu") ||
        (words[2] != "composite" && words[2] != "direct"))
        throw std::invalid_argument("usage: binary [ORBITS] [cpu|gpu] [composite|direct]");

    Binary binary = circular_binary();
    Gravity gravity(binary.position, words[1] == "gpu",
                    words[2] == "direct" ? pg::Scheme::direct : pg::Scheme::composite);
    const double first_energy = binary.energy();
    const double dt = 2 * std::numbers::pi * std::pow(separation, 1.5) / steps_per_orbit;
    double centre_drift = 0, energy_drift = 0;

    const auto started = Clock::now();
    Vectors pull = gravity.pull(binary.position);
    for (int step = 0; step < orbits * steps_per_orbit; ++step) {
        advance(binary.velocity, pull, dt / 2);
        advance(binary.position, binary.velocity, dt);
        pull = gravity.pull(binary.position);
        advance(binary.velocity, pull, dt / 2);
        centre_drift = std::max(centre_drift, binary.centre_drift() / finest_cell);
        energy_drift = std::max(energy_drift, std::abs(binary.energy() / first_energy - 1));
    }
    const std::chrono::duration<double> taken = Clock::now() - started;

    std::printf(
        "over %g orbits the centre of mass drifted %.3f finest cells, and the energy %.1e\n",
        orbits, centre_drift, energy_drift);
    std::printf("%d regrids took %.1f%% of %.2f s\n", gravity.regrids,
                100 * (gravity.regridding / taken), taken.count());
    // The force is of second order, and 13 cells or more lie between the particles: 1/13^2 < 0.01.
    return energy_drift < 0.01 ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
