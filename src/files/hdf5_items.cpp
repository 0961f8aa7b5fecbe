#include "files/hdf5_items.hpp"

#include <algorithm>

namespace poisson_gravity::app::hdf5 {
namespace {

// For HDF5's iterations over links and over attributes.
template <class Info>
herr_t append_name(hid_t /*owner*/, const char* name, const Info* /*info*/, void* names) {
    static_cast<std::vector<std::string>*>(names)->emplace_back(name);
    return 0;
}

ItemKind kind_of(const Handle& object) {
    const H5I_type_t type = H5Iget_type(object.get());
    if (type == H5I_GROUP) return ItemKind::group;
    return type == H5I_DATASET ? ItemKind::dataset : ItemKind::other;
}

void append_attributes(const File& file, const Handle& object, const std::string& path,
                       std::vector<Item>& items) {
    if (kind_of(object) == ItemKind::other) return;
    std::vector<std::string> names;
    file.check(H5Aiterate2(object.get(), H5_INDEX_NAME, H5_ITER_INC, nullptr,
                           append_name<H5A_info_t>, &names),
               "list the attributes of " + path);
    for (const std::string& name : names) items.push_back({ItemKind::attribute, path, name});
}

}  // namespace

Item Item::at(ItemKind kind, const std::string& path) {
    const std::size_t slash = path.rfind('/');
    return {kind, path.substr(0, std::max<std::size_t>(slash, 1)), path.substr(slash + 1)};
}

std::vector<Item> list_items(const File& file, const std::string& path) {
    std::vector<Item> items;
    const Handle top(H5Oopen(file.id(), path.c_str(), H5P_DEFAULT));
    append_attributes(file, top, path, items);
    if (kind_of(top) != ItemKind::group) return items;

    std::vector<std::string> links;
    file.check(H5Lvisit(top.get(), H5_INDEX_NAME, H5_ITER_INC, append_name<H5L_info_t>, &links),
               "list " + path);
    const std::string prefix = path == "/" ? path : path + "/";
    for (const std::string& link : links) {
        const Handle object(H5Oopen(top.get(), link.c_str(), H5P_DEFAULT));
        const Item item = Item::at(kind_of(object), prefix + link);
        items.push_back(item);
        append_attributes(file, object, item.path(), items);
    }
    return items;
}

}  // namespace poisson_gravity::app::hdf5
