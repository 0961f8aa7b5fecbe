// What a composite plan holds, in the memory of the side that computes.
#pragma once

#include <utility>
#include <vector>

#include "detail/methods/composite_layout.hpp"
#include "detail/methods/composite_level.hpp"
#include "detail/methods/cube_cycle.hpp"
#include "detail/methods/jacobi_weights.hpp"
#include "detail/methods/particle_sorter.hpp"
#include "detail/methods/tallies.hpp"
#include "detail/passes/composite/heavy_bodies.hpp"
#include "detail/passes/composite/residual.hpp"
#include "detail/passes/composite/transforms.hpp"
#include "detail/passes/particles.hpp"

namespace poisson_gravity::detail {

template <class Real>
class CompositeStorage {
public:
    CompositeStorage(MemorySpace& space, HaloExchange& halo, const CompositeLayout& layout,
                     const HierarchyConfig& config)
        : faces(layout.frame.faces),
          discretisation(config.discretisation),
          root_axes(layout.root_axes),
          convolves_root(layout.root_green.has_value()),
          has_cubic_cells(is_nearly_cubic(stencil_weights(layout.frame.domain.widths))),
          step_weights(jacobi_weights(stencil_weights(layout.frame.domain.widths))),
          coarsest(-layout.added_levels),
          bottom_axes(layout.bottom_axes),
          bottom(layout.bottom),
          state(space, 1, Holds::table),
          last_solves(space, max_levels, Holds::table),
          space_(space),
          halo_(halo),
          max_particles_(config.max_particles),
          levels_(layout.added_levels + max_levels),
          counts_(space, max_levels, Holds::table) {
        const Domain& domain = layout.frame.domain;
        given_axes = image_axes(
            {domain.given_cells(0), domain.given_cells(1), domain.given_cells(2)}, faces);
        fixed_faces = {space, fixed_cells(root_axes)};
        if (has_face(faces, GravityFace::open))
            open_layers = {space, ReadOpenFaces::layers * fixed_faces.size()};
        if (max_particles_ > 0 && discretisation == Discretisation::polished)
            heavy_bodies = {space, max_levels * HeavyBodies::classes, Holds::table};
        if (!layout.bottom_modes.empty()) {
            bottom_modes = {space, layout.bottom_modes.size(), Holds::table};
            bottom_modes.assign(layout.bottom_modes);
            bottom_planes = {space, std::size_t(bottom_axes[2].cells)};
        }
        if (!halo.alone()) face_hash = {space, 1};
        halo.reserve_for_collectives(std::max(fixed_faces.size(), open_layers.size()) *
                                     sizeof(double));
    }

    std::size_t fixed_cells(const ImageAxes& axes) const {
        std::size_t cells = 0;
        for (int face = 0; face < 6; ++face)
            if (!has_images(faces[face])) cells += face_cells(axes, face);
        return cells;
    }

    // Within an array that holds them one after the other. The others are null.
    template <class Value>
    RootFaces<Value> fixed_faces_in(Value* values, const ImageAxes& axes, int per_cell = 1) const {
        RootFaces<Value> found{};
        for (int face = 0; face < 6; ++face)
            if (!has_images(faces[face]))
                found[face] = std::exchange(values, values + per_cell * face_cells(axes, face));
        return found;
    }

    std::size_t largest_face() const {
        return std::max(
            {face_cells(root_axes, 0), face_cells(root_axes, 2), face_cells(root_axes, 4)});
    }

    // For the mesh's levels from `first` on.
    template <class Engine>
    void lay_out(Engine& engine, const Mesh& mesh, int first) {
        if (!std::exchange(has_been_laid_out_, true)) {
            engine.clear(state.data(), 1);  // its padding travels with it
            engine.clear(last_solves.data(), max_levels);
            engine.clear(heavy_bodies.data(), heavy_bodies.size());
        }
        tree = mesh.tree();
        const int from = first == 0 ? coarsest : first;
        engine.clear(counts_.data(), max_levels);
        for (int number = from; number <= tree.finest; ++number)
            find_surroundings(engine, mesh, number);
        for (int number = std::max(from - 1, coarsest); number <= tree.finest; ++number)
            at(number).mark_cover(engine, children_of(number, tree.finest));

        std::array<BlockCounts, max_levels> counts{};
        engine.read(counts.data(), counts_.data(), max_levels);
        for (int number = from; number <= tree.finest; ++number)
            at(number).fit_fields(space_, number < 0 ? BlockCounts{} : counts[number]);
        fit_fields(mesh);
    }

