// The arguments of one solve of a hierarchy.
#pragma once

#include "src/python/bindings/box_arrays.hpp"
#include "src/python/bindings/hierarchy_setup.hpp"

namespace poisson_gravity::python {

Particles read_particles(Arguments& arguments, Arrays& arrays);

// It keeps the arrays alive.
template <class Real>
class Submission {
public:
    Submission(const HierarchySetup& setup, nb::object state, const nb::kwargs& given);
    Submission(const Submission&) = delete;
    Submission& operator=(const Submission&) = delete;

    const HierarchyFields<Real>& fields() const { return fields_; }
    bool raises() const { return raises_; }

private:
    void read_settings();
    void read_scale_factors(std::size_t levels);
    void read_patches(std::int64_t count, int side, std::optional<int> ghost);
    void read_boxes(std::span<const Corner> sizes, std::optional<int> ghost);
    void read_faces(const Hierarchy& mesh);
    void read_particle_fields();

    nb::object state_;
    bool raises_ = true;
    Arguments arguments_;
    Arrays arrays_;
    std::vector<double> scale_factors_;
    std::vector<BoxFields<Real>> boxes_;
    HierarchyFields<Real> fields_;
};

}  // namespace poisson_gravity::python
