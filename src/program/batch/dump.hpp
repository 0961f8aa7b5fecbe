// Writes a batch and its solutions to the dump and the text tables. Every rank makes the calls; the
// first writes, taking the patches of the others a few at a time.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "files/hdf5.hpp"
#include "problems/communicator.hpp"
#include "program/batch/solution.hpp"
#include "program/batch/source.hpp"
#include "program/cli/outputs.hpp"

namespace poisson_gravity::app {

template <class Real>
class BatchDump {
public:
    BatchDump(const BatchSource& source, BatchData<Real>& data, std::size_t all_patches,
              const Communicator& ranks, Outputs& outputs);

    void add(Scheme scheme, Backend backend, Solution<Real>& solution);
    void finish();

private:
    struct ProfileCell {
        double radius;
        double analytic;
        int i, j, k;
    };

    template <class T>
    void write(const std::string& path, const hdf5::Shape& shape, const Array<T>& own) const;
    void make_profile(const AnalyticProblem& problem);
    void add_profile(Scheme scheme, Backend backend, const Solution<Real>& solution);

    BatchSettings settings_;
    std::size_t patches_;
    const Communicator& ranks_;
    Outputs& outputs_;
    std::optional<hdf5::File> file_;
    std::vector<ProfileCell> profile_;  // patch 0's own cells, from the centre outwards
    std::string cpu_table_;             // of the latest scheme
    std::string gpu_table_;
};

}  // namespace poisson_gravity::app
