// The arrays that a solve writes, of a batch or of a hierarchy.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "poisson_gravity/array.hpp"
#include "poisson_gravity/options.hpp"

namespace poisson_gravity::app {

// The length of each array. An empty array's pointer is null.
struct SolutionShape {
    std::size_t patches = 0;
    std::size_t potential = 0;
    std::size_t acceleration = 0;
    std::size_t face_gradient = 0;
    std::size_t fluid = 0;
    std::size_t particles = 0;
    std::size_t open_faces = 0;
};

template <class Real>
struct Solution {
    explicit Solution(const SolutionShape& shape, Placement placement = Placement::pageable,
                      int device = 0)
        : potential(shape.potential, placement, device),
          acceleration(shape.acceleration, placement, device),
          face_gradient(shape.face_gradient, placement, device),
          fluid(shape.fluid, placement, device),
          iterations(shape.patches, placement, device),
          status(shape.patches, placement, device),
          particle_potential(shape.particles, placement, device),
          particle_acceleration(3 * shape.particles, placement, device),
          open_faces(shape.open_faces, placement, device) {}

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
        copy(face_gradient, piece.face_gradient);
        copy(fluid, piece.fluid);
        copy(iterations, piece.iterations);
        copy(status, piece.status);
        copy(particle_potential, piece.particle_potential);
        copy(particle_acceleration, piece.particle_acceleration);
        copy(open_faces, piece.open_faces);
    }

    // Of a solution in host memory. Equal bits give equal sums.
    std::size_t checksum() const {
        static constexpr std::size_t run_bytes = std::size_t{1} << 16;
        const auto hash = [](const auto& array) {
            const std::string_view bytes(reinterpret_cast<const char*>(array.data()),
                                         array.span().size_bytes());
            std::size_t sum = 0;
#pragma omp parallel for reduction(+ : sum)
            for (std::size_t at = 0; at < bytes.size(); at += run_bytes)
                sum += (at + 1) * std::hash<std::string_view>()(bytes.substr(at, run_bytes));
            return sum;
        };
        return hash(potential) + hash(acceleration) + hash(fluid) + hash(iterations) + hash(status);
    }

    Array<Real> potential;
    Array<Real> acceleration;
    Array<Real> face_gradient;
    Array<Real> fluid;  // a kick updates it in place
    Array<std::int32_t> iterations;
    Array<PatchStatus> status;
    Array<Real> particle_potential;
    Array<Real> particle_acceleration;
    Array<Real> open_faces;  // the potential found there, with room for all six faces
};

}  // namespace poisson_gravity::app
