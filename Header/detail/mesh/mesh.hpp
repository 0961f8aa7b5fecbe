// The solver's blocks, whatever the method. The side that computes indexes and checks them, so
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

// What no regrid changes.
struct MeshFrame {
    BlockGrid root_grid;
    Domain domain;
    Nesting nesting;
    GravityFaces faces;  // as the particles and the potential's ghost cells see them
    Tiling tiling;       // of the patch method; the composite solve is given blocks

    MeshFrame with(const Margins& margins) const {
        const Domain grown = domain.with(margins);
        return {grown.grid(0), grown, nesting, faces, tiling};
    }
};

// How many of a level's patches a rank owns and has as ghosts, and how many all ranks own.
struct LevelShare {
    std::size_t own;
    std::size_t ghosts;
    std::size_t total;
};

// What a rank of a distributed plan adds to the corners that it knows.
struct MeshShare {
    int rank;
    GridWindow root_window;
    std::vector<LevelShare> levels;  // of those that are replaced
};

// It names the coarser level's blocks by slot alone, so it can be replaced without that level.
struct MeshLevel {
    LevelShape shape{};
    std::size_t total = 0;  // its blocks on all ranks
    GridWindow window{};    // of the root's index
    Buffer<Corner> corners;
    Buffer<Corner> uncut_corners;  // of the caller's patches, if those are larger
    Buffer<Slot> index;
    Buffer<RegridNumber> brought_by;
    Buffer<Word> box_names;

    Slot known() const { return Slot(corners.size()); }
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
    RegridNumber latest_regrid() const { return latest_regrid_; }
    const MeshLevel& operator[](int level) const { return levels_[level]; }
    std::size_t blocks() const { return levels_[count_ - 1].shape.end(); }
    std::size_t ghosts() const {
        return levels_[count_ - 1].shape.first_ghost + levels_[count_ - 1].shape.ghosts;
    }

    // The finest level that has blocks.
    int finest() const {
        int level = count_ - 1;
        while (level > 0 && levels_[level].total == 0) --level;
        return level;
    }

    Slot most_refined_blocks() const {
        Slot most = 0;
        for (int level = 1; level < count_; ++level)
            most = std::max(most, levels_[level].shape.blocks);
        return most;
    }

    BlockTree tree() const { return tree(finest()); }

    // As if this level were the finest.
    BlockTree tree(int last) const {
        BlockTree tree{
            frame_.root_grid, levels_[0].window, frame_.domain, last, tiling(), {}, {}, {}};
        for (int level = 0; level < count_; ++level) {
            const LevelShape& shape = levels_[level].shape;
            tree.index[level] = levels_[level].index.data();
            tree.first[level + 1] = std::uint32_t(shape.end());
            tree.first_ghost[level] = std::uint32_t(blocks() + shape.first_ghost);
        }
        return tree;
    }

    // Replaces the levels from `first` on, and keeps the former ones for undo(). If it throws,
    // nothing has changed.
    template <class Engine>
    void replace(Engine& engine, int first, LevelCorners corners,
                 const MeshShare* share = nullptr) {
        require_counts(first, corners);
        const BlockTree before = tree();
        const bool is_new = count_ == 0;
        replaced_from_ = first;
        other_count_ = first + int(corners.size());
        undo();
        try {
            if (first == 0)
                levels_[0].window =
                    share != nullptr ? share->root_window : GridWindow::whole(frame_.root_grid);
            for (int level = first; level < count_; ++level) {
                const std::vector<Corner>& known = corners[level - first];
                load(engine, level, known, share != nullptr ? share->rank : 0,
                     share != nullptr ? share->levels[level - first]
                                      : LevelShare{known.size(), 0, known.size()});
            }
            for (int level = first; level < count_; ++level)
                engine.run(IndexBlocks{rules(level), levels_[level].index.data()},
                           levels_[level].known());
            check(engine, first, corners);
        } catch (...) {
            undo();
            throw;
        }
        if (!is_new) latest_regrid_ = next_regrid_number();
        for (int number = first; number < count_; ++number) {
            const MeshLevel& level = levels_[number];
            if (is_new)
                engine.clear(level.brought_by.data(), level.brought_by.size());
            else
                engine.run(DateBlocks{before, others_[number].brought_by.data(), latest_regrid_,
                                      number, level.corners.data(), level.brought_by.data()},
                           level.known());
        }
    }

    // After replace(). See LevelShape::name_of().
    void name_boxes(int number, const std::vector<Word>& names) {
        MeshLevel& level = levels_[number];
        level.box_names.resize(space_, names.size(), Holds::table);
        level.box_names.assign(names);
        level.shape.box_names = level.box_names.data();
    }

