// Arguments are read apart from the calls that all ranks make, so that Python can share a refusal.
#include <nanobind/stl/unique_ptr.h>

#include <cstring>

#include "detail/require.hpp"
#include "src/library/field_state.hpp"
#include "src/python/bindings/arrays.hpp"
#include "src/python/bindings/hierarchy_setup.hpp"
#include "src/python/bindings/network.hpp"
#include "src/python/bindings/plans.hpp"

namespace poisson_gravity::python {
namespace {

using detail::require;

nb::dict described(const Convergence& convergence) {
    constexpr std::array statuses{"converged", "cycle_limit",  "not_finite",
                                  "diverged",  "bad_particle", "imprecise"};
    nb::dict values;
    values["status"] = statuses.at(std::size_t(convergence.status));
    values["cycles"] = convergence.cycles;
    values["residual"] = convergence.residual;
    values["residual_by_cycle"] = convergence.residual_by_cycle;
    values["level"] = convergence.level;
    values["patch"] = convergence.patch;
    values["particle"] = convergence.particle;
    values["rank"] = convergence.rank;
    return values;
}

std::array<std::size_t, 3> described(const Messages& messages) {
    return {messages.count, messages.bytes, messages.collectives};
}

// The fields of one solve. It keeps their arrays alive.
template <class Real>
class Submission {
public:
    Submission(const HierarchySetup& setup, nb::object state, const nb::kwargs& given)
        : state_(std::move(state)), arguments_(given), arrays_(arguments_, setup.config.execution) {
        arguments_.read_finite("G", fields_.gravitational_constant);
        arguments_.read("background_density", fields_.background_density);
        arguments_.read("density_floor", fields_.density_floor);
        arguments_.read("first_level", fields_.levels.first);
        std::optional<std::size_t> last;
        arguments_.read("last_level", last);
        fields_.levels.last = last.value_or(fields_.levels.last);
        arguments_.read("earlier_weight", fields_.earlier_weight);
        arguments_.read("warm_start", fields_.warm_start);
        arguments_.read("raises", raises_);
        fields_.state = nb::cast<FieldState*>(state_);
        read_scale_factors(setup.mesh.levels.size());
        read_patches(setup.mesh);
        read_faces(setup.mesh);
        read_particles();
        arguments_.require_all_taken();
    }
    Submission(const Submission&) = delete;
    Submission& operator=(const Submission&) = delete;

    const HierarchyFields<Real>& fields() const { return fields_; }
    bool raises() const { return raises_; }

private:
    void read_scale_factors(std::size_t levels) {
        std::vector<double> factors{1};
        arguments_.read("scale_factor", factors);
        require(factors.size() == 1 || factors.size() == levels, "scale_factor has ",
                factors.size(), " values; allowed: one, or one for each of the ", levels,
                " levels");
        scale_factors_ = factors.size() == 1 ? std::vector(levels, factors[0]) : factors;
        fields_.scale_factors = scale_factors_.data();
    }

    void read_patches(const Hierarchy& mesh) {
        const auto count = std::int64_t(mesh.patches());
        const int side = mesh.patch_size;
        const auto density = arrays_.field<const Real>("density", {count, side});
        const auto potential = arrays_.field<Real>(
            "potential", {count, side, 1, 0, max_potential_ghost}, &fields_.potential_ghost);
        const int ghost = fields_.potential_ghost;
        const auto earlier =
            arrays_.field<const Real>("earlier_potential", {count, side, 1, ghost, ghost});
        require(!earlier.values ||
                    std::memcmp(&earlier.strides, &potential.strides, sizeof(Strides)) == 0,
                "earlier_potential must have the strides of the potential");
        const auto acceleration = arrays_.field<Real>("acceleration", {count, side, 3});
        fields_.density = density.values;
        fields_.density_strides = density.strides;
        fields_.potential = potential.values;
        fields_.potential_strides = potential.strides;
        fields_.earlier_potential = earlier.values;
        fields_.acceleration = acceleration.values;
        fields_.acceleration_strides = acceleration.strides;
        fields_.iterations = arrays_.packed<std::int32_t>("iterations", {count});
        fields_.status =
            reinterpret_cast<PatchStatus*>(arrays_.packed<std::int32_t>("status", {count}));
    }

