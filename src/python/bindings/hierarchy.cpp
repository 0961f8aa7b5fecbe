// Arguments are read apart from the calls that all ranks make, so that Python can share a refusal.
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>

#include "src/library/field_state.hpp"
#include "src/python/bindings/network.hpp"
#include "src/python/bindings/plans.hpp"
#include "src/python/bindings/submission.hpp"

namespace poisson_gravity::python {
namespace {

nb::dict described(const Convergence& convergence) {
    nb::dict values;
    values["status"] = name_of(convergence.status);
    values["cycles"] = convergence.cycles;
    values["residual"] = convergence.residual;
    values["absolute_residual"] = convergence.absolute_residual;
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

template <class Real>
class Levels {
public:
    Levels(HierarchySetup setup, nb::object network)
        : setup_(std::move(setup)), network_(std::move(network)), plan_(make_plan()) {
        setup_.sizes.replace(0, setup_.mesh);
        setup_.mesh.levels = {};
        setup_.mesh.boxes = {};
    }

    void regrid(std::size_t first, const std::vector<LevelArray>& arrays) {
        Hierarchy given = setup_.mesh;
        read_levels(arrays, given);
        without_gil([&] {
            given.boxes.empty() ? plan_.regrid(first, given.levels)
                                : plan_.regrid_boxes(first, given.boxes);
        });
        setup_.sizes.replace(first, given);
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
        return std::tuple{described(sent.solve), described(sent.cycle), sent.through_nccl};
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
void bind_levels_class(nb::module_& module, const char* name) {
    nb::class_<Levels<Real>> plan(module, name);
    const nb::class_<Submission<Real>> submission(plan, "Submission");
    plan.def(nb::init<HierarchySetup, nb::object>(), nb::arg(), nb::arg().none())
        .def("regrid", &Levels<Real>::regrid)
        .def("submission", &Levels<Real>::submission)
        .def("solve", &Levels<Real>::solve)
        .def("communication", &Levels<Real>::communication);
}

}  // namespace

void bind_hierarchy(nb::module_& module) {
    nb::class_<FieldState>(module, "FieldState").def(nb::init()).def("copy", &detail::copy_of);
    bind_levels_class<float>(module, "Hierarchy32");
    bind_levels_class<double>(module, "Hierarchy64");
}

}  // namespace poisson_gravity::python
