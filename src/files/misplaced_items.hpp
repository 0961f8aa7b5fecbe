// Finds what was meant for an item of a format but has another spelling, place or kind, and so
// would be passed over without a word.
#pragma once

#include <string>
#include <vector>

#include "files/hdf5_items.hpp"

namespace poisson_gravity::app {

struct KnownItem {
    hdf5::ItemKind kind;
    std::string path;                    // an attribute's is that of its owner, then its name
    std::vector<std::string> aliases{};  // what else people call it
    // A word that users have for things of their own too counts only in the format's groups, or
    // beside its partner.
    bool is_common_word = false;
    std::string partner{};      // the path of another known item
    std::string only_with{};    // a path without which it is not read
    std::string other_owner{};  // where it is read as well
};

// Refuses an item that resembles a known one which the file lacks, and a second spelling beside one
// that it has. Nothing below /results or /ignored counts.
void refuse_misplaced_items(const hdf5::File& file, const std::vector<KnownItem>& format);

}  // namespace poisson_gravity::app
