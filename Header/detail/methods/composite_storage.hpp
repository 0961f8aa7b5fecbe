// What a composite plan holds, in the memory of the side that computes.
#pragma once

#include <utility>
#include <vector>

#include "detail/mesh/composite_layout.hpp"
#include "detail/mesh/composite_level.hpp"
#include "detail/methods/cube_cycle.hpp"
#include "detail/methods/tallies.hpp"
#include "detail/passes/composite/residual.hpp"
#include "detail/passes/composite/transforms.hpp"
#include "detail/passes/particles.hpp"

namespace poisson_gravity::detail {

template <class Real>
class CompositeStorage {
public:
    CompositeStorage(MemorySpace& space, Borders& borders, const CompositeLayout& layout,
                     const HierarchyConfig& config)
        : faces(layout.frame.faces),
          root_axes(layout.root_axes),
          coarsest(-layout.added_levels),
          bottom_axes(layout.bottom_axes),
          bottom(layout.bottom),
          state(space, 1, Holds::table),
          last_solves(space, max_levels, Holds::table),
          space_(space),
          borders_(borders),
          has_particles_(config.max_particles > 0),
          levels_(layout.added_levels + max_levels),
          counts_(space, max_levels, Holds::table) {
        std::size_t open_cells = 0;
        for (int face = 0; face < 6; ++face)
            if (faces[face] == GravityFace::open) open_cells += face_cells(root_axes, face);
        open_faces = {space, open_cells};
        if (!borders.alone()) face_hash = {space, 1};
        borders.reserve_for_collectives(open_cells * sizeof(double));
    }

    // Within an array that holds them one after the other. The others are null.
    template <class Value>
    RootFaces<Value> open_faces_in(Value* values) const {
        RootFaces<Value> found{};
        for (int face = 0; face < 6; ++face)
            if (faces[face] == GravityFace::open)
                found[face] = std::exchange(values, values + face_cells(root_axes, face));
        return found;
    }

    std::size_t largest_face() const {
        return std::max(
            {face_cells(root_axes, 0), face_cells(root_axes, 2), face_cells(root_axes, 4)});
    }

    // For the mesh's levels from `first` on.
    template <class Engine>
    void lay_out(Engine& engine, const Mesh& mesh, int first) {
        if (tree.index[0] == nullptr) {
            engine.clear(state.data(), 1);  // its padding travels with it
            engine.clear(last_solves.data(), max_levels);
        }
        tree = mesh.tree();
        const int from = first == 0 ? coarsest : first;
        engine.clear(counts_.data(), max_levels);
        for (int number = from; number <= tree.finest; ++number) find_rows(engine, mesh, number);
        for (int number = std::max(from - 1, coarsest); number <= tree.finest; ++number)
            at(number).mark_cover(engine, children_of(number, tree.finest));

        std::array<RowCounts, max_levels> counts{};
        engine.read(counts.data(), counts_.data(), max_levels);
        for (int number = from; number <= tree.finest; ++number)
            at(number).fit_fields(space_, number < 0 ? RowCounts{} : counts[number]);
        fit_fields(mesh);
    }

    // Once every rank has laid out its levels.
    void add_up_counts() {
        if (borders_.alone()) return;
        std::array<RowCounts, max_levels> own{};
        for (int number = 0; number <= tree.finest; ++number) own[number] = at(number).counts;
        for (const auto& of_rank : borders_.ranks().gather(own))
            for (int number = 0; number <= tree.finest; ++number) {
                RowCounts& totals = borders_.partition[number].totals;
                totals.at_coarse_leaves += of_rank[number].at_coarse_leaves;
                totals.fixed_faces += of_rank[number].fixed_faces;
            }
    }

    const RowCounts& totals(int number) const {
        return borders_.alone() ? (*this)[number].counts : borders_[number].totals;
    }

    const CompositeLevel& operator[](int number) const { return levels_[number - coarsest]; }

    // These two are for a solve whose finest level is `last`.
    const Slot* children_of(int number, int last) const {
        return 0 <= number && number < last ? tree.index[number + 1] : nullptr;
    }

