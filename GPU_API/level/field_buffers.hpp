#pragma once

#include "GPU_API/level/field_copy.hpp"
#include "detail/mesh/mesh.hpp"
#include "detail/numerics/faces.hpp"

namespace poisson_gravity::gpu {

// The device's copy of a caller's fields that live on the host.
template <class Real>
class FieldBuffers {
public:
    using Fields = HierarchyFields<Real>;
    using Job = detail::Submission<Real>;
    using Field = detail::Field;

    FieldBuffers(detail::MemorySpace& space, const detail::MeshFrame& frame,
                 const HierarchyConfig& config)
        : space_(space),
          mass_(space, config.max_particles),
          particle_potential_(space, config.max_particles),
          particle_acceleration_(space, 3 * config.max_particles) {
        for (auto& coordinate : position_) coordinate = {space, config.max_particles};
        if (config.solver.scheme != Scheme::composite) return;
        for (int face = 0; face < 6; ++face) {
            const std::size_t size =
                std::size_t(frame.domain.given_cells(detail::first_tangent(face / 2))) *
                frame.domain.given_cells(detail::second_tangent(face / 2));
            if (frame.faces[face] == GravityFace::dirichlet) given_faces_[face] = {space, size};
            if (frame.faces[face] == GravityFace::open) open_faces_[face] = {space, size};
        }
    }

    void fit(const detail::BoxCover& cover) {
        copy_of(Field::density).resize(space_, cover, {});
        copy_of(Field::potential).resize(space_, cover, {});
        copy_of(Field::acceleration).resize(space_, cover, {.components = 3});
        iterations_.resize(space_, cover.boxes());
        status_.resize(space_, cover.boxes());
    }

    // The same fields, as the kernels see them. It allocates what few solves have.
    Fields on_device(const Job& job) {
        for (const Field field : detail::all_fields)
            if (job.has(field)) copy_of(field).resize(space_, job.cover, job.shape(field));
        Fields fields = job.fields;
        const auto replace_if_given = [](auto*& array, auto* copy) {
            if (array != nullptr) array = copy;
        };
        const auto replace_patches = [&](auto*& array, Field field) {
            const BoxView<Real> first = copy_of(field).view(job.cover, 0);
            replace_if_given(array, first.first);
            return first.strides;
        };
        if (fields.boxes != nullptr) {
            fields.boxes = views_of_copies(job);
        } else if (job.cover.has_only_patches()) {
            fields.density_strides = replace_patches(fields.density, Field::density);
            fields.potential_strides = replace_patches(fields.potential, Field::potential);
            fields.acceleration_strides = replace_patches(fields.acceleration, Field::acceleration);
            replace_patches(fields.earlier_potential, Field::earlier_potential);
        }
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

    // After on_device().
    void reserve_staging(const Job& job) {
        for (const Field field : detail::all_fields)
            if (job.has(field) && job.cover.boxes() > 0) copy_of(field).reserve_staging(job, field);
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

    void upload(const Job& job, int level, cudaStream_t stream) {
        for (const Field field : detail::all_fields)
            if (job.has(field) && job.read(field).has(level) && job.boxes_of({level, level}) > 0)
                copy_of(field).upload(job, field, level, stream);
    }

    void download(const Job& job, int level, cudaStream_t stream) {
        for (const Field field : detail::all_fields)
            if (job.has(field) && job.written(field).has(level) && job.boxes_of({level, level}) > 0)
                copy_of(field).download(job, field, level, stream);
    }

    // The output that is not taken level by level.
    void download_shared(const Job& job, cudaStream_t stream) const {
        const Fields& fields = job.fields;
        const std::size_t first = job.cover.first_box[job.box_levels.first];
        const std::size_t end = first + job.boxes_of(job.box_levels);
        if (fields.iterations != nullptr)
            copy_async(fields.iterations + first, iterations_.data() + first, end - first, stream);
        if (fields.status != nullptr)
            copy_async(fields.status + first, status_.data() + first, end - first, stream);
        for (int face = 0; job.levels.first == 0 && face < 6; ++face)
            copy_async(fields.open_face_potential[face], open_faces_[face].data(),
                       open_faces_[face].size(), stream);
        const std::size_t particles = fields.particles.count;
        copy_async(fields.particle_potential, particle_potential_.data(), particles, stream);
        copy_async(fields.particle_acceleration, particle_acceleration_.data(), 3 * particles,
                   stream);
    }

private:
    FieldCopy<Real>& copy_of(Field field) { return copies_[int(field)]; }

    const BoxFields<Real>* views_of_copies(const Job& job) {
        views_.assign(job.cover.boxes(), {});
        for (const Field field : detail::all_fields)
            for (std::size_t box = 0; job.has(field) && box < views_.size(); ++box)
                detail::with_view(views_[box], field, [&](auto& view) {
                    const BoxView<Real> copy = copy_of(field).view(job.cover, box);
                    view = {copy.first, copy.strides};
                });
        return views_.data();
    }

    detail::MemorySpace& space_;
    std::array<FieldCopy<Real>, detail::all_fields.size()> copies_;
    std::vector<BoxFields<Real>> views_;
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
