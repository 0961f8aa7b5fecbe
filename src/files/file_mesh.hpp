// The mesh of a hierarchy file: its domain, its boxes, and how datasets hold their cells.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "files/box_order.hpp"
#include "files/hdf5.hpp"
#include "problems/share.hpp"

namespace poisson_gravity::app {

inline constexpr const char* density_path = "/hierarchy/density";

// Version 1 has patches of cubic cells, ratios of 2 and no origin. Version 2 has any mesh.
inline constexpr int any_mesh_version = 2;
int oldest_version_for(const Hierarchy& hierarchy);

// What is known before the boxes are read.
struct MeshSize {
    std::size_t boxes = 0;
    double cells = 0;  // a product of a file's extents may overflow an integer
};

MeshSize read_mesh_size(const hdf5::File& file, int version);
// The root's cells, their widths and the origin.
void read_domain(const hdf5::File& file, int version, Hierarchy& hierarchy);
// With the ratios. Boxes that are all patches of one size become patches. None is validated.
BoxOrder read_boxes(const hdf5::File& file, int version, Hierarchy& hierarchy);
// The datasets of version 2 that a file of version 1 holds.
std::vector<std::string> unread_mesh_items(const hdf5::File& file, int version);

void write_mesh(const hdf5::File& file, const Share& share, const Hierarchy& whole,
                const BoxOrder& order);
// Of a dataset with so many values for each cell.
hdf5::Shape field_shape(const Hierarchy& hierarchy, std::size_t components);

}  // namespace poisson_gravity::app
