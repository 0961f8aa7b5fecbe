// The hierarchy that the options ask for: a hierarchy file, a snapshot or the nested problem, with
// the flags applied.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "files/hierarchy_file.hpp"
#include "files/snapshot.hpp"
#include "problems/leaves.hpp"
#include "program/cli/options.hpp"

namespace poisson_gravity::app {

// The input's own potential.
struct StoredPotential {
    // With other results, the difference is shown and is no failure.
    bool binds(Scheme scheme) const { return !stale && !outdated && method == method_of(scheme); }

    Method method = Method::patch;  // that gave it
    bool stale = false;
    Precision precision = Precision::float32;  // the lower of its own and the run's
    bool names_discretisation = false;
    bool outdated = false;  // it names none, and the rules for its mesh or particles have changed
};

struct HierarchyInput {
    // Refuses flags that do not apply, meshes and faces that a scheme cannot solve, and sizes
    // beyond the host's memory, before allocating. The communicator outlives this.
    explicit HierarchyInput(const Options& options, const Communicator& ranks = alone);
    HierarchyInput(const HierarchyInput&) = delete;  // `leaves` points into it

    bool is_nested() const { return !snapshot && !file; }
    bool has_analytic() const {
        return is_nested() && count_faces(problem.hierarchy, GravityFace::open) == 6;
    }

    // The composite equation reads cells that are not returned, so Gauss's law is checked.
    bool needs_face_gradients() const { return leaves && !leaves->fills_blocks(); }

    // "patch 17 (level 1, at cell (8, 0, 24))", with the number that it has in the input.
    std::string describe_box(std::size_t number) const;

    // The density and the stored potential of the rank's own boxes.
    template <class Real>
    void read_density(std::span<Real> density) const;
    template <class Real>
    void read_stored(std::span<Real> potential) const;

    const Communicator& ranks;
    std::string name;
    std::optional<Snapshot> snapshot;
    std::optional<HierarchyFile> file;
    HierarchyProblem problem;
    BoxOrder order;
    Share share;
    std::optional<Leaves> leaves;  // if the composite solve runs, or gave the stored potential
    Precision precision = Precision::float32;
    bool faces_changed = false;             // by --faces
    std::optional<StoredPotential> stored;  // empty if there is none for this problem
    std::vector<std::string> notices;
};

}  // namespace poisson_gravity::app
