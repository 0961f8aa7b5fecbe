// The host uses FFTW too.
#include <fftw3.h>

#include <atomic>
#include <cstdlib>
#include <set>
#include <sstream>
#include <string>

#include "guest/scenes.hpp"

namespace poisson_gravity::test {
namespace {

// One entry a line, in no particular order.
std::set<std::string> wisdom() {
    char* text = fftw_export_wisdom_to_string();
    std::istringstream lines(text);
    std::free(text);
    std::set<std::string> entries;
    for (std::string line; std::getline(lines, line);) entries.insert(line);
    return entries;
}

// FFTW transforms it, since a side has a prime factor above 13.
Scene periodic_root() {
    return scene_of(root_level({16, 136, 128}, periodic_faces, GravityFace::periodic), 1);
}

TEST(HostsFftw, WisdomChangesNoBitAndIsKept) {
    const Scene scene = periodic_root();
    const Solution expected = solve<double>(scene);

    // The root's transform along z, measured.
    const int length = 128;
    fftw_complex* lines = fftw_alloc_complex(std::size_t{16} * length);
    fftw_destroy_plan(fftw_plan_many_dft(1, &length, 16, lines, nullptr, 16, 1, lines, nullptr, 16,
                                         1, FFTW_FORWARD, FFTW_MEASURE));
    fftw_free(lines);
    const std::set<std::string> hosts = wisdom();

    EXPECT_TRUE(solve<double>(scene) == expected);
    EXPECT_EQ(wisdom(), hosts);
    fftw_forget_wisdom();
}

TEST(HostsFftw, MayBeCleanedUpBetweenPlans) {
    const Scene scene = isolated_scene(Scheme::direct);
    const Solution expected = solve<double>(scene);
    fftw_cleanup();
    EXPECT_TRUE(solve<double>(scene) == expected);
}

#ifdef HAS_FFTW_THREADS
TEST(HostsFftw, ThreadsAreNotUsedAndTheirCountIsKept) {
    const Scene scene = periodic_root();
    const Solution expected = solve<double>(scene);

    std::atomic<int> threaded_loops = 0;
    const auto count = [](void* (*work)(char*), char* jobs, size_t size, int count, void* loops) {
        ++*static_cast<std::atomic<int>*>(loops);
        for (int job = 0; job < count; ++job) work(jobs + job * size);
    };
    ASSERT_NE(fftw_init_threads(), 0);
    fftw_threads_set_callback(count, &threaded_loops);
    fftw_plan_with_nthreads(4);

    EXPECT_TRUE(solve<double>(scene) == expected);
    EXPECT_EQ(threaded_loops, 0);
    EXPECT_EQ(fftw_planner_nthreads(), 4);
    fftw_threads_set_callback(nullptr, nullptr);
    fftw_cleanup_threads();
}
#endif

}  // namespace
}  // namespace poisson_gravity::test
