// One equation over a range of levels, solved by multigrid cycles. The potential and the residual
// are computed in double, and each cycle finds its correction in single precision.
#pragma once

#include <algorithm>
#include <limits>

#include "detail/methods/composite_faces.hpp"
#include "detail/methods/particle_load.hpp"
#include "detail/passes/composite/deposit.hpp"
#include "detail/passes/composite/guess.hpp"
#include "detail/passes/composite/refined_guess.hpp"
#include "detail/passes/composite/results.hpp"
#include "detail/passes/composite/source.hpp"

namespace poisson_gravity::detail {

template <class Real, class Engine>
class CompositeSolve {
public:
    // The fields are packed, and in the engine's memory.
    CompositeSolve(Engine& engine, const CompositeStorage<Real>& plan, const Mesh& mesh,
                   Borders& borders, const HierarchyConfig& config,
                   const HierarchyFields<Real>& fields, const ParticleLoad& particles,
                   Levels levels)
        : engine_(engine),
          plan_(plan),
          mesh_(mesh),
          borders_(borders),
          config_(config),
          fields_(fields),
          particles_(particles),
          first_(levels.first),
          last_(levels.last),
          cycle_(plan, borders, {levels, particles.total > 0}),
          faces_(engine, plan, borders, fields) {}

    void run() const {
        if (last_ == mesh_.finest()) return solve();
        // For this solve alone, the last level is all leaves.
        const auto cover_again = [&] {
            plan_[last_].mark_cover(engine_, plan_.children_of(last_, mesh_.finest()));
        };
        plan_[last_].mark_cover(engine_, nullptr);
        try {
            solve();
        } catch (...) {
            cover_again();
            throw;
        }
        cover_again();
    }

private:
    void solve() const {
        const bool is_part = cycle_.ends_on_coarser_level();
        const bool takes_mean = is_part && !fixes_potential(plan_.faces);
        engine_.run(
            StartSolve{input(), state(), takes_mean ? StateAccess::mean(*fields_.state) : nullptr},
            1);
        if (first_ > 0) load_given_potential();
        if (is_part) engine_.clear(plan_[first_ - 1].view().correction, plan_[first_ - 1].cells());
        if (particles_.total > 0) add_particles();
        if (has(GravityFace::dirichlet)) faces_.load_dirichlet({first_, last_});
        if (floats()) engine_.run(FindMeanDensity{survey(true), state()}, 1);
        engine_.run(JudgeSource{survey(false), state()}, 1);
        if (floats() && first_ == 0 && fields_.state != nullptr)
            engine_.write(StateAccess::mean(*fields_.state), &state()->removed, 1);
        if (has(GravityFace::open)) faces_.find_open({first_, last_});

        guess_potential();
        cycle_.find_residual(engine_, 0);
        engine_.repeat(cycle_.kind(), &state()->progress.running,
                       [&] { borders_.count_as_cycle([&] { cycle_.run(engine_); }); });
        write_results();
        engine_.run(MarkSolved{last_solves(), first_, mesh_.latest_regrid()}, last_ - first_ + 1);
    }

    LastSolves last_solves() const {
        const bool of_field =
            fields_.state != nullptr && (first_ == 0 || StateAccess::is_filled(fields_.state));
        return {plan_.last_solves.data(),
                of_field ? StateAccess::last_solves(*fields_.state) : nullptr};
    }

    bool has(GravityFace kind) const { return has_face(plan_.faces, kind); }
    // Nothing fixes the potential.
    bool floats() const { return plan_.totals(first_).fixed_faces == 0; }
    SolveState* state() const { return plan_.state.data(); }

    LevelSums<SourceMaxima> survey(bool of_density) const {
        const bool averages = has(GravityFace::open) && first_ == 0;
        const auto on_level = [&]<class Density>(int level) {
            engine_.fold(SurveySource<Density>{cycle_.stack(level), state(),
                                               plan_.source_tallies.data(), of_density, averages},
                         cycle_.patches(level));
        };
        for (int level = last_; level >= first_; --level) {
            borders_.exchange(engine_, push(borders_[level].octants, plan_[level].view().potential,
                                            averages && level < last_));
            if (particles_.total > 0)  // NOLINT(bugprone-branch-clone): alike only in double
                on_level.template operator()<double>(level);
            else
                on_level.template operator()<Real>(level);
        }
        return plan_.source_tallies.sum(engine_, borders_, {first_, last_});
    }

    void guess_potential() const {
        const bool warm = fields_.warm_start;
        if (first_ == 0 && !warm && !guess_root()) {
            for (int level = 0; level <= last_; ++level)
                engine_.clear(plan_[level].view().potential, plan_[level].cells());
            return;
        }
        for (int level = first_; level <= last_; ++level) {
            const FreshPatches fresh{warm ? mesh_[level].brought_by.data() : nullptr, last_solves(),
                                     level};
            if (warm) load_potential(level, fresh);
            if (level > 0)
                engine_.run(GuessFromCoarser{cycle_.stack(level), fresh}, cycle_.patches(level));
            share_potential(level);
        }
    }

    void share_potential(int level) const {
        double* potential = plan_[level].view().potential;
        borders_.exchange(engine_, pull(borders_[level].beside, potential),
                          pull(borders_[level].under, potential, level < last_));
    }

    void keep_largest(double& of_each_rank) const {
        borders_.reduce(engine_, &of_each_rank, 1, Reduction::largest);
    }

    // Returns whether the faces suggest anything but zero.
    bool guess_root() const {
        const LevelView root = plan_[0].view();
        const bool given = faces_.any_given();
        if (given)
            engine_.run(GuessFromFaces<Real>{root, plan_.root_axes, fields_.face_potential},
                        root.shape.patches);
        if (has(GravityFace::open)) guess_from_convolution(root);
        return given || has(GravityFace::open);
    }

