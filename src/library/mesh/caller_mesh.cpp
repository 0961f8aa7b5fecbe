#include "src/library/mesh/caller_mesh.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "src/library/mesh/force_blocks.hpp"
#include "src/library/mesh/layout.hpp"

namespace poisson_gravity::detail {
namespace {

std::vector<std::vector<Corner>> cut_into_blocks(LevelCorners patches, Tiling tiling) {
    std::vector<std::vector<Corner>> levels;
    for (const std::vector<Corner>& of_level : patches) {
        require_few_enough(of_level.size(), tiling);
        std::vector<Corner>& blocks = levels.emplace_back(tiling.blocks(of_level.size()));
        const CutPatches cut{tiling, of_level.data(), blocks.data()};
        for (std::size_t block = 0; block < blocks.size(); ++block) cut(block, 0);
    }
    return levels;
}

}  // namespace

GivenLevels levels_of(const Hierarchy& hierarchy) {
    if (hierarchy.boxes.empty()) return LevelCorners(hierarchy.levels);
    return std::span(hierarchy.boxes);
}

std::size_t count_of(const GivenLevels& levels) {
    return std::visit([](const auto& given) { return given.size(); }, levels);
}

CallerMesh::CallerMesh(const Hierarchy& hierarchy, Scheme scheme, Ranks* ranks, bool has_particles)
    : frame_(mesh_frame(hierarchy, scheme)),
      is_composite_(solves_all_levels_at_once(scheme)),
      has_particles_(has_particles),
      ranks_(ranks),
      patch_size_(hierarchy.patch_size),
      ratios_(hierarchy.ratios) {
    ratios_.resize(max_levels, 2);
}

void CallerMesh::replace(int first, const GivenLevels& levels, const Apply& apply,
                         const Recall& recall, std::span<const HeavyBody> heavy_bodies) {
    const LevelCorners* patches = std::get_if<LevelCorners>(&levels);
    require(is_composite_ || patches != nullptr,
            "the patch method takes only patches; the composite scheme takes any boxes");
    require_within("the number of levels", first + count_of(levels), std::size_t{1}, max_levels);
    const std::shared_ptr<BoxCover> cover = new_cover(first, levels);
    // The ranks agree here, so no earlier error counts as the attempt's.
    const Census census = take_census(*cover, first, patches);
    cover->finest_box_level = census.finest;
    const auto attempt = [&] { replace_by_patches(first, *patches, census, cover, apply); };
    if (!is_composite_) return attempt();
    // Most meshes of patches need no added block. The side that computes finds that out far faster
    // than the host could cover them.
    if (patches != nullptr && heavy_bodies.empty() && !census.needs_margins &&
        may_be_blocks(first, *patches)) {
        try {
            return ranks_ != nullptr ? ranks_->together(attempt) : attempt();
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::invalid_argument) throw;
        }
    }
    replace_by_boxes(first, levels, cover, apply, recall, {has_particles_, heavy_bodies});
}

CallerMesh::Census CallerMesh::take_census(const BoxCover& cover, int first,
                                           const LevelCorners* patches) const {
    Sums counts{};
    for (int level = 0; level < cover.box_levels(); ++level)
        counts[level] = cover.first_box[level + 1] - cover.first_box[level];
    if (is_composite_ && patches != nullptr && has_face(frame_.faces, GravityFace::open))
        counts.back() = has_particles_ ? 1 : count_at_open_faces(first, *patches);
    if (ranks_ != nullptr) counts = ranks_->sum(counts);
    int finest = cover.box_levels() - 1;
    while (finest > 0 && counts[finest] == 0) --finest;
    return {counts[0], finest, counts.back() > 0};
}

