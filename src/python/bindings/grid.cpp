#include "detail/require.hpp"
#include "poisson_gravity/array.hpp"
#include "src/library/grid_plan.hpp"
#include "src/python/bindings/arrays.hpp"
#include "src/python/bindings/plans.hpp"

namespace poisson_gravity::python {
namespace {

// The axes 0, 1 and 2 of an array are the library's z, y and x.
template <class Real>
class Grid {
public:
    explicit Grid(const nb::kwargs& given) {
        Arguments arguments(given);
        std::array<int, 3> shape{};
        arguments.read("shape", shape);
        std::array<double, 3> aspect{1, 1, 1};
        arguments.read("aspect", aspect);
        bool for_force = true;
        arguments.read("for_force", for_force);
        const GravityFaces f = read_gravity_faces(arguments);
        execution_ = read_execution(arguments);
        arguments.require_all_taken();
        shape_ = {shape[0], shape[1], shape[2]};
        without_gil([&] {
            plan_.emplace(std::array{shape[2], shape[1], shape[0]},
                          std::array{aspect[2], aspect[1], aspect[0]},
                          GravityFaces{f[4], f[5], f[2], f[3], f[0], f[1]}, for_force, execution_);
        });
    }

    // Returns the first cell's potential, which any value that is not finite spoils.
    Real solve(const nb::kwargs& given) {
        Arguments arguments(given);
        Arrays arrays(arguments, execution_);
        detail::GridFields<Real> fields;
        arguments.read_finite("G", fields.gravitational_constant);
        arguments.read("cell_size", fields.cell_size);
        const auto [density, strides] = arrays.strided<const Real>("density", shape_);
        fields.potential = arrays.packed<Real>("potential", shape_);
        Real* pull = arrays.packed<Real>("acceleration", {3, shape_[0], shape_[1], shape_[2]});
        detail::require(density && fields.potential, "a grid needs a density and a potential");
        fields.density = density;
        fields.density_strides = {strides[2], strides[1], strides[0]};
        const std::int64_t cells = shape_[0] * shape_[1] * shape_[2];
        if (pull != nullptr) fields.acceleration = {pull + 2 * cells, pull + cells, pull};
        return without_gil([&] {
            plan_->solve(fields);
            if (execution_.memory == Memory::host) return *fields.potential;
            Real first = 0;
            copy_with_device(&first, fields.potential, 1, execution_.device);
            return first;
        });
    }

private:
    Execution execution_;
    Shape shape_;
    std::optional<detail::GridPlan<Real>> plan_;
};

template <class Real>
void bind_grid_class(nb::module_& module, const char* name) {
    nb::class_<Grid<Real>>(module, name)
        .def(nb::init<const nb::kwargs&>())
        .def("solve", &Grid<Real>::solve);
}

}  // namespace

void bind_grid(nb::module_& module) {
    bind_grid_class<float>(module, "Grid32");
    bind_grid_class<double>(module, "Grid64");
}

}  // namespace poisson_gravity::python
