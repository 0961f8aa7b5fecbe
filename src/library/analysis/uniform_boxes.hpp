// The mean of 1/distance between two uniform boxes with parallel sides, however near they are.
#pragma once

#include <unordered_map>

#include "detail/numerics/stencil_weights.hpp"
#include "src/library/fingerprint.hpp"

namespace poisson_gravity::detail {

// It remembers each arrangement, of which the cells of a mesh have few.
class BoxPairs {
public:
    // The widths of one of them may be 0.
    double mean_inverse_distance(const Vector3& offset, const Vector3& widths,
                                 const Vector3& other_widths);

private:
    // The offset, the larger box's widths and the other's, in small parts of the longest width.
    using Arrangement = std::array<std::int32_t, 9>;
    struct Hash {
        std::size_t operator()(const Arrangement& key) const noexcept { return fingerprint(key); }
    };
    std::unordered_map<Arrangement, double, Hash> known_;
};

}  // namespace poisson_gravity::detail
