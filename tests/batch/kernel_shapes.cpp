#include "kernel_shapes.hpp"

#include "poisson_gravity/device.hpp"

namespace poisson_gravity::test {
namespace {

bool is_on_chip(const Solver& solver) {
    const Kernel kernel = solver.options.kernel;
    return solver.on_gpu() && (kernel == Kernel::shared || kernel == Kernel::registers);
}

// Enough for every kernel and ghost size. An H100 gives a block 227 KiB.
std::size_t ample_shared_kib(int cells, bool single) {
    if (cells == 8) return single ? 48 : 64;
    if (cells == 16) return single ? 96 : 160;
    return single ? 112 : 224;
}

// Unknowns and their right side that exceed a multiprocessor's registers.
bool needs_a_cluster(const Solver& solver, PatchGeometry geometry) {
    return solver.options.kernel == Kernel::registers &&
           geometry.density_side() > (solver.single ? 24 : 22);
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
           1024 * ample_shared_kib(geometry.cells, solver.single) <= device.shared_bytes_per_block;
}

}  // namespace poisson_gravity::test
