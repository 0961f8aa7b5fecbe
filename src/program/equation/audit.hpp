// Holds a composite solve's stored results against its equation, in double precision. Where the
// solver adds cells, the equation reads values that are not returned, so Gauss's law stands in.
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
    std::size_t where = 0;  // the box, counted over all levels, or the particle

    void add(double error, double bound, std::size_t at) {
        merge({error == 0 ? 0 : std::abs(error) / bound, at});
    }
    void merge(const Defect& other) {
        if (!std::isnan(excess) && !(other.excess <= excess)) *this = other;
    }
};

struct Audit {
    double residual = 0;        // the largest of any leaf, over the largest source
    Defect leaves;              // their residuals
    Defect averages;            // of the residuals over each covered cell
    Defect continuity;          // face gradients, against those on the other side of the face
    Defect gradients;           // face gradients, against the potential
    Defect acceleration;        // against the face gradients
    Defect polish;              // the same, in tiles
    Defect curl;                // of the acceleration in a tile
    Defect covered;             // potential and acceleration, against the means of the children
    Defect particles;           // potential and acceleration, against the grid's
    double mean_potential = 0;  // over the largest; 0 if a face fixes the potential
    AuditCoverage coverage;

    void merge(const Audit& other) {
        residual = worse(residual, other.residual);
        for (const auto kind : {&Audit::leaves, &Audit::averages, &Audit::continuity,
                                &Audit::gradients, &Audit::acceleration, &Audit::polish,
                                &Audit::curl, &Audit::covered, &Audit::particles})
            (this->*kind).merge(other.*kind);
        coverage.leaves += other.coverage.leaves;
        coverage.loose_leaves += other.coverage.loose_leaves;
        coverage.polished_leaves += other.coverage.polished_leaves;
        coverage.unchecked_particles += other.coverage.unchecked_particles;
    }
};

// In host memory, and with the outputs of solution_shape().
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
