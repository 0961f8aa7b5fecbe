// Reads hierarchy files and hierarchies' dumps; docs/file-formats.md describes them.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

#include "files/attributes.hpp"
#include "files/shared_rows.hpp"
#include "problems/batch_data.hpp"
#include "problems/hierarchy_problem.hpp"

namespace poisson_gravity::app {

class HierarchyFile {
public:
    // Checks the attributes and the shapes, and reads no large array.
    explicit HierarchyFile(const std::filesystem::path& path);

    // The problem without its patches, particles and face potentials.
    const HierarchyProblem& settings() const { return settings_; }
    bool has_faces() const { return has_faces_; }
    std::size_t patches() const { return patches_; }
    std::size_t particles() const { return particles_; }
    Precision precision() const { return precision_of_type(file_.dataset(density_path)); }
    bool has_potential() const { return file_.has(potential_path); }
    Precision potential_precision() const {
        return precision_of_potential(file_.dataset(potential_path));
    }
    Method potential_method() const;
    bool potential_is_stale() const;
    bool has_face_potential(int face) const;

    // Adds those three to the settings, whose faces may have changed: all patches, which are not
    // validated, and these rows of the particles.
    PatchOrder complete(HierarchyProblem& problem, PatchRange particles) const;

    template <class Real>
    void read_density(const PatchOrder& order, const Share& share, Real* own) const {
        read_own_patches(file_.dataset(density_path), order, share, own);
    }
    template <class Real>
    void read_potential(const PatchOrder& order, const Share& share, Real* own) const {
        read_own_patches(file_.dataset(potential_path), order, share, own);
    }

    static constexpr const char* density_path = "/hierarchy/density";
    static constexpr const char* potential_path = "/expected/potential";

private:
    hdf5::File file_;
    HierarchyProblem settings_;
    bool has_faces_ = false;
    std::size_t patches_ = 0;
    std::size_t particles_ = 0;
};

// Writes all that HierarchyFile reads, but for the density and the expected potential. Every rank
// calls it, and only the first has the file.
void write_problem(const std::optional<hdf5::File>& file, const HierarchyProblem& problem,
                   const PatchOrder& order, const Communicator& ranks);

}  // namespace poisson_gravity::app
