// The C interface's functions. No exception leaves them.
#include <utility>
#include <variant>

#include "detail/plan_access.hpp"
#include "detail/ranks/ranks.hpp"
#include "src/library/c/guard.hpp"
#include "src/library/c/plan.hpp"
#include "src/library/c/structs.hpp"

using namespace poisson_gravity;
using namespace poisson_gravity::detail;

namespace {

static_assert(PG_CONVERGED == static_cast<int>(PatchStatus::converged) &&
              PG_ITERATION_LIMIT == static_cast<int>(PatchStatus::iteration_limit) &&
              PG_NOT_FINITE == static_cast<int>(PatchStatus::not_finite) &&
              PG_IMPRECISE == static_cast<int>(PatchStatus::imprecise));
static_assert(PG_CONVERGED == static_cast<int>(SolveStatus::converged) &&
              PG_ITERATION_LIMIT == static_cast<int>(SolveStatus::cycle_limit) &&
              PG_NOT_FINITE == static_cast<int>(SolveStatus::not_finite) &&
              PG_DIVERGED == static_cast<int>(SolveStatus::diverged) &&
              PG_BAD_PARTICLE == static_cast<int>(SolveStatus::bad_particle) &&
              PG_IMPRECISE == static_cast<int>(SolveStatus::imprecise));

template <template <class> class Plan, class... Arguments>
pg_plan* make_plan(std::int32_t precision, const Arguments&... arguments) {
    if (is_double(precision)) return new pg_plan{Plan<double>(arguments...)};
    return new pg_plan{Plan<float>(arguments...)};
}

// Calls `use` with the plan, in whichever precision it has.
template <template <class> class Plan, class Handle, class Use>
void with_plan(Handle* handle, const char* mismatch, Use use) {
    auto* plan = &required(handle, "plan").plan;
    if (auto* in_single = std::get_if<Plan<float>>(plan)) return use(*in_single);
    if (auto* in_double = std::get_if<Plan<double>>(plan)) return use(*in_double);
    throw Error(ErrorKind::invalid_argument, mismatch);
}

// Returns convert(). If that throws on one rank of a distributed plan, it throws on all.
template <class Real, class Convert>
auto converted_for(const HierarchyPlan<Real>& plan, const Convert& convert) {
    Ranks* const ranks = PlanAccess::ranks(plan);
    if (ranks == nullptr) return convert();
    decltype(convert()) result;
    ranks->together([&] { result = convert(); });
    return result;
}

template <class Item>
void regrid(pg_plan* plan, size_t first, size_t levels, const size_t* sizes, const Item* items) {
    with_plan<HierarchyPlan>(plan, "a batch's plan has no levels to replace", [&](auto& typed) {
        const auto given = converted_for(typed, [&] { return to_levels(levels, sizes, items); });
        if constexpr (std::is_same_v<Item, pg_box>)
            typed.regrid_boxes(first, given);
        else
            typed.regrid(first, given);
    });
    plan->count_boxes(first, levels, sizes);
}

pg_messages to_c(const Messages& sent) { return {sent.count, sent.bytes, sent.collectives}; }

}  // namespace

pg_status pg_plan_create_batch(pg_plan** plan, const pg_batch_config* config,
                               const pg_options* options, pg_error* error) {
    return guarded(error, [&] {
        required(plan, "plan") = nullptr;
        const pg_batch_config given = completed(config);
        *plan = make_plan<BatchPlan>(given.precision, to_batch_config(given, options));
    });
}

pg_status pg_plan_create_hierarchy(pg_plan** plan, const pg_hierarchy_config* config,
                                   const pg_options* options, pg_error* error) {
    return guarded(error, [&] {
        required(plan, "plan") = nullptr;
        const pg_hierarchy_config given = completed(config);
        *plan = make_plan<HierarchyPlan>(given.precision, to_hierarchy(given),
                                         to_hierarchy_config(given, options));
        (*plan)->count_boxes(0, given.levels, given.level_patches);
    });
}

pg_status pg_plan_regrid(pg_plan* plan, size_t first_level, size_t levels,
                         const size_t* level_patches, const int64_t* corners, pg_error* error) {
    return guarded(error, [&] { regrid(plan, first_level, levels, level_patches, corners); });
}

pg_status pg_plan_regrid_boxes(pg_plan* plan, size_t first_level, size_t levels,
                               const size_t* level_boxes, const pg_box* boxes, pg_error* error) {
    return guarded(error, [&] { regrid(plan, first_level, levels, level_boxes, boxes); });
}

pg_status pg_plan_submit_batch(pg_plan* plan, const pg_batch* batch, pg_error* error) {
    return guarded(error, [&] {
        with_plan<BatchPlan>(plan, "a hierarchy's plan cannot solve a batch",
                             [&]<class Real>(BatchPlan<Real>& typed) {
                                 typed.submit(to_batch<Real>(completed(batch)));
                             });
    });
}

pg_status pg_plan_submit_hierarchy(pg_plan* plan, const pg_hierarchy_fields* fields,
                                   pg_error* error) {
    return guarded(error, [&] {
        const auto submit = [&]<class Real>(HierarchyPlan<Real>& typed) {
            auto& views = std::get<pg_plan::Views<Real>>(plan->views);
            const auto convert = [&] { return to_fields(completed(fields), plan->boxes(), views); };
            typed.submit(converted_for(typed, convert));
        };
        with_plan<HierarchyPlan>(plan, "a batch's plan cannot solve a hierarchy", submit);
    });
}

