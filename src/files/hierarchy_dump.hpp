// The dump of a hierarchy's run: a hierarchy file with results. docs/file-formats.md describes it.
#pragma once

#include <cstddef>
#include <string>

#include "files/batch_file.hpp"
#include "files/hierarchy_file.hpp"
#include "files/names.hpp"

namespace poisson_gravity::app {

// Takes each result as it is ready, so that a run need not keep them all.
class HierarchyDump {
public:
    HierarchyDump(OutputFile& output, const HierarchyProblem& problem, const PatchOrder& order)
        : output_(output),
          file_(hdf5::File::create(output)),
          order_(order),
          patches_(problem.hierarchy.patches()),
          side_(problem.hierarchy.patch_size) {
        write_problem(file_, problem, order);
    }

    // One value for each cell.
    template <class Real>
    void add_field(const std::string& path, const Real* values) const {
        add_rows(path, {patches_, side_, side_, side_}, values);
    }

    template <class Real>
    void add_expected(const Real* potential, Method method, bool stale, Precision solved) const {
        add_field(HierarchyFile::potential_path, potential);
        const hdf5::Dataset expected = file_.dataset(HierarchyFile::potential_path);
        expected.set_attribute("method", name_of(method));
        if (stale) expected.set_attribute("stale", 1);
        mark_precision(expected, solved);
    }

    template <class Real>
    void add_result(Scheme scheme, Backend backend, const HierarchyFields<Real>& fields) const {
        const std::string group = results_group(scheme, backend);
        add_field(group + "potential", fields.potential);
        add_rows(group + "acceleration", {patches_, 3, side_, side_, side_}, fields.acceleration);
        add_rows(group + "iterations", {patches_}, fields.iterations);
        add_rows(group + "status", {patches_}, fields.status);
        if (fields.particle_potential == nullptr) return;
        const std::size_t particles = fields.particles.count;
        file_.write(group + "particle_potential", {particles}, fields.particle_potential);
        file_.write(group + "particle_acceleration", {particles, 3}, fields.particle_acceleration);
    }

    void add_convergence(Backend backend, const Convergence& convergence) const {
        const std::vector<double>& residuals = convergence.residual_by_cycle;
        file_.write(results_group(Scheme::composite, backend) + "residual_by_cycle",
                    {residuals.size()}, residuals.data());
    }

    void commit() {
        file_.close();
        output_.commit();
    }

private:
    template <class T>
    void add_rows(const std::string& path, const hdf5::Shape& shape, const T* values) const {
        order_.write(file_.create_dataset<T>(path, shape), values);
    }

    OutputFile& output_;
    hdf5::File file_;
    const PatchOrder& order_;
    std::size_t patches_;
    std::size_t side_;
};

}  // namespace poisson_gravity::app
