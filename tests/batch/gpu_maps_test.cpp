// The GPU backend's index arithmetic, which needs no GPU.
#include <gtest/gtest.h>

#include <vector>

#include "GPU_Solver/block/shared_layout.hpp"
#include "GPU_Solver/block/tuning.hpp"
#include "detail/chunks.hpp"
#include "poisson_gravity/batch.hpp"

namespace poisson_gravity::gpu {
namespace {

using detail::Chunk;
using detail::Chunks;

void expect_even_division(std::size_t patches, std::size_t largest, std::size_t streams) {
    SCOPED_TRACE(testing::Message() << patches << " patches, at most " << largest << " a chunk, "
                                    << streams << " streams");
    const Chunks chunks(patches, largest, streams);
    ASSERT_LE(chunks.largest(), largest);
    ASSERT_TRUE(chunks.count() % streams == 0 || chunks.count() == patches) << chunks.count();
    std::size_t next = 0;
    for (std::size_t index = 0; index < chunks.count(); ++index) {
        const Chunk chunk = chunks[index];
        ASSERT_EQ(chunk.first, next);
        ASSERT_GE(chunk.patches, 1U);
        ASSERT_LE(chunks.largest() - chunk.patches, 1U);
        next += chunk.patches;
    }
    ASSERT_EQ(next, patches);
}

TEST(Chunks, CoverEachPatchOnceAndLoadTheStreamsEvenly) {
    for (const std::size_t streams : {1, 2, 3, 4, 7, max_streams}) {
        for (std::size_t patches = 1; patches <= 70; ++patches)
            for (const std::size_t largest : {1, 2, 5, 16, 1000})
                expect_even_division(patches, largest, streams);
        expect_even_division(max_batch_patches, 100000, streams);
    }
}

template <class Layout>
void expect_a_place_for_each_cell(int side, int rows, const char* layout) {
    std::vector<bool> taken(Layout::size);
    for (int cell = 0; cell < side * rows * side; ++cell) {
        const int place = Layout::index(cell % side, cell / side % rows, cell / (side * rows));
        ASSERT_TRUE(0 <= place && place < Layout::size && !taken[place])
            << layout << " layout of side " << side << " puts cell " << cell << " at " << place;
        taken[place] = true;
    }
}

// Every even number of unknowns up to that of a patch of 16 with five ghosts.
template <class Real, int n = 4>
void expect_layouts_hold_every_cube() {
    expect_a_place_for_each_cell<TransposeLayout<Real, n>>(n, n, "transpose");
    expect_a_place_for_each_cell<ColourLayout<n + 2>>(n + 2, n + 2, "colour");
    expect_a_place_for_each_cell<TileLayout<Real, n, 1>>(n + 2, n + 2, "one-pack tile");
    expect_a_place_for_each_cell<TileLayout<Real, n, 2>>(n + 2, n + 2, "two-pack tile");
    if constexpr (n < 24) expect_layouts_hold_every_cube<Real, n + 2>();
}

TEST(SharedLayouts, HoldEachCellExactlyOnceInSingle) { expect_layouts_hold_every_cube<float>(); }
TEST(SharedLayouts, HoldEachCellExactlyOnceInDouble) { expect_layouts_hold_every_cube<double>(); }

// A patch of 32 with every ghost size.
template <class Real, int n = 32>
void expect_bands_share_every_cube() {
    constexpr int rows = tuning::band_rows<Real>(n);
    using Split = Bands<n / 2, rows>;
    SCOPED_TRACE(testing::Message() << n << " unknowns in bands of " << rows);
    EXPECT_LE(Split::count, 8) << "the largest cluster that every GPU with clusters has";
    std::vector<int> owners{0};
    for (int band = 0; band < Split::count; ++band) {
        EXPECT_GE(Split::size(band), 1);
        EXPECT_EQ(std::size_t(2 * Split::first(band) + 1), owners.size());
        owners.insert(owners.end(), 2 * Split::size(band), band);
    }
    owners.push_back(Split::count - 1);
    ASSERT_EQ(owners.size(), std::size_t(n + 2));
    for (int j = 0; j < n + 2; ++j) EXPECT_EQ(Split::owner(j), owners[j]) << "row " << j;
    expect_a_place_for_each_cell<TileLayout<Real, n, tuning::words<Real>, rows>>(
        n + 2, 2 * rows + 2, "band");
    if constexpr (n < 40) expect_bands_share_every_cube<Real, n + 2>();
}

TEST(Bands, GiveEachRowToOneBlockInSingle) { expect_bands_share_every_cube<float>(); }
TEST(Bands, GiveEachRowToOneBlockInDouble) { expect_bands_share_every_cube<double>(); }

}  // namespace
}  // namespace poisson_gravity::gpu
