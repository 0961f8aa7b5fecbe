// The dump of a hierarchy's run: a hierarchy file with results. docs/file-formats.md describes it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "files/batch_file.hpp"
#include "files/hierarchy_file.hpp"
#include "files/names.hpp"

namespace poisson_gravity::app {

// Takes each result as it is ready, so that a run need not keep them all. Every rank makes the
// calls with its own arrays, and only the first has the output.
class HierarchyDump {
public:
    HierarchyDump(std::optional<OutputFile>& output, const HierarchyProblem& problem,
                  const PatchOrder& order, const Share& share)
        : output_(output),
          order_(order),
          share_(share),
          patches_(share.all_patches()),
          side_(problem.hierarchy.patch_size),
          particles_(problem.all_particles) {
        if (output) file_ = hdf5::File::create(*output);
        write_problem(file_, problem, order, share.ranks());
    }

    // One value for each cell.
    template <class Real>
    void add_field(const std::string& path, const Real* values) const {
        add_rows(path, {patches_, side_, side_, side_}, values);
    }

    template <class Real>
    void add_expected(const Real* potential, Method method, bool stale, Precision solved) const {
        add_field(HierarchyFile::potential_path, potential);
        if (!file_) return;
        const hdf5::Dataset expected = file_->dataset(HierarchyFile::potential_path);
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
        if (particles_ == 0) return;
        const std::size_t own = fields.particles.count;
        SharedDataset<Real>(file_, group + "particle_potential", {particles_})
            .write_parts(share_.ranks(), {fields.particle_potential, own});
        SharedDataset<Real>(file_, group + "particle_acceleration", {particles_, 3})
            .write_parts(share_.ranks(), {fields.particle_acceleration, 3 * own});
    }

    void add_convergence(Backend backend, const Convergence& convergence) const {
        if (!file_) return;
        const std::vector<double>& residuals = convergence.residual_by_cycle;
        file_->write(results_group(Scheme::composite, backend) + "residual_by_cycle",
                     {residuals.size()}, residuals.data());
    }

    void commit() {
        if (!file_ || !output_) return;
        file_->close();
        output_->commit();
    }

private:
    template <class T>
    void add_rows(const std::string& path, const hdf5::Shape& shape, const T* values) const {
        SharedDataset<T>(file_, path, shape).write_patches(order_, share_, values);
    }

    std::optional<OutputFile>& output_;
    std::optional<hdf5::File> file_;
    const PatchOrder& order_;
    const Share& share_;
    std::size_t patches_;  // of all ranks, as the particles are
    std::size_t side_;
    std::size_t particles_;
};

}  // namespace poisson_gravity::app
