#pragma once

#include "GPU_API/level/field_copy.hpp"
#include "detail/mesh/mesh.hpp"

namespace poisson_gravity::gpu {

// The device's copy of a caller's fields that live on the host.
template <class Real>
class FieldBuffers {
public:
    using Fields = HierarchyFields<Real>;
    using Traffic = detail::Traffic<Real>;

    FieldBuffers(detail::MemorySpace& space, const detail::MeshFrame& frame,
                 const HierarchyConfig& config)
        : space_(space),
          tiling_(frame.tiling),
          density_(tiling_),
          potential_(tiling_),
          earlier_potential_(tiling_),
          acceleration_(tiling_, 3),
          mass_(space, config.max_particles),
          particle_potential_(space, config.max_particles),
          particle_acceleration_(space, 3 * config.max_particles) {
        for (auto& coordinate : position_) coordinate = {space, config.max_particles};
        if (config.solver.scheme != Scheme::composite) return;
        for (int face = 0; face < 6; ++face) {
            const std::size_t size =
                frame.root_box.size() / frame.root_box.extent[face / 2] * detail::patch_area;
            if (frame.faces[face] == GravityFace::dirichlet) given_faces_[face] = {space, size};
            if (frame.faces[face] == GravityFace::open) open_faces_[face] = {space, size};
        }
    }

    void fit(std::size_t pieces) {
        const std::size_t patches = tiling_.patches(pieces);
        density_.resize(space_, patches);
        potential_.resize(space_, patches);
        acceleration_.resize(space_, patches);
        iterations_.resize(space_, patches);
        status_.resize(space_, patches);
    }

    // The same fields, as the kernels see them. It makes room for what few solves have.
    Fields on_device(Fields fields) {
        potential_.resize(space_, status_.size(), fields.potential_ghost);
        if (fields.earlier_potential != nullptr)
            earlier_potential_.resize(space_, status_.size(), fields.potential_ghost);
        const auto replace_if_given = [](auto*& array, auto* copy) {
            if (array != nullptr) array = copy;
        };
        fields.density = density_.first_own_cell();
        fields.potential = potential_.first_own_cell();
        replace_if_given(fields.earlier_potential, earlier_potential_.first_own_cell());
        replace_if_given(fields.acceleration, acceleration_.first_own_cell());
        fields.density_strides = fields.acceleration_strides = {};
        fields.potential_strides = potential_.strides();
        fields.particles.mass = mass_.data();
        for (int axis = 0; axis < 3; ++axis)
            fields.particles.position[axis] = position_[axis].data();
        replace_if_given(fields.particle_potential, particle_potential_.data());
        replace_if_given(fields.particle_acceleration, particle_acceleration_.data());
        for (int face = 0; face < 6; ++face) {
            replace_if_given(fields.face_potential[face], given_faces_[face].data());
            replace_if_given(fields.open_face_potential[face], open_faces_[face].data());
        }
        fields.iterations = iterations_.data();
        fields.status = status_.data();
        return fields;
    }

    // After on_device(), so that no upload allocates.
    void make_room_for_gaps(const Fields& fields) {
        density_.make_room_for_gaps(fields.density_strides);
        potential_.make_room_for_gaps(fields.potential_strides);
        earlier_potential_.make_room_for_gaps(fields.potential_strides);
        acceleration_.make_room_for_gaps(fields.acceleration_strides);
    }

    // The input that belongs to no level.
    void upload_shared(const Fields& fields, cudaStream_t stream) const {
        for (int face = 0; face < 6; ++face)
            copy_async(given_faces_[face].data(), fields.face_potential[face],
                       given_faces_[face].size(), stream);
        const Particles& particles = fields.particles;
        copy_async(mass_.data(), particles.mass, particles.count, stream);
        for (int axis = 0; axis < 3; ++axis)
            copy_async(position_[axis].data(), particles.position[axis], particles.count, stream);
    }

    void upload(const Traffic& traffic, const detail::LevelShape& level, cudaStream_t stream) {
        const detail::LevelInput<Real> input = traffic.input(level.number);
        density_.upload(input.density, level, stream);
        potential_.upload(input.potential, level, stream);
        earlier_potential_.upload(input.earlier_potential, level, stream);
        acceleration_.upload(input.acceleration, level, stream);
    }

    void download(const Traffic& traffic, const detail::LevelShape& level, cudaStream_t stream) {
        potential_.download(traffic.potential(), level, stream);
        acceleration_.download(traffic.acceleration(), level, stream);
    }

    // The output that is not taken level by level, of the levels from the one to the other.
    void download_shared(const Fields& fields, const detail::LevelShape& coarsest,
                         const detail::LevelShape& finest, cudaStream_t stream) const {
        const std::size_t first = tiling_.patches(coarsest.first);
        const std::size_t end = tiling_.patches(finest.end());
        if (fields.iterations != nullptr)
            copy_async(fields.iterations + first, iterations_.data() + first, end - first, stream);
        if (fields.status != nullptr)
            copy_async(fields.status + first, status_.data() + first, end - first, stream);
        for (int face = 0; coarsest.number == 0 && face < 6; ++face)
            copy_async(fields.open_face_potential[face], open_faces_[face].data(),
                       open_faces_[face].size(), stream);
        const std::size_t particles = fields.particles.count;
        copy_async(fields.particle_potential, particle_potential_.data(), particles, stream);
        copy_async(fields.particle_acceleration, particle_acceleration_.data(), 3 * particles,
                   stream);
    }

private:
    detail::MemorySpace& space_;
    detail::Tiling tiling_;
    FieldCopy<Real> density_;
    FieldCopy<Real> potential_;
    FieldCopy<Real> earlier_potential_;
    FieldCopy<Real> acceleration_;
    detail::Buffer<std::int32_t> iterations_;
    detail::Buffer<PatchStatus> status_;
    detail::Buffer<double> mass_;
    std::array<detail::Buffer<double>, 3> position_;
    detail::Buffer<Real> particle_potential_;
    detail::Buffer<Real> particle_acceleration_;
    std::array<detail::Buffer<Real>, 6> given_faces_;
    std::array<detail::Buffer<Real>, 6> open_faces_;
};

}  // namespace poisson_gravity::gpu
