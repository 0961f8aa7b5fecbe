// Brings a submission's inputs from the caller's boxes to the solver's blocks, and its outputs
// back. A field stays where it is if a method can work on it there, but for the blocks that no one
// box holds. The rest goes through packed copies, which are made when they are first needed.
#pragma once

#include "detail/methods/block_fields.hpp"
#include "detail/methods/field_route.hpp"
#include "detail/passes/composite/face_gradients.hpp"
#include "detail/passes/ghost_cells.hpp"
#include "detail/ranks/halo_exchange.hpp"
#include "detail/state_access.hpp"

namespace poisson_gravity::detail {

template <class Real>
class BoxTransfer {
public:
    using Job = Submission<Real>;

    BoxTransfer(MemorySpace& space, const Mesh& mesh, HaloExchange& halo, bool is_composite)
        : space_(space), mesh_(mesh), halo_(halo), is_composite_(is_composite) {}

    // After the mesh has been replaced.
    void fit(const BoxCover& cover) {
        for (auto* routes : {&inputs_, &outputs_})
            for (FieldRoute<Real>& route : *routes) route.forget_views();
        returned_.forget_views();
        const auto upload = [&](auto& table, const auto& values) {
            table.resize(space_, values.size(), Holds::table);
            table.assign(values);
            return table.data();
        };
        map_ = {Tiling::of(cover.patch_size)};
        if (cover.is_listed())
            map_ = {{},
                    upload(overlaps_, cover.overlaps),
                    upload(first_overlap_, cover.first_overlap),
                    upload(homes_, cover.homes)};
        upload(margin_blocks_, cover.margin_blocks);
        // What any solve needs, so that it counts as the plan's.
        const std::size_t ghosts = is_composite_ ? mesh_.ghosts() : 0;
        density_.reserve(space_, lie_as_blocks(cover) ? 0 : mesh_.blocks(), 0, 1);
        // A later solve that copies all blocks must not free what a captured one refers to.
        const bool may_be_captured = cover.has_only_patches() && cover.copies() > 0;
        potential_.reserve(space_, may_be_captured ? mesh_.blocks() : cover.copies(), ghosts, 1);
        acceleration_.reserve(space_, cover.copies(), ghosts, 3);
    }

    // It may throw, so it comes before any work.
    template <class Engine>
    void prepare(Engine& engine, const Job& job) {
        for (const Field field : all_fields) prepare_routes(engine, job, field);
        const auto stays = [&](Field field) { return can_stay(job, field); };
        blocks_ = {};
        blocks_.map = map_;
        blocks_.margin_blocks = margin_blocks_.data();
        blocks_.density = place(job, density_, Field::density, stays(Field::density), 1).data();
        blocks_.potential = place(job, potential_, Field::potential, stays(Field::potential), 1);
        if (job.has(Field::acceleration))
            blocks_.acceleration =
                place(job, acceleration_, Field::acceleration, stays(Field::acceleration), 3);
        if (wants_gradients(job) || (is_composite_ && job.fields.potential_ghost > 0))
            blocks_.face_gradients = {
                place(job, gradients_, Field::gradient_x, false, FaceGradients<Real>::components)};
        if (job.has(Field::residual))
            blocks_.residual = place(job, residual_, Field::residual, false, 1).data();
        if (job.has(Field::wall_values)) blocks_.walls = {map_, input(Field::wall_values).field()};
        if (has_detail(job)) blocks_.detail = StateAccess::detail(*job.fields.state).data();
        if (keeps_detail(job))
            returned_.prepare(engine, space_, job, {Field::potential, true, job.levels, 1});
        for (int level = 0; fetches_ghosts(job) && level <= mesh_.finest(); ++level)
            engine.messages()->reserve((job.fields.particle_acceleration != nullptr ? 4 : 1) *
                                       sizeof(Real) * halo_[level][Halo::outputs].most_cells());
    }

    const BlockFields<Real>& blocks() const { return blocks_; }

    // The patch method receives each level of a field that stays when it comes to it.
    template <class Engine>
    void gather(Engine& engine, const Job& job) const {
        if (!is_composite_ && !copies_any(job)) return;
        for (int level = job.used(Field::potential).first; level <= job.box_levels.last; ++level)
            engine.receive(level);
        if (!copies_any(job) && !job.cover.shares_overlaps) return;
        engine.compute([&] {
            for (const Field field : all_fields)
                if (reads(job, field)) input(field).fetch(engine);
            gather<Refinement::constant>(engine, job, density_, Field::density);
            gather<Refinement::parabola>(engine, job, potential_, Field::potential);
            gather<Refinement::parabola>(engine, job, acceleration_, Field::acceleration);
        });
    }

