// poisson_gravity._native: the library's plans, for the package's Python code alone.
#include "poisson_gravity/device.hpp"
#include "src/python/bindings/arrays.hpp"
#include "src/python/bindings/plans.hpp"

namespace poisson_gravity::python {
namespace {

void translate(const std::exception_ptr& thrown, void* unavailable) {
    try {
        std::rethrow_exception(thrown);
    } catch (const Error& error) {
        // In ErrorKind's order.
        const std::array types{PyExc_ValueError, static_cast<PyObject*>(unavailable),
                               PyExc_MemoryError, PyExc_RuntimeError, PyExc_RuntimeError};
        PyErr_SetString(types.at(std::size_t(error.kind())), error.what());
    }
}

void bind_module(nb::module_& module) {
    PyObject* unavailable = PyErr_NewExceptionWithDoc(
        "poisson_gravity.GpuUnavailableError",
        "There is no such GPU or no driver, or the package was built without CUDA.",
        PyExc_RuntimeError, nullptr);
    module.attr("GpuUnavailableError") = nb::handle(unavailable);
    nb::register_exception_translator(translate, unavailable);

    module.def("device_count", device_count,
               "The number of GPUs. Without one, raises GpuUnavailableError with the reason.");
    module.def("device_array", device_array);
    module.def("device_copy", device_copy);
    bind_grid(module);
    bind_hierarchy_setup(module);
    bind_hierarchy(module);
    bind_batch(module);
    bind_kicks(module);
    bind_analysis(module);
    bind_blocks(module);
}

}  // namespace
}  // namespace poisson_gravity::python

NB_MODULE(_native, module) { poisson_gravity::python::bind_module(module); }
