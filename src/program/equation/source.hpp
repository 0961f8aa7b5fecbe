// The right side of the composite equation in each of a rank's leaves.
#pragma once

#include <cmath>
#include <limits>
#include <numbers>
#include <span>

#include "program/equation/particles.hpp"
#include "program/measure/checks.hpp"

namespace poisson_gravity::app {

// The volume mean of value(leaf) over the domain. Every rank calls it.
template <class Value>
double volume_mean(const Leaves& leaves, const Value& value) {
    struct Sum {
        long double total = 0;
        void merge(const Sum& other) { total += other.total; }
    };
    const Hierarchy& hierarchy = leaves.hierarchy();
    long double mean = 0;
    for (std::size_t level = 0; level < leaves.levels(); ++level) {
        const auto add = [&](Sum& sum, const Site& leaf) { sum.total += value(leaf); };
        mean += std::ldexp(leaves.fold_leaves<Sum>(level, add).total / count_root_cells(hierarchy),
                           -3 * static_cast<int>(depth_of(hierarchy, level)));
    }
    return static_cast<double>(mean);
}

// The largest magnitude of value(leaf) on any rank.
template <class Value>
double largest_in_leaves(const Leaves& leaves, const Value& value) {
    return leaves
        .fold_all_leaves<Largest>([&](Largest& most, const Site& leaf) { most.add(value(leaf)); })
        .value;
}

template <class Real>
class Source {
public:
    // Every rank makes one at once.
    Source(const HierarchyProblem& problem, const Leaves& leaves, std::span<const Real> gas)
        : problem_(problem),
          gas_(gas),
          particles_(particle_density(problem, leaves)),
          background_(problem.background_density) {
        if (potential_floats(problem.hierarchy)) {
            background_ = volume_mean(leaves, [this](const Site& leaf) { return density(leaf); });
            mean_ = volume_mean(leaves, *this);
        }
        largest_ = largest_in_leaves(leaves, [this](const Site& leaf) {
            return std::abs((*this)(leaf)) + in_added_cells(leaf);
        });
        const double before_subtracting = largest_in_leaves(leaves, [this](const Site& leaf) {
            return std::abs(coefficient(leaf)) * (std::abs(density(leaf)) + std::abs(background_)) +
                   in_added_cells(leaf);
        });
        // Adding particles to the gas rounds twice more.
        round_off_ = (problem.all_particles == 0 ? 8 : 10) *
                     std::numeric_limits<double>::epsilon() * before_subtracting;
    }

    double operator()(const Site& leaf) const {
        return coefficient(leaf) * (density(leaf) - background_) - mean_;
    }

    // The largest magnitude in the solver's cells. With particles in added ones, a bound on that.
    double largest() const { return largest_; }
    double round_off() const { return round_off_; }

    // The size of the particles' part, which a tile deposits again with narrower clouds.
    double of_particles(const Site& leaf) const {
        if (particles_.mean.empty()) return 0;
        return std::abs(coefficient(leaf) * particles_.mean[leaf.index()]) + in_added_cells(leaf);
    }

private:
    double coefficient(const Site& leaf) const {
        return 4 * std::numbers::pi * problem_.gravitational_constant *
               (problem_.scale_factors.empty() ? 1 : problem_.scale_factors[leaf.box->level]);
    }

    double density(const Site& leaf) const {
        return gas_[leaf.index()] + (particles_.mean.empty() ? 0 : particles_.mean[leaf.index()]);
    }

    double in_added_cells(const Site& leaf) const {
        if (particles_.peak.empty()) return 0;
        return std::abs(coefficient(leaf)) * particles_.peak[leaf.index()];
    }

    const HierarchyProblem& problem_;
    std::span<const Real> gas_;
    ParticleDensity particles_;
    double background_;
    double mean_ = 0;
    double largest_ = 0;
    double round_off_ = 0;
};

}  // namespace poisson_gravity::app
