// The energy needs no potential at each body, so whole branches of a tree act on one another, and
// the work grows only as the number of bodies.
#include <exception>

#include "CPU_Solver/team/team.hpp"
#include "detail/require.hpp"
#include "src/library/analysis/body_tree.hpp"
#include "src/library/analysis/uniform_boxes.hpp"
#include "src/library/settings.hpp"

namespace poisson_gravity {
namespace detail {
namespace {

// Two branches count as their quadrupoles if they lie so many times their radii apart. The errors
// of many pairs cancel, and those of few do not.
double separation_for(std::size_t bodies) { return bodies < 4096 ? 2 : 1.2; }

constexpr std::size_t bodies_in_a_job = 512;

// Sums m m' / distance over pairs of bodies.
class PairSum {
public:
    explicit PairSum(std::vector<Body> bodies)
        : bodies_(std::move(bodies)), separation_(separation_for(bodies_.size())) {}

    void grow() { tree_ = grow_tree(bodies_); }

    bool is_empty() const { return tree_.empty(); }

    // Divides the pairs between two branches, or within one. Calls apart(a, b) or near(a, b) for
    // each part. Near branches are leaves, or have at most `most` bodies.
    template <class Apart, class Near>
    void walk(std::size_t a, std::size_t b, std::size_t most, const Apart& apart,
              const Near& near) const {
        const Branch &one = tree_[a], &other = tree_[b];
        if (are_apart(one, other)) return apart(a, b);
        const auto is_whole = [&](const Branch& each) {
            return each.is_leaf() || each.size() <= most;
        };
        if (is_whole(one) && is_whole(other)) return near(a, b);
        if (a == b) {
            walk(a + 1, a + 1, most, apart, near);
            walk(a + 1, one.second, most, apart, near);
            return walk(one.second, one.second, most, apart, near);
        }
        if (one.is_leaf() || (!other.is_leaf() && other.radius > one.radius)) std::swap(a, b);
        walk(a + 1, b, most, apart, near);
        walk(tree_[a].second, b, most, apart, near);
    }

    double between(std::size_t one, std::size_t other, BoxPairs& boxes) const {
        double sum = 0;
        walk(
            one, other, 0,
            [&](std::size_t a, std::size_t b) { sum += of_moments(tree_[a], tree_[b]); },
            [&](std::size_t a, std::size_t b) { sum += of_bodies(tree_[a], tree_[b], boxes); });
        return sum;
    }

private:
    bool are_apart(const Branch& one, const Branch& other) const {
        const Vector3 offset = difference(one.centre, other.centre);
        const double radii = one.radius + other.radius;
        const double least =
            std::max(separation_ * radii, radii + std::max(one.extent, other.extent));
        return least * least < dot(offset, offset);
    }

    static double of_moments(const Branch& one, const Branch& other) {
        const Vector3 offset = difference(one.centre, other.centre);
        const double inverse = 1 / dot(offset, offset);
        double along = 0, trace = 0;
        for (int i = 0; i < 3; ++i) {
            along += offset[i] * (dot(one.spread[i], offset) + dot(other.spread[i], offset));
            trace += one.spread[i][i] + other.spread[i][i];
        }
        return one.mass * other.mass * std::sqrt(inverse) *
               (1 + (3 * along * inverse - trace) * inverse / 2);
    }

    double of_bodies(const Branch& one, const Branch& other, BoxPairs& boxes) const {
        double sum = 0;
        for (std::size_t a = one.first; a < one.end; ++a) {
            const Body& body = bodies_[a];
            double potential = 0;
            if (&one == &other && body.extent > 0)
                potential =
                    body.mass / 2 * boxes.mean_inverse_distance({}, body.widths, body.widths);
            for (std::size_t b = &one == &other ? a + 1 : other.first; b < other.end; ++b)
                potential += bodies_[b].mass * inverse_distance(body, bodies_[b], boxes);
            sum += body.mass * potential;
        }
        return sum;
    }

    // Equal cubes that share no face are points to 0.2%.
    static double inverse_distance(const Body& one, const Body& other, BoxPairs& boxes) {
        const Vector3 offset = difference(one.position, other.position);
        const double squared = dot(offset, offset);
        const double near =
            0.9 * std::max(one.extent, other.extent) + 0.3 * std::min(one.extent, other.extent);
        if (squared > near * near) return 1 / std::sqrt(squared);
        return near > 0 ? boxes.mean_inverse_distance(offset, one.widths, other.widths) : 0;
    }

    std::vector<Body> bodies_;
    double separation_;
    std::vector<Branch> tree_;
};

// Calls work(item, boxes) on a team. An exception, as for a lack of memory, may not leave a thread.
template <class Work>
void share_among(int threads, std::size_t items, const Work& work) {
    std::exception_ptr failure;
    cpu::with_team(threads, [&] {
#pragma omp parallel num_threads(threads)
        {
            BoxPairs boxes;
#pragma omp for schedule(dynamic)
            for (std::size_t item = 0; item < items; ++item) {
                try {
                    work(item, boxes);
                } catch (...) {
#pragma omp critical
                    failure = std::current_exception();
                }
            }
        }
    });
    if (failure) std::rethrow_exception(failure);
}

}  // namespace
}  // namespace detail

std::vector<double> potential_energies(const std::vector<Bodies>& groups,
                                       double gravitational_constant, const Execution& execution) {
    using namespace detail;
    require(std::isfinite(gravitational_constant), "gravitational_constant is not finite");
    require(execution.memory == Memory::host, "memory is device, and this call takes host arrays");
    const int threads = cpu::thread_count(checked_execution(execution));
    std::vector<PairSum> sums;
    sums.reserve(groups.size());
    for (const Bodies& group : groups) sums.emplace_back(bodies_of(group));
    share_among(threads, sums.size(), [&](std::size_t group, BoxPairs&) { sums[group].grow(); });

    struct Job {
        std::size_t group, one, other;
        double sum = 0;
    };
    std::vector<Job> jobs;
    for (std::size_t group = 0; group < sums.size(); ++group) {
        const auto add_job = [&](std::size_t a, std::size_t b) { jobs.push_back({group, a, b}); };
        if (!sums[group].is_empty()) sums[group].walk(0, 0, bodies_in_a_job, add_job, add_job);
    }
    share_among(threads, jobs.size(), [&](std::size_t number, BoxPairs& boxes) {
        Job& job = jobs[number];
        job.sum = sums[job.group].between(job.one, job.other, boxes);
    });

    std::vector<double> energies(groups.size());
    for (const Job& job : jobs) energies[job.group] -= gravitational_constant * job.sum;
    return energies;
}

}  // namespace poisson_gravity
