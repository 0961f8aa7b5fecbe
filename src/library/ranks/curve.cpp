#include "src/library/ranks/curve.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace poisson_gravity {
namespace {

// A position on the curve. Its bits are those of the three words in turn, from the highest on.
using CurveKey = std::array<std::uint64_t, 3>;

// J. Skilling, Programming the Hilbert curve, AIP Conference Proceedings 707, 381 (2004).
CurveKey curve_key(const Corner& corner, int bits) {
    CurveKey key{std::uint64_t(corner[2]), std::uint64_t(corner[1]), std::uint64_t(corner[0])};
    const std::uint64_t highest = std::uint64_t{1} << (bits - 1);
    for (std::uint64_t bit = highest; bit > 1; bit /= 2)
        for (std::uint64_t& word : key) {
            const bool reflects = (word & bit) != 0;
            const std::uint64_t swapped = reflects ? 0 : (key[0] ^ word) & (bit - 1);
            word ^= swapped;
            key[0] ^= reflects ? bit - 1 : swapped;
        }
    key[1] ^= key[0];
    key[2] ^= key[1];
    std::uint64_t flipped = 0;
    for (std::uint64_t bit = highest; bit > 1; bit /= 2)
        if ((key[2] & bit) != 0) flipped ^= bit - 1;
    for (std::uint64_t& word : key) word ^= flipped;
    return key;
}

bool precedes(const CurveKey& a, const CurveKey& b) {
    const auto difference = [&](int word) { return std::bit_width(a[word] ^ b[word]); };
    int first = 0;
    for (const int word : {1, 2})
        if (difference(word) > difference(first)) first = word;
    return a[first] < b[first];
}

}  // namespace

std::vector<std::size_t> detail::along_curve(std::span<const Corner> corners,
                                             std::int64_t longest_side) {
    const auto bits =
        int(std::bit_width(std::uint64_t(std::max<std::int64_t>(longest_side, 2) - 1)));
    std::vector<CurveKey> keys(corners.size());
    std::ranges::transform(corners, keys.begin(),
                           [bits](const Corner& corner) { return curve_key(corner, bits); });
    std::vector<std::size_t> order(corners.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, precedes, [&](std::size_t patch) { return keys[patch]; });
    return order;
}

}  // namespace poisson_gravity