    void read_faces(const Hierarchy& mesh) {
        for (int face = 0; face < 6; ++face) {
            Shape shape(mesh.root_cells.rbegin(), mesh.root_cells.rend());
            shape.erase(shape.begin() + (2 - face / 2));
            const std::string name = "face_potential[" + std::to_string(face) + "]";
            fields_.face_potential[face] = arrays_.packed<const Real>(name.c_str(), shape);
            require(!fields_.face_potential[face] ||
                        (*mesh.gravity_faces)[face] == GravityFace::dirichlet,
                    name, " is given, but that face is not dirichlet");
        }
    }

    void read_particles() {
        arguments_.read("particles", fields_.particles.count);
        const auto count = std::int64_t(fields_.particles.count);
        fields_.particles.mass = arrays_.packed<const double>("particle_mass", {count});
        if (const auto* x = arrays_.packed<const double>("particle_position", {3 * count}))
            fields_.particles.position = {x, x + count, x + 2 * count};
        fields_.particle_potential = arrays_.packed<Real>("particle_potential", {count});
        fields_.particle_acceleration = arrays_.packed<Real>("particle_acceleration", {count, 3});
    }

    nb::object state_;
    bool raises_ = true;
    Arguments arguments_;
    Arrays arrays_;
    std::vector<double> scale_factors_;
    HierarchyFields<Real> fields_;
};

template <class Real>
class Levels {
public:
    Levels(HierarchySetup setup, nb::object network)
        : setup_(std::move(setup)), network_(std::move(network)), plan_(make_plan()) {}

    std::size_t levels() const { return setup_.mesh.levels.size(); }
    std::size_t patches() const { return setup_.mesh.patches(); }
    int patch_size() const { return setup_.mesh.patch_size; }

    void regrid(std::size_t first, const std::vector<Corners>& arrays) {
        const std::vector<std::vector<Corner>> levels = levels_of(arrays);
        without_gil([&] { plan_.regrid(first, levels); });
        std::vector<std::vector<Corner>>& kept = setup_.mesh.levels;
        kept.resize(first);
        kept.insert(kept.end(), levels.begin(), levels.end());
    }

    std::unique_ptr<Submission<Real>> submission(nb::object state, const nb::kwargs& given) const {
        return std::make_unique<Submission<Real>>(setup_, std::move(state), given);
    }

    std::optional<nb::dict> solve(const Submission<Real>& submission) {
        solve_and_wait(plan_, submission.fields(), submission.raises());
        if (setup_.config.solver.scheme != Scheme::composite) return std::nullopt;
        return described(plan_.convergence());
    }

    auto communication() const {
        const Communication sent = plan_.communication();
        return std::array{described(sent.solve), described(sent.cycle)};
    }

private:
    HierarchyPlan<Real> make_plan() const {
        auto network = network_.is_none() ? nullptr : network_through(network_);
        return without_gil([&] {
            return network ? HierarchyPlan<Real>(setup_.mesh, setup_.config, std::move(network))
                           : HierarchyPlan<Real>(setup_.mesh, setup_.config);
        });
    }

    HierarchySetup setup_;
    nb::object network_;
    HierarchyPlan<Real> plan_;
};

template <class Real>
void bind(nb::module_& module, const char* name) {
    nb::class_<Levels<Real>> plan(module, name);
    const nb::class_<Submission<Real>> submission(plan, "Submission");
    plan.def(nb::init<HierarchySetup, nb::object>(), nb::arg(), nb::arg().none())
        .def("levels", &Levels<Real>::levels)
        .def("patches", &Levels<Real>::patches)
        .def("patch_size", &Levels<Real>::patch_size)
        .def("regrid", &Levels<Real>::regrid)
        .def("submission", &Levels<Real>::submission)
        .def("solve", &Levels<Real>::solve)
        .def("communication", &Levels<Real>::communication);
}

}  // namespace

void bind_hierarchy(nb::module_& module) {
    nb::class_<FieldState>(module, "FieldState").def(nb::init()).def("copy", &detail::copy_of);
    bind<float>(module, "Hierarchy32");
    bind<double>(module, "Hierarchy64");
}

}  // namespace poisson_gravity::python
