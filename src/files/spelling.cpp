#include "files/spelling.hpp"

#include <algorithm>
#include <cctype>

namespace poisson_gravity::app {
namespace {

// An edit adds, drops or changes a letter, or swaps two neighbours.
bool is_within_edits(std::string_view one, std::string_view other, int edits) {
    const auto same = std::ranges::mismatch(one, other).in1 - one.begin();
    one.remove_prefix(same);
    other.remove_prefix(same);
    if (one.empty() || other.empty()) return one.size() + other.size() <= std::size_t(edits);
    if (edits == 0) return false;
    const auto after = [&](std::size_t of_one, std::size_t of_other) {
        return is_within_edits(one.substr(of_one), other.substr(of_other), edits - 1);
    };
    const bool swapped =
        one.size() > 1 && other.size() > 1 && one[0] == other[1] && one[1] == other[0];
    return after(1, 0) || after(0, 1) || after(1, 1) || (swapped && after(2, 2));
}

bool is_plural_of(std::string_view plural, std::string_view singular) {
    if (!plural.starts_with(singular)) return false;
    plural.remove_prefix(singular.size());
    return plural == "S" || plural == "ES";
}

}  // namespace

std::string folded(std::string_view name) {
    std::string letters;
    for (const unsigned char letter : name)
        if (std::isalnum(letter)) letters += static_cast<char>(std::toupper(letter));
    return letters;
}

bool is_slip_for(std::string_view name, std::string_view right) {
    // One edit turns a short word into another word: faces, facts.
    const int edits = right.size() >= 14 ? 2 : right.size() >= 7 ? 1 : 0;
    return is_plural_of(name, right) || is_plural_of(right, name) ||
           is_within_edits(name, right, edits);
}

}  // namespace poisson_gravity::app
