// What an HDF5 file holds, by name.
#pragma once

#include <string>
#include <vector>

#include "files/hdf5.hpp"

namespace poisson_gravity::app::hdf5 {

enum class ItemKind { attribute, dataset, group, other };  // other: a broken link or a named type

struct Item {
    ItemKind kind;
    std::string owner;  // the path of the object that holds it: "/" or "/particles"
    std::string name;

    static Item at(ItemKind kind, const std::string& path);
    std::string path() const { return (owner == "/" ? owner : owner + "/") + name; }
};

// The attributes of this object and, if it is a group, all that is below it. Soft and external
// links are listed but not entered, and a group with several names is entered under one.
std::vector<Item> list_items(const File& file, const std::string& path);

}  // namespace poisson_gravity::app::hdf5
