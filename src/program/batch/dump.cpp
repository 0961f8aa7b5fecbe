#include "program/batch/dump.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "files/names.hpp"
#include "files/shared_rows.hpp"
#include "program/batch/patch_errors.hpp"

namespace poisson_gravity::app {

template <class Real>
BatchDump<Real>::BatchDump(const BatchSource& source, BatchData<Real>& data,
                           std::size_t all_patches, const Communicator& ranks, Outputs& outputs)
    : settings_(data.settings), patches_(all_patches), ranks_(ranks), outputs_(outputs) {
    if (outputs.dump) {
        file_ = hdf5::File::create(*outputs.dump);
        write_attributes(settings_, *file_);
        file_->set_attribute("problem", source.kind());
    }
    const PatchGeometry geometry = settings_.geometry;
    write("/density", cubes_shape(patches_, geometry.density_side()), data.density);
    write("/coarse_potential", cubes_shape(patches_, geometry.coarse_side()),
          data.coarse_potential);
    if (settings_.has_fluid) write("/fluid", fluid_shape(patches_, geometry.cells), data.fluid);
    if (source.analytic()) make_profile(*source.analytic());
}

template <class Real>
void BatchDump<Real>::add(Scheme scheme, Backend backend, Solution<Real>& solution) {
    const std::string group = results_group(scheme, backend);
    const PatchGeometry geometry = settings_.geometry;
    write(group + "potential", cubes_shape(patches_, geometry.output_side()), solution.potential);
    if (settings_.has_fluid)
        write(group + "fluid", fluid_shape(patches_, geometry.cells), solution.fluid);
    write(group + "iterations", {patches_}, solution.iterations);
    write(group + "status", {patches_}, solution.status);
    add_profile(scheme, backend, solution);
}

template <class Real>
void BatchDump<Real>::finish() {
    if (!file_ || !outputs_.dump) return;
    file_->close();
    outputs_.dump->commit();
    if (outputs_.cpu_table && !cpu_table_.empty()) outputs_.cpu_table->write(cpu_table_);
    if (outputs_.gpu_table && !gpu_table_.empty()) outputs_.gpu_table->write(gpu_table_);
}

template <class Real>
template <class T>
void BatchDump<Real>::write(const std::string& path, const hdf5::Shape& shape,
                            const Array<T>& own) const {
    SharedDataset<T>(file_, path, shape).write_parts(ranks_, own.span());
}

template <class Real>
void BatchDump<Real>::make_profile(const AnalyticProblem& problem) {
    if (!file_) return;
    const Cube cube{settings_.geometry.cells, settings_.cell_size};
    const std::vector<double> exact = problem.potential(0, cube);
    for_cells(cube.side, 0, [&](int i, int j, int k) {
        const double radius =
            std::hypot(cube.coordinate(i), cube.coordinate(j), cube.coordinate(k));
        profile_.push_back({radius, exact[profile_.size()], i, j, k});
    });
    std::stable_sort(
        profile_.begin(), profile_.end(),
        [](const ProfileCell& a, const ProfileCell& b) { return a.radius < b.radius; });

    std::vector<double> radius;
    std::vector<double> analytic;
    for (const ProfileCell& cell : profile_) {
        radius.push_back(cell.radius);
        analytic.push_back(cell.analytic);
    }
    file_->write("/profile/radius", {profile_.size()}, radius.data());
    file_->write("/profile/analytic", {profile_.size()}, analytic.data());
}

template <class Real>
void BatchDump<Real>::add_profile(Scheme scheme, Backend backend, const Solution<Real>& solution) {
    if (!file_ || profile_.empty()) return;
    const CubeView<Real> phi = potential_of(solution, settings_.geometry, 0);
    std::string& table = backend == Backend::cpu ? cpu_table_ : gpu_table_;
    table = fmt::format("#{:>22} {:>23} {:>23} {:>23}\n", "radius", "potential_" + name_of(scheme),
                        "analytic", "relative_error");
    std::vector<double> computed;
    for (const ProfileCell& cell : profile_) {
        const double value = computed.emplace_back(phi(cell.i, cell.j, cell.k));
        table += fmt::format("{:23.15e} {:23.15e} {:23.15e} {:23.15e}\n", cell.radius, value,
                             cell.analytic, std::abs(value / cell.analytic - 1));
    }
    file_->write(results_group(scheme, backend) + "radial_potential", {computed.size()},
                 computed.data());
}

template class BatchDump<float>;
template class BatchDump<double>;

}  // namespace poisson_gravity::app
