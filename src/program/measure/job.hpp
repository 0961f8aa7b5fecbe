// The one run driver: it takes a batch or a hierarchy through every scheme and backend.
#pragma once

#include <vector>

#include "program/measure/findings.hpp"
#include "program/measure/harness.hpp"

namespace poisson_gravity::app {

// A problem whose input is checked. Every rank calls load(), solve() for each result, and finish().
class Job {
public:
    virtual ~Job() = default;

    // Makes or reads the arrays for the report's machine.
    virtual void load(Report& report) = 0;

    virtual Precision precision() const = 0;
    virtual std::vector<Scheme> solving_order(const Options& options) const {
        return options.schemes;
    }

    // Times, checks and dumps the result's scheme on its backend. A scheme's CPU comes first.
    virtual void solve(const Harness& harness, Result& result) = 0;

    // Completes the job's files, and describes the report's results.
    virtual void finish(Report& report) = 0;
};

// The results are in the order of the options.
Report run_job(Job&& job, const Options& options, const Communicator& ranks = Communicator());

}  // namespace poisson_gravity::app