pg_status pg_plan_wait(pg_plan* plan, pg_error* error) {
    return guarded(error, [&] {
        pg_plan& handle = required(plan, "plan");
        handle.timings = std::visit([](auto& typed) { return typed.wait(); }, handle.plan);
    });
}

pg_status pg_plan_get_info(const pg_plan* plan, pg_plan_info* info, size_t size, pg_error* error) {
    return guarded(error, [&] {
        const pg_plan& handle = required(plan, "plan");
        const PlanInfo chosen = std::visit([](auto& typed) { return typed.info(); }, handle.plan);
        pg_plan_info result{};
        copy_text(result.kernel, chosen.kernel);
        result.threads = chosen.threads;
        result.streams = chosen.streams;
        result.chunk_patches = chosen.chunk_patches;
        result.device_bytes = chosen.device_bytes;
        result.upload_seconds = handle.timings.upload;
        result.kernel_seconds = handle.timings.kernel;
        result.download_seconds = handle.timings.download;
        result.elapsed_seconds = handle.timings.elapsed;
        write_struct(&required(info, "info"), size, result);
    });
}

pg_status pg_plan_get_convergence(const pg_plan* plan, pg_convergence* convergence, size_t size,
                                  pg_error* error) {
    return guarded(error, [&] {
        Convergence ended;
        with_plan<HierarchyPlan>(plan, "a batch's plan makes no composite solve",
                                 [&](const auto& typed) { ended = typed.convergence(); });
        pg_convergence result{};
        result.status = static_cast<int32_t>(ended.status);
        result.cycles = ended.cycles;
        result.residual = ended.residual;
        result.level = ended.level;
        result.patch = ended.patch;
        result.particle = ended.particle;
        result.rank = ended.rank;
        result.absolute_residual = ended.absolute_residual;
        std::copy_n(ended.residual_by_cycle.begin(),
                    std::min(ended.residual_by_cycle.size(), std::size(result.residual_by_cycle)),
                    result.residual_by_cycle);
        write_struct(&required(convergence, "convergence"), size, result);
    });
}

pg_status pg_plan_get_communication(const pg_plan* plan, pg_communication* communication,
                                    size_t size, pg_error* error) {
    return guarded(error, [&] {
        Communication sent;
        with_plan<HierarchyPlan>(plan, "a batch's plan sends no messages",
                                 [&](const auto& typed) { sent = typed.communication(); });
        write_struct(&required(communication, "communication"), size,
                     {size, to_c(sent.solve), to_c(sent.cycle), sent.through_nccl, 0});
    });
}

void pg_plan_destroy(pg_plan* plan) { delete plan; }

pg_status pg_field_state_create(pg_field_state** state, pg_error* error) {
    return guarded(error, [&] {
        required(state, "state") = nullptr;
        *state = new pg_field_state;
    });
}

void pg_field_state_destroy(pg_field_state* state) { delete state; }

pg_status pg_batch_sides(const pg_batch_config* config, int32_t* density_side, int32_t* coarse_side,
                         int32_t* output_side, pg_error* error) {
    return guarded(error, [&] {
        BatchConfig one_patch = to_batch_config(completed(config), nullptr);
        one_patch.max_patches = 1;
        validate(one_patch);
        required(density_side, "density_side") = one_patch.geometry.density_side();
        required(coarse_side, "coarse_side") = one_patch.geometry.coarse_side();
        required(output_side, "output_side") = one_patch.geometry.output_side();
    });
}

pg_status pg_hierarchy_host_bytes(size_t* bytes, const pg_hierarchy_config* config,
                                  const pg_options* options, pg_error* error) {
    return guarded(error, [&] {
        required(bytes, "bytes") = 0;
        const pg_hierarchy_config given = completed(config);
        const auto host_bytes = is_double(given.precision) ? HierarchyPlan<double>::host_bytes
                                                           : HierarchyPlan<float>::host_bytes;
        *bytes = host_bytes(to_hierarchy(given), to_hierarchy_config(given, options));
    });
}

pg_status pg_balance_patches(int32_t* owners, const pg_hierarchy_config* config, int32_t ranks,
                             pg_error* error) {
    return guarded(error, [&] {
        int32_t* next = &required(owners, "owners");
        for (const std::vector<int>& level :
             balance_patches(to_hierarchy(completed(config)), ranks))
            next = std::ranges::copy(level, next).out;
    });
}

pg_status pg_device_count(int32_t* count, pg_error* error) {
    return guarded(error, [&] {
        required(count, "count") = 0;
        *count = device_count();
    });
}

pg_status pg_use_device(int32_t device, pg_error* error) {
    return guarded(error, [&] { use_device(device); });
}

pg_status pg_allocate(void** memory, size_t bytes, int32_t placement, int32_t device,
                      pg_error* error) {
    return guarded(error, [&] {
        required(memory, "memory") = nullptr;
        *memory = allocate(bytes, 1, to_placement(placement), device);
    });
}

pg_status pg_free(void* memory, int32_t placement, pg_error* error) {
    return guarded(error, [&] {
        const Release release{to_placement(placement)};
        if (memory) release(memory);
    });
}

pg_status pg_copy_with_device(void* to, const void* from, size_t bytes, int32_t device,
                              pg_error* error) {
    return guarded(error, [&] { detail::copy_bytes(to, from, bytes, device); });
}
