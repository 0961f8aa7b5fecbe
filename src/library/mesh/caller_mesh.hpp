// The caller's mesh from one regrid to the next, and its translation into the solver's blocks.
#pragma once

#include <functional>
#include <variant>

#include "src/library/mesh/covering.hpp"

namespace poisson_gravity::detail {

// Of every so many patches.
std::vector<Box> as_boxes(const std::vector<Corner>& corners, int patch_size, std::size_t step = 1);

// A rank's levels from some level on, as patches or as boxes.
using GivenLevels = std::variant<LevelCorners, std::span<const std::vector<Box>>>;

GivenLevels levels_of(const Hierarchy& hierarchy);
std::size_t count_of(const GivenLevels& levels);

class CallerMesh {
public:
    // It throws if the solver cannot take the update, and then leaves the solver as it was.
    using Apply = std::function<void(const MeshUpdate&)>;
    // The corners of one level, as the latest update gave them.
    using Recall = std::function<std::vector<Corner>(int level)>;

    // `ranks` is null unless the plan is distributed. It validates all but the boxes.
    CallerMesh(const Hierarchy& hierarchy, Scheme scheme, Ranks* ranks, bool has_particles = false);

    const MeshFrame& frame() const { return frame_; }  // without margins
    // What the caller would call one of its boxes.
    const char* noun() const { return cover_->has_other_boxes ? "box" : "patch"; }

    // If it throws, nothing has changed. The first call replaces all levels, and recalls nothing.
    void replace(int first, const GivenLevels& levels, const Apply& apply,
                 const Recall& recall = {}, std::span<const HeavyBody> heavy_bodies = {});

private:
    // Of all ranks.
    struct Census {
        std::size_t on_root;  // boxes
        int finest;           // level that has any
        bool needs_margins;   // if they are nested patches
    };

    Census take_census(const BoxCover& cover, int first, const LevelCorners* patches) const;
    std::shared_ptr<BoxCover> new_cover(int first, const GivenLevels& levels) const;
    bool may_be_blocks(int first, LevelCorners patches) const;
    std::size_t count_at_open_faces(int first, LevelCorners patches) const;
    void replace_by_patches(int first, LevelCorners patches, const Census& census,
                            const std::shared_ptr<BoxCover>& cover, const Apply& apply);
    void replace_by_boxes(int first, const GivenLevels& levels,
                          const std::shared_ptr<BoxCover>& cover, const Apply& apply,
                          const Recall& recall, const ParticleNeeds& particles);

    MeshFrame frame_;
    bool is_composite_;
    bool has_particles_;
    Ranks* ranks_;
    int patch_size_;
    std::vector<int> ratios_;
    std::shared_ptr<const BoxCover> cover_;
    BoxLevels boxes_;  // empty unless the cover is listed, since a copy would slow a regrid
};

}  // namespace poisson_gravity::detail
