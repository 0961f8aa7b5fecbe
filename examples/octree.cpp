// Solves an octree as Athena++ holds it: leaves alone, each with its own arrays and ghost cells.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>

#include <poisson_gravity/poisson_gravity.hpp>

namespace pg = poisson_gravity;
constexpr int nx = 16, ghost = 2, n = nx + 2 * ghost, cells = n * n * n;
constexpr int own = ghost * (1 + n + n * n);  // a block's first own cell
constexpr pg::Strides strides = pg::block_strides(n, 1);

struct MeshBlock {
    int level, lx, ly, lz;  // the logical location; 4^3 blocks of level 0 would fill [-4, 4]^3
    std::vector<double> rho = std::vector(cells, 0.0), phi = rho, g = std::vector(3 * cells, 0.0);
    double x(int l, int i) const { return 2 * (l * nx + i - ghost + 0.5) / (nx << level) - 4; }
    double r(int c) const { return std::hypot(x(lx, c % n), x(ly, c / n % n), x(lz, c / n / n)); }
};

void add_leaves(std::vector<MeshBlock>& leaves, int level, int lx, int ly, int lz) {
    const auto central = [&](int l) { return level < 2 && (l + 1) / 2 == 1 << level; };
    if (!central(lx) || !central(ly) || !central(lz)) return leaves.push_back({level, lx, ly, lz});
    for (int c = 0; c < 8; ++c)
        add_leaves(leaves, level + 1, 2 * lx + c % 2, 2 * ly + c / 2 % 2, 2 * lz + c / 4);
}

int main() {
    std::vector<MeshBlock> leaves;
    for (int b = 0; b < 64; ++b) add_leaves(leaves, 0, b % 4, b / 4 % 4, b / 16);
    std::ranges::sort(leaves, {}, &MeshBlock::level);  // the views go level by level

    pg::Hierarchy mesh;
    mesh.root_cells.fill(4 * nx);
    mesh.root_cell_size = 2.0 / nx;
    mesh.gravity_faces = pg::all_faces(pg::GravityFace::open);
    mesh.boxes.resize(leaves.back().level + 1);
    std::vector<pg::BoxFields<double>> views;
    for (MeshBlock& b : leaves) {
        for (int c = 0; c < cells; ++c) b.rho[c] = std::exp(-b.r(c) * b.r(c));
        const int i = b.lx * nx, j = b.ly * nx, k = b.lz * nx;
        mesh.boxes[b.level].push_back({{i, j, k}, {i + nx, j + nx, k + nx}});
        views.push_back({{&b.rho[own], strides}, {&b.phi[own], strides}, {&b.g[own], strides}});
    }
    pg::HierarchyPlan<double> plan(mesh, {});
    pg::HierarchyFields<double> fields;
    fields.boxes = views.data();
    plan.submit(fields);
    plan.wait();  // throws if the solve has failed

    const auto wrong = std::ranges::count_if(leaves, [](const MeshBlock& b) {
        const double r = b.r(own), pi = std::acos(-1.0);
        const double pull = pi * (std::sqrt(pi) * std::erf(r) - 2 * r * b.rho[own]) / (r * r);
        // The error is of the order of the root's h^2, which is 1.6%.
        return !(std::abs(b.g[own] / pull + b.x(b.lx, ghost) / r) < 0.01);
    });
    std::printf("the pull differs from G M(r) / r^2 in %td of %zu blocks\n", wrong, leaves.size());
    return wrong == 0 ? 0 : 1;
}
