#include "detail/numerics/kick.hpp"
#include "src/python/bindings/arrays.hpp"
#include "src/python/bindings/plans.hpp"

namespace poisson_gravity::python {
namespace {

// Reads the arguments of one kick.
template <class Real>
class KickReader {
public:
    KickReader(const KickConfig& config, std::int64_t patches, const nb::kwargs& given)
        : config_(config),
          patches_(patches),
          arguments_(given),
          arrays_(arguments_, config.execution) {}

    void read(SplitKick<Real>& kick) { kick = {step(), gravity_for_gas(""), gas()}; }

    void read(UnsplitKick<Real>& kick) {
        kick = {step(), gravity_for_gas(""), gas(), gravity_for_gas("old_")};
        kick.old_density = field<const Real>("old_density");
        kick.old_momentum = field<const Real>("old_momentum", 3);
        arguments_.read("energy_floor", kick.energy_floor);
        kick.magnetic_energy = field<const Real>("magnetic_energy");
        kick.keep_internal_energy = field<const std::uint8_t>("keep_internal_energy");
        kick.took_new_energy = field<std::uint8_t>("took_new_energy");
    }

    void read(WaveKick<Real>& kick) {
        read_waves(kick);
        kick.real = field<Real>("real");
        kick.imaginary = field<Real>("imaginary");
    }

    void read(HybridKick<Real>& kick) {
        read_waves(kick);
        kick.density = field<const Real>("density");
        kick.phase = field<Real>("phase");
    }

    void finish() const { arguments_.require_all_taken(); }

private:
    template <class T>
    KickField<T> field(const std::string& name, int components = 1) {
        return arrays_.field<T>(name.c_str(), {patches_, config_.cells, components});
    }

    KickField<const Real> potential(const std::string& name, int least_ghost) {
        return arrays_.field<const Real>(name.c_str(),
                                         {patches_, config_.cells, 1, least_ghost, config_.cells});
    }

    KickStep step() {
        KickStep step{.patches = std::size_t(patches_)};
        arguments_.read("time_step", step.time_step);
        arguments_.read("cell_size", step.cell_size);
        return step;
    }

    KickGravity<Real> gravity_for_gas(const std::string& prefix) {
        const int reach = detail::gradient_reach(config_.gradient);
        const auto acceleration = field<const Real>(prefix + "acceleration", 3);
        return {potential(prefix + "potential", acceleration.values ? 0 : reach), acceleration,
                potential(prefix + "external_potential", reach),
                field<const Real>(prefix + "external_acceleration", 3)};
    }

    KickedGas<Real> gas() {
        return {field<const Real>("density"), field<Real>("momentum", 3), field<Real>("energy")};
    }

    void read_waves(auto& kick) {
        kick.step = step();
        kick.gravity.potential = potential("potential", 0);
        kick.gravity.external_potential = potential("external_potential", 0);
        arguments_.read("eta", kick.eta);
        arguments_.read_finite("self_interaction", kick.lambda);
    }

    KickConfig config_;
    std::int64_t patches_;
    Arguments arguments_;
    Arrays arrays_;
};

template <class Real>
class Kicks {
public:
    explicit Kicks(const nb::kwargs& given) {
        Arguments arguments(given);
        arguments.read("cells", config_.cells);
        config_.gradient = read_gradient(arguments);
        config_.execution = read_execution(arguments);
        arguments.require_all_taken();
        without_gil([&] { plan_.emplace(config_); });
    }

    template <template <class> class Kick>
    void apply(std::int64_t patches, const nb::kwargs& given) {
        KickReader<Real> reader(config_, patches, given);
        Kick<Real> kick;
        reader.read(kick);
        reader.finish();
        without_gil([&] {
            plan_->submit(kick);
            plan_->wait();
        });
    }

private:
    KickConfig config_;
    std::optional<KickPlan<Real>> plan_;
};

template <class Real>
void bind_kicks_class(nb::module_& module, const char* name) {
    nb::class_<Kicks<Real>>(module, name)
        .def(nb::init<const nb::kwargs&>())
        .def("split", &Kicks<Real>::template apply<SplitKick>)
        .def("unsplit", &Kicks<Real>::template apply<UnsplitKick>)
        .def("wave", &Kicks<Real>::template apply<WaveKick>)
        .def("hybrid", &Kicks<Real>::template apply<HybridKick>);
}

}  // namespace

void bind_kicks(nb::module_& module) {
    bind_kicks_class<float>(module, "Kicks32");
    bind_kicks_class<double>(module, "Kicks64");
}

}  // namespace poisson_gravity::python