    // What passes over padding read, though no result depends on it.
    template <class Engine>
    void clear_for_padding(Engine& engine) const {
        if (!tree.domain.is_padded(0)) return;
        engine.clear(bottom_residual.data(), bottom_residual.size());
        engine.clear(bottom_correction.data(), bottom_correction.size());
        for (int number = 0; number <= tree.finest; ++number) {
            const CompositeLevel& level = (*this)[number];
            level.clear_fluxes(engine);
            engine.clear(level.view().residual, level.cells());
            engine.clear(level.view().correction, level.cells());
        }
    }

    // A correction is imposed on whole octs of ghost blocks, of whose residual only a layer is set.
    template <class Engine>
    void clear_ghosts(Engine& engine) const {
        for (int number = 1; number <= tree.finest; ++number) {
            const LevelView view = (*this)[number].view();
            engine.clear(view.residual + Address{view.shape.blocks, 0}.index(),
                         std::size_t(view.shape.ghosts) * block_cells);
        }
    }

    // Tiles on other ranks get whole blocks, of which they read only what is set.
    template <class Engine>
    void clear_for_tiles(Engine& engine) const {
        for (int number = 0; number <= tree.finest; ++number) {
            const CompositeLevel& level = (*this)[number];
            engine.clear(level.view().correction, level.cells());
            engine.clear(level.view().face_values,
                         std::size_t(level.counts.domain_faces) * block_area);
        }
    }

    // Once every rank has laid out its levels.
    void add_up_counts(const Mesh& mesh) {
        if (halo_.alone()) return;
        Sums own{};
        for (int number = 0; number <= tree.finest; ++number) {
            own[2 * number] = at(number).counts.at_coarse_leaves;
            own[2 * number + 1] = at(number).counts.fixed_faces;
        }
        const Sums sums = halo_.ranks().sum(own);
        for (int number = 0; number <= tree.finest; ++number)
            totals_[number] = {mesh[number].total, sums[2 * number], sums[2 * number + 1]};
    }

    LevelTotals totals(int number) const {
        if (!halo_.alone()) return totals_[number];
        const CompositeLevel& level = (*this)[number];
        return {Word(level.shape.blocks), Word(level.counts.at_coarse_leaves),
                Word(level.counts.fixed_faces)};
    }

    // Otherwise it travels once the coarser level's correction has been imposed, if at all. A ghost
    // block beyond a periodic face could not find that correction in the coarser level's padding.
    bool sends_residual_ahead(int number) const {
        return !halo_.has_whole(number) && has_cubic_cells && !tree.domain.is_padded(number) &&
               !(number > 0 && tree.domain.is_padded(number - 1));
    }

    const CompositeLevel& operator[](int number) const { return levels_[number - coarsest]; }

    // Each rank restricts into its own cells of it, and a sum joins them. It may be empty.
    std::span<float> gathered_residual() const {
        const int level = halo_.sharing().gathered;
        if (level < coarsest - 1) return {};
        if (level < coarsest) return {bottom_residual.data(), bottom_residual.size()};
        return {(*this)[level].view().residual, (*this)[level].cells()};
    }

    // Of a solve whose finest level is `last`.
    const Slot* children_of(int number, int last) const {
        return 0 <= number && number < last ? tree.index[number + 1] : nullptr;
    }

    LevelStack stack(int number, int last) const {
        LevelView under{};
        under.residual = bottom_residual.data();
        under.correction = bottom_correction.data();
        return {number > coarsest ? (*this)[number - 1].view() : under,
                (*this)[number].view(children_of(number, last)),
                number < last ? (*this)[number + 1].view() : LevelView{},
                faces,
                discretisation,
                number < 0 ? tree.grid(number).size() : totals(number).blocks};
    }

    GravityFaces faces;
    Discretisation discretisation;
    ImageAxes root_axes;
    bool convolves_root;
    ImageAxes given_axes;  // without the margins
    bool has_cubic_cells;
    std::vector<float> step_weights;
    int coarsest;
    BlockTree tree{};
    // In double whatever the precision: a float's round-off would swamp a deep level's force.
    Buffer<double> fixed_faces;  // the root's open or dirichlet ones, which never mix
    Buffer<double> open_layers;  // around the caller's faces
    Buffer<Word> face_hash;

