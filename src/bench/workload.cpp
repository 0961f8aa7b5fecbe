#include "bench/workload.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "bench/cases.hpp"
#include "program/batch/solution.hpp"
#include "program/measure/checks.hpp"

namespace poisson_gravity::bench {
namespace {

constexpr std::size_t repetitions = 128;  // of the same patches, in a full batch
constexpr std::size_t compared_at_each_end = 32;

// The CPU's direct solve in double precision, of the values that `sample` holds.
template <class Real>
Array<double> exact_potential(const app::BatchData<Real>& sample) {
    app::BatchData<double> wide(sample.settings, sample.range);
    std::copy_n(sample.density.data(), sample.density.size(), wide.density.data());
    std::copy_n(sample.coarse_potential.data(), sample.coarse_potential.size(),
                wide.coarse_potential.data());
    BatchConfig config;
    config.geometry = sample.settings.geometry;
    config.max_patches = sample.range.count;
    config.solver.interpolation = sample.settings.interpolation;

    app::Solution<double> exact(app::solution_shape(sample.settings, sample.range.count));
    BatchPlan<double>(config).submit(attach(wide, exact));
    return std::move(exact.potential);
}

template <class Real>
double relative_error(const Real* potential, const double* exact, std::size_t cells) {
    double difference = 0;
    double size = std::numeric_limits<Real>::min();
    for (std::size_t cell = 0; cell < cells; ++cell) {
        difference = app::worse(difference, std::abs(potential[cell] - exact[cell]));
        size = std::max(size, std::abs(exact[cell]));
    }
    return difference / size;
}

}  // namespace

template <class Real>
Workload<Real>::Workload(const app::BatchSource& source, Placement placement, int device)
    : filler_(placement == Placement::device ? app::Filler::on_device(device) : app::Filler()),
      data_(source.settings().without_fluid(), {0, full_batch(source.settings().geometry)},
            placement, device),
      solution_(app::solution_shape(settings(), data_.range.count), placement, device) {
    app::BatchData<Real> sample(data_.settings, {0, data_.range.count / repetitions});
    source.fill(sample);
    exact_ = exact_potential(sample);
    filler_.repeat<Real>(data_.density.span(), sample.density.span());
    filler_.repeat<Real>(data_.coarse_potential.span(), sample.coarse_potential.span());
    filler_.reset(solution_);  // maps its pages now
}

template <class Real>
Batch<Real> Workload<Real>::next_batch(std::size_t patches) {
    const std::size_t after = latest_.first + latest_.count;
    latest_ = {after + patches <= data_.range.count ? after : 0, patches};
    const PatchGeometry geometry = settings().geometry;
    Batch<Real> batch = attach(data_, solution_);
    batch.patches = patches;
    batch.density += latest_.first * geometry.density_size();
    batch.coarse_potential += latest_.first * geometry.coarse_size();
    batch.potential += latest_.first * geometry.output_size();
    batch.iterations += latest_.first;
    batch.status += latest_.first;

    const std::size_t size = geometry.output_size();
    filler_.poison(std::span(batch.status, patches));
    for (const app::PatchRange range : compared_patches())
        filler_.poison(solution_.potential.span().subspan(range.first * size, range.count * size));
    return batch;
}

template <class Real>
Outcome Workload<Real>::check() {
    const std::vector<PatchStatus> status = fetch(solution_.status, latest_, 1);
    const std::vector<std::int32_t> iterations = fetch(solution_.iterations, latest_, 1);
    Outcome outcome;
    outcome.failed_patches =
        latest_.count - std::count(status.begin(), status.end(), PatchStatus::converged);
    outcome.mean_iterations =
        std::accumulate(iterations.begin(), iterations.end(), 0.0) / double(latest_.count);

    const std::size_t size = settings().geometry.output_size();
    for (const app::PatchRange range : compared_patches()) {
        const std::vector<Real> potential = fetch(solution_.potential, range, size);
        for (std::size_t at = 0; at < range.count; ++at) {
            const double* exact = exact_.data() + (range.first + at) * size % exact_.size();
            outcome.error =
                app::worse(outcome.error, relative_error(&potential[at * size], exact, size));
        }
    }
    return outcome;
}

template <class Real>
std::vector<app::PatchRange> Workload<Real>::compared_patches() const {
    const std::size_t count = std::min(compared_at_each_end, latest_.count);
    return {{latest_.first, count}, {latest_.first + latest_.count - count, count}};
}

template <class Real>
template <class T>
std::vector<T> Workload<Real>::fetch(const Array<T>& array, app::PatchRange range,
                                     std::size_t size) {
    std::vector<T> values(range.count * size);
    filler_.copy(std::span(values), array.data() + range.first * size);
    return values;
}

template class Workload<float>;
template class Workload<double>;

}  // namespace poisson_gravity::bench
