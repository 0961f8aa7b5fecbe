#include <numbers>

#include "src/python/bindings/arrays.hpp"
#include "src/python/bindings/plans.hpp"

namespace poisson_gravity::python {
namespace {

template <class Real>
class Patches {
public:
    explicit Patches(const nb::kwargs& given) {
        Arguments arguments(given);
        arguments.read("cells", config_.geometry.cells);
        arguments.read("pot_ghost", config_.geometry.pot_ghost);
        arguments.read("gra_ghost", config_.geometry.gra_ghost);
        arguments.read("max_patches", config_.max_patches);
        arguments.choose("operation", config_.operation);
        config_.solver = read_solver_options(arguments);
        config_.execution = read_execution(arguments);
        arguments.require_all_taken();
        without_gil([&] { plan_.emplace(config_); });
    }

    std::array<int, 3> sides() const {
        const PatchGeometry geometry = config_.geometry;
        return {geometry.density_side(), geometry.coarse_side(), geometry.output_side()};
    }

    void solve(std::int64_t patches, bool raises, const nb::kwargs& given) {
        Arguments arguments(given);
        Arrays arrays(arguments, config_.execution);
        const auto cubes = [=](int side) { return Shape{patches, side, side, side}; };
        const auto [density_side, coarse_side, output_side] = sides();
        const int cells = config_.geometry.cells;
        Batch<Real> batch{.patches = std::size_t(patches)};
        arguments.read_finite("G", batch.poisson_coefficient);
        batch.poisson_coefficient *= 4 * std::numbers::pi;
        arguments.read("cell_size", batch.cell_size);
        arguments.read("time_step", batch.time_step);
        batch.density = arrays.packed<const Real>("density", cubes(density_side));
        batch.coarse_potential = arrays.packed<const Real>("coarse_potential", cubes(coarse_side));
        batch.potential = arrays.packed<Real>("potential", cubes(output_side));
        batch.fluid =
            arrays.packed<Real>("fluid", {patches, fluid_components, cells, cells, cells});
        batch.iterations = arrays.packed<std::int32_t>("iterations", {patches});
        batch.status =
            reinterpret_cast<PatchStatus*>(arrays.packed<std::int32_t>("status", {patches}));
        arguments.require_all_taken();
        solve_and_wait(*plan_, batch, raises);
    }

private:
    BatchConfig config_;
    std::optional<BatchPlan<Real>> plan_;
};

template <class Real>
void bind_patches_class(nb::module_& module, const char* name) {
    nb::class_<Patches<Real>>(module, name)
        .def(nb::init<const nb::kwargs&>())
        .def("sides", &Patches<Real>::sides)
        .def("solve", &Patches<Real>::solve);
}

}  // namespace

void bind_batch(nb::module_& module) {
    bind_patches_class<float>(module, "Batch32");
    bind_patches_class<double>(module, "Batch64");
}

}  // namespace poisson_gravity::python
