#include "program/equation/particles.hpp"

#include <algorithm>
#include <cmath>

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

// The ranks that have a part of its cloud.
std::vector<int> hosts_of(const HierarchyProblem& problem, const Leaves& leaves, CloudUse use,
                          std::size_t particle) {
    if (leaves.share().ranks().size() == 1) return {0};
    std::vector<int> hosts;
    for_each_cloud_part(leaves, problem.config.deposit, use,
                        position_in_domain(problem, leaves, particle), [&](const CloudPart& part) {
                            const int owner = part.leaf.box->owner;
                            if (std::ranges::count(hosts, owner) == 0) hosts.push_back(owner);
                        });
    return hosts;
}

Round send_particles(const HierarchyProblem& problem, const Leaves& leaves, CloudUse use,
                     PatchRange particles) {
    const Communicator& ranks = leaves.share().ranks();
    std::vector<std::vector<int>> hosts(particles.count);
#pragma omp parallel for
    for (std::size_t at = 0; at < particles.count; ++at)
        hosts[at] = hosts_of(problem, leaves, use, particles.first + at);

    Parcels<std::size_t> sent(ranks.size());
    Parcels<Visitor> visitors(ranks.size());
    for (std::size_t at = 0; at < particles.count; ++at)
        for (const int host : hosts[at]) {
            const std::size_t particle = particles.first + at;
            sent[host].push_back(at);
            visitors[host].push_back(
                {position_in_domain(problem, leaves, particle), problem.particle_mass[particle]});
        }
    return {particles, std::move(sent), ranks.exchange(std::move(visitors))};
}

void in_rounds(const HierarchyProblem& problem, const Leaves& leaves, CloudUse use,
               const std::function<void(const Round&)>& work) {
    constexpr std::size_t particles_at_once = std::size_t{1} << 13;
    const std::size_t own = problem.particle_mass.size();
    const std::size_t most = leaves.share().ranks().largest(own);
    for (std::size_t done = 0; done < most; done += particles_at_once) {
        const std::size_t first = std::min(done, own);
        work(send_particles(problem, leaves, use,
                            {first, std::min(particles_at_once, own - first)}));
    }
}

// Calls visit(index, part) for the parts in this rank's leaves, with the visitors in parallel.
template <class Visit>
void for_own_parts(const HierarchyProblem& problem, const Leaves& leaves, CloudUse use,
                   const std::vector<Visitor>& visitors, const Visit& visit) {
#pragma omp parallel for
    for (std::size_t at = 0; at < visitors.size(); ++at)
        for_each_cloud_part(leaves, problem.config.deposit, use, visitors[at].position,
                            [&](const CloudPart& part) {
                                if (leaves.share().owns(*part.leaf.box)) visit(at, part);
                            });
}

}  // namespace

ParticleDensity particle_density(const HierarchyProblem& problem, const Leaves& leaves) {
    const std::size_t cells = problem.all_particles > 0 ? leaves.share().own_size(cell_scalars) : 0;
    ParticleDensity density{std::vector<double>(cells),
                            std::vector<double>(leaves.fills_blocks() ? 0 : cells)};
    const auto add = [&leaves](double& sum, double mass, std::size_t depth) {
        const auto [x, y, z] = leaves.widths(depth);
        const double added = mass / (x * y * z);
#pragma omp atomic
        sum += added;
    };
    in_rounds(problem, leaves, CloudUse::deposit, [&](const Round& round) {
        for (const std::vector<Visitor>& visitors : round.arrived)
            for_own_parts(problem, leaves, CloudUse::deposit, visitors,
                          [&](std::size_t at, const CloudPart& part) {
                              const double mass = visitors[at].mass * part.weight;
                              if (!part.in_margin)
                                  add(density.mean[part.leaf.index()], mass, part.leaf.depth);
                              if (part.is_in_added_cell())
                                  add(density.peak[part.leaf.index()], std::abs(mass), part.depth);
                          });
    });
    return density;
}

std::size_t count_reshaped_clouds(const HierarchyProblem& problem, const Leaves& leaves) {
    std::size_t count = 0;
#pragma omp parallel for reduction(+ : count)
    for (std::size_t particle = 0; particle < problem.particle_mass.size(); ++particle)
        if (problem.particle_mass[particle] != 0 &&
            is_reshaped_by_edge(leaves, problem.config.deposit,
                                position_in_domain(problem, leaves, particle)))
            ++count;
    return leaves.share().ranks().total(count);
}

void GridSample::merge(const GridSample& other) {
    potential += other.potential;
    for (int axis = 0; axis < 3; ++axis) acceleration[axis] += other.acceleration[axis];
    finest_depth = std::max(finest_depth, other.finest_depth);
    potential_slack += other.potential_slack;
    acceleration_slack += other.acceleration_slack;
    reads_added_cells |= other.reads_added_cells;
}

void sample_grid(const HierarchyProblem& problem, const Leaves& leaves,
                 const std::function<GridSample(const CloudPart&)>& of_part,
                 const std::function<void(std::size_t, const GridSample&)>& take) {
    const Communicator& ranks = leaves.share().ranks();
    in_rounds(problem, leaves, CloudUse::sample, [&](const Round& round) {
        Parcels<GridSample> answers;
        for (const std::vector<Visitor>& visitors : round.arrived) {
            std::vector<GridSample>& found = answers.emplace_back(visitors.size());
            for_own_parts(
                problem, leaves, CloudUse::sample, visitors,
                [&](std::size_t at, const CloudPart& part) { found[at].merge(of_part(part)); });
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
