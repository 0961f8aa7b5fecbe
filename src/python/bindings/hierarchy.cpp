#include <cstring>

#include "detail/require.hpp"
#include "src/python/bindings/arrays.hpp"
#include "src/python/bindings/plans.hpp"

namespace poisson_gravity::python {
namespace {

using detail::require;
using Corners = nb::ndarray<const std::int64_t, nb::shape<-1, 3>, nb::c_contig, nb::device::cpu>;

std::vector<std::vector<Corner>> levels_of(const std::vector<Corners>& arrays) {
    std::vector<std::vector<Corner>> levels;
    for (const Corners& array : arrays) {
        std::vector<Corner>& level = levels.emplace_back(array.shape(0));
        if (!level.empty()) std::memcpy(level.data(), array.data(), array.nbytes());
    }
    return levels;
}

HierarchyConfig read_config(Arguments& arguments) {
    HierarchyConfig config{read_solver_options(arguments), read_execution(arguments)};
    arguments.read("self_cell_weight", config.self_cell_weight);
    arguments.read("limiter", config.limiter);
    arguments.read("max_particles", config.max_particles);
    arguments.choose("deposit", config.deposit,
                     {{"ngp", Deposit::ngp}, {"cic", Deposit::cic}, {"tsc", Deposit::tsc}});
    return config;
}

Hierarchy read_box(Arguments& arguments, Scheme scheme) {
    Hierarchy box;
    arguments.read("root_cells", box.root_cells);
    arguments.read("patch_size", box.patch_size);
    arguments.read("root_cell_size", box.root_cell_size);
    const GravityFaces faces = read_gravity_faces(arguments);
    box.root_gravity =
        faces[0] == GravityFace::periodic ? RootGravity::periodic : RootGravity::isolated;
    // With root_gravity alone, the patch method lets the gas's faces differ from gravity's.
    if (scheme == Scheme::composite || faces != box.faces_for_gravity()) box.gravity_faces = faces;
    box.faces.fill(faces[0] == GravityFace::periodic ? Boundary::periodic : Boundary::outflow);
    arguments.choose_faces("gas_faces", box.faces,
                           {{"periodic", Boundary::periodic},
                            {"outflow", Boundary::outflow},
                            {"reflecting", Boundary::reflecting},
                            {"diode", Boundary::diode},
                            {"vacuum", Boundary::vacuum}});
    return box;
}

nb::dict described(const Convergence& convergence) {
    constexpr std::array statuses{"converged", "cycle_limit", "not_finite", "diverged",
                                  "bad_particle"};
    nb::dict values;
    values["status"] = statuses.at(std::size_t(convergence.status));
    values["cycles"] = convergence.cycles;
    values["residual"] = convergence.residual;
    values["residual_by_cycle"] = convergence.residual_by_cycle;
    values["level"] = convergence.level;
    values["patch"] = convergence.patch;
    values["particle"] = convergence.particle;
    return values;
}

template <class Real>
class Levels {
public:
    Levels(const std::vector<Corners>& levels, const nb::kwargs& given) {
        Arguments arguments(given);
        config_ = read_config(arguments);
        mesh_ = read_box(arguments, config_.solver.scheme);
        arguments.require_all_taken();
        mesh_.levels = levels_of(levels);
        without_gil([&] { plan_.emplace(mesh_, config_); });
    }

    std::size_t patches() const { return mesh_.patches(); }
    int patch_size() const { return mesh_.patch_size; }

    void regrid(std::size_t first, const std::vector<Corners>& arrays) {
        const std::vector<std::vector<Corner>> levels = levels_of(arrays);
        without_gil([&] { plan_->regrid(first, levels); });
        mesh_.levels.resize(first);
        mesh_.levels.insert(mesh_.levels.end(), levels.begin(), levels.end());
    }

