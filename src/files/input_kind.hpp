// Tells the kinds of input file apart by their contents.
#pragma once

#include <filesystem>

#include "files/hdf5.hpp"
#include "files/known_items.hpp"

namespace poisson_gravity::app {

enum class InputKind { batch_file, hierarchy_file, snapshot };

// A file that lacks a part still counts, so that its reader can name the part.
inline InputKind input_kind(const std::filesystem::path& path) {
    const hdf5::File file = hdf5::File::open(path);
    if (file.has("/hierarchy/corner")) return InputKind::hierarchy_file;
    if (file.has("/coarse_potential")) return InputKind::batch_file;
    if (file.has("/density"))
        return file.has_attribute("root_cell_size") ? InputKind::hierarchy_file
                                                    : InputKind::batch_file;
    if (file.has("/Info") || file.has("/Tree") || file.has("/GridData")) return InputKind::snapshot;
    if (file.has("/hierarchy")) return InputKind::hierarchy_file;
    check_names_of_kinds(file);
    file.fail(
        "this HDF5 file is of no known kind; allowed: a batch file, which has /density, a "
        "hierarchy file, which has /hierarchy, or a GAMER snapshot, which has /Info, /Tree and "
        "/GridData");
}

}  // namespace poisson_gravity::app
