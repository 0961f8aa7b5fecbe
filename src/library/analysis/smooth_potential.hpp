// The potential of one mesh at any point: a spline in its domain, its images beyond periodic and
// mirror faces, and the field of a point, a line or a plane beyond open ones.
#pragma once

#include "poisson_gravity/analysis.hpp"
#include "src/library/analysis/host_mesh.hpp"
#include "src/library/analysis/spline.hpp"

namespace poisson_gravity::detail {

// With its image, a domain has it on a mirror.
Vector3 centre_of(const HostMesh& mesh);

class SmoothPotential {
public:
    using Point = Spline::Point;

    // From far beyond open faces, all mass seems to lie at `centre`.
    template <class Real>
    SmoothPotential(const HostMesh& mesh, const std::vector<BoxFields<Real>>& boxes,
                    const Vector3& centre);

    // Moves a position to its image. Returns -1 for each axis along which that turns it over.
    Vector3 fold(Vector3& position) const;

    // The way from the centre to a folded position, along the axes that have an open face.
    struct Ray {
        Vector3 offset{};
        double stretch = 1;  // over the way to the face that it crosses; 1 if there is none
        int axis = 0;        // of that face
        Vector3 on_face{};
    };
    Ray ray_to(const Vector3& position) const;

    bool is_beyond_a_wall(const Vector3& folded) const;
    bool is_open(int axis) const { return detail::is_open(faces_, axis); }
    int open_axes() const { return int(is_open(0)) + int(is_open(1)) + int(is_open(2)); }

    // At a folded position. The first continues the outermost cells' polynomials.
    Point near(const Vector3& position) const;
    Point anywhere(const Vector3& position) const;

    std::size_t blocks() const { return spline_.blocks(); }
    std::size_t block_at(const Vector3& position) const {
        return spline_.block_at(in_root_cells(position));
    }

private:
    Vector3 in_root_cells(const Vector3& position) const;
    GravityFace face(int axis, int side) const;
    double length(int axis) const { return domain_.cells[axis] * domain_.widths[axis]; }

    Domain domain_;
    GravityFaces faces_;
    Vector3 centre_;
    Spline spline_;
};

}  // namespace poisson_gravity::detail
