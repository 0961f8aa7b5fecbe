// Reads GAMER's HDF5 snapshots, and writes copies with a new potential. See docs/snapshots.md.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include "files/attributes.hpp"
#include "files/snapshot_settings.hpp"
#include "problems/batch_data.hpp"

namespace poisson_gravity::app {

class Snapshot {
public:
    // Checks the settings and the shapes, and reads no array.
    explicit Snapshot(const std::filesystem::path& path);

    const SnapshotSettings& settings() const { return settings_; }
    std::size_t patches() const { return patches_; }
    std::size_t particles() const { return particles_; }  // tracers included
    Precision precision() const { return precision_of_type(file_.dataset(density_path)); }
    bool has_potential() const { return file_.has(potential_path); }
    Precision potential_precision() const {
        return precision_of_potential(file_.dataset(potential_path));
    }

    // What the stored potential solves.
    Method potential_method() const;
    std::string potential_faces() const;

    // Adds the patches, not validated, and the particles that have mass to the settings' problem.
    void complete(HierarchyProblem& problem) const;

    template <class Real>
    void read_density(Real* values) const {
        file_.dataset(density_path).read_rows(0, patches_, values);
    }
    template <class Real>
    void read_potential(Real* values) const {
        file_.dataset(potential_path).read_rows(0, patches_, values);
    }

    // The copy records how the potential was solved, and lists it among GAMER's fields. All else
    // stays as it is.
    template <class Real>
    void write_copy(OutputFile& output, const Real* potential, const HierarchyProblem& solved,
                    Method method) const {
        write_copy(output, precision_of<Real>, potential, solved, method);
    }

private:
    static constexpr const char* density_path = "/GridData/Dens";
    static constexpr const char* potential_path = "/GridData/Pote";

    hdf5::Shape field_shape() const;
    void read_patches(Hierarchy& hierarchy) const;
    void read_particles(HierarchyProblem& problem) const;
    void write_copy(OutputFile& output, Precision given, const void* potential,
                    const HierarchyProblem& solved, Method method) const;

    std::filesystem::path path_;
    hdf5::File file_;
    SnapshotSettings settings_;
    std::size_t patches_ = 0;
    std::size_t particles_ = 0;
};

}  // namespace poisson_gravity::app
