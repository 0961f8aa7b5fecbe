// `nested`, shared by balance_patches() among ranks that are threads.
#include <omp.h>

#include <barrier>

#include "detail/device_calls.hpp"
#include "problems/nested.hpp"
#include "program/hierarchy/regrid.hpp"
#include "rehearsal/rehearsal.hpp"
#include "support/ranks/division_cost.hpp"
#include "support/ranks/thread_ranks.hpp"

namespace poisson_gravity::test {
namespace {

Hierarchy nested(int root) { return app::nested_problem({root, refined_levels}).hierarchy; }

struct OfRank {
    double solve_ms = 0, regrid_ms = 0;
    int cycles = 0;
    std::size_t waits = 0;
    Traffic solve, cycle, regrid;
    std::uint64_t checksum = 0;
};

OfRank measure_rank(const Hierarchy& own, const Hierarchy& mirrored, int ranks,
                    const Connect* connect, const std::function<void()>& meet) {
    const auto plan_with = [&](const CompositeOptions& options) {
        HierarchyConfig config = config_on_gpu();
        config.solver.composite = options;
        config.execution.threads = std::max(omp_get_num_procs() / ranks, 1);
        return connect != nullptr ? HierarchyPlan<double>(own, config, (*connect)())
                                  : HierarchyPlan<double>(own, config);
    };
    DeviceFields arrays(own);
    const auto solve = [&](HierarchyPlan<double>& plan) {
        return traffic_of([&] {
            plan.submit(arrays.fields());
            plan.wait();
        });
    };
    const auto sent_in = [&](int cycles) {
        HierarchyPlan<double> plan = plan_with({.tolerance = 0, .max_cycles = cycles});
        return solve(plan);
    };
    OfRank found;
    const Traffic of_one_cycle = sent_in(1);
    found.cycle = sent_in(2) - of_one_cycle;

    HierarchyPlan<double> plan = plan_with({});
    const auto there = app::levels_from(1, mirrored).levels, back = app::levels_from(1, own).levels;
    found.regrid_ms =
        median_ms([&] { plan.regrid(1, there), meet(); },
                  [&] { found.regrid = traffic_of([&] { plan.regrid(1, back); }), meet(); });
    found.solve_ms = median_ms(meet, [&] {
        const std::size_t before = detail::waits_for_gpu;
        found.solve = solve(plan);
        found.waits = detail::waits_for_gpu - before;
        meet();
    });
    found.cycles = plan.convergence().cycles;
    found.checksum = arrays.checksum();
    return found;
}

}  // namespace

Figures measure_shared_gpu() {
    const Hierarchy whole = nested(256), mirrored = app::mirror_image(whole);
    const OfRank alone = measure_rank(whole, mirrored, 1, nullptr, [] {});
    Figures all = {{{"ranks", 1},
                    {"solve_ms", alone.solve_ms},
                    {"regrid_ms", alone.regrid_ms},
                    {"cycles", alone.cycles}}};
    for (const auto& run :
         {std::pair{2, Carrier::nccl}, {4, Carrier::nccl}, {2, Carrier::host_memory}}) {
        const int count = run.first;
        const Carrier carrier = run.second;
        const std::vector shares = balanced_shares(whole, count),
                          others = balanced_shares(mirrored, count);
        std::vector<OfRank> found(count);
        std::barrier barrier(count);
        on_ranks(
            count,
            [&](int rank, const Connect& connect) {
                found[rank] = measure_rank(shares[rank], others[rank], count, &connect,
                                           [&] { barrier.arrive_and_wait(); });
            },
            carrier);
        std::uint64_t checksum = 0;
        for (const OfRank& of_rank : found) checksum += of_rank.checksum;
        if (checksum != alone.checksum)
            throw std::runtime_error("the ranks do not give the bits of one process");
        const OfRank busiest =
            std::ranges::max(found, {}, [](const OfRank& of) { return of.solve.bytes; });
        all.push_back({{"ranks", count},
                       {"carrier", carrier == Carrier::nccl ? "stand-in for NCCL" : "host memory"},
                       {"solve_ms", busiest.solve_ms},
                       {"over_one_rank", busiest.solve_ms / alone.solve_ms},
                       {"cycles", busiest.cycles},
                       {"host_waits", busiest.waits},
                       {"solve_mb", 1e-6 * double(busiest.solve.bytes)},
                       {"cycle_exchanges", busiest.cycle.exchanges},
                       {"cycle_collectives", busiest.cycle.collectives},
                       {"incremental_cycle_mb", 1e-6 * double(busiest.cycle.bytes)},
                       {"regrid_ms", busiest.regrid_ms},
                       {"regrid_collectives", busiest.regrid.collectives}});
    }
    return all;
}

Figures measure_division() {
    Figures all;
    for (const auto& [ranks, root] : {std::pair{16, 320}, {64, 512}, {512, 1024}}) {
        const Hierarchy whole = nested(root);
        const DivisionCost cost = cost_of_dividing(whole, ranks);
        all.push_back({{"ranks", ranks},
                       {"root", root},
                       {"patches_a_rank", whole.patches() / ranks},
                       {"table_bytes_a_patch", cost.table_bytes},
                       {"regrid_bytes_a_patch", cost.regrid_bytes},
                       {"covering_bytes_a_patch", cost_of_covering(whole, ranks)},
                       {"leaf_directory_bytes_a_patch", cost_of_leaf_directory(whole, ranks)}});
    }
    return all;
}

}  // namespace poisson_gravity::test
