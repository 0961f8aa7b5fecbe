#include "files/misplaced_items.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "files/spelling.hpp"

namespace poisson_gravity::app {
namespace {

using hdf5::Item;
using hdf5::ItemKind;

Item right_form(const KnownItem& known) { return Item::at(known.kind, known.path); }

// Quotes show stray blanks.
std::string describe_item(const Item& item) {
    if (item.kind == ItemKind::attribute)
        return item.owner == "/" ? fmt::format("the root attribute '{}'", item.name)
                                 : fmt::format("the attribute '{}' of {}", item.name, item.owner);
    const char* kind = item.kind == ItemKind::group     ? "group"
                       : item.kind == ItemKind::dataset ? "dataset"
                                                        : "link";
    return fmt::format("the {} '{}'", kind, item.path());
}

bool has_name_of(const Item& item, const KnownItem& known) {
    return folded(item.name) == folded(right_form(known).name);
}

// As /particles_mass has for /particles/mass.
bool has_path_as_name(const Item& item, const KnownItem& known) {
    return known.kind != ItemKind::attribute && right_form(known).owner != "/" &&
           folded(item.name) == folded(known.path);
}

class Search {
public:
    Search(const hdf5::File& file, const std::vector<KnownItem>& format)
        : file_(file), format_(format), items_(hdf5::list_items(file, "/")) {
        for (const KnownItem& known : format) {
            if (known.kind == ItemKind::attribute) continue;
            own_paths_.insert({known.path, right_form(known).owner});
            if (known.kind != ItemKind::group) continue;
            // It may be a link, which the list of the root has not entered.
            const std::vector<Item> inside = hdf5::list_items(file, known.path);
            items_.insert(items_.end(), inside.begin(), inside.end());
        }
        drop_what_is_not_input();
        for (const KnownItem& known : format) {
            const auto is_it = [&](const Item& item) { return is_read_as(item, known); };
            if (std::erase_if(items_, is_it) > 0) present_.insert(known.path);
        }
    }

    void refuse_items_meant_for(const KnownItem& known) const {
        if (!known.only_with.empty() && !file_.has(known.only_with)) return;
        const Item right = right_form(known);
        const bool is_present = present_.contains(known.path);
        const std::set<std::string> partners_owners = owners_of_partner(known);
        for (const Item& item : items_) {
            const bool is_twin = item.kind == right.kind && has_name_of(item, known) &&
                                 (item.owner == right.owner || item.owner == known.other_owner);
            if (is_twin ||
                (!is_present && stands_for(item, known, partners_owners.contains(item.owner))))
                file_.fail(fmt::format(
                    "{} is not read, and must be {}; if it means something else, rename it or "
                    "move it into the group /ignored",
                    describe_item(item), describe_item(right)));
        }
    }

private:
    // The attributes of a user's own dataset speak of that dataset.
    void drop_what_is_not_input() {
        std::set<std::string> users_datasets;
        for (const Item& item : items_)
            if (item.kind == ItemKind::dataset && !own_paths_.contains(item.path()))
                users_datasets.insert(item.path());
        std::erase_if(items_, [&](const Item& item) {
            const std::string top = item.owner.substr(0, item.owner.find('/', 1));
            return top == "/results" || top == "/ignored" || users_datasets.contains(item.owner);
        });
    }

    // A broken link is left to the reader, which names the cause.
    static bool is_read_as(const Item& item, const KnownItem& known) {
        const bool is_broken = item.kind == ItemKind::other && known.kind != ItemKind::attribute;
        if (item.kind != known.kind && !is_broken) return false;
        const Item right = right_form(known);
        return item.name == right.name &&
               (item.owner == right.owner || item.owner == known.other_owner);
    }

    bool is_in_own_place(const Item& item) const { return own_paths_.contains(item.owner); }

    bool has_alias(const Item& item, const std::string& alias) const {
        if (alias.size() > 1) return is_slip_for(folded(item.name), folded(alias));
        // A symbol's case is its meaning, and small letters stand for too many things.
        return item.name == alias && item.kind != ItemKind::group &&
               (is_in_own_place(item) || std::isupper(alias.front()));
    }

    bool resembles(const Item& item, const KnownItem& known) const {
        if (has_name_of(item, known)) return true;
        const bool is_near = is_slip_for(folded(item.name), folded(right_form(known).name)) ||
                             std::ranges::any_of(known.aliases, [&](const std::string& alias) {
                                 return has_alias(item, alias);
                             });
        // scale_factor is no slip for scale_factors.
        return is_near && std::ranges::none_of(format_, [&](const KnownItem& other) {
                   return has_name_of(item, other);
               });
    }

    std::set<std::string> owners_of_partner(const KnownItem& known) const {
        const auto partner = std::ranges::find(format_, known.partner, &KnownItem::path);
        if (partner == format_.end()) return {};
        std::set<std::string> owners;
        for (const Item& item : items_)
            if (resembles(item, *partner)) owners.insert(item.owner);
        return owners;
    }

    bool stands_for(const Item& item, const KnownItem& known, bool is_beside_partner) const {
        if (has_path_as_name(item, known)) return true;
        if (!resembles(item, known)) return false;
        // An attribute with an array's name is mostly its count, its sum or its unit.
        const bool is_about_it = item.kind == ItemKind::attribute && known.kind != item.kind;
        if (is_about_it && known.kind == ItemKind::group) return false;
        if (item.owner == right_form(known).owner || is_beside_partner) return true;
        if (known.is_common_word) return is_in_own_place(item) && !is_about_it;
        return is_in_own_place(item) || !is_about_it;
    }

    const hdf5::File& file_;
    const std::vector<KnownItem>& format_;
    std::vector<Item> items_;               // those that are not read
    std::set<std::string> present_;         // the paths of the known items that the file has
    std::set<std::string> own_paths_{"/"};  // of the format's groups and datasets
};

}  // namespace

void refuse_misplaced_items(const hdf5::File& file, const std::vector<KnownItem>& format) {
    const Search search(file, format);
    for (const KnownItem& known : format) search.refuse_items_meant_for(known);
}

}  // namespace poisson_gravity::app
