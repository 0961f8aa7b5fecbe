// One equation over a range of levels, solved by multigrid cycles. The potential and the residual
// are computed in double, and each cycle finds its correction in single precision.
#pragma once

#include <algorithm>
#include <limits>

#include "detail/methods/composite_cycle.hpp"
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
          cycle_(plan, borders, levels) {}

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
        engine_.run(StartSolve{input(), state(), is_part, floats()}, 1);
        if (first_ > 0) load_given_potential();
        if (is_part) engine_.clear(plan_[first_ - 1].view().correction, plan_[first_ - 1].cells());
        if (particles_.total > 0) add_particles();
        if (has(GravityFace::dirichlet)) interpolate_faces(fields_.face_potential);
        survey_source();
        // The second time finds what round-off left of the mean, and the size of the rest.
        if (floats()) survey_source();
        if (has(GravityFace::open)) find_open_faces();

        guess_potential();
        cycle_.find_residual(engine_, 0);
        engine_.repeat({first_, last_}, &state()->progress.running,
                       [&] { borders_.count_as_cycle([&] { cycle_.run(engine_); }); });
        write_results();
    }

    bool has(GravityFace kind) const { return has_face(plan_.faces, kind); }
    // Nothing fixes the potential.
    bool floats() const { return plan_.totals(first_).fixed_faces == 0; }
    SolveState* state() const { return plan_.state.data(); }

    void survey_source() const {
        const bool averages = has(GravityFace::open) && first_ == 0;
        for (int level = last_; level >= first_; --level) {
            borders_.exchange(engine_, push(borders_[level].octants, plan_[level].view().potential,
                                            averages && level < last_));
            engine_.fold(
                SurveySource<Real>{cycle_.stack(level), state(), plan_.tallies.data(), averages},
                cycle_.patches(level));
        }
        cycle_.judge(engine_, JudgeSource{floats()});
    }

    void guess_potential() const {
        const bool warm = fields_.warm_start;
        if (first_ == 0 && !warm && !guess_root()) {
            for (int level = 0; level <= last_; ++level)
                engine_.clear(plan_[level].view().potential, plan_[level].cells());
            return;
        }
        for (int level = first_; level <= last_; ++level) {
            const bool* fresh = warm ? mesh_[level].fresh.data() : nullptr;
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
        const bool given =
            has(GravityFace::dirichlet) && std::ranges::count(fields_.face_potential, nullptr) < 6;
        if (given)
            engine_.run(GuessFromFaces<Real>{root, plan_.root_axes, fields_.face_potential},
                        root.shape.patches);
        if (has(GravityFace::open)) guess_from_convolution(root);
        return given || has(GravityFace::open);
    }

    void guess_from_convolution(const LevelView& root) const {
        auto& fft = engine_.open();
        if (borders_.alone())
            engine_.run(GuessFromConvolution<Real>{root, plan_.root_axes, fft.grid(), fft.values()},
                        root.shape.patches);
        else
            borders_.exchange(engine_, pull<Real, double>(borders_.partition.root.cells,
                                                          slab_of(fft), {root.potential}));
    }

    void load_given_potential() const {
        load_potential(first_ - 1, nullptr);
        share_potential(first_ - 1);
        keep_largest(state()->largest_given);
    }

    void load_potential(int level, const bool* fresh) const {
        const LevelView view = plan_[level].view();
        engine_.run(LoadPotential<Real>{fields_.potential + view.shape.first * patch_cells,
                                        view.shape.tiling, view.potential, fresh, state()},
                    view.shape.patches);
    }

    // Without the root, they keep the values of its latest solve.
    void find_open_faces() const {
        RootFaces<Real> faces{};
        RootFaces<const Real> found{};
        for (int face = 0; face < 6; ++face)
            found[face] = faces[face] = plan_.open_faces[face].data();
        if (first_ == 0) convolve_root(faces);
        interpolate_faces(found);
    }

    // From the root's mean source, which the survey has left in place of its potential.
    void convolve_root(const RootFaces<Real>& faces) const {
        auto& fft = engine_.open();
        const LevelView root = plan_[0].view();
        convolve_images(engine_, borders_, fft, plan_.root_axes,
                        {root.shape.box, plan_.tree.index[0], {}}, borders_.partition.root,
                        root.potential, root.shape.cell_size * root.shape.cell_size);
        std::size_t most_cells = 0;
        for (const Buffer<Real>& face : plan_.open_faces) {
            most_cells = std::max(most_cells, face.size());
            if (!borders_.alone()) engine_.clear(face.data(), face.size());
        }
        engine_.run(ReadOpenFaces<Real>{plan_.root_axes, fft.grid(), first_plane(fft, borders_),
                                        fft.values(), faces, fields_.open_face_potential},
                    most_cells);
        if (!borders_.alone()) join_open_faces();
    }

    // Each rank has found the values in its own slab.
    void join_open_faces() const {
        for (int face = 0; face < 6; ++face) {
            const Buffer<Real>& values = plan_.open_faces[face];
            if (values.size() == 0) continue;
            borders_.reduce(engine_, values.data(), values.size(), Reduction::sum);
            if (Real* callers = fields_.open_face_potential[face])
                engine_.write(callers, values.data(), values.size());
        }
    }

    void interpolate_faces(RootFaces<const Real> given) const {
        for (int face = 0; face < 6; ++face)
            if (plan_.faces[face] == GravityFace::mirror) given[face] = nullptr;
        for (int number = first_; number <= last_; ++number) {
            const CompositeLevel& level = plan_[number];
            engine_.run(InterpolateFaces<Real>{level.view(), level.rows_at_box_faces.data(),
                                               plan_.root_axes, given},
                        level.counts.at_box_faces);
        }
    }

    void add_particles() const {
        const Particles& particles = particles_.here;
        const double radix = MassSum::radix_for(particles_.total);
        const std::size_t start = mesh_[first_].shape.first * patch_cells;
        find_largest_mass(engine_, borders_, particles_, plan_.largest_mass.data());
        engine_.clear(plan_.mass_sums.data() + start,
                      mesh_[last_].shape.end() * patch_cells - start);
        engine_.run(DepositClouds{{particles, config_.deposit, plan_.faces, mesh_.tree(last_)},
                                  particles_.from_end,
                                  first_,
                                  plan_.largest_mass.data(),
                                  radix,
                                  plan_.mass_sums.data(),
                                  state()},
                    particles.count);
        keep_largest(state()->progress.bad_particles);
        for (int level = first_; level <= last_; ++level) {
            const LevelShape& shape = mesh_[level].shape;
            const std::size_t first = shape.first * patch_cells;
            const double h = shape.cell_size;
            engine_.run(AddParticles<Real>{fields_.density + first, plan_.mass_sums.data() + first,
                                           plan_.largest_mass.data(), radix, h * h * h,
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
                                           plan_.borrowed_acceleration.data(), floats()},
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
        const double tolerance = options.tolerance.value_or(default_composite_tolerance<Real>);
        SolveInput input{
            .density = particles_.total > 0 ? plan_.total_density.data() : fields_.density,
            .coefficient = {},
            .background = fields_.background_density,
            .tolerance = tolerance,
            .accuracy = sizeof(Real) == sizeof(float) ? tolerance : 10 * tolerance,
            .epsilon = std::numeric_limits<Real>::epsilon(),
            .max_cycles = options.max_cycles.value_or(default_composite_cycles),
            .finest_level = last_,
            .particles = particles_.total,
            .root_cells = double(root.box.size()) * patch_cells,
            .root_cell_size = root.cell_size,
            .longest_side =
                double(std::ranges::max(root.box.extent)) * patch_side * root.cell_size};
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
};

}  // namespace poisson_gravity::detail
