// Ranks that share a convolution get the bits of one process, which convolution_test.cpp checks.
#include <cstring>
#include <random>

#include "CPU_Solver/root/convolution.hpp"
#include "CPU_Solver/root/spectrum.hpp"
#include "support/arrays.hpp"
#include "support/backends.hpp"
#include "support/ranks/thread_ranks.hpp"

#ifdef HAS_CUDA
#include "GPU_API/root/convolution.hpp"
#include "GPU_API/runtime/device_messages.hpp"
#include "GPU_API/runtime/device_space.hpp"
#endif

namespace poisson_gravity::test::slabs {
namespace {

using detail::GreenFunction;

struct OnCpu {
    static constexpr Placement placement = Placement::pageable;

    auto messages(detail::Ranks& ranks) {
        return std::make_unique<detail::MessageBuffers>(space, ranks);
    }
    template <class Real>
    auto plan(const GreenFunction& green, detail::MessageBuffers* messages) {
        return std::make_unique<cpu::Convolution<Real>>(space, green, 1, messages);
    }
    static void convolve(auto& convolution) { convolution.convolve(); }

    detail::MemorySpace space;
};

// Planes follow one another in `cells`, which holds the whole grid. The rest of the slab is NaN.
template <class Real>
void convolve_slab(auto& side, auto& convolution, int rank, int rows, std::vector<Real>& cells) {
    const detail::FftGrid& grid = convolution.grid();
    std::vector<Real> slab = poison<Real>(grid.size());
    const auto for_each_row = [&](const auto& visit) {
        const auto [x, y, z] = convolution.slabs().first_cell(rank);
        for (int k = 0; k < grid.cells[2]; ++k)
            for (int j = 0; j < grid.cells[1]; ++j)
                visit(&cells[(std::size_t(z + k) * rows + y + j) * grid.cells[0]],
                      &slab[grid.index(0, j, k)]);
    };
    for_each_row([&](Real* whole, Real* own) { std::copy_n(whole, grid.cells[0], own); });
    copy_values(convolution.values(), slab.data(), slab.size(), side.placement);
    side.convolve(convolution);
    copy_values(slab.data(), convolution.values(), slab.size(), side.placement);
    for_each_row([&](Real* whole, Real* own) { std::copy_n(own, grid.cells[0], whole); });
}

template <class Side, class Real>
void expect_bits_in(const GreenFunction& green, int size, Carrier carrier) {
    const auto [nx, ny, nz] = green.grid.cells;
    std::vector<Real> alone(std::size_t(nx) * ny * nz);
    std::mt19937 random;
    for (Real& value : alone) value = std::uniform_real_distribution<float>(-1, 1)(random);
    std::vector<Real> shared = alone;
    Side one;
    convolve_slab(one, *one.template plan<Real>(green, nullptr), 0, ny, alone);

    const auto work = [&](int rank, const Connect& connect) {
        detail::Ranks ranks(connect());
        Side side;
        const auto messages = side.messages(ranks);
        decltype(side.template plan<Real>(green, messages.get())) convolution;
        ranks.together([&] { convolution = side.template plan<Real>(green, messages.get()); });
        ranks.count(&Communication::solve, [&] {
            ranks.committed(
                [&] { convolve_slab(side, *convolution, rank, green.grid.cells[1], shared); });
        });
        const detail::Slabs& slabs = convolution->slabs();
        const int peers = slabs.layers().count - 1 + slabs.strips() - 1;
        EXPECT_GT(slabs.count(), size >= 2 * green.grid.cells[2] ? green.grid.cells[2] : 1);
        EXPECT_EQ(ranks.latest().solve.count, rank < slabs.count() ? 2U * peers : 0);
    };
    on_ranks(size, work, carrier);
    EXPECT_TRUE(std::ranges::all_of(alone, [](Real value) { return std::isfinite(value); }));
    EXPECT_EQ(std::memcmp(shared.data(), alone.data(), alone.size() * sizeof(Real)), 0)
        << nx << " x " << ny << " x " << nz << " on " << size << " ranks, " << sizeof(Real)
        << " bytes";
}

template <class Side>
void expect_bits(const std::vector<GreenFunction>& greens, const std::vector<int>& sizes,
                 Carrier carrier = Carrier::host_memory) {
    for (const GreenFunction& green : greens)
        for (const int size : sizes) {
            expect_bits_in<Side, float>(green, size, carrier);
            expect_bits_in<Side, double>(green, size, carrier);
        }
}

GreenFunction periodic(const std::array<int, 3>& cells) {
    return cpu::periodic_green_function(detail::padded_grid(cells, cells), 1);
}

GreenFunction point_masses(const std::array<int, 3>& cells) {
    return cpu::point_mass_green_function(cells, 2, 1);
}

// The other axes are periodic.
GreenFunction lattice(const std::array<int, 3>& cells, const std::vector<int>& open_axes) {
    detail::ImageAxes axes{};
    for (int axis = 0; axis < 3; ++axis)
        axes[axis] = {cells[axis], GravityFace::periodic, GravityFace::periodic};
    for (const int axis : open_axes) axes[axis].lower = axes[axis].upper = GravityFace::open;
    return cpu::lattice_green_function(axes, 1);
}

GreenFunction folded(const std::array<int, 3>& cells, const GravityFaces& faces) {
    const detail::ImageAxes axes = detail::folded_if_possible(detail::image_axes(cells, faces));
    EXPECT_TRUE(grid_of(axes).is_folded());
    return cpu::green_function(axes, 1, detail::cubic_weights);
}

constexpr GravityFaces mirrored{GravityFace::mirror,   GravityFace::open, GravityFace::periodic,
                                GravityFace::periodic, GravityFace::open, GravityFace::mirror};

// Among these grids are some with odd sides, with too few planes for all ranks, and with too few
// modes in a plane.
TEST(SlabsOnCpu, SweepsKeepTheBits) {
    expect_bits<OnCpu>({periodic({45, 63, 49}), periodic({44, 39, 55}), periodic({2, 5, 16200}),
                        point_masses({40, 24, 10}), lattice({24, 24, 24}, {0, 1, 2}),
                        lattice({40, 24, 32}, {0, 2}), folded({24, 34, 20}, mirrored),
                        folded({31, 40, 57}, all_faces(GravityFace::dirichlet))},
                       {2, 3, 8});
}

// The last strips are short.
TEST(SlabsOnCpu, StripsKeepTheBits) {
    expect_bits<OnCpu>({periodic({256, 195, 3}), lattice({100, 97, 2}, {0, 1, 2}),
                        periodic({512, 256, 2}), folded({120, 238, 4}, mirrored)},
                       {9, 13, 32});
}

TEST(SlabsOnCpu, FftwKeepsTheBits) {
    expect_bits<OnCpu>(
        {periodic({20, 131, 55}), periodic({262, 5, 108}), lattice({262, 8, 12}, {1, 2})},
        {2, 3, 8});
}

// A quarter of the grid and of the spectrum, and the post's two boxes.
TEST(SlabsOnCpu, ARankAsksOnlyForItsPart) {
    const GreenFunction green = point_masses({512, 512, 512});
    detail::MemorySpace whole(0);
    const cpu::Convolution<float> alone(whole, green, 1);
    on_ranks(4, [&](int, const Connect& connect) {
        detail::Ranks ranks(connect());
        detail::MemorySpace space(0);
        detail::MemorySpace boxes(0);
        detail::MessageBuffers messages(boxes, ranks);
        const cpu::Convolution<float> slab(space, green, 1, &messages);
        EXPECT_LT(space.used(), whole.used() / 4 * 21 / 20);
        EXPECT_LT(boxes.used(), whole.used() / 4 * 2);
    });
}

TEST(SlabsOnCpu, RefusesDifferentInstructionSets) {
    on_ranks(3, [](int rank, const Connect& connect) {
        detail::Ranks ranks(connect());
        OnCpu side;
        const auto messages = side.messages(ranks);
        cpu::InstructionSet instructions = cpu::baseline;
        if (rank == 2) instructions.vector_bytes *= 2;
        std::string message;
        try {
            ranks.together([&] {
                cpu::Convolution<float>(side.space, periodic({8, 8, 8}), 1, messages.get(),
                                        instructions);
            });
        } catch (const Error& error) {
            message = error.what();
        }
        EXPECT_NE(message.find("ranks 0 and 2 have processors with different instruction sets"),
                  std::string::npos)
            << message;
    });
}

#ifdef HAS_CUDA
struct OnGpu {
    static constexpr Placement placement = Placement::device;

