// The calls of analysis.hpp, in double precision.
#include "poisson_gravity/analysis.hpp"

#include <nanobind/stl/tuple.h>

#include "detail/require.hpp"
#include "src/python/bindings/plans.hpp"
#include "src/python/bindings/submission.hpp"

namespace poisson_gravity::python {
namespace {

void make_sampler(Sampler* sampler, HierarchySetup setup, bool beyond_open_faces,
                  const nb::kwargs& given) {
    setup.sizes.replace(0, setup.mesh);
    const Submission<double> solved(setup, nb::none(), given);
    without_gil([&] {
        new (sampler) Sampler(setup.mesh, setup.config, solved.fields(), beyond_open_faces);
    });
}

void sample(const Sampler& sampler, const Table<const double, 3>& points,
            const Table<double>& potential, const Table<double, 3>& acceleration,
            const std::optional<Table<double, tidal_components>>& tides) {
    const std::size_t count = points.shape(0);
    detail::require(potential.shape(0) == count && acceleration.shape(0) == count &&
                        (!tides || tides->shape(0) == count),
                    "each output needs a row for each point");
    without_gil([&] {
        sampler.sample(count, points.data(),
                       {potential.data(), acceleration.data(), tides ? tides->data() : nullptr});
    });
}

// Reads fields of a mesh's boxes, and particles.
class MeshArguments {
public:
    MeshArguments(const HierarchySetup& setup, const nb::kwargs& given)
        : arguments_(given), arrays_(arguments_, setup.config.execution) {
        sizes_.replace(0, setup.mesh);
    }

    template <class Value>
    std::vector<BoxView<Value>> views(const std::string& name, const BoxExtras& extras) {
        std::vector<BoxView<Value>> found(sizes_.all().size());
        BoxArrays(arguments_, arrays_, sizes_.all())
            .read(
                name, extras, [&](std::size_t box) -> auto& { return found[box]; });
        return found;
    }

    Particles particles() { return read_particles(arguments_, arrays_); }

private:
    Arguments arguments_;
    Arrays arrays_;
    BoxSizes sizes_;
};

void find_tides(const HierarchySetup& setup, const nb::kwargs& given) {
    MeshArguments arguments(setup, given);
    const std::vector tides = arguments.views<double>("tides", {.components = tidal_components});
    std::vector<BoxFields<double>> solved(tides.size());
    for (int axis = 0; axis < 3; ++axis) {
        const std::vector gradients = arguments.views<const double>(
            detail::text_of("face_gradient.along[", axis, "]"), {.staggered_axis = axis});
        for (std::size_t box = 0; box < solved.size(); ++box)  // the library only reads them
            solved[box].face_gradient[axis] = {const_cast<double*>(gradients[box].first),
                                               gradients[box].strides};
    }
    without_gil([&] { tidal_tensor(setup.mesh, setup.config, solved.data(), tides.data()); });
}

void soften(const HierarchySetup& setup, std::size_t deepest_level, const nb::kwargs& given) {
    MeshArguments arguments(setup, given);
    const std::vector density = arguments.views<double>("density", {});
    const Particles particles = arguments.particles();
    without_gil(
        [&] { add_softened(setup.mesh, setup.config, particles, deepest_level, density.data()); });
}

void find_wells(const HierarchySetup& setup, double gravitational_constant,
                const Table<double>& wells, const nb::kwargs& given) {
    MeshArguments arguments(setup, given);
    const Particles particles = arguments.particles();
    detail::require(wells.size() == particles.count, "the output needs a row for each particle");
    without_gil([&] {
        own_potential(setup.mesh, setup.config, particles, gravitational_constant, wells.data());
    });
}

using BodyTables = std::tuple<Table<const double>, Table<const double, 3>, Table<const double, 3>>;

std::vector<double> find_energies(const std::vector<BodyTables>& tables,
                                  double gravitational_constant, const nb::kwargs& given) {
    Arguments arguments(given);
    const Execution execution = read_execution(arguments);
    std::vector<Bodies> groups;
    for (const auto& [mass, position, width] : tables) {
        detail::require(position.shape(0) == mass.size() && width.shape(0) == mass.size(),
                        "each mass needs a position and a width");
        groups.push_back({mass.size(), mass.data(), position.data(), width.data()});
    }
    return without_gil(
        [&] { return potential_energies(groups, gravitational_constant, execution); });
}

}  // namespace

void bind_analysis(nb::module_& module) {
    nb::class_<Sampler>(module, "Sampler")
        .def("__init__", make_sampler)
        .def("sample", sample, nb::arg(), nb::arg().noconvert(), nb::arg().noconvert(),
             nb::arg().noconvert().none());
    module.def("tidal_tensor", find_tides);
    module.def("add_softened", soften);
    module.def("own_potential", find_wells);
    module.def("potential_energies", find_energies);
}

}  // namespace poisson_gravity::python
