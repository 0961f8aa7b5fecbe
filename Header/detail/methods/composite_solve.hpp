// One equation over a range of levels, solved by multigrid cycles. The potential and the exact
// residual are in double, and each cycle finds its correction in single precision.
#pragma once

#include <algorithm>
#include <limits>

#include "detail/methods/composite_faces.hpp"
#include "detail/methods/composite_margins.hpp"
#include "detail/methods/composite_particles.hpp"
#include "detail/methods/submission.hpp"
#include "detail/passes/composite/given_potential.hpp"
#include "detail/passes/composite/guess.hpp"
#include "detail/passes/composite/refined_guess.hpp"
#include "detail/passes/composite/source.hpp"

namespace poisson_gravity::detail {

template <class Real, class Engine>
class CompositeSolve {
public:
    CompositeSolve(Engine& engine, const CompositeStorage<Real>& plan, const PolishStorage& tiles,
                   const Mesh& mesh, HaloExchange& halo, const HierarchyConfig& config,
                   const Submission<Real>& job, const BlockFields<Real>& blocks,
                   const ParticleLoad& particles)
        : engine_(engine),
          plan_(plan),
          tiles_(tiles),
          mesh_(mesh),
          halo_(halo),
          config_(config),
          job_(job),
          fields_(job.fields),
          blocks_(blocks),
          particles_(particles),
          first_(job.levels.first),
          last_(job.levels.last),
          cycle_(plan, halo, {job.levels, particles.total > 0}),
          faces_(engine, plan, halo, job.fields),
          margins_(engine, plan, halo, job, blocks) {}

    // Leaves the solution in the levels' potential.
    void run() const {
        const bool is_part = cycle_.ends_on_coarser_level();
        const bool takes_mean = is_part && !fixes_potential(plan_.faces) && !fields_.plain_source;
        engine_.run(
            StartSolve{input(), state(), takes_mean ? StateAccess::mean(*fields_.state) : nullptr},
            1);
        if (first_ > 0) load_given_potential();
        if (is_part) engine_.clear(plan_[first_ - 1].view().correction, plan_[first_ - 1].cells());
        margins_.empty(job_.with_source(), background());
        if (particles_.total > 0) load_particles();
        if (has(GravityFace::dirichlet)) faces_.load_dirichlet(job_.with_source(), blocks_.walls);
        if (floats()) engine_.run(FindMeanDensity{survey(true), state()}, 1);
        if (job_.cover.adds_cells && fields_.scale_factors != nullptr) rescale_added_cells();
        engine_.run(JudgeSource{survey(false), state()}, 1);
        if (floats() && first_ == 0 && fields_.state != nullptr)
            engine_.write(StateAccess::mean(*fields_.state), &state()->removed, 1);
        if (convolves_root()) convolve_root();

        guess_potential();
        cycle_.find_residual(engine_, false);
        if (may_need_no_cycle()) survey_guess();
        cycle_.judge(engine_, 0);
        engine_.repeat(cycle_.kind(), &state()->progress, [&](bool is_incremental) {
            halo_.count_as_cycle([&] { cycle_.run(engine_, is_incremental); });
        });
        if (fields_.evaluate_only && !only_evaluates()) evaluate_within_margins();
        if (fields_.evaluate_only) return;
        engine_.run(MarkSolved{last_solves(), first_, mesh_.latest_regrid()}, last_ - first_ + 1);
    }

private:
    LastSolves last_solves() const {
        const bool of_field =
            fields_.state != nullptr && (first_ == 0 || StateAccess::is_filled(fields_.state));
        return {plan_.last_solves.data(),
                of_field ? StateAccess::last_solves(*fields_.state) : nullptr};
    }

    bool has(GravityFace kind) const { return has_face(plan_.faces, kind); }
    // Nothing fixes the potential.
    bool floats() const { return plan_.totals(first_).fixed_faces == 0; }
    double background() const {
        return floats() || fields_.plain_source ? 0 : fields_.background_density;
    }
    // The caller has no potential for the margins, so that takes a solve.
    bool only_evaluates() const {
        return fields_.evaluate_only && !job_.cover.reaches_margin(first_);
    }
    bool is_warm() const {
        return fields_.warm_start && fields_.evaluate_only == only_evaluates() &&
               !is_one_transform();
    }
    // The convolution solves a root alone.
    bool is_one_transform() const {
        return plan_.convolves_root && last_ == 0 && !only_evaluates();
    }
    bool may_need_no_cycle() const { return is_warm() || is_one_transform(); }
    bool convolves_root() const {
        return plan_.convolves_root && first_ == 0 &&
               (has(GravityFace::open) || (!is_warm() && !only_evaluates()));
    }
    SolveState* state() const { return plan_.state.data(); }

