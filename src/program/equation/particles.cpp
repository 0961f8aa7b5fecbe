#include "program/equation/particles.hpp"

#include <algorithm>

namespace poisson_gravity::app {
namespace {

struct Visitor {
    Position position;
    double mass;
};

// A few particles of each rank travel at a time, since all may be bound for the same one.
struct Round {
    PatchRange particles;       // of this rank
    Parcels<std::size_t> sent;  // which of those went to each rank, counted from the first
    Parcels<Visitor> arrived;
};

// The ranks that have a part of one cloud.
struct Hosts {
    std::array<int, 8> ranks{};
    std::size_t count = 0;

    std::span<const int> all() const { return {ranks.data(), count}; }
    void add(int rank) {
        if (std::ranges::count(all(), rank) == 0) ranks.at(count++) = rank;
    }
};

Round send_particles(const HierarchyProblem& problem, const Leaves& leaves, PatchRange particles) {
    const Communicator& ranks = leaves.share().ranks();
    std::vector<Hosts> hosts(particles.count);
#pragma omp parallel for
    for (std::size_t at = 0; at < particles.count; ++at)
        for_each_cloud_part(
            leaves, problem.config.deposit, position_in_box(problem, leaves, particles.first + at),
            [&](const CloudPart& part) { hosts[at].add(leaves.share().owner(part.leaf.patch)); });

    Parcels<std::size_t> sent(ranks.size());
    Parcels<Visitor> visitors(ranks.size());
    for (std::size_t at = 0; at < particles.count; ++at)
        for (const int host : hosts[at].all()) {
            const std::size_t particle = particles.first + at;
            sent[host].push_back(at);
            visitors[host].push_back(
                {position_in_box(problem, leaves, particle), problem.particle_mass[particle]});
        }
    return {particles, std::move(sent), ranks.exchange(std::move(visitors))};
}

void in_rounds(const HierarchyProblem& problem, const Leaves& leaves,
               const std::function<void(const Round&)>& work) {
    constexpr std::size_t particles_at_once = std::size_t{1} << 13;
    const std::size_t own = problem.particle_mass.size();
    const std::size_t most = leaves.share().ranks().largest(own);
    for (std::size_t done = 0; done < most; done += particles_at_once) {
        const std::size_t first = std::min(done, own);
        work(send_particles(problem, leaves, {first, std::min(particles_at_once, own - first)}));
    }
}

// Calls visit(index, part) for the parts in this rank's leaves, with the visitors in parallel.
template <class Visit>
void for_own_parts(const HierarchyProblem& problem, const Leaves& leaves,
                   const std::vector<Visitor>& visitors, const Visit& visit) {
#pragma omp parallel for
    for (std::size_t at = 0; at < visitors.size(); ++at)
        for_each_cloud_part(leaves, problem.config.deposit, visitors[at].position,
                            [&](const CloudPart& part) {
                                if (leaves.share().owns(part.leaf.patch)) visit(at, part);
                            });
}

}  // namespace

std::vector<double> particle_density(const HierarchyProblem& problem, const Leaves& leaves) {
    std::vector<double> density(problem.all_particles > 0 ? count_cells(leaves.share().own()) : 0);
    in_rounds(problem, leaves, [&](const Round& round) {
        for (const std::vector<Visitor>& visitors : round.arrived)
            for_own_parts(problem, leaves, visitors, [&](std::size_t at, const CloudPart& part) {
                const double h = cell_size(leaves.hierarchy(), part.leaf.level);
                const double added = visitors[at].mass * part.weight / (h * h * h);
                double& sum = density[part.leaf.index()];
#pragma omp atomic
                sum += added;
            });
    });
    return density;
}

void GridSample::merge(const GridSample& other) {
    potential += other.potential;
    for (int axis = 0; axis < 3; ++axis) acceleration[axis] += other.acceleration[axis];
    finest_level = std::max(finest_level, other.finest_level);
}

void sample_grid(const HierarchyProblem& problem, const Leaves& leaves,
                 const std::function<GridSample(const CloudPart&)>& of_part,
                 const std::function<void(std::size_t, const GridSample&)>& take) {
    const Communicator& ranks = leaves.share().ranks();
    in_rounds(problem, leaves, [&](const Round& round) {
        Parcels<GridSample> answers;
        for (const std::vector<Visitor>& visitors : round.arrived) {
            std::vector<GridSample>& found = answers.emplace_back(visitors.size());
            for_own_parts(problem, leaves, visitors, [&](std::size_t at, const CloudPart& part) {
                found[at].merge(of_part(part));
            });
        }
        answers = ranks.exchange(std::move(answers));

        std::vector<GridSample> samples(round.particles.count);
        for (int host = 0; host < ranks.size(); ++host)
            for (std::size_t at = 0; at < answers[host].size(); ++at)
                samples[round.sent[host][at]].merge(answers[host][at]);
        for (std::size_t at = 0; at < samples.size(); ++at)
            take(round.particles.first + at, samples[at]);
    });
}

}  // namespace poisson_gravity::app
