// Distributed plans through the C interface, on three ranks of a real MPI.
#include <functional>

#include "c_api/boxes.hpp"
#include "poisson_gravity/mpi.h"

namespace poisson_gravity::test {
namespace {

constexpr std::size_t patch_cells = 512;

int rank_in(MPI_Comm communicator) {
    int rank = 0;
    MPI_Comm_rank(communicator, &rank);
    return rank;
}

// One rank's patches of a Wave. Its arrays are null if it has none.
struct Share {
    Share(const Wave& wave, const std::function<bool(std::size_t patch)>& is_own)
        : config(wave.config) {
        for (std::size_t patch = 0; patch < wave.status.size(); ++patch) {
            if (!is_own(patch)) continue;
            patches.push_back(patch);
            ++level_patches.at(patch < wave.level_patches[0] ? 0 : 1);
        }
        corners = of(wave.corners, 3);
        density = of(wave.density, patch_cells);
        potential.resize(density.size());
        acceleration.resize(3 * density.size());
        config.level_patches = level_patches.data();
        config.corners = corners.data();
        fields.density = density.data();
        fields.potential = potential.data();
        fields.acceleration = acceleration.data();
    }

    template <class T>
    std::vector<T> of(const std::vector<T>& whole, std::size_t patch_values) const {
        std::vector<T> own;
        for (const std::size_t patch : patches)
            for (std::size_t at = 0; at < patch_values; ++at)
                own.push_back(whole[patch * patch_values + at]);
        return own;
    }

    std::vector<std::size_t> patches;
    std::array<size_t, 2> level_patches{};
    std::vector<int64_t> corners;
    std::vector<double> density, potential, acceleration;
    pg_hierarchy_config config;
    pg_hierarchy_fields fields = initialised(pg_hierarchy_fields_init);
};

// A rank that left a test early would keep the others waiting, so these tests only EXPECT.
class CDistributed : public CallOnBackend {
protected:
    CDistributed() {
        options.scheme = PG_COMPOSITE;
        options.threads = 1;
        for (std::size_t cell = 0; cell < wave.density.size(); ++cell)
            wave.density[cell] += 0.1 * std::sin(double(cell));  // no two patches are alike
    }

    Share in_turn(int own, int ranks) const {
        return {wave, [=](std::size_t patch) { return int(patch) % ranks == own; }};
    }

    pg_status distribute(const auto& share, MPI_Comm communicator = MPI_COMM_WORLD) {
        const auto on_communicator = [&](pg_plan** made, auto* own, auto* given, pg_error* why) {
            return pg_plan_create_distributed(made, communicator, own, given, &mpi_options, why);
        };
        return create(on_communicator, share.config);
    }

    pg_status solve(const Share& share) {
        const pg_status status = pg_plan_submit_hierarchy(plan.get(), &share.fields, &error);
        return status == PG_SUCCESS ? pg_plan_wait(plan.get(), &error) : status;
    }

    // run(wave) has come before.
    void expect_plain_bits(const Share& share) {
        EXPECT_TRUE(succeeds(solve(share)));
        EXPECT_TRUE(share.potential == share.of(wave.potential, patch_cells));
        EXPECT_TRUE(share.acceleration == share.of(wave.acceleration, 3 * patch_cells));
    }

    void expect_failure_everywhere(pg_status status, const std::string& text) {
        EXPECT_TRUE(fails(status, text));
        pg_error first = error;
        MPI_Bcast(first.message, sizeof first.message, MPI_CHAR, 0, MPI_COMM_WORLD);
        EXPECT_STREQ(error.message, first.message);
    }