    LevelSums<SourceMaxima> survey(bool of_density) const {
        const bool averages = convolves_root() && !of_density;
        const bool keeps_dipoles = has(GravityFace::open) && config_.max_particles > 0 &&
                                   config_.discretisation == Discretisation::polished;
        const auto on_level = [&]<class Density>(int level) {
            engine_.fold(
                SurveySource<Density>{cycle_.stack(level), state(), plan_.source_tallies.data(),
                                      of_density, averages, keeps_dipoles},
                cycle_.blocks(level));
        };
        for (int level = last_; level >= first_; --level) {
            halo_.exchange(engine_, push(halo_[level][Halo::octants], plan_[level].view().potential)
                                        .only_if(averages && level < last_));
            if (particles_.total > 0)  // NOLINT(bugprone-branch-clone): alike only in double
                on_level.template operator()<double>(level);
            else
                on_level.template operator()<Real>(level);
        }
        return plan_.source_tallies.sum(engine_, halo_, {first_, last_});
    }

    // The survey has left the root's mean source in place of its potential.
    void convolve_root() const {
        const LevelView root = plan_[0].view();
        convolve_images(engine_, halo_, engine_.root(), plan_.root_axes,
                        {root.shape.grid, plan_.tree.index[0], {}}, *halo_.partition.root,
                        root.potential, root.shape.cell_size * root.shape.cell_size);
        if (has(GravityFace::open)) faces_.find_open(job_.wants_open_faces);
    }

    void rescale_added_cells() const {
        const auto rescale = [&]<class Density>(Density* density) {
            for (int level = first_; level <= last_; ++level) {
                const auto [first, count] = job_.cover.overlaps_on(mesh_[level].shape);
                engine_.run(RescaleAddedCells<Density>{blocks_.map, first, level, state(), density},
                            count);
            }
        };
        particles_.total > 0 ? rescale(plan_.total_density.data()) : rescale(blocks_.density);
    }

    void guess_potential() const {
        if (only_evaluates()) {
            for (int level = first_; level <= last_; ++level) {
                load_potential(level, {});
                share_potential(level);
            }
            return;
        }
        const bool warm = is_warm();
        if (first_ == 0 && !warm && !guess_root()) {
            for (int level = 0; level <= last_; ++level) {
                engine_.clear(plan_[level].view().potential, plan_[level].cells());
                if (plan_[level].shape.is_padded) share_potential(level);
            }
            return;
        }
        for (int level = first_; level <= last_; ++level) {
            const FreshBlocks fresh{warm ? mesh_[level].brought_by.data() : nullptr, last_solves(),
                                    level};
            if (warm) load_potential(level, fresh);
            if (level > 0)
                engine_.run_teams(GuessFromCoarser{cycle_.stack(level), fresh},
                                  cycle_.blocks(level));
            if (warm) margins_.load(level);
            share_potential(level);
        }
    }

    void evaluate_within_margins() const {
        engine_.run(StartEvaluation{state()}, 1);
        for (int level = first_; level <= last_; ++level) {
            load_potential(level, {.level = level}, mesh_[level].corners.data());
            share_potential(level);
        }
        cycle_.find_residual(engine_, false);
        cycle_.judge(engine_, 0);
    }

    void survey_guess() const {
        engine_.fold(SurveyGuess{plan_[first_].view().residual, state()}, cycle_.blocks(first_));
        keep_largest(state()->smooth_residual);
    }

    void share_potential(int level) const {
        double* potential = plan_[level].view().potential;
        fill_padding(engine_, plan_, halo_, level, potential, level >= first_);
        halo_.exchange(engine_, pull(halo_[level][Halo::beside], potential),
                       pull(halo_[level][Halo::under], potential).only_if(level < last_));
    }

    void keep_largest(double& of_each_rank) const {
        halo_.reduce(engine_, &of_each_rank, 1, Reduction::largest);
    }

    // Returns whether it has a better one than zero.
    bool guess_root() const {
        const LevelView root = plan_[0].view();
        const auto blend = [&]<class Value>(const RootFaces<const Value>& faces) {
            if (root.shape.is_padded) engine_.clear(root.potential, plan_[0].cells());
            engine_.run(GuessFromFaces<Value>{root, plan_.root_axes, faces}, root.shape.blocks);
        };
        if (convolves_root())
            guess_from_convolution(root);
        else if (has(GravityFace::dirichlet) && blocks_.walls)
            blend(faces_.collect_walls(last_));
        else if (faces_.any_given())
            blend(faces_.given());
        else
            return false;
        return true;
    }

    void guess_from_convolution(const LevelView& root) const {
        auto& fft = engine_.root();
        if (halo_.alone())
            engine_.run(GuessFromConvolution{root, plan_.root_axes, fft.grid(), fft.values()},
                        root.shape.blocks);
        else
            halo_.exchange(engine_, pull(halo_.partition.root->cells, slab_of(fft),
                                         blocks_in(root.potential)));
    }