    auto messages(detail::Ranks& ranks) { return gpu::device_messages(space, ranks, 0, handle); }
    template <class Real>
    auto plan(const GreenFunction& green, detail::MessageBuffers* messages) {
        return std::make_unique<gpu::Convolution<Real>>(space, green, messages);
    }
    void convolve(auto& convolution) const {
        convolution.convolve(stream.get());
        stream.synchronize();
    }

    gpu::DeviceScope scope{0};
    gpu::DeviceSpace space{Execution{}};
    gpu::Stream stream;
    cudaStream_t handle = stream.get();
};

using SlabsOnGpu = NeedingGpu<>;

TEST_F(SlabsOnGpu, SweepsKeepTheBits) {
    for (const Carrier carrier : {Carrier::delayed_nccl, Carrier::device_memory})
        expect_bits<OnGpu>(
            {periodic({135, 125, 143}), periodic({10, 512, 420}), point_masses({200, 128, 10}),
             lattice({64, 64, 64}, {0, 1, 2}), folded({64, 136, 60}, mirrored)},
            {2, 3, 8}, carrier);
}

// The last strips are short.
TEST_F(SlabsOnGpu, StripsKeepTheBits) {
    expect_bits<OnGpu>({periodic({1024, 715, 3}), lattice({400, 397, 2}, {0, 1, 2}),
                        folded({480, 952, 4}, mirrored)},
                       {9, 16}, Carrier::delayed_nccl);
}

// On an H100, the bits of the longest lines depend on their batch. The last takes two batches, and
// on two ranks each is a share.
TEST_F(SlabsOnGpu, CufftKeepsTheBits) {
    expect_bits<OnGpu>(
        {periodic({12, 20, 16384}), periodic({1144, 5, 393}), lattice({262, 24, 56}, {1, 2})},
        {2, 3, 8});
    expect_bits<OnGpu>({periodic({286, 262, 231})}, {2, 3}, Carrier::delayed_nccl);
}

TEST_F(SlabsOnGpu, CufftTakesOddRowsOnOneRank) {
    on_ranks(2, [](int rank, const Connect& connect) {
        detail::Ranks ranks(connect());
        OnGpu side;
        const auto messages = side.messages(ranks);
        EXPECT_EQ(side.plan<float>(periodic({131, 72, 96}), messages.get())->grid().cells[2],
                  rank == 0 ? 96 : 0);
    });
}

using EveryKernelOfSlabs = NeedingGpu<>;

TEST_F(EveryKernelOfSlabs, KeepsTheBits) {
    expect_bits<OnGpu>({point_masses({47, 45, 49}), lattice({262, 24, 36}, {1, 2}),
                        folded({48, 102, 48}, mirrored)},
                       {3});
    expect_bits<OnGpu>({periodic({768, 715, 2})}, {4});
}
#endif

}  // namespace
}  // namespace poisson_gravity::test::slabs
