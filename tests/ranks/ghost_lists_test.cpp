// The copy lists between ranks, apart from any solve: they hold what a reach touches, and an
// exchange by them delivers it.
#include <map>
#include <random>
#include <set>

#include "CPU_Solver/level/level_engine.hpp"
#include "src/library/mesh/layout.hpp"
#include "src/library/ranks/copy_plan_builder.hpp"
#include "support/composite/checks.hpp"
#include "support/thread_ranks.hpp"

namespace poisson_gravity::test {
namespace {

using detail::Halo;
using detail::Reach;
using detail::Region;

constexpr int rank_count = 3;
using Cells = std::set<Corner>;

// A ragged mesh whose blocks are dealt out at random.
class DealtMesh {
public:
    DealtMesh() : whole(ragged(box({16, 24, 16}, "ppmmdd"), 2, 5, 1)) {
        std::mt19937 random(1);
        for (const std::vector<Corner>& level : whole.levels) {
            owners_.emplace_back();
            for (const Corner& corner : level) owners_.back()[corner] = int(random() % rank_count);
        }
    }

    std::vector<std::vector<Corner>> own(int rank) const {
        std::vector<std::vector<Corner>> levels(owners_.size());
        for (std::size_t level = 0; level < levels.size(); ++level)
            for (const auto& [corner, owner] : owners_[level])
                if (owner == rank) levels[level].push_back(corner);
        return levels;
    }

    // Adds the cells of other ranks in a cube of this level.
    void add_foreign(Cells& cells, int rank, int level, const Corner& first, int side) const {
        const std::int64_t period = whole.root_cells[0] << level;
        for (int number = 0; number < cubed(side); ++number) {
            const Corner cell{(first[0] + number % side + period) % period,
                              first[1] + number / side % side, first[2] + number / side / side};
            const auto block = owners_[level].find({cell[0] & ~7, cell[1] & ~7, cell[2] & ~7});
            if (block != owners_[level].end() && block->second != rank) cells.insert(cell);
        }
    }

    Hierarchy whole;

private:
    std::vector<std::map<Corner, int>> owners_;
};

void for_each_cell_of(const detail::CellBox& box, const Corner& from, const auto& visit) {
    for (auto k = box.first[2]; k < box.end[2]; ++k)
        for (auto j = box.first[1]; j < box.end[1]; ++j)
            for (auto i = box.first[0]; i < box.end[0]; ++i)
                visit(Corner{from[0] + i, from[1] + j, from[2] + k}, int(i + 8 * j + 64 * k));
}

// Calls check(mesh, ranks, global) on each rank.
void on_dealt_mesh(const auto& check) {
    const DealtMesh mesh;
    on_ranks(rank_count, [&](int rank, const Connect& connect) {
        const auto ranks = std::make_shared<detail::Ranks>(connect());
        const detail::GlobalMesh global(*ranks, detail::mesh_frame(mesh.whole, Scheme::composite),
                                        mesh.own(rank), 0);
        check(mesh, ranks, global);
    });
}

TEST(GhostLists, HoldWhatAReachTouchesAndLittleMore) {
    on_dealt_mesh([](const DealtMesh& mesh, const auto& ranks, const detail::GlobalMesh& global) {
        for (const Reach reach :
             {Reach{Halo::beside, Region::own, 1}, Reach{Halo::outputs, Region::own, 4},
              Reach{Halo::octants, Region::coarse, 0}, Reach{Halo::under, Region::coarse, 2}}) {
            const std::vector requests = detail::ghost_requests(global, {reach});
            const int coarser = reach.region == Region::coarse ? 1 : 0;
            for (int level = 0; level + coarser < 3; ++level) {
                Cells touched, listed;
                for (Corner first : std::vector(mesh.own(ranks->rank())[level + coarser])) {
                    for (std::int64_t& cell : first) cell = (cell >> coarser) - reach.layers;
                    mesh.add_foreign(touched, ranks->rank(), level, first,
                                     (8 >> coarser) + 2 * reach.layers);
                }
                for (const auto& [block, boxes] : requests[level][int(reach.halo)].boxes)
                    for (const detail::CellBox& box : boxes)
                        for_each_cell_of(box, global[level].patches[block],
                                         [&](const Corner& cell, int) { listed.insert(cell); });
                EXPECT_TRUE(std::ranges::includes(listed, touched));
                // Boxes are joined only if that at most doubles them, and apart ones never gain.
                EXPECT_LE(listed.size(), (reach.layers == 0 ? 1 : 2) * touched.size());
                EXPECT_TRUE(level > 0 || !touched.empty());
            }
        }
    });
}

TEST(GhostLists, AReachAppliesOnlyOnItsLevels) {
    on_dealt_mesh([](const DealtMesh&, const auto&, const detail::GlobalMesh& global) {
        const std::vector requests =
            detail::ghost_requests(global, {{Halo::beside, Region::own, 1, 1, 1}});
        for (const int level : {0, 1, 2})
            for (const Halo halo : detail::all_halos)
                EXPECT_EQ(requests[level][int(halo)].boxes.empty(),
                          level != 1 || halo != Halo::beside);
    });
}

TEST(GhostLists, AnExchangeDeliversTwoFieldsInOneMessage) {
    on_dealt_mesh([](const DealtMesh&, const auto& ranks, const detail::GlobalMesh& global) {
        const detail::GhostRequests wanted =
            detail::ghost_requests(global, {{Halo::beside, Region::own, 2}})[1][int(Halo::beside)];
        const detail::GlobalMesh::Level& level = global[1];
        const auto value_at = [](const Corner& cell) {
            return double(cell[0] + 100 * (cell[1] + 100 * cell[2]));
        };

        // Own blocks come first, and then every block as a ghost.
        const auto own = detail::Slot(level.own_blocks.size());
        std::vector potential = poison<double>((own + level.patches.size()) * 512);
        for (detail::Slot slot = 0; slot < own; ++slot)
            for_each_cell_of(detail::CellBox::cube({}, 8), level.own_blocks[slot],
                             [&](const Corner& cell, int index) {
                                 potential[slot * 512 + index] = value_at(cell);
                             });
        std::vector<float> residual(potential.begin(), potential.end());

        detail::CopyPlanBuilder builder(*ranks);
        for (const auto& [block, boxes] : wanted.boxes) {
            const int owner = detail::rank_of(block, level.starts);
            for (const detail::CellBox& box : boxes)
                builder.add(own + block, box, owner, detail::Slot(block - level.starts[owner]),
                            box.first);
        }
        detail::MemorySpace space;
        const detail::CopyPlan plan = builder.settle(*ranks, space);
        const detail::Sharing sharing{ranks, {}};
        cpu::LevelEngine engine(space, sharing, {});
        engine.messages()->reserve(plan.most_cells() * (sizeof(double) + sizeof(float)));
        detail::HaloExchange halo(sharing, 0);
        ranks->count(&Communication::solve, [&] {
            halo.finish(engine, halo.start(engine, pull(plan, residual.data()),
                                           pull(plan, potential.data())));
        });

        EXPECT_EQ(ranks->latest().solve.count, rank_count - 1U);
        std::size_t wrong = 0;
        for (const auto& [number, boxes] : wanted.boxes)
            for (const detail::CellBox& box : boxes)
                for_each_cell_of(
                    box, level.patches[number], [&, block = number](const Corner& cell, int index) {
                        const std::size_t at = (own + block) * 512 + index;
                        wrong += potential[at] != value_at(cell) || residual[at] != value_at(cell);
                    });
        EXPECT_EQ(wrong, 0U);
    });
}

}  // namespace
}  // namespace poisson_gravity::test
