// A hierarchy as a map from cells to the places of their values in the caller's arrays.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "poisson_gravity/hierarchy.hpp"

namespace poisson_gravity::test {

using Point = std::array<double, 3>;

struct MeshCell {
    int level;
    Corner at;

    MeshCell moved(int axis, int steps) const {
        MeshCell next = *this;
        next.at[axis] += steps;
        return next;
    }
    MeshCell parent() const { return {level - 1, {at[0] >> 1, at[1] >> 1, at[2] >> 1}}; }
    MeshCell child(int octant) const {
        return {level + 1,
                {2 * at[0] + octant % 2, 2 * at[1] + octant / 2 % 2, 2 * at[2] + octant / 4}};
    }
};

// The place in the acceleration array of the cell that has this place in the others.
inline std::size_t component_index(std::size_t index, int axis) {
    return (index / 512 * 3 + axis) * 512 + index % 512;
}

class Leaves {
public:
    explicit Leaves(const Hierarchy& hierarchy);

    std::size_t size() const { return covered_.size(); }  // of an array, covered cells included
    const std::vector<std::size_t>& indices() const { return leaves_; }
    bool covered(std::size_t index) const { return covered_[index]; }
    MeshCell cell(std::size_t index) const;
    // Wraps on periodic axes. Empty if the cell's level does not have it.
    std::optional<std::size_t> find(MeshCell cell) const;
    // Brought into the box: wrapped on a periodic axis, and reflected at any other face.
    MeshCell folded(MeshCell cell) const;

    GravityFace face(int axis, int step) const { return faces_[2 * axis + (step > 0)]; }
    std::int64_t cells_along(int axis, int level) const {
        return std::int64_t{root_cells_[axis]} << level;
    }
    bool beyond_box(const MeshCell& cell, int axis) const;  // a non-periodic face of it
    bool floats() const;                                    // no face fixes the potential
    double width(int level) const;
    double volume(std::size_t index) const;  // in root cells
    Point centre(std::size_t index) const;
    double mean(const std::vector<double>& field) const;

private:
    std::array<int, 3> root_cells_;
    double root_cell_size_;
    GravityFaces faces_;
    std::vector<MeshCell> first_cells_;
    std::vector<std::map<Corner, std::size_t>> patch_at_;
    mutable std::array<std::pair<MeshCell, std::optional<std::size_t>>, 64> recent_;  // patches
    std::vector<bool> covered_;
    std::vector<std::size_t> leaves_;
};

}  // namespace poisson_gravity::test
