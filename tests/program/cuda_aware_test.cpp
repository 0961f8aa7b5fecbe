// --cuda-aware. tests/cmake/mpi_cuda_support.cmake tests what MPI is asked without it.
#include <sstream>

#include "program/program.hpp"
#include "support/program/on_backend.hpp"

namespace poisson_gravity::app {
namespace {

// One rank, which notes what each of its plans in single precision is told.
class NotingRank : public Communicator {
public:
    mutable std::vector<std::optional<bool>> told;

protected:
    using Communicator::make_plan;
    HierarchyPlan<float> make_plan(const Hierarchy& own, const HierarchyConfig& config,
                                   std::optional<bool> cuda_aware, float precision) const override {
        told.push_back(cuda_aware);
        return Communicator::make_plan(own, config, cuda_aware, precision);
    }
};

using CudaAware = ProgramOnBackend;

TEST_P(CudaAware, TheFlagReachesEveryPlan) {
    const std::pair<std::string, std::optional<bool>> cases[] = {
        {"", std::nullopt},
        {"--cuda-aware auto", std::nullopt},
        {"--cuda-aware yes", true},
        {"--cuda-aware No", false}};
    for (const auto& [flag, meaning] : cases) {
        const NotingRank rank;
        std::ostringstream screen;
        const Words job = words(
            "--problem nested --root-size 16 --levels 0 --scheme composite --repeat 1 " + flag);
        ASSERT_EQ(run_program(job + Words{"--backend", name_of(GetParam())}, screen, screen, rank),
                  0)
            << screen.str();
        ASSERT_FALSE(rank.told.empty());
        for (const std::optional<bool> told : rank.told) EXPECT_EQ(told, meaning) << flag;
    }
}

INSTANTIATE_TEST_SUITE_P(, CudaAware, test::both_backends, test::backend_name);

}  // namespace
}  // namespace poisson_gravity::app
