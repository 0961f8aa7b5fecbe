// Moves particles under their own gravity, in an open box that is 1 wide, with G = 1. The fields
// stay where they are solved.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include <poisson_gravity/poisson_gravity.hpp>

namespace pg = poisson_gravity;
using Vector = std::array<double, 3>;
using Levels = std::vector<std::vector<pg::Corner>>;

inline constexpr int root_cells = 32;

// The patches of a level that lie within so many of a point's own.
inline std::vector<pg::Corner> patches_around(const std::vector<Vector>& points, int level,
                                              int reach) {
    const std::int64_t cells = root_cells << level;
    std::set<pg::Corner> corners;
    for (const Vector& point : points) {
        pg::Corner low, high;
        for (int axis = 0; axis < 3; ++axis) {
            const auto own = std::int64_t(point[axis] * double(cells)) / 8;
            low[axis] = std::max<std::int64_t>(8 * (own - reach), 0);
            high[axis] = std::min(8 * (own + reach + 1), cells);
        }
        for (auto z = low[2]; z < high[2]; z += 8)
            for (auto y = low[1]; y < high[1]; y += 8)
                for (auto x = low[0]; x < high[0]; x += 8) corners.insert({x, y, z});
    }
    return {corners.begin(), corners.end()};
}

// From the words "cpu" or "gpu", and "composite", "mesh" (its tolerance), "amrex" or "direct".
inline pg::HierarchyConfig config_for(const std::string& backend, const std::string& method) {
    if ((backend != "cpu" && backend != "gpu") ||
        (method != "composite" && method != "mesh" && method != "amrex" && method != "direct"))
        throw std::invalid_argument(
            "allowed: cpu or gpu, and then composite, mesh, amrex or direct");
    pg::HierarchyConfig config;
    if (method == "direct") config.solver.scheme = pg::Scheme::direct;
    if (method == "amrex") config.discretisation = pg::Discretisation::amrex;
    if (backend == "gpu") {
        config.execution.backend = pg::Backend::gpu;
        config.execution.memory = pg::Memory::device;
    }
    config.solver.composite.tolerance = method == "mesh" ? pg::mesh_tolerance : 1e-7;
    config.deposit = pg::Deposit::tsc;
    return config;
}

struct Bodies {
    std::vector<double> mass;
    std::vector<Vector> position;
    std::vector<Vector> velocity;

    // Of point masses, so that it does not depend on the mesh.
    double energy() const {
        double sum = 0;
        for (std::size_t one = 0; one < mass.size(); ++one) {
            for (const double v : velocity[one]) sum += mass[one] * v * v / 2;
            const Vector& a = position[one];
            for (std::size_t other = 0; other < one; ++other) {
                const double x = a[0] - position[other][0], y = a[1] - position[other][1],
                             z = a[2] - position[other][2];
                sum -= mass[one] * mass[other] / std::sqrt(x * x + y * y + z * z);
            }
        }
        return sum;
    }

    // The sum of mass times these.
    Vector weighted(const std::vector<Vector>& vectors) const {
        Vector sum{};
        for (std::size_t body = 0; body < mass.size(); ++body)
            for (int axis = 0; axis < 3; ++axis) sum[axis] += mass[body] * vectors[body][axis];
        return sum;
    }
};

using Refinement = Levels (*)(const Bodies&);

class ParticleRun {
public:
    Bodies bodies;

    ParticleRun(const Bodies& start, pg::HierarchyConfig config, Refinement levels_for)
        : bodies(start),
          levels_for_(levels_for),
          placement_(config.execution.memory == pg::Memory::device ? pg::Placement::device
                                                                   : pg::Placement::pageable),
          plan_(root(), with_particles(config)) {
        // The first regrid after a solve finds the heavy bodies.
        for (int time = 0; time < 2; ++time) {
            regrid(levels_for(bodies));
            find_pulls();
        }
    }

    // Kick, drift, kick. Levels that lagged behind the bodies would drag them.
    void step(double dt) {
        advance(bodies.velocity, pull_, dt / 2);
        advance(bodies.position, bodies.velocity, dt);
        // In every step, since the solver's own blocks round heavy bodies move only at a regrid.
        regrid(levels_for_(bodies));
        find_pulls();
        advance(bodies.velocity, pull_, dt / 2);
    }

private:
    static pg::Hierarchy root() {
        return {.root_cells = {root_cells, root_cells, root_cells},
                .root_cell_size = 1.0 / root_cells,
                .levels = {patches_around({{}}, 0, root_cells / 8)},
                .gravity_faces = pg::all_faces(pg::GravityFace::open)};
    }

    pg::HierarchyConfig with_particles(pg::HierarchyConfig config) const {
        config.max_particles = count_;
        return config;
    }

    void regrid(const Levels& refined) {
        plan_.regrid(1, refined);
        if (refined == refined_) return;
        refined_ = refined;
        std::size_t cells = root_cells * root_cells * root_cells;
        for (const auto& level : refined) cells += level.size() * 512;
        if (cells > density_.size()) {
            density_ = pg::Array<double>(cells, placement_);
            potential_ = pg::Array<double>(cells, placement_);
            acceleration_ = pg::Array<double>(3 * cells, placement_);
            copy(density_.data(), std::vector<double>(cells).data(), cells);  // no gas
        }
        has_guess_ = false;  // the patches have other numbers
    }

    void find_pulls() {
        std::vector<double> columns = bodies.mass;
        for (int axis = 0; axis < 3; ++axis)
            for (const Vector& at : bodies.position) columns.push_back(at[axis]);
        copy(particles_.data(), columns.data(), columns.size());
        const auto column = [&](int number) { return particles_.data() + number * count_; };
        plan_.submit({.density = density_.data(),
                      .particles = {count_, column(0), {column(1), column(2), column(3)}},
                      .potential = potential_.data(),
                      .acceleration = acceleration_.data(),
                      .particle_acceleration = pulls_.data(),
                      .warm_start = has_guess_});
        plan_.wait();
        has_guess_ = true;
        copy(pull_.front().data(), pulls_.data(), 3 * count_);
    }

    void advance(std::vector<Vector>& values, const std::vector<Vector>& rates, double time) const {
        for (std::size_t body = 0; body < count_; ++body)
            for (int axis = 0; axis < 3; ++axis) values[body][axis] += time * rates[body][axis];
    }

    void copy(double* to, const double* from, std::size_t count) const {
        if (placement_ == pg::Placement::device)
            pg::copy_with_device(to, from, count, 0);
        else
            std::copy_n(from, count, to);
    }

    Refinement levels_for_;
    std::optional<Levels> refined_;
    std::size_t count_ = bodies.mass.size();
    pg::Placement placement_;
    pg::HierarchyPlan<double> plan_;
    bool has_guess_ = false;
    std::vector<Vector> pull_ = std::vector<Vector>(count_);
    pg::Array<double> density_, potential_, acceleration_;
    pg::Array<double> particles_{4 * count_, placement_};
    pg::Array<double> pulls_{3 * count_, placement_};
};
