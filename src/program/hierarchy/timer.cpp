#include "program/hierarchy/timer.hpp"

#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "problems/host_memory.hpp"
#include "program/hierarchy/checks.hpp"
#include "program/hierarchy/regrid.hpp"

namespace poisson_gravity::app {
namespace {

// The composite solve has no times by level, and is timed from submit() until wait() returns.
double device_seconds(const Run& run) {
    if (run.levels.empty()) return run.wall;
    return std::accumulate(run.levels.begin(), run.levels.end(), 0.0);
}

// What is left of a budget, as a plan's limit.
std::size_t memory_left(std::size_t budget, std::size_t taken) {
    return budget > taken ? budget - taken : 1;
}

JobMessages job_messages(const Communicator& ranks, const Messages& own) {
    const std::size_t collectives = ranks.largest(own.collectives);
    return {.largest = {ranks.largest(own.count), ranks.largest(own.bytes), collectives},
            .total = {ranks.total(own.count), ranks.total(own.bytes), collectives}};
}

template <class T>
Array<T> upload(std::span<const T> values, int device) {
    Array<T> copy(values.size(), Placement::device, device);
    copy_with_device(copy.data(), values.data(), values.size(), device);
    return copy;
}

template <class Real>
class HierarchyTimer {
public:
    HierarchyTimer(const Harness& harness, const HierarchyInput& input, const Array<Real>& density,
                   Result& result)
        : harness_(harness),
          ranks_(harness.ranks),
          device_(harness.machine.device_id()),
          input_(input),
          problem_(input.problem),
          share_(input.share),
          density_(density),
          faces_(problem_.face_potential.begin(), problem_.face_potential.end()),
          result_(result) {}

    Solution<Real> on_cpu() {
        ranks_.barrier();
        const Stopwatch planning;
        HierarchyPlan<Real> plan = make_plan(harness_.from_host(Backend::cpu));
        result_.plan_seconds = ranks_.largest(planning.seconds());
        Solution<Real> solution(shape());
        Filler filler;
        in_place(plan, host_fields(), solution, filler, &Run::wall);
        from_host(plan, solution, filler);
        record_regrid(plan, [&] { return make_plan(harness_.from_host(Backend::cpu)); });
        return solution;
    }

    Solution<Real> on_gpu(std::size_t budget) {
        // Pinning is slow, and no timed run copies the acceleration or the face gradients.
        SolutionShape pinned = shape();
        pinned.acceleration = pinned.face_gradient = 0;
        Solution<Real> solution(pinned, Placement::pinned, device_);
        solution.acceleration = Array<Real>(shape().acceleration);
        solution.face_gradient = Array<Real>(shape().face_gradient);
        Filler().poison(solution.acceleration.span());  // the download would map it page by page
        on_device(solution, budget);

        Filler filler = harness_.host_filler(Backend::gpu);
        Execution execution = harness_.from_host(Backend::gpu);
        if (harness_.machine.ranks_on_device > 1)
            execution.device_memory_limit = memory_left(budget, harness_.staging_bytes());
        HierarchyPlan<Real> plan = make_plan(execution);
        from_host(plan, solution, filler);
        return solution;
    }

private:
    bool is_composite() const { return result_.scheme == Scheme::composite; }
    SolutionShape shape() const { return solution_shape(input_, result_.scheme); }

    HierarchyPlan<Real> make_plan(const Execution& execution) const {
        return ranks_.plan<Real>(share_.own(),
                                 plan_config(harness_.options, problem_, result_.scheme, execution),
                                 harness_.options.cuda_aware);
    }

    // Each run counts with its slowest rank.
    Timing slowest(const Runs& runs, const std::function<double(const Run&)>& seconds) const {
        std::vector<double> times;
        for (const Run& run : runs) times.push_back(ranks_.largest(seconds(run)));
        return summarise(std::move(times));
    }

