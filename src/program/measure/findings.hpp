// What a run found. The screen, the JSON file and the Note record are all made from this.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "poisson_gravity/hierarchy.hpp"
#include "program/measure/machine.hpp"
#include "program/measure/timing.hpp"

namespace poisson_gravity::app {

// Keys and values for the JSON report. Nothing, and a number that is not finite, become null.
using Value = std::variant<std::monostate, bool, std::int64_t, double, std::string>;
using Fields = std::vector<std::pair<std::string, Value>>;

template <class T>
Value value_or_null(const std::optional<T>& value) {
    return value ? Value(*value) : Value();
}

// The patches that ended with one status. Plain data, so that ranks can exchange it.
struct PatchList {
    void add(const PatchList& later);
    std::span<const std::size_t> named() const {
        return {first.data(), std::min(count, first.size())};
    }

    std::size_t count = 0;
    std::array<std::size_t, 5> first{};  // their numbers
};

enum class Check {
    convergence,
    finiteness,
    repeatability,  // the timed runs give the same bits
    residual,
    kick,
    agreement,         // with another backend or another scheme
    stored_potential,  // agreement with the input's own results
    stored_fluid,
    analytic,
};

struct FailedCheck {
    Check check;
    std::string text;
    double excess = 0;  // of a failed bound: the error over that bound
};

// How far a solution, or one level of it, is from what there was to compare with.
struct Errors {
    std::optional<double> analytic_mean_error;
    std::optional<double> analytic_max_error;
    std::optional<double> expected_error;
    std::optional<double> cpu_difference;  // of a GPU result, if the CPU ran too
};

// Of the patch method's acceleration from the composite solve's, over leaves.
struct ForceDifference {
    double rms = 0;      // over the rms acceleration
    double largest = 0;  // over the largest acceleration
};

// How much of a composite solution the program could check.
struct AuditCoverage {
    std::size_t leaves = 0;
    std::size_t loose_leaves = 0;         // at added cells: their potential is held to a wide bound
    std::size_t unchecked_particles = 0;  // their clouds overlap added cells
    std::size_t polished_leaves = 0;      // their acceleration is held to a wide bound
};

struct LevelResult : Errors {
    std::size_t patches = 0;
    Timing compute;  // of no runs for the composite solve
    double mean_iterations = 0;
    std::optional<double> analytic_acceleration_error;
    std::optional<ForceDifference> force_difference{};
};

// Where a GPU's time from host to host goes, in seconds.
struct Transfers {
    Timings phases;
    double submit = 0;        // until submit() returns
    double plain_copy = 0;    // of the same bytes, both ways at once
    double kernel_bytes = 0;  // that the kernel has to read and write

    // How much of what could have been hidden behind the longest phase was hidden.
    double overlap() const;
};

// What the ranks of a job send each other.
struct JobMessages {
    Messages largest;  // each figure is that of the rank with the most
    Messages total;    // where a collective counts once
};

struct JobCommunication {
    JobMessages solve;
    std::optional<JobMessages> cycle;  // of a composite solve
    bool through_nccl = false;
};

// One scheme on one backend.
struct Result : Errors {
    bool failed(Check check) const;

    Scheme scheme = Scheme::direct;
    Backend backend = Backend::cpu;
    PlanInfo plan;
    std::size_t patches = 0;

    // Each is the same work on either backend, and the slowest rank's time.
    Timing compute;  // with the data in place
    Timing total;    // from host memory to host memory; for a hierarchy, without the acceleration
    double own_seconds = 0;  // this rank's median from host to host

    double mean_iterations = 0;
    PatchList unconverged;
    PatchList non_finite;
    PatchList imprecise;
    std::vector<FailedCheck> failures;

    std::optional<double> residual;  // computed apart from the solver; not of the patch method
    std::optional<Transfers> transfers;

    // Hierarchies.
    double plan_seconds = 0;
    std::optional<double> regrid_seconds;
    std::vector<LevelResult> levels;
    std::optional<Convergence> convergence;  // as the composite solve tells it
    AuditCoverage coverage;
    std::optional<ForceDifference> force_difference;
    std::optional<JobCommunication> communication;  // among several ranks
    std::optional<std::size_t> digest;

    Fields extra;
};

// The -S test of one scheme, in seconds.
struct Concurrency {
    Scheme scheme = Scheme::direct;
    std::size_t cpu_patches = 0;  // as many as take the CPU about the GPU's time
    double cpu_only = 0;
    double gpu_only = 0;
    double together = 0;

    double overlap() const { return cpu_only + gpu_only - together; }
};

// One process of an MPI job.
struct RankInfo {
    std::string host;
    std::string device;  // empty without a GPU
    std::size_t patches = 0;
    std::vector<double> seconds;  // its own time from host to host, for each of the results
    bool slow = false;
};

struct Report {
    Machine machine;
    Fields settings;  // of the problem; the JSON report adds those that come from the options alone
    std::vector<Result> results;
    std::vector<Concurrency> concurrency;
    std::vector<RankInfo> ranks;          // under MPI
    double cells_per_patch = 0;           // the mean, if the boxes differ
    std::size_t peak_resident_bytes = 0;  // of the rank with the most

    // The screen shows the machine, these lines, the tables, the notices and the verdict.
    std::vector<std::pair<std::string, std::string>> heading;  // {"Problem", "power-law, ..."}
    std::string tables;
    std::vector<std::string> notices;
    std::vector<std::string> failures;  // of all results; any makes the exit code 1

    bool passed() const { return failures.empty(); }
    const Result* find(Scheme scheme, Backend backend) const;  // null if it did not run
};

// The kernel's bytes per second, as a share of what a copy on the device reaches.
std::optional<double> bandwidth_share(const Result& result, const Machine& machine);

}  // namespace poisson_gravity::app
