// All that a rank knows of a mesh while it divides it: its own patches, and those of other ranks
// around, under and over them. It numbers a level's own patches first.
#pragma once

#include "detail/mesh/mesh.hpp"
#include "src/library/ranks/directory.hpp"
#include "src/library/ranks/patch_numbers.hpp"

namespace poisson_gravity::detail {

class Neighbourhood {
public:
    struct Level {
        PatchGrid grid;
        PatchSet own{};
        PatchSet foreign{};
        PatchSet inner{};  // it knows all that matters to a particle in one of these
        std::vector<Corner> corners{};
        std::size_t own_count = 0;
        std::vector<int> owners{};  // of the foreign ones
        PatchNumbers numbers{};
    };

    // A block of a level below the root belongs to the rank that has the first block over it. A
    // patch that no mesh can have is numbered, but is never found.
    Neighbourhood(const MeshFrame& frame, std::vector<std::vector<Corner>> own, int coarsest,
                  int threads);

    // In another rank's patch, as in the own ones.
    void expect_particles(int level, const BlockCoord& patch) { at(level).inner.add(patch); }
    // Then its claims and questions.
    std::vector<Notice> notices(int rank, bool has_particles);
    // It throws if another rank claims an own patch.
    void learn(std::span<const Notice> answers);

    const Level& operator[](int level) const { return levels_[level - coarsest_]; }
    int coarsest() const { return coarsest_; }
    int finest() const { return coarsest_ + int(levels_.size()) - 1; }  // it may be empty
    const Domain& domain() const { return frame_.domain; }
    Tiling tiling() const { return frame_.tiling; }

    BlockCoord patch_at(const Corner& corner) const { return patch_of(block_of(corner)); }
    Slot number_of(int level, const BlockCoord& patch) const {
        return (*this)[level].numbers.find(patch);
    }

    // The block may lie up to a domain beyond any face.
    Slot find(int level, const BlockCoord& block) const {
        const Slot patch = number_of(level, (*this)[level].grid.wrapped(patch_of(block)));
        if (patch == no_slot) return no_slot;
        const auto position = [&](int axis) {
            return int(block[axis] & (tiling().blocks_along() - 1));
        };
        return Slot(tiling().block_at(patch, {position(0), position(1), position(2)}));
    }

    bool is_foreign(int level, Slot block) const {
        return block != no_slot && tiling().patches(block) >= (*this)[level].own_count;
    }

    Corner corner_of_block(int level, Slot block) const {
        const auto [patch, i, j, k] = tiling().cell(block);
        return moved((*this)[level].corners[patch], {i, j, k});
    }

private:
    BlockCoord patch_of(const BlockCoord& block) const {
        const int bits = tiling().bits;
        return {block[0] >> bits, block[1] >> bits, block[2] >> bits};
    }
    Level& at(int level) { return levels_[level - coarsest_]; }
    void number_own(Level& level) const;

    MeshFrame frame_;
    int coarsest_;
    int threads_;
    std::vector<Level> levels_;
};

}  // namespace poisson_gravity::detail
