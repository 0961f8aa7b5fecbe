#include "src/python/bindings/arguments.hpp"

#include <cmath>

namespace poisson_gravity::python {

nb::object Arguments::take(const char* name) { return given_.attr("pop")(name, nb::none()); }

void Arguments::require_all_taken() const {
    if (given_.begin() == given_.end()) return;
    const std::string name = nb::repr((*given_.begin()).first).c_str();
    throw nb::type_error(("unexpected keyword argument " + name).c_str());
}

void Arguments::read_composite_tolerance(std::optional<double>& target) {
    if (!given_.contains("tolerance")) return;
    const nb::object value = take("tolerance");
    if (nb::isinstance<nb::str>(value) && value.equal(nb::str("mesh")))
        target = mesh_tolerance;
    else if (!nb::try_cast(value, target))
        wrong_type("tolerance", value, "a number, or 'mesh'");
}

void Arguments::read_finite(const char* name, double& target) {
    read(name, target);
    if (!std::isfinite(target))
        throw nb::value_error(refusal(name, nb::float_(target), "a finite number").c_str());
}

std::string Arguments::refusal(const char* name, nb::handle value, const std::string& allowed) {
    return std::string(name) + " is " + nb::repr(value).c_str() + "; allowed: " + allowed;
}

void Arguments::wrong_type(const char* name, nb::handle value, const char* allowed) {
    throw nb::type_error(refusal(name, value, allowed).c_str());
}

Execution read_execution(Arguments& arguments) {
    Execution execution;
    arguments.choose("memory", execution.memory);
    execution.backend = execution.memory == Memory::device ? Backend::gpu : Backend::cpu;
    arguments.choose("backend", execution.backend);
    arguments.read("threads", execution.threads);
    arguments.read("device", execution.device);
    arguments.read("streams", execution.streams);
    arguments.read("chunk_patches", execution.chunk_patches);
    arguments.read("device_memory_limit", execution.device_memory_limit);
    return execution;
}

Gradient read_gradient(Arguments& arguments) {
    Gradient gradient = Gradient::three_point;
    arguments.choose("gradient", gradient);
    return gradient;
}

SolverOptions read_solver_options(Arguments& arguments) {
    SolverOptions options;
    arguments.choose("scheme", options.scheme);
    arguments.choose("interpolation", options.interpolation);
    options.gradient = read_gradient(arguments);
    arguments.choose("kernel", options.kernel);
    arguments.read("omega", options.sor.omega);
    arguments.read("min_iterations", options.sor.min_iterations);
    arguments.read("max_iterations", options.sor.max_iterations);
    arguments.read("pre_smoothing", options.multigrid.pre_smoothing);
    arguments.read("post_smoothing", options.multigrid.post_smoothing);
    const bool composite = options.scheme == Scheme::composite;
    if (composite)
        arguments.read_composite_tolerance(options.composite.tolerance);
    else
        arguments.read("tolerance", options.multigrid.tolerance);
    arguments.read("max_cycles",
                   composite ? options.composite.max_cycles : options.multigrid.max_cycles);
    return options;
}

GravityFaces read_gravity_faces(Arguments& arguments) {
    GravityFaces faces{};
    arguments.choose_faces("faces", faces);
    return faces;
}

}  // namespace poisson_gravity::python