    void guess_from_convolution(const LevelView& root) const {
        auto& fft = engine_.open();
        if (borders_.alone())
            engine_.run(GuessFromConvolution{root, plan_.root_axes, fft.grid(), fft.values()},
                        root.shape.patches);
        else
            borders_.exchange(engine_, pull<double, double>(borders_.partition.root.cells,
                                                            slab_of(fft), {root.potential}));
    }

    void load_given_potential() const {
        load_potential(first_ - 1, {});
        share_potential(first_ - 1);
        keep_largest(state()->largest_given);
    }

    void load_potential(int level, const FreshPatches& fresh) const {
        const LevelView view = plan_[level].view();
        engine_.run(LoadPotential<Real>{fields_.potential + view.shape.first * patch_cells,
                                        view.shape.tiling, view.potential, fresh, state()},
                    view.shape.patches);
    }

    void add_particles() const {
        const Clouds clouds{particles_.here, config_.deposit, plan_.faces, mesh_.tree(last_)};
        const double radix = MassSum::radix_for(particles_.total);
        const double* largest_mass = &state()->particles.largest_mass;
        const std::size_t start = mesh_[first_].shape.first * patch_cells;
        survey_particles(engine_, borders_, particles_, clouds, &state()->particles);
        engine_.clear(plan_.mass_sums.data() + start,
                      mesh_[last_].shape.end() * patch_cells - start);
        engine_.run(DepositClouds{clouds, first_, largest_mass, radix, plan_.mass_sums.data()},
                    clouds.particles.count);
        for (int level = first_; level <= last_; ++level) {
            const LevelShape& shape = mesh_[level].shape;
            const std::size_t first = shape.first * patch_cells;
            const double h = shape.cell_size;
            engine_.run(
                AddParticles<Real, double>{fields_.density + first, plan_.mass_sums.data() + first,
                                           largest_mass, radix, h * h * h,
                                           plan_.total_density.data() + first},
                shape.patches);
        }
    }

    void write_results() const {
        const Tiling tiling = mesh_.tiling();
        const LevelOutput<Real> whole{fields_.potential,
                                      fields_.acceleration,
                                      fields_.iterations,
                                      fields_.status,
                                      tiling,
                                      {},
                                      {}};
        const auto output_of = [&](int level) {
            return level < first_ ? LevelOutput<Real>{}
                                  : whole.from(tiling.patches(mesh_[level].shape.first));
        };
        for (int level = last_; level >= first_; --level) {
            if (level < last_) collect_means(level, output_of(level));
            engine_.run(WriteResults<Real>{cycle_.stack(level), state(), output_of(level),
                                           output_of(level - 1), plan_.borrowed_potential.data(),
                                           plan_.borrowed_acceleration.data()},
                        cycle_.patches(level));
        }
        keep_largest(state()->progress.overflow);
        if (fields_.iterations != nullptr || fields_.status != nullptr)
            engine_.run(
                ReportStatus{state(), output_of(first_).iterations, output_of(first_).status},
                tiling.patches(mesh_[last_].shape.end() - mesh_[first_].shape.first));
    }

    // Those that the finer level has left in borrowed patches go to their owners.
    void collect_means(int level, const LevelOutput<Real>& output) const {
        const auto parcel = [&](const Buffer<Real>& borrowed, Real* own, int components) {
            return push(borders_[level].octants,
                        tiled(borrowed.data(), output.tiling, cycle_.patches(level), components),
                        tiled(own, output.tiling, 0, components), components);
        };
        borders_.exchange(engine_, parcel(plan_.borrowed_potential, output.potential, 1),
                          parcel(plan_.borrowed_acceleration, output.acceleration,
                                 output.acceleration != nullptr ? 3 : 0));
    }

    SolveInput input() const {
        const CompositeOptions& options = config_.solver.composite;
        const LevelShape& root = mesh_[0].shape;
        constexpr double by_default = default_composite_tolerance<Real>;
        const double tolerance = options.tolerance.value_or(by_default);
        const bool is_part = cycle_.ends_on_coarser_level();
        const bool rounded = is_part && sizeof(Real) == sizeof(float);
        const void* with_particles = plan_.total_density.data();
        SolveInput input{.density = particles_.total > 0 ? with_particles : fields_.density,
                         .coefficient = {},
                         .background = floats() ? 0 : fields_.background_density,
                         .floats = floats(),
                         .bounds = ErrorBounds::at<Real>(tolerance),
                         .max_cycles = options.max_cycles.value_or(default_composite_cycles),
                         // A cycle leaves a third of its change at most, or all of it without an
                         // exact bottom. The samples of the change may miss its peak.
                         .error_per_change = is_part ? 2.0 : 1.0,
                         .given_epsilon = rounded ? std::numeric_limits<Real>::epsilon() : 0,
                         .given_bounds = ErrorBounds::at<Real>(std::max(tolerance, by_default)),
                         .finest_level = last_,
                         .particles = particles_.total,
                         .root_cells = double(root.box.size()) * patch_cells,
                         .root_cell_size = root.cell_size};
        for (int level = first_; level <= last_; ++level)
            input.coefficient[level] = poisson_coefficient(fields_, level);
        return input;
    }

    Engine& engine_;
    const CompositeStorage<Real>& plan_;
    const Mesh& mesh_;
    Borders& borders_;
    const HierarchyConfig& config_;
    const HierarchyFields<Real>& fields_;
    const ParticleLoad& particles_;
    int first_;
    int last_;
    CompositeCycle<Real> cycle_;
    CompositeFaces<Real, Engine> faces_;
};

}  // namespace poisson_gravity::detail
