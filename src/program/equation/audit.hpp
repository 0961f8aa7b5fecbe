// Holds a composite solve's stored results against its equation, in double precision.
#pragma once

#include <cmath>
#include <cstddef>
#include <span>

#include "problems/leaves.hpp"
#include "program/measure/checks.hpp"
#include "program/measure/solution.hpp"

namespace poisson_gravity::app {

// The worst error of one kind.
struct Defect {
    double excess = 0;      // over its bound: above 1, or NaN, fails
    std::size_t where = 0;  // the patch, counted over all levels, or the particle

    void add(double error, double bound, std::size_t at) {
        merge({error == 0 ? 0 : std::abs(error) / bound, at});
    }
    void merge(const Defect& other) {
        if (!std::isnan(excess) && !(other.excess <= excess)) *this = other;
    }
};

struct Audit {
    double residual = 0;  // the largest of any leaf, over the largest source
    Defect leaves;        // their residuals
    Defect averages;      // of those, over each covered cell
    Defect acceleration;  // against the potential's derivatives
    Defect covered;       // their potential and acceleration, against the means of their children
    Defect particles;     // their potential and acceleration, against the grid's
    double mean_potential = 0;  // over the largest; 0 if a face fixes the potential

    void merge(const Audit& other) {
        residual = worse(residual, other.residual);
        for (const auto kind :
             {&Audit::leaves, &Audit::averages, &Audit::acceleration, &Audit::covered})
            (this->*kind).merge(other.*kind);
    }
};

// In host memory, and with every output that the problem allows.
template <class Real>
struct CompositeFields {
    std::span<const Real> density;
    std::span<const Real> faces;  // all six: as given, or as found if they are open; empty for 0
    const Solution<Real>& solution;
};

// Every rank gives its own fields, and gets the audit of all.
template <class Real>
Audit audit_solution(const HierarchyProblem& problem, const Leaves& leaves,
                     const CompositeFields<Real>& fields, double tolerance);

}  // namespace poisson_gravity::app