    ImageAxes bottom_axes;
    BottomGrid bottom;
    Buffer<float> bottom_residual;
    Buffer<float> bottom_correction;
    Buffer<AxisModes> bottom_modes;  // both are empty if the bottom takes an FFT
    Buffer<AxisModes::Matrix> bottom_planes;

    Buffer<float> cubes;  // in place of the bottom, for solves that start above the root

    Buffer<float> spare_correction;  // for cells that are not cubes; the levels take turns

    Buffer<SolveState> state;
    Buffer<double> last_solves;  // see LastSolves
    Tallies<SourceMaxima> source_tallies;
    Tallies<CycleMaxima> cycle_tallies;
    Buffer<BlockProbe> probes;

    ParticleSorter sorter;
    Buffer<MassSum> mass_sums;
    Buffer<double> total_density;
    Buffer<double> block_masses;
    Buffer<HeavyBodies> heavy_bodies;  // by level, then class; none for AMReX

private:
    CompositeLevel& at(int number) { return levels_[number - coarsest]; }

    LevelShape added_shape(int number) const {
        LevelShape shape = tree.shape(number, Slot(tree.grid(number).size()));
        if (halo_.has_whole(number)) return shape;
        const LevelShare& share = halo_.partition.blocks(number).share;
        shape.blocks = Slot(share.own);
        shape.ghosts = Slot(share.ghosts);
        return shape;
    }

    template <class Engine>
    void find_surroundings(Engine& engine, const Mesh& mesh, int number) {
        const MeshLevel& level = mesh[std::max(number, 0)];
        const SharedLevel& shared = halo_[number];
        const FindSurroundings finding{
            .tree = tree,
            .level = number,
            .faces = faces,
            .order = nullptr,
            .corners = number < 0 ? shared.corners : level.corners.data(),
            .above_bottom = number == coarsest,
            .bottom = bottom,
            .slots = shared.slots,
            .coarser_slots =
                number == coarsest ? halo_.partition.bottom->slots : halo_[number - 1].slots,
            .own = 0,
            .surroundings = nullptr,
            .items_at_coarse_leaves = nullptr,
            .items_at_domain_faces = nullptr,
            .padded_items = nullptr,
            .counts = counts_.data() + level.shape.number};
        at(number).find_surroundings(
            engine, space_, number < 0 ? added_shape(number) : level.shape, finding,
            number > 0 ? &at(number - 1) : nullptr, halo_.has_whole(number) ? nullptr : &shared,
            number > 0 && sends_residual_ahead(number) ? level.shape.ghosts : 0);
    }

    // Those that belong to no one level.
    void fit_fields(const Mesh& mesh) {
        const std::size_t bottom_blocks =
            halo_.has_whole(coarsest - 1) ? bottom.grid.size() : halo_.partition.bottom->blocks;
        bottom_residual.resize(space_, bottom_blocks * block_cells);
        bottom_correction.resize(space_, bottom_blocks * block_cells);
        halo_.reserve_for_collectives(gathered_residual().size_bytes());
        source_tallies.fit(space_, mesh, halo_);
        cycle_tallies.fit(space_, mesh, halo_);
        probes.resize(space_, mesh.blocks());
        Slot most_refined = 0;
        for (int number = 1; number <= tree.finest; ++number)
            most_refined = std::max(most_refined, mesh[number].shape.held());
        std::size_t most_cells = 0;
        for (int number = coarsest; number <= tree.finest && !has_cubic_cells; ++number)
            most_cells = std::max(most_cells, at(number).cells());
        spare_correction.resize(space_, most_cells);
        cubes.resize(space_, CubeCycle::values_for(most_refined));
        if (max_particles_ == 0) return;
        // A rank also gets the particles of others.
        const std::size_t guests =
            halo_.alone() ? 0 : std::max(max_particles_ / 4, mesh.blocks() * octs_per_block + 1);
        sorter.fit(space_, mesh.blocks(), max_particles_ + guests);
        mass_sums.resize(space_, mesh.blocks() * block_cells);
        total_density.resize(space_, mesh.blocks() * block_cells);
        block_masses.resize(space_, mesh.blocks());
    }

    MemorySpace& space_;
    HaloExchange& halo_;
    std::size_t max_particles_;
    std::vector<CompositeLevel> levels_;
    Buffer<BlockCounts> counts_;
    std::array<LevelTotals, max_levels> totals_{};
    bool has_been_laid_out_ = false;
};

}  // namespace poisson_gravity::detail
