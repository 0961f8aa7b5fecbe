// The copy lists between ranks, apart from any solve: they hold what a reach touches, and an
// exchange by them delivers it.
#include <map>
#include <random>
#include <set>

#include "CPU_Solver/level/level_engine.hpp"
#include "src/library/mesh/layout.hpp"
#include "src/library/ranks/level_division.hpp"
#include "support/composite/checks.hpp"
#include "support/ranks/thread_ranks.hpp"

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

void for_each_cell_of(const detail::CellMask& cells, const Corner& from, const auto& visit) {
    cells.for_each(
        [&](int index) { visit(detail::moved(from, detail::cell_of<8>(index)), index); });
}

// Calls check(mesh, ranks, known) on each rank.
void on_dealt_mesh(const auto& check) {
    const DealtMesh mesh;
    on_ranks(rank_count, [&](int rank, const Connect& connect) {
        const auto ranks = std::make_shared<detail::Ranks>(connect());
        detail::Neighbourhood known(detail::mesh_frame(mesh.whole, Scheme::composite),
                                    mesh.own(rank), 0, 1);
        std::exception_ptr failure;
        known.learn(consult_directory(*ranks, failure, [&] { return known.notices(rank, false); }));
        check(mesh, ranks, known);
    });
}

TEST(GhostLists, HoldJustWhatAReachTouches) {
    on_dealt_mesh([](const DealtMesh& mesh, const auto& ranks, const detail::Neighbourhood& known) {
        for (const Reach reach :
             {Reach{Halo::beside, Region::own, 1}, Reach{Halo::outputs, Region::own, 4},
              Reach{Halo::octants, Region::coarse, 0}, Reach{Halo::under, Region::coarse, 2}}) {
            const int coarser = reach.region == Region::coarse ? 1 : 0;
            for (int level = 0; level + coarser < 3; ++level) {
                Cells touched, listed;
                for (Corner first : std::vector(mesh.own(ranks->rank())[level + coarser])) {
                    for (std::int64_t& cell : first) cell = (cell >> coarser) - reach.layers;
                    mesh.add_foreign(touched, ranks->rank(), level, first,
                                     (8 >> coarser) + 2 * reach.layers);
                }
                for (const auto& [block, cells] : ghost_requests(known, {&reach, 1}, level))
                    for_each_cell_of(cells[int(reach.halo)], known[level].corners[block],
                                     [&](const Corner& cell, int) { listed.insert(cell); });
                EXPECT_EQ(listed, touched);
                EXPECT_TRUE(level > 0 || !touched.empty());
            }
        }
    });
}

TEST(GhostLists, AReachAppliesOnlyOnItsLevels) {
    on_dealt_mesh([](const DealtMesh&, const auto&, const detail::Neighbourhood& known) {
        const Reach reach{Halo::beside, Region::own, 1, 1, 1};
        for (const int level : {0, 1, 2})
            EXPECT_EQ(ghost_requests(known, {&reach, 1}, level).empty(), level != 1);
    });
}

TEST(GhostLists, AnExchangeDeliversThreeFieldsInOneMessage) {
    on_dealt_mesh([](const DealtMesh&, const auto& ranks, const detail::Neighbourhood& known) {
        const std::array reaches{Reach{Halo::beside, Region::own, 2},
                                 Reach{Halo::outputs, Region::own, 1}};
        std::array<detail::CopyPlanBuilder, detail::all_halos.size()> builders;
        const detail::LevelDivision division(known, 1, reaches, builders);
        std::exception_ptr failure;
        detail::CopyPlanBuilder::settle(builders, *ranks, 1, failure);
        detail::MemorySpace space;
        detail::SharedLevel shared;
        detail::Tables tables;
        division.share(shared, tables, rank_count, reaches, builders, false);
        shared.tables = tables.finish(space);
        const detail::LevelBlocks blocks = division.blocks(0, false);

        const auto value_at = [](const Corner& cell) {
            return double(cell[0] + 100 * (cell[1] + 100 * cell[2]));
        };
        std::vector potential = poison<double>((blocks.share.own + blocks.share.ghosts) * 512);
        for (std::size_t slot = 0; slot < blocks.share.own; ++slot)
            for_each_cell_of(detail::CellMask({{}, {8, 8, 8}}), blocks.corners[slot],
                             [&](const Corner& cell, int index) {
                                 potential[slot * 512 + index] = value_at(cell);
                             });
        std::vector<float> residual(potential.begin(), potential.end()), correction = residual;

        const detail::Sharing sharing{ranks, {}};
        cpu::LevelEngine engine(space, sharing, {});
        engine.messages()->reserve(shared[Halo::beside].most_cells() * 2 * sizeof(double));
        detail::HaloExchange halo(sharing, 0);
        ranks->count(&Communication::solve, [&] {
            halo.exchange(engine, pull(shared[Halo::beside], residual.data()),
                          pull(shared[Halo::outputs], potential.data()),
                          pull(shared[Halo::beside], correction.data()));
        });

        EXPECT_EQ(ranks->latest().solve.count, rank_count - 1U);
        std::size_t wrong = 0;
        for (const auto& [block, cells] : ghost_requests(known, reaches, 1)) {
            const Corner corner = known[1].corners[block];
            const std::size_t first =
                512 * (std::ranges::find(blocks.corners, corner) - blocks.corners.begin());
            for_each_cell_of(cells[int(Halo::beside)], corner, [&](const Corner& cell, int index) {
                wrong += residual[first + index] != value_at(cell) ||
                         correction[first + index] != value_at(cell);
            });
            for_each_cell_of(cells[int(Halo::outputs)], corner, [&](const Corner& cell, int index) {
                wrong += potential[first + index] != value_at(cell);
            });
        }
        EXPECT_EQ(wrong, 0U);
    });
}

}  // namespace
}  // namespace poisson_gravity::test
