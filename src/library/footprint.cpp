#include "src/library/footprint.hpp"

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

#include "detail/require.hpp"

namespace poisson_gravity::detail {
namespace {

using Axis = Footprint::Axis;

std::ptrdiff_t reach(std::span<const Axis> axes) {
    std::ptrdiff_t bytes = 0;
    for (const Axis& axis : axes) bytes += axis.stride * axis.steps;
    return bytes;
}

// Whether each axis steps over all the finer ones, as those of any array do.
template <std::size_t Count>
bool nested(std::array<Axis, Count> axes) {
    std::ranges::sort(axes, {}, &Axis::stride);
    for (std::size_t at = 0; at < Count; ++at)
        if (axes[at].steps > 0 && axes[at].stride <= reach(std::span(axes).first(at))) return false;
    return true;
}

// Whether steps along these axes, the coarsest first, can add up to the distance. The finer axes
// of an array make up for little, which leaves one or two counts to try along each.
bool reachable(std::ptrdiff_t distance, std::span<const Axis> axes) {
    if (axes.empty() || axes.front().stride == 0) return distance == 0;
    const auto [stride, steps] = axes.front();
    const std::span<const Axis> finer = axes.subspan(1);
    const std::ptrdiff_t slack = reach(finer);
    for (std::ptrdiff_t count = std::min(steps, distance / stride);
         count >= 0 && distance - count * stride <= slack; --count)
        if (reachable(distance - count * stride, finer)) return true;
    return false;
}

}  // namespace

Footprint::Footprint(const char* name, const void* first_own_cell, const Strides& strides,
                     const FieldExtent& extent, ArraySpan::Use use, std::ptrdiff_t box) {
    span_.name = name;
    span_.box = box;
    span_.use = use;
    const auto across = [&](int axis) -> std::ptrdiff_t {
        return extent.cells[axis] + 2 * extent.ghost - 1;
    };
    const std::array<Axis, 5> in_values{{{strides.x, across(0)},
                                         {strides.y, across(1)},
                                         {strides.z, across(2)},
                                         {strides.component, extent.components - 1},
                                         {strides.patch, std::ptrdiff_t(extent.patches) - 1}}};
    constexpr std::ptrdiff_t address_space = std::ptrdiff_t{1} << 56;
    axes_[0] = {1, extent.value_bytes - 1};
    for (std::size_t at = 0; at < in_values.size(); ++at) {
        const auto [stride, steps] = in_values[at];
        require(stride >= 0, span_, " has the stride ", stride, "; none may be negative");
        require(stride <= address_space / extent.value_bytes / (steps + 1), span_,
                " has the stride ", stride, ", which reaches beyond any memory");
        axes_[at + 1] = {stride * extent.value_bytes, steps};
    }
    require(extent.ghost == 0 || nested(std::array{axes_[1], axes_[2], axes_[3]}), span_, " needs ",
            extent.ghost, " ghost layer(s), and its strides leave no room for that");
    require(use == ArraySpan::input || nested(axes_), span_,
            " is written, and its strides let cells, components or patches overlap");

    const std::ptrdiff_t before =
        extent.ghost * (axes_[1].stride + axes_[2].stride + axes_[3].stride);
    span_.first = static_cast<const std::byte*>(first_own_cell) - before;
    span_.bytes = std::size_t(reach(axes_) + 1);
}

void Footprint::require_apart_from(const Footprint& other) const {
    if (span_.bytes == 0 || other.span_.bytes == 0) return;
    if (span_.use == ArraySpan::input && other.span_.use == ArraySpan::input) return;
    require(span_.first != other.span_.first, span_, " and ", other.span_,
            " are the same array, so they overlap");
    require(!shares_a_byte_with(other), span_, " and ", other.span_, " overlap");
}

// The quick answer for views into one large array, whose spans all meet.
bool Footprint::lies_beside_in_each_plane(const Footprint& other) const {
    constexpr int z = 3;
    const std::ptrdiff_t plane = axes_[z].stride;
    if (plane == 0 || plane != other.axes_[z].stride) return false;
    for (const Axis& axis : {axes_[4], axes_[5], other.axes_[4], other.axes_[5]})
        if (axis.steps > 0 && axis.stride % plane != 0) return false;
    const auto distance =
        std::ptrdiff_t(std::uintptr_t(other.span_.first) - std::uintptr_t(span_.first));
    const std::ptrdiff_t ahead = (distance % plane + plane) % plane;
    return ahead > reach(std::span(axes_).first(z)) &&
           plane - ahead > reach(std::span(other.axes_).first(z));
}

// Steps up from this one's first byte must meet steps down from the other's last.
bool Footprint::shares_a_byte_with(const Footprint& other) const {
    const auto distance = std::ptrdiff_t(std::uintptr_t(other.span_.first) + other.span_.bytes - 1 -
                                         std::uintptr_t(span_.first));
    if (distance < 0 || distance > reach(axes_) + reach(other.axes_)) return false;

    if (lies_beside_in_each_plane(other)) return false;

    std::array<Axis, 2 * std::tuple_size_v<decltype(axes_)>> both{};
    std::ranges::copy(other.axes_, std::ranges::copy(axes_, both.begin()).out);
    std::ranges::sort(both, std::ranges::greater{}, &Axis::stride);
    for (std::size_t at = 1; at < both.size(); ++at)
        if (both[at].stride == both[at - 1].stride)
            both[at].steps += std::exchange(both[at - 1].steps, 0);
    return reachable(distance, both);
}

}  // namespace poisson_gravity::detail
