// Keeps the padding of a level in step with the domain's cells. A level without any needs nothing.
#pragma once

#include "detail/methods/composite_storage.hpp"
#include "detail/passes/composite/padding.hpp"

namespace poisson_gravity::detail {

template <class Real, class Engine, class Value>
void fill_padding(Engine& engine, const CompositeStorage<Real>& plan, HaloExchange& halo,
                  int number, Value* field, bool has_face_values = false) {
    const CompositeLevel& level = plan[number];
    if (!level.shape.is_padded) return;
    halo.exchange(engine, pull(halo[number][Halo::images], field));
    engine.run(FillPadding<Value>{plan.tree, level.view(), level.padded_items.data(), plan.faces,
                                  field, has_face_values},
               level.counts.padded);
}

// For a field that only the smoother reads, which knows where walls are.
template <class Real, class Engine>
void fill_periodic_padding(Engine& engine, const CompositeStorage<Real>& plan, HaloExchange& halo,
                           int number, float* field) {
    const Domain& domain = plan.tree.domain;
    for (int axis = 0; axis < 3; ++axis)
        if (domain.wraps[axis] && domain.is_padded(axis, number))
            return fill_padding(engine, plan, halo, number, field);
}

}  // namespace poisson_gravity::detail
