// The ways between a rank's blocks and the slabs of a convolution.
#pragma once

#include "detail/methods/composite_layout.hpp"
#include "src/library/mesh/cell_box.hpp"
#include "src/library/ranks/copy_plan_builder.hpp"
#include "src/library/ranks/neighbourhood.hpp"

namespace poisson_gravity::detail {

// Its builders are those of SlabCopies' three plans. They are settled before finish().
class SlabDivision {
public:
    static constexpr int builder_count = 3;

    SlabDivision(const Neighbourhood& mesh, const Slabs& slabs, int rank,
                 std::span<CopyPlanBuilder> builders)
        : mesh_(mesh), slabs_(slabs), rank_(rank), builders_(builders) {}

    void plan_patch_root();
    void plan_composite_root(const CompositeLayout& layout);
    void plan_bottom(const CompositeLayout& layout);

    std::shared_ptr<const SlabCopies> finish(MemorySpace& space, int ranks);

private:
    enum Plan { cells, images, open_layers };

    // Some cells of a slot, and where the first of them lies in the domain or the grid.
    struct LocatedCells {
        Slot slot;
        CellBox cells;
        Corner at;
    };

    std::vector<LocatedCells> root_blocks() const;
    void add(Plan plan, const LocatedCells& located, int rank, Slot owners_slot);
    void copy_runs(const Cell& periods, LocatedCells located, int axis = 0);
    void copy_images(std::span<const LocatedCells> located, const ImageAxes& axes,
                     std::size_t value_bytes);
    void copy_open_layers(const CompositeLayout& layout, int face, std::size_t first_value);

    const Neighbourhood& mesh_;
    const Slabs& slabs_;
    int rank_;
    std::span<CopyPlanBuilder> builders_;
    std::shared_ptr<SlabCopies> copies_ = std::make_shared<SlabCopies>();
    std::size_t image_bytes_ = 0;  // of a value; 0 without images
    std::vector<Slot> bottom_slots_;
};

}  // namespace poisson_gravity::detail