    std::optional<nb::dict> solve(const nb::kwargs& given) {
        Arguments arguments(given);
        Arrays arrays(arguments, config_.execution);
        HierarchyFields<Real> fields;
        arguments.read_finite("G", fields.gravitational_constant);
        arguments.read("background_density", fields.background_density);
        arguments.read("density_floor", fields.density_floor);
        arguments.read("first_level", fields.levels.first);
        std::optional<std::size_t> last;
        arguments.read("last_level", last);
        fields.levels.last = last.value_or(fields.levels.last);
        arguments.read("earlier_weight", fields.earlier_weight);
        arguments.read("warm_start", fields.warm_start);
        const std::vector<double> scale_factors = read_scale_factors(arguments);
        fields.scale_factors = scale_factors.data();
        read_patches(arrays, fields);
        read_faces(arrays, fields);
        arguments.read("particles", fields.particles.count);
        read_particles(arrays, fields);
        arguments.require_all_taken();
        submit_and_wait(*plan_, fields);
        if (config_.solver.scheme != Scheme::composite) return std::nullopt;
        return described(plan_->convergence());
    }

private:
    std::vector<double> read_scale_factors(Arguments& arguments) const {
        const std::size_t levels = mesh_.levels.size();
        std::vector<double> factors{1};
        arguments.read("scale_factor", factors);
        if (factors.size() == 1) factors = std::vector(levels, factors[0]);
        require(factors.size() == levels, "scale_factor has ", factors.size(),
                " values; allowed: one, or one for each of the ", levels, " levels");
        return factors;
    }

    void read_patches(Arrays& arrays, HierarchyFields<Real>& fields) const {
        const auto count = std::int64_t(patches());
        const int side = patch_size();
        const auto density = arrays.field<const Real>("density", {count, side});
        const auto potential = arrays.field<Real>(
            "potential", {count, side, 1, 0, max_potential_ghost}, &fields.potential_ghost);
        const int ghost = fields.potential_ghost;
        const auto earlier =
            arrays.field<const Real>("earlier_potential", {count, side, 1, ghost, ghost});
        require(!earlier.values ||
                    std::memcmp(&earlier.strides, &potential.strides, sizeof(Strides)) == 0,
                "earlier_potential must have the strides of the potential");
        const auto acceleration = arrays.field<Real>("acceleration", {count, side, 3});
        fields.density = density.values;
        fields.density_strides = density.strides;
        fields.potential = potential.values;
        fields.potential_strides = potential.strides;
        fields.earlier_potential = earlier.values;
        fields.acceleration = acceleration.values;
        fields.acceleration_strides = acceleration.strides;
        fields.iterations = arrays.packed<std::int32_t>("iterations", {count});
        fields.status =
            reinterpret_cast<PatchStatus*>(arrays.packed<std::int32_t>("status", {count}));
    }

    void read_faces(Arrays& arrays, HierarchyFields<Real>& fields) const {
        for (int face = 0; face < 6; ++face) {
            Shape shape(mesh_.root_cells.rbegin(), mesh_.root_cells.rend());
            shape.erase(shape.begin() + (2 - face / 2));
            const std::string name = "face_potential[" + std::to_string(face) + "]";
            fields.face_potential[face] = arrays.packed<const Real>(name.c_str(), shape);
            require(!fields.face_potential[face] ||
                        mesh_.faces_for_gravity()[face] == GravityFace::dirichlet,
                    name, " is given, but that face is not dirichlet");
        }
    }

    static void read_particles(Arrays& arrays, HierarchyFields<Real>& fields) {
        const auto count = std::int64_t(fields.particles.count);
        fields.particles.mass = arrays.packed<const double>("particle_mass", {count});
        if (const auto* x = arrays.packed<const double>("particle_position", {3 * count}))
            fields.particles.position = {x, x + count, x + 2 * count};
        fields.particle_potential = arrays.packed<Real>("particle_potential", {count});
        fields.particle_acceleration = arrays.packed<Real>("particle_acceleration", {count, 3});
    }

    HierarchyConfig config_;
    Hierarchy mesh_;
    std::optional<HierarchyPlan<Real>> plan_;
};

template <class Real>
void bind(nb::module_& module, const char* name) {
    nb::class_<Levels<Real>>(module, name)
        .def(nb::init<const std::vector<Corners>&, const nb::kwargs&>())
        .def("patches", &Levels<Real>::patches)
        .def("patch_size", &Levels<Real>::patch_size)
        .def("regrid", &Levels<Real>::regrid)
        .def("solve", &Levels<Real>::solve);
}

}  // namespace

void bind_hierarchy(nb::module_& module) {
    bind<float>(module, "Hierarchy32");
    bind<double>(module, "Hierarchy64");
}

}  // namespace poisson_gravity::python
