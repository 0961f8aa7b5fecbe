// Fills arrays before a timed run, wherever they lie.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "program/measure/solution.hpp"

namespace poisson_gravity::app {

class Filler {
public:
    Filler() = default;  // for host arrays, written by the CPU

    static Filler on_device(int device);

    // For pinned arrays, written by the GPU from a buffer of its own. A copy engine is slow on
    // memory that lies modified in the CPU's caches, which would tax the timed transfers and not
    // the plain copy that they are compared with.
    static Filler through_device(int device, std::size_t staging_bytes);

    // Poisons the outputs and restores the fluid, which is in host memory.
    template <class Real>
    void reset(Solution<Real>& solution, const Real* fluid = nullptr) {
        poison(solution.potential.span());
        poison(solution.acceleration.span());
        poison(solution.face_gradient.span());
        copy(solution.fluid.span(), fluid);
        poison(solution.iterations.span());
        poison(solution.status.span());
        poison(solution.particle_potential.span());
        poison(solution.particle_acceleration.span());
        poison(solution.open_faces.span());
    }

    // With NaN or -1, so that a value that a run fails to write cannot pass for a result.
    template <class T>
    void poison(std::span<T> values) {
        poison_bytes(std::as_writable_bytes(values));
    }

    template <class T>
    void copy(std::span<T> to, const T* from) {
        copy_bytes(std::as_writable_bytes(to), reinterpret_cast<const std::byte*>(from));
    }

    template <class T>
    void repeat(std::span<T> to, std::span<const T> pattern) const {
        repeat_bytes(std::as_writable_bytes(to), std::as_bytes(pattern));
    }

private:
    using Bytes = std::span<std::byte>;

    void poison_bytes(Bytes to);
    void copy_bytes(Bytes to, const std::byte* from);
    void repeat_bytes(Bytes to, std::span<const std::byte> pattern) const;
    void copy_directly(Bytes to, const std::byte* from) const;

    std::optional<int> device_;
    Array<std::byte> staging_;
};

}  // namespace poisson_gravity::app