    // Those of a level's own blocks.
    template <class Engine>
    std::vector<RegridAge> ages(Engine& engine, int number) const {
        std::vector<RegridNumber> dates(levels_[number].shape.blocks);
        engine.read(dates.data(), levels_[number].brought_by.data(), dates.size());
        for (RegridNumber& date : dates)
            date = RegridAge(std::ranges::lower_bound(regrids_, date) - regrids_.begin());
        return dates;
    }

    // After replace(), which knows only of the blocks that this rank had.
    template <class Engine>
    void set_ages(Engine& engine, int number, std::vector<RegridAge> ages) {
        for (RegridAge& age : ages) age = age == brought_just_now ? latest_regrid_ : regrids_[age];
        engine.write(levels_[number].brought_by.data(), ages.data(), ages.size());
        engine.synchronize();
    }

    // Once the latest regrid has succeeded on all ranks.
    void count_regrid() { regrids_.push_back(latest_regrid_); }

    // Counts these blocks as brought by the latest regrid.
    template <class Engine>
    void renew(Engine& engine, int level, const std::vector<Corner>& corners) {
        if (corners.empty()) return;
        Buffer<Corner> listed(space_, corners.size(), Holds::table);
        engine.write(listed.data(), corners.data(), corners.size());
        engine.run(RenewBlocks{tree(), level, listed.data(), latest_regrid_,
                               levels_[level].brought_by.data()},
                   corners.size());
        engine.synchronize();
    }

    // For a mesh that takes the place of another plan's.
    template <class Engine>
    void renew_all(Engine& engine) {
        latest_regrid_ = next_regrid_number();
        for (int number = 0; number < count_; ++number) {
            const MeshLevel& level = levels_[number];
            engine.run(RenewBlocks{tree(), number, level.corners.data(), latest_regrid_,
                                   level.brought_by.data()},
                       level.known());
        }
    }

    // The corners of the rank's own blocks, or patches, as replace() took them.
    template <class Engine>
    std::vector<Corner> own_corners(Engine& engine, int number) const {
        const MeshLevel& level = levels_[number];
        std::vector<Corner> corners(tiling().patches(level.shape.blocks));
        const Buffer<Corner>& given = tiling().bits > 0 ? level.uncut_corners : level.corners;
        engine.read(corners.data(), given.data(), corners.size());
        return corners;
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
        require_few_enough(patches, tiling());
    }

    LevelRules rules(int level) const {
        return {tree(), level, levels_[level].corners.data(), frame_.nesting};
    }

    LevelShape shape_of(int number, int rank, const LevelShare& share) const {
        LevelShape shape = tree().shape(number, Slot(tiling().blocks(share.own)));
        shape.ghosts = Slot(tiling().blocks(share.ghosts));
        shape.first_name = GlobalName{number, rank, 0}.number();
        for (const MeshLevel& coarser : std::span(levels_).first(number)) {
            shape.first += coarser.shape.blocks;
            shape.first_ghost += coarser.shape.ghosts;
        }
        return shape;
    }

    template <class Engine>
    void load(Engine& engine, int number, const std::vector<Corner>& corners, int rank,
              const LevelShare& share) {
        MeshLevel& level = levels_[number];
        const std::size_t blocks = tiling().blocks(corners.size());
        level.shape = shape_of(number, rank, share);
        level.total = tiling().blocks(share.total);
        level.corners.resize(space_, blocks, Holds::table);
        level.brought_by.resize(space_, blocks, Holds::table);
        level.index.resize(
            space_, number > 0 ? entry_of(levels_[number - 1].known(), 0) : level.window.size(),
            Holds::table);
        engine.clear(level.index.data(), level.index.size(), no_slot);
        if (blocks == corners.size())
            return engine.write(level.corners.data(), corners.data(), blocks);
        level.uncut_corners.resize(space_, corners.size(), Holds::table);
        engine.write(level.uncut_corners.data(), corners.data(), corners.size());
        engine.run(CutPatches{tiling(), level.uncut_corners.data(), level.corners.data()}, blocks);
    }

    template <class Engine>
    void check(Engine& engine, int first, LevelCorners corners) const {
        engine.clear(first_faulty_.data(), max_levels, no_slot);
        for (int level = first; level < count_; ++level)
            engine.run(FindFaults{rules(level), first_faulty_.data() + level},
                       levels_[level].shape.blocks);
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
    RegridNumber latest_regrid_ = 0;
    std::vector<RegridNumber> regrids_{0};  // by RegridAge, in a distributed plan
    Buffer<Slot> first_faulty_;
    Buffer<MeshFault> fault_;
};

}  // namespace poisson_gravity::detail
