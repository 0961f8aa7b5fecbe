// The C interface's functions that need MPI. No exception leaves them.
#include "detail/ranks/ranks.hpp"
#include "poisson_gravity/mpi.h"
#include "src/distributed/mpi_network.hpp"
#include "src/library/c/guard.hpp"
#include "src/library/c/plan.hpp"
#include "src/library/c/structs.hpp"

namespace poisson_gravity::detail {
namespace {

MpiOptions to_mpi_options(const pg_mpi_options* given) {
    if (!given) return {};
    const std::int32_t aware = complete(given, pg_mpi_options_init, "pg_mpi_options").cuda_aware;
    if (aware == PG_DEFAULT) return {};
    require(aware == 0 || aware == 1, "cuda_aware is ", aware, "; allowed: 0, 1 or PG_DEFAULT");
    return {.cuda_aware = aware == 1};
}

template <class Real>
pg_plan* handle_for(HierarchyPlan<Real> plan, Ranks& ranks) {
    std::unique_ptr<pg_plan> handle;
    ranks.together([&] { handle = std::make_unique<pg_plan>(pg_plan{std::move(plan)}); });
    return handle.release();
}

void create_distributed(pg_plan** plan, MPI_Comm communicator, const pg_hierarchy_config* own,
                        const pg_options* options, const pg_mpi_options* mpi_options) {
    if (plan) *plan = nullptr;
    pg_hierarchy_config given{};
    bool in_double = false;
    Hierarchy hierarchy;
    HierarchyConfig config;
    MpiOptions mpi;
    Ranks ranks(std::make_unique<MpiNetwork>(communicator, MpiOptions{}));
    ranks.together([&] {
        required(plan, "plan");
        given = completed(own);
        in_double = is_double(given.precision);
        hierarchy = to_hierarchy(given);
        config = to_hierarchy_config(given, options);
        mpi = to_mpi_options(mpi_options);
        // A rank that has nothing may leave both corners and boxes null, so it follows the others.
        const bool others_have_boxes = ranks.sum(given.boxes != nullptr) > 0;
        if (others_have_boxes && hierarchy.patches() == 0) {
            hierarchy.levels.clear();
            hierarchy.boxes.resize(given.levels);
        }
    });
    *plan = in_double
                ? handle_for(distributed_plan<double>(communicator, hierarchy, config, mpi), ranks)
                : handle_for(distributed_plan<float>(communicator, hierarchy, config, mpi), ranks);
    (*plan)->count_boxes(0, given.levels, given.level_patches);
}

}  // namespace
}  // namespace poisson_gravity::detail

namespace detail = poisson_gravity::detail;

void pg_mpi_options_init(pg_mpi_options* options, size_t size) {
    pg_mpi_options defaults{};
    defaults.cuda_aware = PG_DEFAULT;
    detail::write_struct(options, size, defaults);
}

pg_status pg_plan_create_distributed(pg_plan** plan, MPI_Comm communicator,
                                     const pg_hierarchy_config* own, const pg_options* options,
                                     const pg_mpi_options* mpi_options, pg_error* error) {
    return detail::guarded(
        error, [&] { detail::create_distributed(plan, communicator, own, options, mpi_options); });
}

pg_status pg_plan_create_distributed_f(pg_plan** plan, MPI_Fint communicator,
                                       const pg_hierarchy_config* own, const pg_options* options,
                                       const pg_mpi_options* mpi_options, pg_error* error) {
    // An MPI that is not running would end the process over the conversion.
    return pg_plan_create_distributed(
        plan, detail::mpi_is_running() ? MPI_Comm_f2c(communicator) : MPI_COMM_NULL, own, options,
        mpi_options, error);
}