    LevelStack stack(int number, int last) const {
        LevelView under{};
        under.residual = bottom_residual.data();
        under.correction = bottom_correction.data();
        return {number > coarsest ? (*this)[number - 1].view() : under,
                (*this)[number].view(children_of(number, last)),
                number < last ? (*this)[number + 1].view() : LevelView{}, faces};
    }

    GravityFaces faces;
    ImageAxes root_axes;
    int coarsest;
    PatchTree tree{};
    // In double whatever the precision: a float's round-off would swamp a deep level's force.
    Buffer<double> open_faces;
    Buffer<Word> face_hash;

    ImageAxes bottom_axes;
    BottomBox bottom;
    Buffer<float> bottom_residual;
    Buffer<float> bottom_correction;

    Buffer<float> cubes;  // in their place, for solves that start above the root

    Buffer<SolveState> state;
    Buffer<double> last_solves;  // see LastSolves
    Tallies<SourceMaxima> source_tallies;
    Tallies<CycleMaxima> cycle_tallies;
    Buffer<PatchProbe> probes;

    // The levels take turns with these, for the means that they leave in borrowed patches.
    Buffer<Real> borrowed_potential;
    Buffer<Real> borrowed_acceleration;

    Buffer<MassSum> mass_sums;  // these two for particles
    Buffer<double> total_density;

private:
    CompositeLevel& at(int number) { return levels_[number - coarsest]; }

    LevelShape added_shape(int number) const {
        const LevelBox box = tree.box(number);
        LevelShape shape{number, 0, Slot(box.size()), std::ldexp(tree.root_cell_size, -number),
                         box};
        if (!borders_.alone()) shape.patches = Slot(borders_[number].corners.size());
        shape.borrowed = borders_[number].borrowed;
        return shape;
    }

    template <class Engine>
    void find_rows(Engine& engine, const Mesh& mesh, int number) {
        const MeshLevel& level = mesh[std::max(number, 0)];
        const SharedLevel& shared = borders_[number];
        const FindSurroundings finding{
            .tree = tree,
            .level = number,
            .faces = faces,
            .order = nullptr,
            .corners = (number < 0 ? shared.corners : level.corners).data(),
            .above_bottom = number == coarsest,
            .bottom = bottom,
            .slots = shared.slots.data(),
            .coarser_slots =
                (number == coarsest ? borders_.partition.bottom_slots : borders_[number - 1].slots)
                    .data(),
            .rows = nullptr,
            .rows_at_coarse_leaves = nullptr,
            .rows_at_box_faces = nullptr,
            .counts = counts_.data() + level.shape.number};
        at(number).find_rows(engine, space_, number < 0 ? added_shape(number) : level.shape,
                             finding, number > 0 ? &at(number - 1) : nullptr,
                             borders_.alone() ? nullptr : &shared);
    }

    // Those that belong to no one level.
    void fit_fields(const Mesh& mesh) {
        const std::size_t bottom_places =
            borders_.alone() ? bottom.box.size() : borders_.partition.bottom_places;
        bottom_residual.resize(space_, bottom_places * patch_cells);
        bottom_correction.resize(space_, bottom_places * patch_cells);
        source_tallies.fit(space_, mesh, borders_);
        cycle_tallies.fit(space_, mesh, borders_);
        probes.resize(space_, mesh.patches());
        Slot most_refined = 0;
        std::size_t most_borrowed = 0;
        for (int number = 1; number <= tree.finest; ++number) {
            most_refined = std::max(most_refined, mesh[number].shape.held());
            most_borrowed = std::max<std::size_t>(most_borrowed, mesh[number - 1].shape.borrowed);
        }
        cubes.resize(space_, CubeCycle::values_for(most_refined));
        borrowed_potential.resize(space_, most_borrowed * patch_cells);
        borrowed_acceleration.resize(space_, 3 * most_borrowed * patch_cells);
        if (!has_particles_) return;
        mass_sums.resize(space_, mesh.patches() * patch_cells);
        total_density.resize(space_, mesh.patches() * patch_cells);
    }

    MemorySpace& space_;
    Borders& borders_;
    bool has_particles_;
    std::vector<CompositeLevel> levels_;
    Buffer<RowCounts> counts_;
};

}  // namespace poisson_gravity::detail
