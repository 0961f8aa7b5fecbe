// How a plan comes by NCCL, and what happens when that fails.
#include <dlfcn.h>

#include <thread>

#include "detail/ranks/choose_nccl.hpp"
#include "ranks/split.hpp"
#include "support/ranks/nccl_stand_in.hpp"

#if defined(HAS_CUDA) && __has_include(<nccl.h>)
#include <nccl.h>
#endif

namespace poisson_gravity::test {
namespace {

using detail::NcclCalls;
using detail::Word;
using namespace std::chrono_literals;

#ifdef NCCL_MAJOR
static_assert(sizeof(NcclCalls::UniqueId) == sizeof(ncclUniqueId) &&
              int(NcclCalls::success) == ncclSuccess);
static_assert(int(NcclCalls::uint8) == ncclUint8 && int(NcclCalls::uint64) == ncclUint64);
static_assert(int(NcclCalls::sum) == ncclSum && int(NcclCalls::max) == ncclMax);
#endif

constexpr auto system_error = NcclCalls::Result(2);

class Setting {
public:
    Setting(const char* name, const char* value) : name_(name) { setenv(name, value, 1); }
    Setting(const Setting&) = delete;
    Setting& operator=(const Setting&) = delete;
    ~Setting() { unsetenv(name_); }

private:
    const char* name_;
};

const NcclCalls* working() { return &nccl_stand_in(StandIn::on_host); }
const NcclCalls* missing() { return nullptr; }
const NcclCalls* unable_to_connect() {
    static const NcclCalls calls = [] {
        NcclCalls broken = *working();
        broken.init_rank = [](NcclCalls::Communicator*, int, NcclCalls::UniqueId, int) {
            return system_error;
        };
        return broken;
    }();
    return &calls;
}

// Of three ranks, of which the last has this GPU and this library. It is the same on all.
std::string choice(Word gpu, const NcclCalls* (*load)()) {
    std::array<std::string, 3> found;
    const auto choose = [&](int rank, const Connect& connect) {
        detail::Ranks ranks(connect());
        try {
            ranks.together([&] {
                const auto link =
                    choose_nccl(ranks, {rank == 2 ? gpu : Word(rank),
                                        rank == 2 || load == unable_to_connect ? load : working,
                                        std::make_unique<NoMark>()});
                std::array<Word, 1> sum{1};
                if (link) link->reduce(sum, detail::Reduction::sum, nullptr);
                found[rank] = sum[0] == 3 ? "NCCL" : "the network";
            });
        } catch (const Error& error) {
            found[rank] = error.what();
        }
    };
    on_ranks(3, choose, Carrier::host_memory);
    EXPECT_EQ(std::ranges::count(found, found[0]), 3);
    return found[0];
}

TEST(Nccl, IsTakenOnlyIfAllRanksCanHaveIt) {
    EXPECT_EQ(choice(2, working), "NCCL");
    EXPECT_EQ(choice(0, working), "the network");
    EXPECT_EQ(choice(2, missing), "the network");
    EXPECT_EQ(choice(2, unable_to_connect), "the network");
}

TEST(Nccl, MayBeRefusedOrRequired) {
    {
        const Setting refused("POISSON_GRAVITY_NCCL", "0");
        EXPECT_EQ(choice(2, working), "the network");
    }
    const Setting required("POISSON_GRAVITY_NCCL", "1");
    EXPECT_EQ(choice(2, working), "NCCL");
    EXPECT_EQ(choice(0, working),
              "rank 0: POISSON_GRAVITY_NCCL is 1, but NCCL takes no two ranks on one GPU");
    EXPECT_NE(choice(2, missing).find("some rank has no libnccl.so.2"), std::string::npos);
    EXPECT_NE(choice(2, unable_to_connect).find("NCCL failed to connect the ranks"),
              std::string::npos);
}

TEST(Nccl, NamesABadSetting) {
    for (const auto& [name, value] : {std::pair{"POISSON_GRAVITY_NCCL", "yes"},
                                      {"POISSON_GRAVITY_TIMEOUT", "10min"},
                                      {"POISSON_GRAVITY_TIMEOUT", "0"},
                                      {"POISSON_GRAVITY_TIMEOUT", "nan"}}) {
        const Setting bad(name, value);
        EXPECT_TRUE(
            choice(2, working)
                .starts_with(detail::text_of("rank 0: ", name, " is \"", value, "\"; allowed")));
    }
}

// The GPU never gets past an operation.
class StuckMark final : public detail::StreamMark {
    void set(NcclCalls::Stream) override { is_set_ = true; }
    bool has_passed() const noexcept override { return !is_set_; }

