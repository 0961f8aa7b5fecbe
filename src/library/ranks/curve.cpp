#include "src/library/ranks/curve.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace poisson_gravity {
namespace {

using Words = std::array<std::uint64_t, 3>;

// The bits of the three words in turn, from the highest on. The results compare as one number.
Words interleaved(const Words& words, int bits) {
    constexpr int turns_in_a_word = 21;
    Words joined{};
    for (int turn = 0; turn < bits; ++turn) {
        std::uint64_t& into = joined[turn / turns_in_a_word];
        for (const std::uint64_t word : words) into = 2 * into + (word >> (bits - 1 - turn) & 1);
    }
    return joined;
}

// J. Skilling, Programming the Hilbert curve, AIP Conference Proceedings 707, 381 (2004).
Words position_on_curve(const Corner& corner, int bits) {
    Words key{std::uint64_t(corner[2]), std::uint64_t(corner[1]), std::uint64_t(corner[0])};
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
    return interleaved(key, bits);
}

}  // namespace

std::vector<std::size_t> detail::along_curve(std::span<const Corner> corners,
                                             std::int64_t longest_side) {
    const auto bits =
        int(std::bit_width(std::uint64_t(std::max<std::int64_t>(longest_side, 2) - 1)));
    std::vector<std::pair<Words, std::size_t>> located(corners.size());
    for (std::size_t patch = 0; patch < corners.size(); ++patch)
        located[patch] = {position_on_curve(corners[patch], bits), patch};
    std::ranges::sort(located);
    std::vector<std::size_t> order(corners.size());
    std::ranges::transform(located, order.begin(), [](const auto& patch) { return patch.second; });
    return order;
}

}  // namespace poisson_gravity
