#include "ranks/split.hpp"

#include <bit>
#include <cmath>
#include <random>

namespace poisson_gravity::test {
namespace {

// Of an array that has the same number of values for each thing that has an owner.
template <class T>
std::vector<T> owned(const std::vector<T>& values, std::span<const int> owners, int rank) {
    std::vector<T> own;
    const std::size_t each = owners.empty() ? 0 : values.size() / owners.size();
    for (std::size_t at = 0; at < values.size(); ++at)
        if (owners[at / each] == rank) own.push_back(values[at]);
    return own;
}

}  // namespace

Split::Split(Scene whole, int ranks, Deal deal, unsigned seed)
    : whole_(std::move(whole)), ranks_(ranks) {
    std::mt19937 random(seed);
    const int but_one = std::max(ranks - 1, 1);
    int level = 0;
    for (const std::vector<int>& balanced : balance_patches(whole_.hierarchy, ranks)) {
        for (const int owner : balanced)
            patch_owners_.push_back(deal == Deal::balanced || deal == Deal::with_particles ? owner
                                    : deal == Deal::random ? int(random() % ranks)
                                                           : ranks - 1 - level % but_one);
        ++level;
    }
    particle_owners_.resize(whole_.particle_mass.size());
    for (int& owner : particle_owners_) owner = int(random() % but_one);
    if (deal != Deal::with_particles) return;
    const Hierarchy& mesh = whole_.hierarchy;
    for (std::size_t particle = 0; particle < particle_owners_.size(); ++particle)
        for (std::size_t on = 0; on < mesh.levels.size(); ++on) {
            Corner corner{};
            for (int axis = 0; axis < 3; ++axis)
                corner[axis] =
                    std::int64_t(std::ldexp(
                        whole_.particle_position[axis][particle] / mesh.root_cell_size, int(on))) /
                    mesh.patch_size * mesh.patch_size;
            const auto patch = std::ranges::find(mesh.levels[on], corner);
            if (patch != mesh.levels[on].end())
                particle_owners_[particle] = owner_of(on, patch - mesh.levels[on].begin());
        }
}

int Split::owner_of(std::size_t level, std::size_t patch) const {
    return patch_owners_[patches_before(whole_.hierarchy, level) + patch];
}

std::size_t Split::number_on_its_rank(std::size_t level, std::size_t patch) const {
    return std::ranges::count(
        std::span(patch_owners_).subspan(patches_before(whole_.hierarchy, level), patch),
        owner_of(level, patch));
}

Scene Split::scene_of(int rank) const {
    Scene own = whole_;
    std::span<const int> owners = patch_owners_;
    for (std::vector<Corner>& level : own.hierarchy.levels) {
        const std::size_t all = level.size();
        level = owned(level, owners.first(all), rank);
        owners = owners.subspan(all);
    }
    own.density = patches_of(rank, own.density);
    own.particle_mass = owned(own.particle_mass, particle_owners_, rank);
    for (auto& position : own.particle_position) position = owned(position, particle_owners_, rank);
    own.config.max_particles = own.particle_mass.size();
    own.config.execution.threads = 1;
    return own;
}

std::vector<double> Split::patches_of(int rank, const std::vector<double>& values) const {
    return owned(values, patch_owners_, rank);
}

Solution Split::solution_of(int rank, const Solution& whole) const {
    return {patches_of(rank, whole.potential),
            patches_of(rank, whole.acceleration),
            owned(whole.iterations, patch_owners_, rank),
            owned(whole.status, patch_owners_, rank),
            whole.open_face_potential,
            owned(whole.particle_potential, particle_owners_, rank),
            owned(whole.particle_acceleration, particle_owners_, rank),
            whole.convergence};
}

AssertionResult same_bits(const std::vector<double>& found, const std::vector<double>& expected) {
    if (found.size() != expected.size()) return testing::AssertionFailure() << "the sizes differ";
    for (std::size_t at = 0; at < found.size(); ++at)
        if (std::bit_cast<std::uint64_t>(found[at]) != std::bit_cast<std::uint64_t>(expected[at]) &&
            !(std::isnan(found[at]) && std::isnan(expected[at])))
            return testing::AssertionFailure() << "value " << at << " of " << found.size() << " is "
                                               << found[at] << ", and not " << expected[at];
    return testing::AssertionSuccess();
}

AssertionResult same_bits(const Solution& found, const Solution& expected) {
    std::string differences;
    const auto compare = [&](const char* name, const auto& a, const auto& b) {
        if (const AssertionResult same = same_bits(a, b); !same)
            differences += std::string(name) + ": " + same.message() + '\n';
    };
    compare("potential", found.potential, expected.potential);
    compare("acceleration", found.acceleration, expected.acceleration);
    compare("particle potential", found.particle_potential, expected.particle_potential);
    compare("particle acceleration", found.particle_acceleration, expected.particle_acceleration);
    for (int face = 0; face < 6; ++face)
        compare("open face", found.open_face_potential[face], expected.open_face_potential[face]);
    compare("residuals", found.convergence.residual_by_cycle,
            expected.convergence.residual_by_cycle);
    if (found.iterations != expected.iterations || found.status != expected.status ||
        found.convergence.status != expected.convergence.status)
        differences += "the iterations or the statuses differ";
    return testing::AssertionResult(differences.empty()) << differences;
}

template <class Real>
void expect_same_bits(const Split& split, Placement placement) {
    const Solution expected = solve<Real>(split.whole(), placement);
    ASSERT_TRUE(std::isfinite(largest(expected.potential)));
    const auto work = [&](int rank, const Connect& connect) {
        const Scene own = split.scene_of(rank);
        HierarchyPlan<Real> plan = plan_on_ranks<Real>(own, connect, placement);
        EXPECT_TRUE(same_bits(solve_with(plan, own, placement), split.solution_of(rank, expected)))
            << "on rank " << rank << " of " << split.ranks();
    };
    const bool on_gpu = split.whole().config.execution.backend == Backend::gpu;
    on_ranks(split.ranks(), work);
    if (split.ranks() > (on_gpu ? 5 : 3)) return;
    on_ranks(split.ranks(), work,
             !on_gpu                          ? Carrier::nccl_on_host
             : placement == Placement::device ? Carrier::device_memory
                                              : Carrier::host_memory);
}

template void expect_same_bits<float>(const Split&, Placement);
template void expect_same_bits<double>(const Split&, Placement);

}  // namespace poisson_gravity::test
