// Reads GAMER's HDF5 snapshots, and writes copies with a new potential. See docs/snapshots.md.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>

#include "files/attributes.hpp"
#include "files/shared_rows.hpp"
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
    std::optional<Discretisation> potential_discretisation() const;  // if it is recorded

    // Adds to the settings' problem all patches, which are not validated, and those of these
    // particles that have mass.
    void complete(HierarchyProblem& problem, PatchRange particles) const;

    template <class Real>
    void read_density(const BoxOrder& order, const Share& share, Real* own) const {
        read_own_boxes(file_.dataset(density_path), order, share, own);
    }
    template <class Real>
    void read_potential(const BoxOrder& order, const Share& share, Real* own) const {
        read_own_boxes(file_.dataset(potential_path), order, share, own);
    }

    // A copy with a new potential, which the caller writes into `potential` before finish_copy().
    // It records how that was solved, and lists it among GAMER's fields. All else stays as it is.
    struct Copy {
        hdf5::File file;
        hdf5::Dataset potential;
    };
    Copy begin_copy(OutputFile& output) const;
    void finish_copy(Copy copy, OutputFile& output, const HierarchyProblem& solved, Method method,
                     Precision solved_in) const;

private:
    static constexpr const char* density_path = "/GridData/Dens";
    static constexpr const char* potential_path = "/GridData/Pote";

    hdf5::Shape field_shape() const;
    void read_patches(Hierarchy& hierarchy) const;
    void read_particles(HierarchyProblem& problem, PatchRange rows) const;
    void describe_potential(const hdf5::File& copy, const HierarchyProblem& solved,
                            Method method) const;

    std::filesystem::path path_;
    hdf5::File file_;
    SnapshotSettings settings_;
    std::size_t patches_ = 0;
    std::size_t particles_ = 0;
};

}  // namespace poisson_gravity::app