std::shared_ptr<BoxCover> CallerMesh::new_cover(int first, const GivenLevels& levels) const {
    auto cover = std::make_shared<BoxCover>();
    cover->patch_size = patch_size_;
    cover->first_box = first > 0 ? cover_->first_box : std::vector<std::size_t>{0};
    cover->first_box.resize(first + 1);
    std::visit(
        [&](const auto& given) {
            for (const auto& level : given)
                cover->first_box.push_back(cover->boxes() + level.size());
        },
        levels);

    cover->block_level = {0};
    for (int level = 1; level < cover->box_levels(); ++level)
        cover->block_level.push_back(cover->block_level.back() +
                                     std::countr_zero(unsigned(ratios_[level - 1])));
    require(cover->block_level.back() < int(max_levels), "the ratios refine the root 2^",
            cover->block_level.back(), " times; allowed: at most 2^", max_levels - 1);
    return cover;
}

bool CallerMesh::may_be_blocks(int first, LevelCorners patches) const {
    const auto halves = [](int ratio) { return ratio == 2; };
    // Only a covering can tell that a new patch lies where the solver had added cells.
    const bool may_follow =
        !cover_ || !cover_->is_listed() || (first == 0 && cover_->has_whole_blocks);
    return may_follow && !frame_.domain.is_padded(0) &&
           std::all_of(ratios_.begin(), ratios_.begin() + first + std::ssize(patches) - 1, halves);
}

// If the patches are nested, level 1 tells.
std::size_t CallerMesh::count_at_open_faces(int first, LevelCorners patches) const {
    if (first > 1 || first + std::ssize(patches) < 2) return 0;
    return std::ranges::count_if(as_boxes(patches[1 - first], patch_size_), [&](const Box& patch) {
        bool meets = false;
        for (int face = 0; face < 6; ++face)
            meets |= meets_open_face(
                block_of(face % 2 == 0 ? patch.first : moved(patch.end, {-1, -1, -1})), frame_, 1,
                face);
        return meets;
    });
}

void CallerMesh::replace_by_patches(int first, LevelCorners patches, const Census& census,
                                    const std::shared_ptr<BoxCover>& cover, const Apply& apply) {
    const Tiling tiling = Tiling::of(patch_size_);
    if (first == 0) require_root_tiled(frame_.root_grid, tiling, census.on_root);
    if (is_composite_ && tiling.bits > 0)
        apply({first, cut_into_blocks(patches, tiling), cover});
    else
        apply({first, patches, cover});
    cover_ = cover;
    boxes_.clear();
}

void CallerMesh::replace_by_boxes(int first, const GivenLevels& levels,
                                  const std::shared_ptr<BoxCover>& cover, const Apply& apply,
                                  const Recall& recall, const ParticleNeeds& particles) {
    BoxLevels former = boxes_;
    for (int level = 0; cover_ && !cover_->is_listed() && level < cover_->box_levels(); ++level)
        former.push_back(as_boxes(recall(level), patch_size_, Tiling::of(patch_size_).blocks(1)));

    BoxLevels own(former.begin(), former.begin() + first);
    const LevelCorners* patches = std::get_if<LevelCorners>(&levels);
    for (std::size_t level = 0; level < count_of(levels); ++level)
        own.push_back(patches != nullptr ? as_boxes((*patches)[level], patch_size_)
                                         : std::get<1>(levels)[level]);

    std::optional<KnownBoxes> before;
    if (cover_) before.emplace(former, cover_->block_level, ranks_, false);
    const std::vector<std::vector<Corner>> corners =
        Covering({own, cover->block_level, ranks_, patches != nullptr}, frame_, particles, ranks_)
            .describe(*cover, before ? &*before : nullptr, cover_ && cover_->has_whole_blocks);
    apply({0, corners, cover});
    cover_ = cover;
    boxes_ = std::move(own);
}

std::vector<Box> as_boxes(const std::vector<Corner>& corners, int patch_size, std::size_t step) {
    std::vector<Box> boxes;
    for (std::size_t patch = 0; patch < corners.size(); patch += step) {
        Box& box = boxes.emplace_back(Box{corners[patch], corners[patch]});
        for (std::int64_t& end : box.end)
            end = std::min(end, std::numeric_limits<std::int64_t>::max() - patch_size) + patch_size;
    }
    return boxes;
}

}  // namespace poisson_gravity::detail
