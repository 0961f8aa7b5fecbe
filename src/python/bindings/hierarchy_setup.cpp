#include "src/python/bindings/hierarchy_setup.hpp"

#include <cstring>

#include "src/python/bindings/plans.hpp"

namespace poisson_gravity::python {
namespace {

HierarchyConfig read_config(Arguments& arguments) {
    HierarchyConfig config{read_solver_options(arguments), read_execution(arguments)};
    arguments.read("self_cell_weight", config.self_cell_weight);
    arguments.read("limiter", config.limiter);
    arguments.read("source_as_in_gamer", config.source_as_in_gamer);
    arguments.read("max_particles", config.max_particles);
    arguments.choose("deposit", config.deposit);
    arguments.choose("discretisation", config.discretisation);
    return config;
}

// What balance_patches() takes too.
Hierarchy read_mesh(const std::vector<LevelArray>& levels, Arguments& arguments) {
    Hierarchy mesh;
    arguments.read("root_cells", mesh.root_cells);
    arguments.read("patch_size", mesh.patch_size);
    arguments.read("ratios", mesh.ratios);
    read_levels(levels, mesh);
    return mesh;
}

void read_domain(Arguments& arguments, Hierarchy& mesh) {
    arguments.read("root_cell_size", mesh.root_cell_widths);
    arguments.read("origin", mesh.origin);
    mesh.gravity_faces = read_gravity_faces(arguments);
    arguments.choose_faces("gas_faces", mesh.gas_faces);
}

std::vector<std::vector<int>> balance(const std::vector<LevelArray>& levels,
                                      const nb::kwargs& given) {
    Arguments arguments(given);
    const Hierarchy mesh = read_mesh(levels, arguments);
    int ranks = 0;
    arguments.read("ranks", ranks);
    return without_gil([&] { return balance_patches(mesh, ranks); });
}

template <class Item>
std::vector<std::vector<Item>> levels_of(const std::vector<LevelArray>& arrays) {
    std::vector<std::vector<Item>> levels;
    for (const LevelArray& array : arrays) {
        std::vector<Item>& level = levels.emplace_back(array.nbytes() / sizeof(Item));
        if (!level.empty()) std::memcpy(level.data(), array.data(), level.size() * sizeof(Item));
    }
    return levels;
}

}  // namespace

void read_levels(const std::vector<LevelArray>& arrays, Hierarchy& mesh) {
    if (!arrays.empty() && arrays.front().ndim() == 3)
        mesh.boxes = levels_of<Box>(arrays);
    else
        mesh.levels = levels_of<Corner>(arrays);
}

void BoxSizes::replace(std::size_t first, const Hierarchy& mesh) {
    first_box_.resize(first + 1);
    sizes_.resize(first_box_.back());
    for (const std::vector<Corner>& patches : mesh.levels) {
        sizes_.insert(sizes_.end(), patches.size(),
                      {mesh.patch_size, mesh.patch_size, mesh.patch_size});
        first_box_.push_back(sizes_.size());
    }
    for (const std::vector<Box>& boxes : mesh.boxes) {
        for (const auto& [low, end] : boxes)
            sizes_.push_back({end[0] - low[0], end[1] - low[1], end[2] - low[2]});
        first_box_.push_back(sizes_.size());
    }
}

HierarchySetup::HierarchySetup(const std::vector<LevelArray>& levels, const nb::kwargs& given) {
    Arguments arguments(given);
    config = read_config(arguments);
    mesh = read_mesh(levels, arguments);
    read_domain(arguments, mesh);
    arguments.require_all_taken();
}

void bind_hierarchy_setup(nb::module_& module) {
    nb::class_<HierarchySetup>(module, "HierarchySetup")
        .def(nb::init<const std::vector<LevelArray>&, const nb::kwargs&>());
    module.def("balance_patches", balance);
}

}  // namespace poisson_gravity::python