    void load_given_potential() const {
        const auto [coarsest, under] = job_.given_levels();
        const auto refine = [&, coarsest = coarsest](int level, const double* detail) {
            if (level > coarsest)
                engine_.run(
                    RefineAddedCells{cycle_.stack(level), plan_.tree.domain, blocks_.map, detail},
                    cycle_.blocks(level));
        };
        for (int level = coarsest; level < under; ++level) {
            const LevelView view = plan_[level].view();
            const auto [first, count] = job_.cover.overlaps_on(view.shape);
            engine_.clear(view.potential, plan_[level].cells(), byte_of_nan);
            engine_.run(LoadBoxCells<Real>{blocks_.potential, blocks_.map, first, view}, count);
            refine(level, nullptr);
            share_potential(level);
        }
        load_potential(under, {});
        refine(under, detail_on(under));
        margins_.load(under);
        share_potential(under);
        keep_largest(state()->largest_given);
        // Later solves multiply some padding by 0, which would not remove a NaN.
        for (int level = coarsest; level < under; ++level)
            if (plan_[level].shape.is_padded)
                engine_.clear(plan_[level].view().potential, plan_[level].cells());
    }

    const double* detail_on(int level) const {
        if (blocks_.detail == nullptr) return nullptr;
        return blocks_.detail + plan_[level].shape.first * block_cells;
    }

    void load_potential(int level, const FreshBlocks& fresh,
                        const Corner* to_spare_margins = nullptr) const {
        const LevelView view = plan_[level].view();
        engine_.run(
            LoadPotential<Real>{blocks_.potential.on(view.shape), detail_on(level), view.potential,
                                fresh, state(), to_spare_margins, plan_.tree.domain},
            view.shape.blocks);
    }

    void load_particles() const {
        const Clouds clouds{particles_.here, config_.deposit, plan_.faces, mesh_.tree(last_)};
        add_particles(engine_, plan_, job_.polishes() ? &tiles_ : nullptr, halo_, job_.levels,
                      clouds, particles_, blocks_.density);
        find_heavy_bodies(engine_, plan_, job_.levels, clouds);
    }

    // An error dies out at the nearest face that fixes the potential, or else within half of the
    // longest side. A level is no longer than all its blocks in a row.
    double farthest_reach() const {
        const Domain& domain = mesh_.frame().domain;
        double to_fixed_face = infinity, longest = 0;
        for (int axis = 0; axis < 3; ++axis) {
            const double cells = std::fmin(std::ldexp(domain.cells[axis], first_),
                                           double(mesh_[first_].total) * block_side);
            const double side = cells * domain.widths[axis] / domain.least_width();
            const int fixed = int(!has_images(plan_.faces[face_number(axis, 0)])) +
                              int(!has_images(plan_.faces[face_number(axis, 1)]));
            if (fixed > 0) to_fixed_face = std::fmin(to_fixed_face, side / fixed);
            longest = std::fmax(longest, floats() ? side / 2 : side);
        }
        return std::fmin(to_fixed_face, longest);
    }

    SolveInput input() const {
        const CompositeOptions& options = config_.solver.composite;
        const LevelShape& root = mesh_[0].shape;
        constexpr double by_default = default_composite_tolerance<Real>;
        const double asked = fields_.tolerance.value_or(options.tolerance.value_or(by_default));
        const double tolerance = asked < mesh_tolerance ? asked : by_default;
        const bool is_part = cycle_.ends_on_coarser_level();
        const bool rounded = is_part && sizeof(Real) == sizeof(float);
        const void* with_particles = plan_.total_density.data();
        SolveInput input{
            .density = particles_.total > 0 ? with_particles : blocks_.density,
            .coefficient = {},
            .background = background(),
            .floats = floats(),
            .bounds = ErrorBounds::at<Real>(tolerance),
            .stops_at_mesh = asked >= mesh_tolerance,
            .absolute_tolerance = fields_.absolute_tolerance,
            .max_cycles = options.max_cycles.value_or(default_composite_cycles),
            .may_need_no_cycle = may_need_no_cycle(),
            .evaluates_only = only_evaluates(),
            .may_be_incremental = !root.is_padded,
            .starts_from_convolution = convolves_root() && !is_warm(),
            .farthest_reach = farthest_reach(),
            .error_per_residual = 4 / least_of(root.weights),
            // A cycle leaves a third of its change at most, or all of it without an exact bottom or
            // with long cells. The samples of the change may miss its peak.
            .error_per_change = is_part || !plan_.has_cubic_cells ? 2.0 : 1.0,
            .given_epsilon = rounded ? std::numeric_limits<Real>::epsilon() : 0,
            .given_bounds = ErrorBounds::at<Real>(std::max(tolerance, by_default)),
            .finest_level = last_,
            .particles = particles_.total,
            .root_cells = mesh_.frame().domain.cell_count(),
            .root_cell_size = root.cell_size};
        for (int level = 0; level <= last_; ++level)
            input.coefficient[level] = poisson_coefficient(fields_, job_.cover.box_level_at(level));
        return input;
    }

    Engine& engine_;
    const CompositeStorage<Real>& plan_;
    const PolishStorage& tiles_;
    const Mesh& mesh_;
    HaloExchange& halo_;
    const HierarchyConfig& config_;
    const Submission<Real>& job_;
    const HierarchyFields<Real>& fields_;
    const BlockFields<Real>& blocks_;
    const ParticleLoad& particles_;
    int first_;
    int last_;
    CompositeCycle<Real> cycle_;
    CompositeFaces<Real, Engine> faces_;
    CompositeMargins<Real, Engine> margins_;
};

}  // namespace poisson_gravity::detail
