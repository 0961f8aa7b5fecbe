// The host memory that a hierarchy's run takes on a node. Every rank calls these, and a refusal
// throws Error (out_of_memory).
#pragma once

#include <vector>

#include "program/hierarchy/input.hpp"

namespace poisson_gravity::app {

// Before the mesh is read, when only the sizes of the run's own arrays are known.
void require_memory_for_arrays(const Options& options, const HierarchyInput& input,
                               const MeshSize& mesh, std::size_t particles);

// Of one rank, at the peak of a run on these backends, with the largest of its plans.
double run_bytes(const Options& options, const HierarchyInput& input,
                 const std::vector<Backend>& backends);
void require_memory_for_run(const Options& options, const HierarchyInput& input,
                            const std::vector<Backend>& backends);

}  // namespace poisson_gravity::app
