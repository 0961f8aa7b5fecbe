// The names of the batch file and of the hierarchy file. Each check refuses an item that was meant
// for one of them, and would not be read.
#pragma once

#include <string>
#include <vector>

#include "files/hdf5.hpp"

namespace poisson_gravity::app {

void check_batch_names(const hdf5::File& file);
void check_hierarchy_names(const hdf5::File& file, int version);
// `absent` has the paths of the dirichlet faces that the file lacks.
void check_face_names(const hdf5::File& file, const std::vector<std::string>& absent);
// Of the items that tell which kind of file it is.
void check_names_of_kinds(const hdf5::File& file);

}  // namespace poisson_gravity::app
