// The arrays of a benchmark: a few patches repeated to a full batch, and their right answers.
#pragma once

#include <cstddef>
#include <vector>

#include "problems/batch_data.hpp"
#include "program/batch/source.hpp"
#include "program/measure/filler.hpp"

namespace poisson_gravity::bench {

struct Outcome {
    std::size_t failed_patches = 0;
    double mean_iterations = 0;
    double error = 0;  // the worst of the patches compared; NaN if a value is not finite
};

// It has no fluid, so a run changes no input.
template <class Real>
class Workload {
public:
    Workload(const app::BatchSource& source, Placement placement, int device);

    const app::BatchSettings& settings() const { return data_.settings; }

    // The patches after those of the previous call, so that a small batch is not found in a cache.
    // The outputs that check() reads are poisoned.
    Batch<Real> next_batch(std::size_t patches);

    // Of the latest batch: every status, and the potential of the patches at both ends.
    Outcome check();

private:
    template <class T>
    std::vector<T> fetch(const Array<T>& array, app::PatchRange range, std::size_t size);
    std::vector<app::PatchRange> compared_patches() const;

    app::Filler filler_;
    app::BatchData<Real> data_;
    app::Solution<Real> solution_;
    Array<double> exact_;  // of the patches that repeat
    app::PatchRange latest_;
};

}  // namespace poisson_gravity::bench
