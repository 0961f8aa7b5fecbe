// What a submission asks of a composite solution. Nothing here changes the leaves' potential.
#pragma once

#include "detail/methods/composite_polish.hpp"
#include "detail/passes/composite/face_gradients.hpp"
#include "detail/passes/composite/results.hpp"

namespace poisson_gravity::detail {

template <class Real, class Engine>
class CompositeOutputs {
public:
    CompositeOutputs(Engine& engine, const CompositeStorage<Real>& plan, const PolishStorage& tiles,
                     HaloExchange& halo, const Submission<Real>& job,
                     const BlockFields<Real>& blocks, std::size_t particles)
        : engine_(engine),
          plan_(plan),
          halo_(halo),
          job_(job),
          blocks_(blocks),
          first_(job.levels.first),
          last_(job.levels.last),
          polish_(engine, plan, tiles, halo, job, blocks, particles) {}

    void write() const {
        if (blocks_.residual != nullptr) write_residual();
        polish_.prepare();
        write_potential_and_acceleration();
        if (blocks_.face_gradients.field) write_face_gradients();
        report_status();
    }

private:
    const LevelShape& shape(int level) const { return plan_[level].shape; }
    SolveState* state() const { return plan_.state.data(); }

    LevelResults<Real> results_on(int level) const {
        if (level < first_ && !job_.completes_level_under()) return {};
        return {blocks_.potential.on(shape(level)), blocks_.acceleration.on(shape(level))};
    }

    void write_potential_and_acceleration() const {
        for (int level = last_; level >= first_; --level) {
            const LevelResults<Real> coarser = results_on(level - 1);
            const WriteResults<Real> results{plan_.stack(level, last_), state(),
                                             results_on(level),         coarser,
                                             plan_.tree.domain,         job_.polishes()};
            engine_.run(results, shape(level).blocks);
            polish_.run(results);
            if (level == 0) break;
            const CopyPlan& octants = halo_[level - 1][Halo::octants];
            halo_.exchange(engine_, push(octants, coarser.potential),
                           push(octants, coarser.acceleration));
        }
        halo_.reduce(engine_, &state()->progress.overflow, 1, Reduction::largest);
    }

    void write_residual() const {
        for (int level = first_; level <= last_; ++level)
            engine_.run(WriteResidual<Real>{plan_[level].view(), state(),
                                            blocks_.residual + shape(level).first * block_cells},
                        shape(level).blocks);
    }

    void write_face_gradients() const {
        const bool averages = job_.fields.average_face_gradients;
        const auto on = [&](int level) {
            return FaceGradients<Real>{blocks_.face_gradients.field.on(shape(level))};
        };
        for (int level = last_; level >= first_; --level) {
            LevelStack stack = plan_.stack(level, last_);
            const bool gives_means = averages && level > first_;
            const FaceGradients<Real> coarser = gives_means ? on(level - 1) : FaceGradients<Real>{};
            if (!averages) stack.level.children = nullptr;
            if (!averages && level < last_) average_potential(level);
            // An octant travels whole, though few of its cells hold an upper face.
            if (gives_means)
                engine_.clear(coarser.field.ghosts, std::size_t(shape(level - 1).ghosts) *
                                                        coarser.components * block_cells);
            engine_.run(FindFaceGradients<Real>{stack, on(level), coarser}, shape(level).blocks);
            if (gives_means)
                halo_.exchange(engine_, push(halo_[level - 1][Halo::octants], coarser.field));
        }
    }

    void average_potential(int level) const {
        double* potential = plan_[level].view().potential;
        engine_.run(AveragePotential{plan_.stack(level + 1, last_)}, shape(level + 1).blocks);
        halo_.exchange(engine_, push(halo_[level][Halo::octants], potential));
        fill_padding(engine_, plan_, halo_, level, potential, true);
        halo_.exchange(engine_, pull(halo_[level][Halo::beside], potential));
    }

    void report_status() const {
        const auto of_range = [&](auto* array) {
            return array != nullptr ? array + job_.cover.first_box[job_.box_levels.first] : nullptr;
        };
        const HierarchyFields<Real>& fields = job_.fields;
        if (fields.iterations != nullptr || fields.status != nullptr)
            engine_.run(ReportStatus{state(), of_range(fields.iterations), of_range(fields.status)},
                        job_.boxes_of(job_.box_levels));
    }

    Engine& engine_;
    const CompositeStorage<Real>& plan_;
    HaloExchange& halo_;
    const Submission<Real>& job_;
    const BlockFields<Real>& blocks_;
    int first_;
    int last_;
    CompositePolish<Real, Engine> polish_;
};

}  // namespace poisson_gravity::detail
