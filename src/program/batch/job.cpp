#include "program/batch/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "files/names.hpp"
#include "problems/host_memory.hpp"
#include "program/batch/checks.hpp"
#include "program/batch/dump.hpp"
#include "program/batch/report.hpp"
#include "program/batch/source.hpp"
#include "program/batch/timer.hpp"
#include "program/cli/text.hpp"
#include "program/measure/checks.hpp"
#include "program/measure/job.hpp"
#include "program/report/ranks.hpp"

namespace poisson_gravity::app {
namespace {

constexpr std::size_t groups_without_gpu = 256;

// Larger patches fill a machine sooner. The first rank decides for all.
std::size_t default_patches(const Machine& machine, int cells, const Communicator& ranks) {
    const std::size_t groups =
        machine.device ? machine.device->default_patch_groups : groups_without_gpu;
    const int wider = cells / smallest_patch_side;
    const std::size_t fewer = std::max<std::size_t>(groups / (wider * wider), 1);
    return ranks.gather(fewer).front() * patches_per_group;
}

template <class Real>
class BatchJob final : public Job {
public:
    BatchJob(const BatchSource& source, const Options& options, const Communicator& ranks,
             Outputs& outputs)
        : source_(source), options_(options), ranks_(ranks), outputs_(outputs) {
        if (const auto patches = source.patches()) check_size(*patches, /*backends=*/1);
    }

    void load(Report& report) override {
        const Machine& machine = report.machine;
        const BatchSettings& settings = source_.settings();
        patches_ =
            source_.patches().value_or(default_patches(machine, settings.geometry.cells, ranks_));
        check_size(patches_, machine.backends.size());
        const PatchRange range = even_part(patches_, ranks_.size(), ranks_.rank());

        data_ = BatchData<Real>(settings, range, machine.host_placement(), machine.device_id());
        source_.fill(data_);
        refuse_underflow(ranks_.largest(potential_size()), precision());
        std::string not_compared;
        expected_ = source_.expected(range, not_compared);
        if (!not_compared.empty()) report.notices.push_back(not_compared);
        for (const Backend backend : machine.backends)
            solutions_.try_emplace(backend, solution_shape(settings, range.count),
                                   host_placement(backend), machine.device_id());
        if (options_.dump) dump_.emplace(source_, data_, patches_, ranks_, outputs_);
    }

    Precision precision() const override { return precision_of<Real>; }

    void solve(const Harness& harness, Result& result) override {
        Solution<Real>& solution = solutions_.at(result.backend);
        result.patches = patches_;
        if (const auto test = time_batch(harness, data_, solution, result))
            concurrency_.push_back(*test);

        References<Real> references{source_.analytic(), &expected_};
        if (result.backend == Backend::gpu && solutions_.contains(Backend::cpu))
            references.cpu = &solutions_.at(Backend::cpu);
        const double bound =
            accuracy_bound(options_.solver(result.scheme), data_.settings.geometry, precision());
        check_solution(data_, solution, references, bound, ranks_, result);
        if (dump_) dump_->add(result.scheme, result.backend, solution);
    }

    void finish(Report& report) override {
        if (dump_) outputs_.attempt([this] { dump_->finish(); });
        report.concurrency = concurrency_;
        add_notices(report);
        if (ranks_.size() > 1) {
            list_ranks(ranks_, data_.range.count, report);
            mark_slow_ranks(report);
        }
        describe_batch(options_, source_, report);
    }

private:
    double potential_size() const {
        const BatchSettings& settings = data_.settings;
        const double side = settings.geometry.solve_side() * settings.cell_size;
        return largest_value(data_.coarse_potential.span()) +
               std::abs(settings.poisson_coefficient) * side * side / 8 *
                   largest_value(data_.density.span());
    }

    void check_size(std::size_t patches, std::size_t backends) const {
        const auto ranks = static_cast<std::size_t>(ranks_.size());
        if (patches < ranks)
            throw Error(ErrorKind::invalid_argument,
                        fmt::format("{} ranks need at least as many patches, and there are {}",
                                    ranks, patches));
        const std::size_t most = even_part(patches, ranks, 0).count;
        const PatchBytes bytes(source_.settings(), sizeof(Real));
        const std::size_t solutions = backends + (options_.concurrency_test ? 1 : 0);
        const double per_rank = static_cast<double>(most) *
                                    static_cast<double>(bytes.input + solutions * bytes.solution) +
                                source_.expected_bytes(most);
        const std::string asker = options_.patch_groups
                                      ? fmt::format("-n {}", *options_.patch_groups)
                                  : options_.input ? options_.input->string()
                                                   : "the default -n";
        require_host_memory(per_rank * ranks_.ranks_in_node(),
                            fmt::format("{}: a batch of {} patches", asker, format_count(patches)));
        for (const Scheme scheme : options_.schemes)
            validate(batch_config(options_, source_.settings(), scheme, Backend::cpu, most));
    }

    void add_notices(Report& report) const {
        const std::optional<DeviceInfo>& device = report.machine.device;
        const auto has_bad_patch = [](const Result& result) { return result.non_finite.count > 0; };
        if (source_.settings().has_fluid &&
            std::any_of(report.results.begin(), report.results.end(), has_bad_patch))
            report.notices.emplace_back(
                "A patch counts as not finite after a NaN, an infinity or an overflow, and if a "
                "fluid density in it is not positive.");
        if (options_.concurrency_test && !device)
            report.notices.emplace_back("-S was skipped: the concurrency test needs a GPU.");
        const std::size_t bytes =
            data_.range.count * PatchBytes(source_.settings(), sizeof(Real)).in_place();
        if (device && options_.performance_test && bytes < device->l2_bytes)
            report.notices.emplace_back(
                "The batch fits in the GPU's cache; a larger -n gives more telling kernel times.");
    }

    const BatchSource& source_;
    const Options& options_;
    const Communicator& ranks_;
    Outputs& outputs_;
    std::size_t patches_ = 0;  // of all ranks
    BatchData<Real> data_{{}, {}};
    Expected expected_;
    std::map<Backend, Solution<Real>> solutions_;  // of the current scheme
    std::optional<BatchDump<Real>> dump_;
    std::vector<Concurrency> concurrency_;
};

}  // namespace

Report run_batch(const Options& options, const Communicator& ranks, Outputs& outputs) {
    const BatchSource source(options);
    if (source.precision() == Precision::float32)
        return run_job(BatchJob<float>(source, options, ranks, outputs), options, ranks);
    return run_job(BatchJob<double>(source, options, ranks, outputs), options, ranks);
}

}  // namespace poisson_gravity::app
