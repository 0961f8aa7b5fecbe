#include <cmath>
#include <numeric>
#include <optional>

#include "CPU_Solver/team/team.hpp"
#include "poisson_gravity/analysis.hpp"
#include "src/library/analysis/smooth_potential.hpp"
#include "src/library/analysis/surrounded_potential.hpp"

namespace poisson_gravity {
namespace detail {
namespace {

// The density and the potential of each box, however the fields give them.
template <class Real>
std::vector<BoxFields<Real>> solved_boxes(const Hierarchy& hierarchy,
                                          const HierarchyFields<Real>& fields) {
    const std::size_t levels = hierarchy.levels.size() + hierarchy.boxes.size();
    require(fields.levels.first == 0 && fields.levels.last + 1 >= levels,
            "the fields are of a range of levels; allowed: a solve of all");
    require(fields.boxes != nullptr || hierarchy.boxes.empty(),
            "a mesh of boxes needs fields.boxes");
    const auto of_patch = [&](auto* first, const Strides& given, std::size_t patch) {
        const Strides strides = or_packed(given, hierarchy.patch_size);
        using Value = std::remove_pointer_t<decltype(first)>;
        return BoxView<Value>{first ? first + std::ptrdiff_t(patch) * strides.patch : first,
                              strides};
    };
    std::vector<BoxFields<Real>> boxes;
    for (std::size_t box = 0; box < hierarchy.patches(); ++box) {
        if (fields.boxes != nullptr)
            boxes.push_back({fields.boxes[box].density, fields.boxes[box].potential});
        else
            boxes.push_back({of_patch(fields.density, fields.density_strides, box),
                             of_patch(fields.potential, fields.potential_strides, box)});
    }
    require_views("potential", boxes.data(), boxes.size(),
                  [&](std::size_t box) { return boxes[box].potential; });
    return boxes;
}

}  // namespace
}  // namespace detail

using detail::SmoothPotential;
using detail::Vector3;

class Sampler::Impl {
public:
    template <class Real>
    Impl(const detail::HostMesh& mesh, const std::vector<BoxFields<Real>>& boxes,
         const Vector3& centre, bool is_surrounded)
        : potential_(mesh, boxes, centre), is_surrounded_(is_surrounded), threads_(mesh.threads) {}

    void sample(std::size_t points, const double* positions, const Samples& samples) const {
        for (std::size_t point = 0; point < points; ++point)
            require_reached(position_of(positions, point), point);
        constexpr std::size_t least_for_a_thread = 2048, most_at_once = 1 << 22;
        const auto threads = int(std::clamp<std::size_t>(points / least_for_a_thread, 1, threads_));
        cpu::with_team(threads, [&] {
            for (std::size_t first = 0; first < points; first += most_at_once) {
                const std::size_t count = std::min(points - first, most_at_once);
                const std::vector<std::uint32_t> order =
                    by_block(positions + 3 * first, count, threads);
#pragma omp parallel for num_threads(threads) if (threads > 1)
                for (std::size_t at = 0; at < count; ++at) {
                    const std::size_t point = first + (order.empty() ? at : order[at]);
                    write(position_of(positions, point), point, samples);
                }
            }
        });
    }

private:
    using Point = SmoothPotential::Point;

    static Vector3 position_of(const double* positions, std::size_t point) {
        return {positions[3 * point], positions[3 * point + 1], positions[3 * point + 2]};
    }

    // A scattered point waits for memory three times as long as it computes. Too few to share a
    // block get no order.
    std::vector<std::uint32_t> by_block(const double* positions, std::size_t points,
                                        int threads) const {
        if (points < 4 * potential_.blocks()) return {};
        std::vector<std::uint32_t> blocks(points), order(points), next(potential_.blocks() + 1);
#pragma omp parallel for num_threads(threads) if (threads > 1)
        for (std::size_t point = 0; point < points; ++point)
            blocks[point] = std::uint32_t(potential_.block_at(position_of(positions, point)));
        for (const std::uint32_t block : blocks) ++next[block + 1];
        std::partial_sum(next.begin(), next.end(), next.begin());
        for (std::uint32_t point = 0; point < points; ++point) order[next[blocks[point]]++] = point;
        return order;
    }

    void require_reached(Vector3 position, std::size_t point) const {
        using detail::require;
        require(std::isfinite(position[0] + position[1] + position[2]), "point ", point,
                " is not finite");
        if (is_surrounded_) return;
        potential_.fold(position);
        require(!potential_.is_beyond_a_wall(position), "point ", point,
                " lies beyond a dirichlet face");
        require(potential_.open_axes() == 0 || potential_.ray_to(position).stretch == 1, "point ",
                point, " lies beyond an open face, and the sampler was made without that space");
    }

    Point at(Vector3 position) const {
        const Vector3 signs = potential_.fold(position);
        Point point = is_surrounded_ ? potential_.anywhere(position) : potential_.near(position);
        for (int axis = 0; axis < 3; ++axis) point.gradient[axis] *= signs[axis];
        return point;
    }

    void write(const Vector3& position, std::size_t number, const Samples& samples) const {
        const Point point = at(position);
        if (samples.potential != nullptr) samples.potential[number] = point.value;
        for (int axis = 0; axis < 3 && samples.acceleration != nullptr; ++axis)
            samples.acceleration[3 * number + axis] = -point.gradient[axis];
        if (samples.tides != nullptr)
            write_tides(position, point.cell, samples.tides + tidal_components * number);
    }

    // By differences across one cell.
    void write_tides(const Vector3& position, const Vector3& cell, double* tides) const {
        std::array<Vector3, 3> slopes{};
        for (int axis = 0; axis < 3; ++axis) {
            for (const int side : {-1, 1}) {
                Vector3 beside = position;
                beside[axis] += side * cell[axis] / 2;
                const Vector3 gradient = at(beside).gradient;
                for (int other = 0; other < 3; ++other)
                    slopes[axis][other] += side * gradient[other] / cell[axis];
            }
        }
        for (int i = 0; i < 3; ++i)
            for (int j = i; j < 3; ++j) *tides++ = -(slopes[i][j] + slopes[j][i]) / 2;
    }

    SmoothPotential potential_;
    bool is_surrounded_;
    int threads_;
};

template <class Real>
Sampler::Sampler(const Hierarchy& hierarchy, const HierarchyConfig& config,
                 const HierarchyFields<Real>& solved, bool beyond_open_faces) {
    const detail::HostMesh mesh(hierarchy, config);
    const std::vector<BoxFields<Real>> boxes = detail::solved_boxes(hierarchy, solved);
    std::optional<detail::SurroundedPotential<Real>> wide;
    if (beyond_open_faces && std::ranges::count(mesh.faces, GravityFace::open) > 0)
        wide.emplace(hierarchy, mesh, config, solved, boxes);
    cpu::with_team(mesh.threads, [&] {
        impl_ = std::make_shared<Impl>(wide ? wide->mesh() : mesh, wide ? wide->boxes() : boxes,
                                       detail::centre_of(mesh), wide.has_value());
    });
}

template Sampler::Sampler(const Hierarchy&, const HierarchyConfig&, const HierarchyFields<float>&,
                          bool);
template Sampler::Sampler(const Hierarchy&, const HierarchyConfig&, const HierarchyFields<double>&,
                          bool);

void Sampler::sample(std::size_t points, const double* positions, const Samples& samples) const {
    detail::require(impl_ != nullptr, "the sampler has been moved from");
    detail::require(positions != nullptr || points == 0, "positions is null");
    impl_->sample(points, positions, samples);
}

}  // namespace poisson_gravity
