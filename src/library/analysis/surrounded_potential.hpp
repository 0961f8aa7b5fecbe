// A solve's potential, continued far beyond its open faces.
#pragma once

#include <vector>

#include "src/library/analysis/surroundings.hpp"

namespace poisson_gravity::detail {

template <class Real>
class SurroundedPotential {
public:
    // `solved` has the density and the potential of each box, and must outlive this.
    SurroundedPotential(const Hierarchy& hierarchy, const HostMesh& given,
                        const HierarchyConfig& config, const HierarchyFields<Real>& fields,
                        const std::vector<BoxFields<Real>>& solved);

    const HostMesh& mesh() const { return mesh_; }
    const std::vector<BoxFields<Real>>& boxes() const { return boxes_; }  // only their potential

private:
    void solve(HierarchyConfig config, const HierarchyFields<Real>& fields,
               const std::vector<BoxFields<Real>>& solved);
    void join(const HostMesh& given, const std::vector<BoxFields<Real>>& solved);

    SurroundedMesh wide_;
    HostMesh mesh_;
    std::size_t added_boxes_;
    LargeVector<Real> potential_;
    std::vector<BoxFields<Real>> boxes_;
};

}  // namespace poisson_gravity::detail