    // Completes the results in the ghost blocks, which particles and ghost cells read.
    template <class Engine>
    void fetch_ghost_results(Engine& engine, const Job& job) const {
        if (!fetches_ghosts(job)) return;
        for (int level = job.touched().first; level <= job.levels.last; ++level) {
            const auto of = [&](const BlockField<Real>& field) {
                return pull(halo_[level][Halo::outputs], field.on(mesh_[level].shape));
            };
            halo_.exchange(
                engine, of(blocks_.potential),
                of(blocks_.acceleration).only_if(job.fields.particle_acceleration != nullptr));
        }
    }

    template <class Engine>
    void scatter(Engine& engine, const Job& job) const {
        const bool has_work = copies_any(job) || job.fields.potential_ghost > 0 ||
                              wants_gradients(job) || job.has(Field::residual) ||
                              job.cover.shares_overlaps;
        if (has_work)
            engine.compute([&] {
                for (int level = job.levels.first; level <= job.levels.last; ++level)
                    scatter(engine, job, level);
                for (const Field field : all_fields)
                    if (writes(job, field)) output(field).send_home(engine);
            });
        for (int level = job.box_levels.first; level <= job.box_levels.last; ++level)
            if (has_work || is_composite_) engine.deliver(level);
    }

    bool keeps_detail(const Job& job) const { return has_detail(job) && !job.fields.evaluate_only; }

    // After scatter(): leaves in the added cells what a later gather would make of the results.
    template <class Engine>
    void gather_returned_potential(Engine& engine, const Job& job) const {
        returned_.fetch(engine);
        for (int level = job.levels.first; level <= job.levels.last; ++level) {
            auto pass = gathering<Refinement::parabola>(job, potential_, Field::potential, level);
            pass.from = returned_.field();
            pass.least_finer_by = 1;
            engine.run(pass, potential_.copy.size() > 0 ? overlaps_on(job, level) : 0);
        }
    }

private:
    // Where the blocks of a field lie.
    struct Storage {
        void reserve(MemorySpace& space, std::size_t copies, std::size_t ghost_blocks,
                     int components) {
            copy.resize(space, copies * components * block_cells);
            ghosts.resize(space, ghost_blocks * components * block_cells);
        }

        BlockField<Real> field;
        bool copies_all = false;
        Buffer<Real> copy;
        Buffer<Real> ghosts;
    };

    static bool wants_gradients(const Job& job) {
        return job.has(Field::gradient_x) || job.has(Field::gradient_y) ||
               job.has(Field::gradient_z);
    }
    static bool reads(const Job& job, Field field) {
        return job.has(field) && !job.read(field).empty();
    }
    static bool writes(const Job& job, Field field) {
        return job.has(field) && !job.written(field).empty();
    }
    static bool has_detail(const Job& job) {
        return job.cover.adds_cells && job.fields.state != nullptr &&
               StateAccess::cover(*job.fields.state) == job.cover.identity;
    }

    bool fetches_ghosts(const Job& job) const {
        return !halo_.alone() && (job.fields.potential_ghost > 0 || job.wants_samples());
    }
    bool copies_any(const Job& job) const {
        return density_.copy.size() + potential_.copy.size() > 0 ||
               (job.has(Field::acceleration) && acceleration_.copy.size() > 0);
    }

    const FieldRoute<Real>& input(Field field) const { return inputs_[int(field)]; }
    const FieldRoute<Real>& output(Field field) const { return outputs_[int(field)]; }

    // The solver's levels on which a field is gathered.
    Levels gathered(const Job& job, Field field) const {
        if (field == Field::density || field == Field::wall_values) return job.with_source();
        if (field == Field::acceleration) return job.under();
        const bool of_range = field == Field::earlier_potential || job.reads_solved_potential();
        return {job.given_levels().first, of_range ? job.levels.last : job.under().last};
    }

    template <class Engine>
    void prepare_routes(Engine& engine, const Job& job, Field field) {
        const Levels of_boxes{
            job.cover.block_level[job.read(field).first],
            field == Field::earlier_potential ? job.under().last : int(max_levels)};
        if (reads(job, field))
            inputs_[int(field)].prepare(engine, space_, job,
                                        {field, true, gathered(job, field), 0, of_boxes});
        if (writes(job, field))
            outputs_[int(field)].prepare(engine, space_, job, {field, false, job.levels});
    }

    const FieldRoute<Real>& route(const Job& job, Field field) const {
        return writes(job, field) ? output(field) : input(field);
    }

    // Whether one packed array of the caller's patches is what the method takes.
    bool lie_as_blocks(const BoxCover& cover) const {
        return !cover.is_listed() && cover.patch_size == mesh_.tiling().side();
    }