    // The plan numbers a box or a particle as its rank does, and the report as the whole job.
    Convergence renumbered(Convergence convergence) const {
        convergence.patch =
            share_.place_on_level(convergence.level, convergence.rank, convergence.patch);
        convergence.particle += ranks_.gather(problem_.first_particle).at(convergence.rank);
        return convergence;
    }

    void record_communication(const Communication& own) {
        if (ranks_.size() == 1) return;
        JobCommunication& sent = result_.communication.emplace();
        sent.solve = job_messages(ranks_, own.solve);
        if (is_composite()) sent.cycle = job_messages(ranks_, own.cycle);
        sent.through_nccl = own.through_nccl;
    }

    // A plan that has met heavy particles would add blocks round them: another mesh than the
    // input's, and more memory than the run has asked for. So a new plan takes its place.
    void record_regrid(HierarchyPlan<Real>& plan,
                       const std::function<HierarchyPlan<Real>()>& make) {
        if (is_composite() && problem_.all_particles > 0) {
            { const HierarchyPlan<Real> released = std::move(plan); }
            plan = make();
        }
        result_.regrid_seconds = time_regrid(harness_, plan, problem_.hierarchy, share_);
    }

    HierarchyFields<Real> host_fields() const {
        HierarchyFields<Real> fields = problem_.fields<Real>();
        fields.density = density_.data();
        fields.face_potential = faces_within(faces_.empty() ? nullptr : faces_.data(),
                                             problem_.hierarchy, GravityFace::dirichlet);
        return fields;
    }

    Runs time(HierarchyPlan<Real>& plan, const HierarchyFields<Real>& inputs,
              Solution<Real>& solution, Filler& filler) const {
        std::vector<BoxFields<Real>> views;
        const HierarchyFields<Real> fields = attach(inputs, share_, solution, views);
        return harness_.time([&] { filler.reset(solution); },
                             [&] { return timed_solve(plan, fields); });
    }

    // Only the check needs the face gradients, so they come from one more solve that is not timed.
    void in_place(HierarchyPlan<Real>& plan, const HierarchyFields<Real>& inputs,
                  Solution<Real>& solution, Filler& filler,
                  const std::function<double(const Run&)>& seconds) {
        Array<Real> face_gradient = std::exchange(solution.face_gradient, {});
        record_in_place(plan, time(plan, inputs, solution, filler), seconds);
        solution.face_gradient = std::move(face_gradient);
        if (!is_composite() || !input_.needs_face_gradients()) return;
        std::vector<BoxFields<Real>> views;
        const HierarchyFields<Real> fields = attach(inputs, share_, solution, views);
        filler.reset(solution);
        ranks_.barrier();
        plan.submit(fields);
        plan.wait();
    }

    void record_in_place(const HierarchyPlan<Real>& plan, const Runs& runs,
                         const std::function<double(const Run&)>& seconds) {
        if (is_composite()) result_.convergence = renumbered(plan.convergence());
        record_communication(plan.communication());
        result_.compute = slowest(runs, seconds);
        for (std::size_t level = 0; level < count_levels(problem_.hierarchy); ++level) {
            LevelResult& timed = result_.levels.emplace_back();
            timed.patches = count_boxes(problem_.hierarchy, level);
            if (is_composite()) continue;
            timed.compute = slowest(runs, [level](const Run& run) { return run.levels[level]; });
        }
    }

    // Times the potential alone, so the other outputs are set aside. It must get the bits that
    // `solution` holds from the runs in place.
    void from_host(HierarchyPlan<Real>& plan, Solution<Real>& solution, Filler& filler) {
        Solution<Real> aside(SolutionShape{});
        const auto swap_with_aside = [&] {
            for (const auto field :
                 {&Solution<Real>::acceleration, &Solution<Real>::face_gradient,
                  &Solution<Real>::open_faces, &Solution<Real>::particle_potential,
                  &Solution<Real>::particle_acceleration})
                std::swap(solution.*field, aside.*field);
        };
        swap_with_aside();
        const std::size_t earlier = solution.checksum();
        const Runs runs = time(plan, host_fields(), solution, filler);
        result_.total = summarise(runs, &Run::slowest);
        result_.own_seconds = summarise(runs, &Run::wall).median;
        result_.plan = plan.info();
        result_.plan.device_bytes = ranks_.total(result_.plan.device_bytes);
        const bool differs = ranks_.largest<int>(solution.checksum() != earlier) != 0;
        // A NaN may have any bits, and fails a check of its own.
        check_same_bits(result_, !differs || !is_finite(solution, ranks_));
        swap_with_aside();
    }