    const int rank = rank_in(MPI_COMM_WORLD);
    Wave wave;
    pg_mpi_options mpi_options = initialised(pg_mpi_options_init);
};
INSTANTIATE_TEST_SUITE_P(, CDistributed, testing::Values(PG_CPU, PG_GPU), c_backend_name);

TEST_P(CDistributed, GivesAPlainPlansBitsByEitherMethod) {
    std::vector<int32_t> owners(wave.status.size());
    EXPECT_TRUE(succeeds(pg_balance_patches(owners.data(), &wave.config, 3, &error)));
    const Share share(wave, [&](std::size_t patch) { return owners[patch] == rank; });
    mpi_options.cuda_aware = 0;
    for (const int32_t scheme : {PG_DIRECT, PG_COMPOSITE}) {
        options.scheme = scheme;
        run(wave);
        EXPECT_TRUE(succeeds(distribute(share)));
        expect_plain_bits(share);
        pg_communication sent{};
        EXPECT_TRUE(succeeds(pg_plan_get_communication(plan.get(), &sent, sizeof sent, &error)));
        EXPECT_GE(sent.solve.count, 2U);  // in so small a box, both others are neighbours
        EXPECT_GT(sent.solve.bytes, sent.solve.count * sizeof(float));
        EXPECT_GT(sent.solve.bytes, sent.cycle.bytes);
        EXPECT_EQ(sent.cycle.count > 0, scheme == PG_COMPOSITE);
        EXPECT_TRUE(sent.through_nccl == 0 || options.backend == PG_GPU);
    }
}

TEST_P(CDistributed, TakesNullArraysFromARankWithoutPatches) {
    run(wave);
    const Share share = in_turn(rank - 1, 2);
    EXPECT_EQ(share.config.corners == nullptr && share.fields.potential == nullptr, rank == 0);
    EXPECT_TRUE(succeeds(distribute(share)));
    expect_plain_bits(share);
}

TEST_P(CDistributed, KeepsToASplitCommunicatorThatFortranNames) {
    const int group = rank == 1 ? 1 : 0;
    MPI_Comm communicator = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, group, -rank, &communicator);
    for (double& value : wave.density) value *= 1 + group;
    run(wave);
    const Share share = in_turn(rank_in(communicator), 2 - group);
    const auto from_fortran = [&](pg_plan** made, auto* own, auto* given, pg_error* why) {
        return pg_plan_create_distributed_f(made, MPI_Comm_c2f(communicator), own, given, nullptr,
                                            why);
    };
    EXPECT_TRUE(succeeds(create(from_fortran, share.config)));
    MPI_Comm_free(&communicator);
    expect_plain_bits(share);
}

TEST_P(CDistributed, MovesEveryLevelInARegrid) {
    run(wave);
    EXPECT_TRUE(succeeds(distribute(in_turn(rank, 3))));
    const Share moved = in_turn(1 - rank, 2);
    EXPECT_TRUE(succeeds(pg_plan_regrid(plan.get(), 0, 2, moved.config.level_patches,
                                        moved.config.corners, &error)));
    expect_plain_bits(moved);
}

TEST_P(CDistributed, SolvesBoxesAndMovesThemInARegrid) {
    const Boxes<> whole;
    std::vector<int32_t> owners(whole.boxes.size());
    EXPECT_TRUE(succeeds(pg_balance_patches(owners.data(), &whole.config, 3, &error)));
    const auto boxes_of = [&](int owner) {
        std::vector<int> own;
        for (int box = 0; box < std::ssize(owners); ++box)
            if (owners[box] == owner) own.push_back(box);
        return own;
    };
    Boxes<> first(boxes_of(rank)), moved(boxes_of((rank + 1) % 3));
    EXPECT_TRUE(succeeds(distribute(first)));
    converge(first.fields);
    EXPECT_LT(first.error(), first.error_bound);

    EXPECT_TRUE(succeeds(pg_plan_regrid_boxes(plan.get(), 0, 2, moved.level_boxes.data(),
                                              moved.boxes.data(), &error)));
    converge(moved.fields);
    EXPECT_LT(moved.error(), moved.error_bound);
}

TEST_P(CDistributed, TakesNullArraysFromARankWithoutBoxes) {
    Boxes<> own(std::array<std::vector<int>, 3>{{{}, {0, 2, 4}, {1, 3}}}.at(rank));
    EXPECT_EQ(own.config.boxes == nullptr && own.fields.box_potential == nullptr, rank == 0);
    EXPECT_TRUE(succeeds(distribute(own)));
    EXPECT_GT(converge(own.fields).cycles, 0);
    EXPECT_LT(own.error(), own.error_bound);
}

TEST_P(CDistributed, NamesTheRankOfAValueThatIsNotFinite) {
    Share share = in_turn(rank, 3);
    if (rank == 2) share.density.back() = std::nan("");
    EXPECT_TRUE(succeeds(distribute(share)));
    EXPECT_TRUE(fails(solve(share), "of rank 2"));
    pg_convergence ended{};
    EXPECT_TRUE(succeeds(pg_plan_get_convergence(plan.get(), &ended, sizeof ended, &error)));
    EXPECT_EQ(ended.status, PG_NOT_FINITE);
    EXPECT_EQ(ended.rank, 2);
    EXPECT_EQ(ended.level, 1U);
    EXPECT_EQ(ended.patch, in_turn(2, 3).level_patches[1] - 1);
}

TEST_P(CDistributed, FailsToBeMadeOnEveryRankIfOnOne) {
    const std::vector<std::pair<const char*, std::function<void(Share&)>>> faults{
        {"rank 1: precision is 3", [](Share& own) { own.config.precision = 3; }},
        {"rank 1: corners is null", [](Share& own) { own.config.corners = nullptr; }},
        {"rank 1: pg_hierarchy_config has", [](Share& own) { own.config.struct_size = 0; }},
        {"rank 1: cuda_aware is 2", [&](Share&) { mpi_options.cuda_aware = 2; }},
        {"rank 1", [](Share& own) { own.config.precision = PG_SINGLE; }},
        {"rank 1: patch 20 of level 1", [](Share& own) { ++own.corners.back(); }}};
    for (const auto& [message, spoil] : faults) {
        Share share = in_turn(rank, 3);
        mpi_options = initialised(pg_mpi_options_init);
        if (rank == 1) spoil(share);
        expect_failure_everywhere(distribute(share), message);
        EXPECT_EQ(plan, nullptr);
    }
    expect_failure_everywhere(distribute(in_turn(rank, 3), MPI_COMM_NULL), "MPI_COMM_NULL");
}

TEST_P(CDistributed, OutlivesASubmissionOrRegridThatOneRankGetsWrong) {
    run(wave);
    const Share share = in_turn(rank, 3);
    EXPECT_TRUE(succeeds(distribute(share)));
    const auto wrong_on = [&](int culprit, auto* right) {
        return rank == culprit ? nullptr : right;
    };

    expect_failure_everywhere(
        pg_plan_submit_hierarchy(plan.get(), wrong_on(2, &share.fields), &error),
        "rank 2: pg_hierarchy_fields is null");
    pg_hierarchy_fields fields = share.fields;
    fields.density = wrong_on(1, fields.density);
    expect_failure_everywhere(pg_plan_submit_hierarchy(plan.get(), &fields, &error), "rank 1: ");
    expect_failure_everywhere(pg_plan_regrid(plan.get(), 0, 2, share.config.level_patches,
                                             wrong_on(0, share.config.corners), &error),
                              "rank 0: corners is null");
    expect_plain_bits(share);
}

}  // namespace
}  // namespace poisson_gravity::test
