// A hierarchy's patches, whatever the method. The side that computes indexes and checks them, so
// that a regrid costs a GPU's host next to nothing.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "detail/mesh/buffer.hpp"
#include "detail/mesh/mesh_errors.hpp"

namespace poisson_gravity::detail {

using LevelCorners = std::span<const std::vector<Corner>>;

// What no regrid changes. The root level has at least as many patches as its box has places.
struct MeshFrame {
    LevelBox root_box;
    double root_cell_size;
    Nesting nesting;
    GravityFaces faces;  // as the particles and the potential's ghost cells see them
    Tiling tiling;
};

// It names the coarser level's patches by slot alone, so it can be replaced without that level.
struct MeshLevel {
    LevelShape shape{};
    Buffer<Corner> corners;
    Buffer<Corner> uncut_corners;  // of the caller's patches, if those are larger
    Buffer<Slot> index;
    Buffer<bool> fresh;
};

class Mesh {
public:
    Mesh(MemorySpace& space, const MeshFrame& frame)
        : space_(space),
          frame_(frame),
          first_faulty_(space, max_levels, Holds::table),
          fault_(space, 1, Holds::table) {}

    const MeshFrame& frame() const { return frame_; }
    Tiling tiling() const { return frame_.tiling; }
    int levels() const { return count_; }  // the empty ones included
    const MeshLevel& operator[](int level) const { return levels_[level]; }
    std::size_t patches() const { return levels_[count_ - 1].shape.end(); }

    // The finest level that has patches.
    int finest() const {
        int level = count_ - 1;
        while (level > 0 && levels_[level].shape.patches == 0) --level;
        return level;
    }

    Slot most_refined_patches() const {
        Slot most = 0;
        for (int level = 1; level < count_; ++level)
            most = std::max(most, levels_[level].shape.patches);
        return most;
    }

    PatchTree tree() const { return tree(finest()); }

    // As if this level were the finest.
    PatchTree tree(int last) const {
        PatchTree tree{frame_.root_box, frame_.root_cell_size, last, tiling(), {}, {}};
        for (int level = 0; level < count_; ++level) {
            tree.index[level] = levels_[level].index.data();
            tree.first[level] = std::uint32_t(levels_[level].shape.first);
        }
        return tree;
    }

    // Replaces the levels from `first` on, and keeps the former ones for undo(). If it throws,
    // nothing has changed.
    template <class Engine>
    void replace(Engine& engine, int first, LevelCorners corners) {
        require_counts(first, corners);
        const PatchTree before = tree();
        replaced_from_ = first;
        other_count_ = first + int(corners.size());
        undo();
        try {
            for (int level = first; level < count_; ++level)
                load(engine, level, corners[level - first]);
            check(engine, first, corners);
        } catch (...) {
            undo();
            throw;
        }
        for (int number = first; number < count_; ++number) {
            const MeshLevel& level = levels_[number];
            if (first == 0)
                engine.clear(level.fresh.data(), level.fresh.size());
            else
                engine.run(FindFresh{before, others_[number].fresh.data(), number,
                                     level.corners.data(), level.fresh.data()},
                           level.shape.patches);
        }
    }

    void undo() {
        std::swap_ranges(levels_.begin() + replaced_from_, levels_.end(),
                         others_.begin() + replaced_from_);
        std::swap(count_, other_count_);
    }

private:
    void require_counts(int first, LevelCorners corners) const {
        require_within("the number of levels", first + corners.size(), std::size_t{1}, max_levels);
        std::size_t patches = tiling().patches(first > 0 ? levels_[first - 1].shape.end() : 0);
        for (const auto& level : corners) patches += level.size();
        const std::size_t most = tiling().patches(max_hierarchy_patches);
        require(patches <= most, "the hierarchy has ", patches, " patches; allowed: at most ",
                most);
    }

    template <class Engine>
    void load(Engine& engine, int number, const std::vector<Corner>& corners) {
        MeshLevel& level = levels_[number];
        const LevelShape* coarser = number > 0 ? &levels_[number - 1].shape : nullptr;
        const std::size_t pieces = tiling().pieces(corners.size());
        level.shape = {number,
                       coarser != nullptr ? coarser->end() : 0,
                       Slot(pieces),
                       std::ldexp(frame_.root_cell_size, -number),
                       tree().box(number),
                       tiling()};
        level.corners.resize(space_, pieces, Holds::table);
        level.fresh.resize(space_, pieces, Holds::table);
        level.index.resize(
            space_, coarser != nullptr ? entry_of(coarser->patches, 0) : frame_.root_box.size(),
            Holds::table);
        engine.clear(level.index.data(), level.index.size(), no_slot);
        if (pieces == corners.size())
            return engine.write(level.corners.data(), corners.data(), pieces);
        level.uncut_corners.resize(space_, corners.size(), Holds::table);
        engine.write(level.uncut_corners.data(), corners.data(), corners.size());
        engine.run(CutPatches{tiling(), level.uncut_corners.data(), level.corners.data()}, pieces);
    }

    template <class Engine>
    void check(Engine& engine, int first, LevelCorners corners) const {
        const auto rules = [&](int level) {
            return LevelRules{tree(), level, levels_[level].corners.data(), frame_.nesting};
        };
        engine.clear(first_faulty_.data(), max_levels, no_slot);
        for (int level = first; level < count_; ++level) {
            const Slot patches = levels_[level].shape.patches;
            engine.run(IndexPatches{rules(level), levels_[level].index.data()}, patches);
            engine.run(FindFaults{rules(level), first_faulty_.data() + level}, patches);
        }
        std::array<Slot, max_levels> faulty{};
        engine.read(faulty.data(), first_faulty_.data(), max_levels);
        for (int level = first; level < count_; ++level) {
            if (faulty[level] == no_slot) continue;
            MeshFault fault;
            engine.run(DescribeFault{rules(level), faulty[level], fault_.data()}, 1);
            engine.read(&fault, fault_.data(), 1);
            const std::size_t patch = tiling().patches(faulty[level]);
            refuse({levels_[level].shape, patch, corners[level - first][patch]}, fault,
                   frame_.nesting);
        }
    }

    MemorySpace& space_;
    MeshFrame frame_;
    // A regrid builds in the other set, whose memory the next one takes again.
    std::array<MeshLevel, max_levels> levels_, others_;
    int count_ = 0;
    int other_count_ = 0;
    int replaced_from_ = 0;
    Buffer<Slot> first_faulty_;
    Buffer<MeshFault> fault_;
};

}  // namespace poisson_gravity::detail