    // The plan gets what the arrays of on_device() leave of the budget.
    HierarchyPlan<Real> device_plan(std::size_t budget) const {
        const std::size_t array_bytes =
            (5 * density_.size() + 4 * shape().particles + shape().open_faces +
             shape().face_gradient + faces_.size()) *
                sizeof(Real) +
            2 * share_.own().patches() * sizeof(std::int32_t) +
            4 * problem_.particle_mass.size() * sizeof(double);
        Execution execution = harness_.on_device(memory_left(budget, array_bytes));
        execution.profile = !is_composite();
        try {
            return make_plan(execution);
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::out_of_memory) throw;
            throw Error(error.kind(),
                        fmt::format("{} (the fields need another {}, and there are {} in all)",
                                    error.what(), format_bytes(array_bytes), format_bytes(budget)));
        }
    }

    void on_device(Solution<Real>& solution, std::size_t budget) {
        ranks_.barrier();
        const Stopwatch planning;
        HierarchyPlan<Real> plan = device_plan(budget);
        result_.plan_seconds = ranks_.largest(planning.seconds());
        Solution<Real> outputs(shape(), Placement::device, device_);
        const Array<Real> density = upload(density_.span(), device_);
        const Array<double> mass = upload<double>(problem_.particle_mass, device_);
        const Array<Real> faces = upload<Real>(faces_, device_);
        std::array<Array<double>, 3> position;
        HierarchyFields<Real> inputs = problem_.fields<Real>();
        inputs.density = density.data();
        inputs.face_potential =
            faces_within(faces.data(), problem_.hierarchy, GravityFace::dirichlet);
        inputs.particles.mass = mass.data();
        for (int axis = 0; axis < 3; ++axis) {
            position[axis] = upload<double>(problem_.particle_position[axis], device_);
            inputs.particles.position[axis] = position[axis].data();
        }
        Filler filler = Filler::on_device(device_);
        in_place(plan, inputs, outputs, filler, device_seconds);
        solution.download(outputs, device_);
        record_regrid(plan, [&] { return device_plan(budget); });
    }

    const Harness& harness_;
    const Communicator& ranks_;
    int device_;
    const HierarchyInput& input_;
    const HierarchyProblem& problem_;
    const Share& share_;
    const Array<Real>& density_;
    const std::vector<Real> faces_;
    Result& result_;
};

}  // namespace

HierarchyConfig plan_config(const Options& options, const HierarchyProblem& problem, Scheme scheme,
                            const Execution& execution) {
    HierarchyConfig config = problem.config;
    config.solver = options.solver(scheme);
    config.solver.interpolation = problem.config.solver.interpolation;
    config.solver.gradient = problem.config.solver.gradient;
    config.execution = execution;
    return config;
}

template <class Real>
Solution<Real> time_hierarchy(const Harness& harness, const HierarchyInput& input,
                              const Array<Real>& density, Result& result) {
    HierarchyTimer<Real> timer(harness, input, density, result);
    const std::optional<DeviceInfo>& device = harness.machine.device;
    if (result.backend == Backend::gpu && device)
        return timer.on_gpu(device_memory_budget(harness.options, *device) /
                            harness.machine.ranks_on_device);
    return timer.on_cpu();
}

template Solution<float> time_hierarchy(const Harness&, const HierarchyInput&, const Array<float>&,
                                        Result&);
template Solution<double> time_hierarchy(const Harness&, const HierarchyInput&,
                                         const Array<double>&, Result&);

}  // namespace poisson_gravity::app