    bool can_stay(const Job& job, Field field) const {
        if (!job.has(field)) return true;
        if (field == Field::potential &&
            (job.fields.evaluate_only || reads(job, Field::earlier_potential)))
            return false;
        if (is_composite_ && field != Field::density)
            return !job.completes_level_under() && route(job, field).has_contiguous_rows();
        const StridedField<Real> patches = job.of_patches(field);
        return lie_as_blocks(job.cover) && job.fields.boxes == nullptr &&
               is_packed(patches.strides, job.shape(field).components, job.cover.patch_size);
    }

    const BlockField<Real>& place(const Job& job, Storage& storage, Field field, bool stays,
                                  int components) {
        const bool has_ghosts = field != Field::density && field != Field::residual &&
                                (is_composite_ || fetches_ghosts(job));
        storage.reserve(space_, stays ? job.cover.copies() : mesh_.blocks(),
                        has_ghosts ? mesh_.ghosts() : 0, components);
        storage.copies_all = !stays;
        storage.field = stays ? BlockField<Real>{route(job, field).field(), map_, components}
                              : patches_in(storage.copy.data(), mesh_.tiling(), 0, components);
        storage.field.own = Slot(mesh_.blocks());
        storage.field.ghosts = storage.ghosts.data();
        storage.field.copies = storage.copy.data();
        return storage.field;
    }

    std::size_t overlaps_on(const Job& job, int level) const {
        return job.cover.overlaps_on(mesh_[level].shape).second;
    }

    template <Refinement Rule>
    GatherBoxes<Real, Rule> gathering(const Job& job, const Storage& to, Field field,
                                      int level) const {
        GatherBoxes<Real, Rule> pass{map_, job.cover.overlaps_on(mesh_[level].shape).first,
                                     input(field).field(), to.field};
        if (level < job.under().first) pass.most_finer_by = 0;
        if (field == Field::potential && reads(job, Field::earlier_potential)) {
            pass.blends_from = level - job.under().last;
            pass.earlier = input(Field::earlier_potential).field();
            pass.weight = Real(job.fields.earlier_weight);
        }
        return pass;
    }

    template <Refinement Rule, class Engine>
    void gather(Engine& engine, const Job& job, const Storage& to, Field field) const {
        if (!reads(job, field) || to.copy.size() == 0) return;
        const Levels levels = gathered(job, field);
        for (int level = levels.first; level <= levels.last; ++level) {
            const LevelShape& shape = mesh_[level].shape;
            const bool has_gaps =
                job.cover.is_listed() && (job.cover.levels[level].lacks_cells || shape.is_padded);
            if (has_gaps || (field != Field::density && job.cover.reaches_margin(level))) {
                const std::size_t values = std::size_t(to.field.components) * block_cells;
                const std::size_t first = to.copies_all ? shape.first : job.cover.first_copy[level];
                const std::size_t end =
                    to.copies_all ? shape.end() : job.cover.first_copy[level + 1];
                engine.clear(to.copy.data() + first * values, (end - first) * values);
            }
            engine.run(gathering<Rule>(job, to, field, level), overlaps_on(job, level));
        }
    }

    template <class Engine>
    void scatter(Engine& engine, const Job& job, int level) const {
        const std::size_t first = job.cover.overlaps_on(mesh_[level].shape).first;
        const std::size_t count = overlaps_on(job, level);
        const auto copy = [&](const Storage& from, Field field) {
            if (writes(job, field) && from.copy.size() > 0)
                engine.run(ScatterBoxes<Real>{map_, first, from.field, output(field).field()},
                           count);
        };
        copy(potential_, Field::potential);
        copy(acceleration_, Field::acceleration);
        copy(residual_, Field::residual);
        for (int axis = 0; axis < 3; ++axis)
            if (job.has(gradient_along(axis)))
                engine.run(ScatterFaceGradients<Real>{map_, first, blocks_.face_gradients,
                                                      output(gradient_along(axis)).field(), axis},
                           count);
        if (job.fields.potential_ghost > 0)
            engine.run(
                FillGhostCells<Real>{mesh_.tree(job.levels.last), mesh_.frame().faces, level,
                                     mesh_[level].corners.data(), map_, first, blocks_.potential,
                                     blocks_.face_gradients, job.cover.adds_cells,
                                     output(Field::potential).field(), job.fields.potential_ghost},
                count);
    }

    MemorySpace& space_;
    const Mesh& mesh_;
    HaloExchange& halo_;
    bool is_composite_;

    Buffer<Overlap> overlaps_;
    Buffer<std::uint32_t> first_overlap_;
    Buffer<BlockHome> homes_;
    Buffer<MarginBlock> margin_blocks_;
    BoxMap map_;

    // The rest is for the latest submission.
    std::array<FieldRoute<Real>, all_fields.size()> inputs_, outputs_;
    FieldRoute<Real> returned_;
    Storage density_, potential_, acceleration_, gradients_, residual_;
    BlockFields<Real> blocks_{};
};

}  // namespace poisson_gravity::detail
