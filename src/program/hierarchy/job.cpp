#include "program/hierarchy/job.hpp"

#include <algorithm>
#include <functional>
#include <memory>
#include <utility>

#include "files/hierarchy_dump.hpp"
#include "files/names.hpp"
#include "problems/nested.hpp"
#include "program/cli/text.hpp"
#include "program/hierarchy/checks.hpp"
#include "program/hierarchy/digest.hpp"
#include "program/hierarchy/memory.hpp"
#include "program/hierarchy/report.hpp"
#include "program/hierarchy/timer.hpp"
#include "program/measure/job.hpp"
#include "program/measure/stored_results.hpp"
#include "program/report/ranks.hpp"

namespace poisson_gravity::app {
namespace {

template <class Real>
class HierarchyJob final : public Job {
public:
    HierarchyJob(HierarchyInput& input, const Options& options, Outputs& outputs)
        : input_(input),
          hierarchy_(input.problem.hierarchy),
          share_(input.share),
          ranks_(input.ranks),
          options_(options),
          outputs_(outputs) {}

    void load(Report& report) override {
        const Machine& machine = report.machine;
        require_memory_for_run(options_, input_, machine.backends);
        const std::size_t cells = count_cells(share_.own());
        density_ = Array<Real>(cells, machine.host_placement(), machine.device_id());
        input_.read_density(density_.span());
        refuse_underflow(potential_size(), precision());
        if (input_.stored) {
            stored_ = Array<Real>(cells);
            input_.read_stored(stored_.span());
        }
        if (options_.dump) begin_dump();
    }

    Precision precision() const override { return precision_of<Real>; }

    // composite, direct, mg, sor: the most accurate goes first, and later ones are compared with
    // it.
    std::vector<Scheme> solving_order(const Options& options) const override {
        std::vector<Scheme> schemes = options.schemes;
        std::sort(schemes.begin(), schemes.end(), std::greater{});
        return schemes;
    }

    void solve(const Harness& harness, Result& result) override {
        const bool on_gpu = result.backend == Backend::gpu;
        if (!on_gpu) on_cpu_.reset();
        result.patches = hierarchy_.patches();
        const auto solution =
            std::make_shared<Solution<Real>>(time_hierarchy(harness, input_, density_, result));
        result.digest = solution_digest(input_.share, *solution);
        if (dump_) {
            dump_->add_result(result.scheme, result.backend, std::as_const(*solution));
            if (result.convergence) dump_->add_convergence(result.backend, *result.convergence);
        }

        First& first = result.scheme == Scheme::composite ? first_composite_ : first_by_patches_;
        const HierarchyReferences<Real> references{
            .density = density_.span(),
            .stored = stored_.span(),
            .cpu = on_cpu_.get(),
            .first = first.solution.get(),
            .first_name = describe(first.scheme, first.backend),
            .composite = first_composite_.solution.get()};
        if (check_solution(options_, input_, *solution, references, result) && !first.solution)
            first = {solution, result.scheme, result.backend};
        if (!on_gpu) on_cpu_ = solution;
    }

    void finish(Report& report) override {
        if (dump_) outputs_.attempt([this] { dump_->commit(); });
        if (options_.concurrency_test)
            report.notices.emplace_back("-S is skipped: the concurrency test is for batches.");
        if (input_.snapshot && options_.snapshot_copy)
            write_snapshot(*input_.snapshot, *options_.snapshot_copy, report);
        // Ranks that wait for each other take the same time, so none is marked as slow.
        if (ranks_.size() > 1) list_ranks(ranks_, share_.own().patches(), report);
        describe_hierarchy(options_, input_, report);
    }

private:
    // A method's first sound solution.
    struct First {
        std::shared_ptr<const Solution<Real>> solution;
        Scheme scheme{};
        Backend backend{};
    };

    // As if the densest gas filled the domain, and the heaviest particle a cell.
    double potential_size() const {
        const HierarchyProblem& problem = input_.problem;
        const std::array widths = hierarchy_.root_widths();
        const double h = std::ranges::min(widths);
        const double side = std::ranges::max(widths) * std::ranges::max(hierarchy_.root_cells);
        const double density = worst_of_ranks(ranks_, largest_value(density_.span())) +
                               std::abs(problem.background_density);
        const double mass = worst_of_ranks(ranks_, largest_value<double>(problem.particle_mass));
        const double factor =
            problem.scale_factors.empty() ? 1 : largest_value<double>(problem.scale_factors);
        return largest_value<double>(problem.face_potential) +
               std::abs(problem.gravitational_constant) * factor *
                   (density * side * side + mass / h);
    }

    void begin_dump() {
        const HierarchyDump& dump =
            dump_.emplace(outputs_.dump, input_.problem, input_.order, share_);
        dump.add_field(density_path, density_.data());
        // The dump names its discretisation, which would make an outdated potential binding.
        if (input_.stored && !input_.stored->outdated)
            dump.add_expected(stored_.data(), input_.stored->method, input_.stored->stale,
                              input_.stored->precision);
        if (!input_.has_analytic()) return;
        Array<Real> analytic(density_.size());
        fill_nested_potential(share_.own(), analytic.span());
        dump.add_field("/analytic/potential", analytic.data());
    }

    void write_snapshot(const Snapshot& snapshot, const std::filesystem::path& path,
                        Report& report) const {
        const Method method = options_.runs(Method::composite) ? Method::composite : Method::patch;
        const First& first = method == Method::composite ? first_composite_ : first_by_patches_;
        const Result* result = first.solution ? report.find(first.scheme, first.backend) : nullptr;
        const bool passed = result != nullptr && result->failures.empty();
        const std::string name = printable(path.string());
        if (!passed && (result == nullptr || !outranks_stored(options_, report, *result))) {
            report.notices.push_back(name +
                                     " is not written, since the result for it failed its checks.");
            return;
        }
        if (write_copy(snapshot, first.solution->potential.data(), method) && !passed)
            report.notices.push_back(
                name +
                " is written, since its result fails only against the potential that it replaces.");
    }

    // After a failed write the first rank still takes the others' patches, and the run goes on.
    bool write_copy(const Snapshot& snapshot, const Real* potential, Method method) const {
        std::optional<OutputFile>& output = outputs_.snapshot_copy;
        std::optional<Snapshot::Copy> copy;
        if (output) outputs_.attempt([&] { copy = snapshot.begin_copy(*output); });
        const auto write = [&](std::size_t first, std::span<const Real> values) {
            if (copy && !outputs_.attempt([&] { write_values(copy->potential, first, values); }))
                copy.reset();
        };
        collect_boxes(input_.order, share_, cell_scalars, potential, write);
        return copy && output && outputs_.attempt([&] {
            snapshot.finish_copy(std::move(*copy), *output, input_.problem, method, precision());
        });
    }

    HierarchyInput& input_;
    const Hierarchy& hierarchy_;
    const Share& share_;
    const Communicator& ranks_;
    const Options& options_;
    Outputs& outputs_;
    Array<Real> density_;
    Array<Real> stored_;
    std::optional<HierarchyDump> dump_;
    std::shared_ptr<const Solution<Real>> on_cpu_;  // of the current scheme
    First first_by_patches_;
    First first_composite_;
};

}  // namespace

Report run_hierarchy(const Options& options, Outputs& outputs, const Communicator& ranks) {
    HierarchyInput input(options, ranks);
    if (input.precision == Precision::float32)
        return run_job(HierarchyJob<float>(input, options, outputs), options, ranks);
    return run_job(HierarchyJob<double>(input, options, outputs), options, ranks);
}

}  // namespace poisson_gravity::app
