#include "kernel_shapes.hpp"

#include "poisson_gravity/device.hpp"

namespace poisson_gravity::test {
namespace {

bool is_on_chip(const Solver& solver) {
    const Kernel kernel = solver.options.kernel;
    return solver.on_gpu() && (kernel == Kernel::shared || kernel == Kernel::registers);
}

// Enough for the kernel. An H100 gives a block 227 KiB.
std::size_t ample_shared_kib(const Solver& solver, PatchGeometry geometry) {
    if (geometry.cells == 8) return solver.single ? 48 : 64;
    if (solver.single) return geometry.cells == 16 ? 96 : 112;
    // From 24^3 doubles on, half of the right side no longer fits in registers.
    if (solver.options.kernel == Kernel::registers && geometry.density_side() >= 24) return 227;
    return geometry.cells == 16 ? 160 : 224;
}

bool needs_a_cluster(const Solver& solver, PatchGeometry geometry) {
    return solver.options.kernel == Kernel::registers && geometry.cells == 32;
}

}  // namespace

bool is_compiled_for(const Solver& solver, PatchGeometry geometry) {
    const bool sor_shared = is_on_chip(solver) && solver.options.scheme == Scheme::sor &&
                            solver.options.kernel == Kernel::shared;
    return !sor_shared || geometry.cells < 32;
}

bool must_hold(const Solver& solver, PatchGeometry geometry) {
    if (!is_on_chip(solver)) return true;
    static const DeviceInfo device = describe_device(0);
    return is_compiled_for(solver, geometry) &&
           (device.compute_major >= 9 || !needs_a_cluster(solver, geometry)) &&
           1024 * ample_shared_kib(solver, geometry) <= device.shared_bytes_per_block;
}

}  // namespace poisson_gravity::test
