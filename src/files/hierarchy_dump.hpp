// The dump of a hierarchy's run; docs/snapshots.md describes it.
#pragma once

#include <cstddef>
#include <string>

#include "files/batch_file.hpp"
#include "files/hdf5.hpp"
#include "files/names.hpp"
#include "problems/hierarchy_problem.hpp"

namespace poisson_gravity::app {

// Takes each result as it is ready, so that a run need not keep them all.
class HierarchyDump {
public:
    HierarchyDump(OutputFile& output, const HierarchyProblem& problem);

    // One value for each cell.
    template <class Real>
    void add_field(const std::string& path, const Real* values) const {
        file_.write(path, cubes_shape(patches_, patch_side), values);
    }

    template <class Real>
    void add_result(Scheme scheme, Backend backend, const HierarchyFields<Real>& fields) const {
        const std::string group = results_group(scheme, backend);
        add_field(group + "potential", fields.potential);
        file_.write(group + "acceleration", {patches_, 3, patch_side, patch_side, patch_side},
                    fields.acceleration);
        file_.write(group + "iterations", {patches_}, fields.iterations);
        file_.write(group + "status", {patches_}, fields.status);
    }

    void commit();

private:
    OutputFile& output_;
    hdf5::File file_;
    std::size_t patches_;
};

}  // namespace poisson_gravity::app
