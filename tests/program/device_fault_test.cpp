// CUDA errors in the middle of a run. A kernel's fault ends the use of the GPU for its whole
// process, so those cases run in a process of their own.
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <thread>

#include "poisson_gravity/poisson_gravity.hpp"
#include "support/program/run.hpp"

namespace poisson_gravity::app {
namespace {

class DeviceFault : public testing::Test {
protected:
    void SetUp() override {
        NEED_GPU();
        GTEST_FLAG_SET(death_test_style, "threadsafe");  // a mere fork cannot use CUDA
    }
};

BatchConfig kick_config(std::size_t patches, Memory memory) {
    BatchConfig config;
    config.operation = Operation::kick;
    config.max_patches = patches;
    config.execution.backend = Backend::gpu;
    config.execution.memory = memory;
    return config;
}

// A mistake that no check of the arrays finds: a float at an odd address.
std::string kick_misaligned_array() {
    const PatchGeometry geometry;
    BatchPlan<float> plan(kick_config(1, Memory::device));
    Array<std::byte> potential(geometry.output_size() * sizeof(float) + 1, Placement::device);
    Array<float> fluid(geometry.fluid_size(), Placement::device);
    const Batch<float> batch{.patches = 1,
                             .potential = reinterpret_cast<float*>(potential.data() + 1),
                             .fluid = fluid.data()};
    try {
        plan.submit(batch);
        plan.wait();
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::runtime_failure) return error.what();
    }
    return "no runtime failure";
}

[[noreturn]] void report_a_fault_as_a_caller() {
    std::cerr << kick_misaligned_array();
    std::exit(0);
}

[[noreturn]] void fault_while_the_program_runs() {
    std::thread fault([] {
        std::this_thread::sleep_for(std::chrono::seconds(1));
        kick_misaligned_array();
    });
    const Outcome outcome = run(words("--backend gpu --scheme sor -n 256 --repeat 20000 -S"));
    fault.join();
    std::cerr << is_refused(outcome, 3, {"CUDA could not"}).message();
    std::exit(is_refused(outcome, 3, {"CUDA could not"}) ? 0 : 1);
}

TEST_F(DeviceFault, ReachesALibraryCallerAsAnError) {
    EXPECT_EXIT(report_a_fault_as_a_caller(), testing::ExitedWithCode(0), "CUDA could not");
}

TEST_F(DeviceFault, EndsTheProgramWithOneLineAndExitCode3) {
    EXPECT_EXIT(fault_while_the_program_runs(), testing::ExitedWithCode(0), "");
}

TEST_F(DeviceFault, ACopyThatFailsMidwayLeaksNothing) {
    constexpr std::size_t patches = 16384;
    const PatchGeometry geometry;
    // The potential, and then half the fluid: a whole one could overlap a separate array.
    const std::size_t potentials = patches * geometry.output_size();
    Array<float> values(potentials + patches * geometry.fluid_size() / 2 + 1, Placement::device);
    const auto fail_once = [&] {
        BatchPlan<float> plan(kick_config(patches, Memory::host));
        EXPECT_THROW(plan.submit({.patches = patches,
                                  .potential = values.data(),
                                  .fluid = values.data() + potentials}),
                     Error);
        return plan.info().device_bytes;
    };
    const std::size_t plan_bytes = fail_once();
    // A leak loses memory in every attempt. Other processes take it as often as they give it back,
    // so their balance scatters by at most the root of the attempts, a fifth of the bound.
    constexpr int attempts = 100;
    int losses = 0, gains = 0;
    for (int attempt = 0; attempt < attempts; ++attempt) {
        const std::size_t before = describe_device(0).free_bytes;
        fail_once();
        const std::size_t after = describe_device(0).free_bytes;
        losses += int(after + plan_bytes / 2 < before);
        gains += int(before + plan_bytes / 2 < after);
    }
    EXPECT_LT(losses - gains, attempts / 2);
}

}  // namespace
}  // namespace poisson_gravity::app
