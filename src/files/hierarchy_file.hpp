// Reads hierarchy files and hierarchies' dumps; docs/file-formats.md describes them.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

#include "files/attributes.hpp"
#include "files/file_mesh.hpp"
#include "files/shared_rows.hpp"
#include "problems/batch_data.hpp"
#include "problems/hierarchy_problem.hpp"

namespace poisson_gravity::app {

class HierarchyFile {
public:
    // Checks the attributes and the shapes, and reads no large array.
    explicit HierarchyFile(const std::filesystem::path& path);

    // The problem without its boxes, particles and face potentials.
    const HierarchyProblem& settings() const { return settings_; }
    bool has_faces() const { return has_faces_; }
    bool has_discretisation() const { return file_.text_attribute("discretisation").has_value(); }
    const MeshSize& mesh_size() const { return mesh_size_; }
    std::size_t particles() const { return particles_; }
    Precision precision() const { return precision_of_type(file_.dataset(density_path)); }
    bool has_potential() const { return file_.has(potential_path); }
    Precision potential_precision() const {
        return precision_of_potential(file_.dataset(potential_path));
    }
    Method potential_method() const;
    bool potential_is_stale() const;
    bool has_face_potential(int face) const;
    std::vector<std::string> unread_items() const { return unread_mesh_items(file_, version_); }

    // Adds to the settings, whose faces may have changed: all boxes, which are not validated, these
    // rows of the particles, and the face potentials.
    BoxOrder complete(HierarchyProblem& problem, PatchRange particles) const;

    template <class Real>
    void read_density(const BoxOrder& order, const Share& share, Real* own) const {
        read_own_boxes(file_.dataset(density_path), order, share, own);
    }
    template <class Real>
    void read_potential(const BoxOrder& order, const Share& share, Real* own) const {
        read_own_boxes(file_.dataset(potential_path), order, share, own);
    }

    static constexpr const char* potential_path = "/expected/potential";

private:
    hdf5::File file_;
    int version_;
    HierarchyProblem settings_;
    bool has_faces_ = false;
    MeshSize mesh_size_;
    std::size_t particles_ = 0;
};

// Writes all that HierarchyFile reads, but for the density and the expected potential. Every rank
// calls it, and only the first has the file.
void write_problem(const std::optional<hdf5::File>& file, const HierarchyProblem& problem,
                   const BoxOrder& order, const Share& share);

}  // namespace poisson_gravity::app
