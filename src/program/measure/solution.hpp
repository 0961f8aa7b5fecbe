// The arrays that a solve writes, of a batch or of a hierarchy.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "poisson_gravity/array.hpp"
#include "poisson_gravity/options.hpp"

namespace poisson_gravity::app {

struct SolutionShape {
    std::size_t patches = 0;
    // Values to a patch; with none, the array is empty and its pointer null.
    std::size_t potential = 0;
    std::size_t acceleration = 0;
    std::size_t fluid = 0;
    // In all, of a composite solve.
    std::size_t particles = 0;
    std::size_t face_cells = 0;
};

template <class Real>
struct Solution {
    explicit Solution(const SolutionShape& shape, Placement placement = Placement::pageable,
                      int device = 0)
        : potential(shape.patches * shape.potential, placement, device),
          acceleration(shape.patches * shape.acceleration, placement, device),
          fluid(shape.patches * shape.fluid, placement, device),
          iterations(shape.patches, placement, device),
          status(shape.patches, placement, device),
          particle_potential(shape.particles, placement, device),
          particle_acceleration(3 * shape.particles, placement, device),
          open_faces(shape.face_cells, placement, device) {}

    std::size_t patches() const { return status.size(); }

    // Takes the patches from `first` on from a solution in device memory.
    void download(const Solution& piece, int device, std::size_t first = 0) {
        const auto copy = [&](auto& to, const auto& from) {
            if (from.size() == 0) return;
            const std::size_t start = first == 0 ? 0 : to.size() / patches() * first;
            copy_with_device(to.data() + start, from.data(), from.size(), device);
        };
        copy(potential, piece.potential);
        copy(acceleration, piece.acceleration);
        copy(fluid, piece.fluid);
        copy(iterations, piece.iterations);
        copy(status, piece.status);
        copy(particle_potential, piece.particle_potential);
        copy(particle_acceleration, piece.particle_acceleration);
        copy(open_faces, piece.open_faces);
    }

    // Of a solution in host memory. Equal bits give equal sums.
    std::size_t checksum() const {
        const auto hash = [this](const auto& array, std::size_t patch) {
            const std::size_t bytes = array.span().size_bytes() / patches();
            return std::hash<std::string_view>()(
                {reinterpret_cast<const char*>(array.data()) + patch * bytes, bytes});
        };
        std::size_t sum = 0;
#pragma omp parallel for reduction(+ : sum)
        for (std::size_t patch = 0; patch < patches(); ++patch)
            sum += (2 * patch + 1) *
                   (hash(potential, patch) + hash(acceleration, patch) + hash(fluid, patch) +
                    hash(iterations, patch) + hash(status, patch));
        return sum;
    }

    Array<Real> potential;
    Array<Real> acceleration;
    Array<Real> fluid;  // a kick updates it in place
    Array<std::int32_t> iterations;
    Array<PatchStatus> status;
    Array<Real> particle_potential;
    Array<Real> particle_acceleration;
    Array<Real> open_faces;  // the potential found there, with room for all six faces
};

}  // namespace poisson_gravity::app
