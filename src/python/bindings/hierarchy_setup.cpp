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
    arguments.choose("deposit", config.deposit,
                     {{"ngp", Deposit::ngp}, {"cic", Deposit::cic}, {"tsc", Deposit::tsc}});
    return config;
}

Hierarchy read_box(Arguments& arguments) {
    Hierarchy box;
    arguments.read("root_cells", box.root_cells);
    arguments.read("patch_size", box.patch_size);
    arguments.read("root_cell_size", box.root_cell_size);
    box.gravity_faces = read_gravity_faces(arguments);
    arguments.choose_faces("gas_faces", box.gas_faces,
                           {{"periodic", Boundary::periodic},
                            {"outflow", Boundary::outflow},
                            {"reflecting", Boundary::reflecting},
                            {"diode", Boundary::diode},
                            {"vacuum", Boundary::vacuum}});
    return box;
}

std::vector<std::vector<int>> balance(const std::vector<Corners>& levels, const nb::kwargs& given) {
    Arguments arguments(given);
    Hierarchy mesh;
    int ranks = 0;
    arguments.read("root_cells", mesh.root_cells);
    arguments.read("patch_size", mesh.patch_size);
    arguments.read("ranks", ranks);
    mesh.levels = levels_of(levels);
    return without_gil([&] { return balance_patches(mesh, ranks); });
}

}  // namespace

std::vector<std::vector<Corner>> levels_of(const std::vector<Corners>& arrays) {
    std::vector<std::vector<Corner>> levels;
    for (const Corners& array : arrays) {
        std::vector<Corner>& level = levels.emplace_back(array.shape(0));
        if (!level.empty()) std::memcpy(level.data(), array.data(), array.nbytes());
    }
    return levels;
}

HierarchySetup::HierarchySetup(const std::vector<Corners>& levels, const nb::kwargs& given) {
    Arguments arguments(given);
    config = read_config(arguments);
    mesh = read_box(arguments);
    arguments.require_all_taken();
    mesh.levels = levels_of(levels);
}

void bind_hierarchy_setup(nb::module_& module) {
    nb::class_<HierarchySetup>(module, "HierarchySetup")
        .def(nb::init<const std::vector<Corners>&, const nb::kwargs&>());
    module.def("balance_patches", balance);
}

}  // namespace poisson_gravity::python
