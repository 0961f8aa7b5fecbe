// A rank's slots on one level, and what it exchanges there.
#pragma once

#include "src/library/ranks/copy_plan_builder.hpp"
#include "src/library/ranks/ghost_requests.hpp"

namespace poisson_gravity::detail {

// A patch of the patch method is a ghost as a whole.
class LevelDivision {
public:
    // `halos` has a builder for each Halo, to which it adds its requests.
    LevelDivision(const Neighbourhood& mesh, int level, std::span<const Reach> reaches,
                  std::span<CopyPlanBuilder> halos);
    // Of a level whose ghosts stay as they were.
    LevelDivision(const Neighbourhood& mesh, int level, const LevelBlocks& former);

    LevelBlocks blocks(std::size_t total, bool has_particles) const;

    // Once the builders have been settled. It is complete once `tables` is finished.
    void share(SharedLevel& shared, Tables& tables, int ranks, std::span<const Reach> reaches,
               std::span<CopyPlanBuilder> halos, bool orders_blocks) const;

    GridWindow window() const;  // around all the blocks that it knows

private:
    const Neighbourhood::Level& known() const { return mesh_[level_]; }
    void number_own();
    void number_next(Slot patch);
    void number_rest();
    std::vector<Slot> order_of_own(std::span<const CopyPlanBuilder> halos, Slot& interior) const;

    const Neighbourhood& mesh_;
    int level_;
    std::vector<Slot> numbers_;  // of the neighbourhood's patches, as the mesh will have them
    Slot numbered_ = 0;
    std::size_t ghosts_ = 0;
};

}  // namespace poisson_gravity::detail