    std::atomic<bool> is_set_ = false;
};

// Makes one reduction as the first of these ranks, and waits.
void reduce_and_wait(const NcclCalls& calls, int ranks, std::unique_ptr<detail::StreamMark> mark,
                     std::chrono::milliseconds wait = 60s) {
    detail::NcclLink link(calls, 0, ranks, 200ms, std::move(mark));
    link.connect(stand_in_id());
    std::array<Word, 1> word{};
    link.reduce(word, detail::Reduction::sum, nullptr);
    std::this_thread::sleep_for(wait);
}

TEST(NcclDeathTest, ALostPeerOrAnErrorEndsTheProcessWithAMessage) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    const auto ends = testing::ExitedWithCode(3);
    EXPECT_EXIT(reduce_and_wait(*working(), 2, std::make_unique<NoMark>()), ends,
                "rank 0: NCCL has waited 0.2 seconds");
    EXPECT_EXIT(reduce_and_wait(*working(), 1, std::make_unique<StuckMark>()), ends,
                "for another rank, which may be lost");
    NcclCalls failing = *working();
    failing.get_async_error = [](NcclCalls::Communicator, NcclCalls::Result* error) {
        *error = system_error;
        return NcclCalls::success;
    };
    EXPECT_EXIT(reduce_and_wait(failing, 1, std::make_unique<NoMark>()), ends,
                "rank 0: NCCL failed: an error of the stand-in");
    const auto rests = [] {
        reduce_and_wait(*working(), 1, std::make_unique<NoMark>(), 700ms);
        std::_Exit(0);
    };
    EXPECT_EXIT(rests(), testing::ExitedWithCode(0), "");
}

TEST(Nccl, ACallThatFailsThrowsWithItsReason) {
    NcclCalls failing = *working();
    failing.all_reduce = [](const void*, void*, std::size_t, NcclCalls::Type, NcclCalls::Operation,
                            NcclCalls::Communicator, NcclCalls::Stream) { return system_error; };
    EXPECT_TRUE(throws(ErrorKind::runtime_failure,
                       "NCCL failed to reduce values: an error of the stand-in",
                       [&] { reduce_and_wait(failing, 1, std::make_unique<NoMark>()); }));
}

using EveryKernelOfRealNccl = NeedingGpu<>;

// One rank sends its particles and its root to itself.
TEST_F(EveryKernelOfRealNccl, GivesOneRankTheBitsOfOneProcess) {
    void* library = dlopen("libnccl.so.2", RTLD_NOW);
    if (library == nullptr) GTEST_SKIP() << "NCCL is not installed";
    const Setting required("POISSON_GRAVITY_NCCL", "1");
    for (const Scheme scheme : both_methods) {
        Scene scene = scene_for(scheme, false, 1, 2);
        scene.config.execution.backend = Backend::gpu;
        scene.config.solver.composite.max_cycles = 3;
        add_particles(scene, Deposit::tsc, 10);
        const Solution expected = solve<double>(scene);
        const auto on_rank = [&](int, const Connect& connect) {
            HierarchyPlan<double> plan = plan_on_ranks<double>(scene, connect);
            EXPECT_TRUE(same_bits(solve_with(plan, scene), expected));
            EXPECT_TRUE(plan.communication().through_nccl);
        };
        on_ranks(1, on_rank, Carrier::host_memory);
    }
}

}  // namespace
}  // namespace poisson_gravity::test
