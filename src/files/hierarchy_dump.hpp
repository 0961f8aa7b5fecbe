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
                  const BoxOrder& order, const Share& share)
        : output_(output),
          order_(order),
          share_(share),
          hierarchy_(problem.hierarchy),
          particles_(problem.all_particles) {
        if (output) file_ = hdf5::File::create(*output);
        write_problem(file_, problem, order, share);
    }

    // One value for each cell.
    template <class Real>
    void add_field(const std::string& path, const Real* values) const {
        add_boxes(path, field_shape(hierarchy_, 1), cell_scalars, values);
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

    // `solution` has the arrays of the program's Solution.
    void add_result(Scheme scheme, Backend backend, const auto& solution) const {
        const std::string group = results_group(scheme, backend);
        const hdf5::Shape boxes{hierarchy_.patches()};
        add_field(group + "potential", solution.potential.data());
        add_boxes(group + "acceleration", field_shape(hierarchy_, 3), cell_vectors,
                  solution.acceleration.data());
        add_boxes(group + "iterations", boxes, box_scalars, solution.iterations.data());
        add_boxes(group + "status", boxes, box_scalars, solution.status.data());
        if (particles_ == 0) return;
        add_parts(group + "particle_potential", {particles_}, solution.particle_potential.span());
        add_parts(group + "particle_acceleration", {particles_, 3},
                  solution.particle_acceleration.span());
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
    void add_boxes(const std::string& path, const hdf5::Shape& shape, const FieldLayout& layout,
                   const T* own) const {
        SharedDataset<T>(file_, path, shape).write_boxes(order_, share_, layout, own);
    }

    template <class T>
    void add_parts(const std::string& path, const hdf5::Shape& shape,
                   std::span<const T> own) const {
        SharedDataset<T>(file_, path, shape).write_parts(share_.ranks(), own);
    }

    std::optional<OutputFile>& output_;
    std::optional<hdf5::File> file_;
    const BoxOrder& order_;
    const Share& share_;
    const Hierarchy& hierarchy_;  // with the boxes of all ranks
    std::size_t particles_;       // of all ranks
};

}  // namespace poisson_gravity::app
