// A number by which runs on different numbers of ranks compare their solutions.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <span>
#include <string_view>

#include "problems/share.hpp"
#include "program/measure/solution.hpp"

namespace poisson_gravity::app {

// Of the potential and the acceleration of all ranks. Each box is hashed with its place, and the
// sum wraps, so neither the boxes' order nor their owners matter.
template <class Real>
std::size_t solution_digest(const Share& share, const Solution<Real>& solution) {
    const auto hash = [](const auto& values) {
        return std::hash<std::string_view>()(
            {reinterpret_cast<const char*>(values.data()), std::span(values).size_bytes()});
    };
    const std::size_t boxes = share.own_size(box_scalars);
    std::size_t sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (std::size_t slot = 0; slot < boxes; ++slot) {
        const MeshBox& box = share.own_box(slot);
        const auto field = [&](const Array<Real>& values, const FieldLayout& layout) {
            return hash(values.span().subspan(layout.start(box), layout.size(box)));
        };
        sum += hash(std::array{std::size_t{box.level}, hash(box.first), hash(box.end),
                               field(solution.potential, cell_scalars),
                               field(solution.acceleration, cell_vectors)});
    }
    return share.ranks().total(sum);
}

}  // namespace poisson_gravity::app
