// Balls of mass in the unit box, on grids that AMReX clusters round them, and MLMG's solve of it.
#pragma once

#include <AMReX_AmrMesh.H>
#include <AMReX_MLMG.H>
#include <AMReX_MLPoisson.H>

#include <cmath>

#include "poisson_gravity/amrex.hpp"

namespace balls {

using amrex::MultiFab;
using amrex::Real;
using amrex::Vector;
using Point = std::array<double, 3>;
using Faces = poisson_gravity::AmrexPoisson::Faces;

// Its source is (1 - s^2)^3 at s radii from its centre.
struct Ball {
    Point centre;
    double radius;

    double squared_radii(const Point& at) const {
        double sum = 0;
        for (int axis = 0; axis < 3; ++axis) sum += std::pow((at[axis] - centre[axis]) / radius, 2);
        return sum;
    }
    double source(const Point& at) const {
        const double depth = std::max(1 - squared_radii(at), 0.);
        return depth * depth * depth;
    }

    // These two hold in empty space.
    double potential(const Point& at) const {
        const double q = squared_radii(at);
        const double inside = q * (1. / 6 - q * (3. / 20 - q * (1. / 14 - q / 72))) - 1. / 8;
        return radius * radius * (q < 1 ? inside : -16. / 315 / std::sqrt(q));
    }
    double gradient(const Point& at, int axis) const {
        const double q = squared_radii(at);
        const double inside = 1. / 3 - q * (3. / 5 - q * (3. / 7 - q / 9));
        return (at[axis] - centre[axis]) * (q < 1 ? inside : 16. / 315 / std::pow(q, 1.5));
    }
};

struct Shape {
    amrex::IntVect root{32};
    int levels = 3;
    int ratio = 2;
    int blocking_factor = 8;
    int largest_box = 16;
    Faces low{amrex::LinOpBCType::Dirichlet, amrex::LinOpBCType::Dirichlet,
              amrex::LinOpBCType::Dirichlet};
    Faces high = low;
    std::vector<Ball> balls{{{0.42, 0.55, 0.47}, 0.21}, {{0.66, 0.36, 0.58}, 0.13}};
};

// Sets all cells or faces, ghosts too, to value(position). Those beyond a wall lie on it.
template <class Value>
void fill(MultiFab& data, const amrex::Geometry& geometry, const Value& value) {
    MultiFab on_host(data.boxArray(), data.DistributionMap(), 1, data.nGrowVect(),
                     amrex::MFInfo().SetArena(amrex::The_Pinned_Arena()));
    for (const int box : on_host.IndexArray()) {
        const auto values = on_host.array(box);
        amrex::LoopOnCpu(on_host[box].box(), [&](int i, int j, int k) {
            Point at{double(i), double(j), double(k)};
            for (int axis = 0; axis < 3; ++axis) {
                const double cells = at[axis] + (data.is_nodal(axis) ? 0 : 0.5);
                at[axis] = std::clamp(cells * geometry.CellSize(axis), 0., 1.);
            }
            values(i, j, k) = Real(value(at));
        });
    }
    MultiFab::Copy(data, on_host, 0, 0, 1, data.nGrowVect());
    amrex::Gpu::streamSynchronize();
}

// Each level covers a smaller part of each ball.
class Mesh : public amrex::AmrMesh {
public:
    explicit Mesh(const Shape& shape) : AmrMesh(root_of(shape), info_of(shape)), shape(shape) {
        MakeNewGrids();
    }

    void ErrorEst(int level, amrex::TagBoxArray& tags, Real, int) override {
        MultiFab radii(tags.boxArray(), tags.DistributionMap(), 1, 0);
        fill(radii, Geom(level), [&](const Point& at) {
            double least = 1;
            for (const Ball& ball : shape.balls) least = std::min(least, ball.squared_radii(at));
            return least;
        });
        const auto marks = tags.arrays();
        const auto squares = radii.const_arrays();
        const Real limit = Real(0.8 * std::pow(0.4, level));
        amrex::ParallelFor(radii, [=] AMREX_GPU_DEVICE(int box, int i, int j, int k) noexcept {
            if (squares[box](i, j, k) < limit) marks[box](i, j, k) = amrex::TagBox::SET;
        });
        amrex::Gpu::streamSynchronize();
    }

    // Of what one(ball, position) gives.
    template <class One>
    auto sum(const One& one) const {
        return [this, one](const Point& at) {
            double total = 0;
            for (const Ball& ball : shape.balls) total += one(ball, at);
            return total;
        };
    }

    Shape shape;

private:
    static amrex::Geometry root_of(const Shape& shape) {
        const auto wraps = [&](int axis) {
            return int(shape.low[axis] == amrex::LinOpBCType::Periodic);
        };
        return {amrex::Box(amrex::IntVect(0), shape.root - 1),
                amrex::RealBox({0, 0, 0}, {1, 1, 1}),
                0,
                {wraps(0), wraps(1), wraps(2)}};
    }

    static amrex::AmrInfo info_of(const Shape& shape) {
        amrex::AmrInfo info;
        info.max_level = shape.levels - 1;
        info.ref_ratio.assign(shape.levels, amrex::IntVect(shape.ratio));
        info.blocking_factor.assign(shape.levels, amrex::IntVect(shape.blocking_factor));
        info.max_grid_size.assign(shape.levels, amrex::IntVect(shape.largest_box));
        info.n_error_buf.assign(shape.levels, amrex::IntVect(1));
        return info;
    }
};

// The MultiFabs of a solve of some levels. The guess is 0, and walls have the balls' potential.
struct Solution {
    explicit Solution(const Mesh& mesh) : Solution(mesh, 0, mesh.finestLevel()) {}

    Solution(const Mesh& mesh, int first, int last) : mesh(mesh), first(first) {
        for (int level = first; level <= last; ++level) {
            const amrex::BoxArray& grids = mesh.boxArray(level);
            const amrex::DistributionMapping& owners = mesh.DistributionMap(level);
            fill(rhs.emplace_back(grids, owners, 1, 0), mesh.Geom(level),
                 mesh.sum(std::mem_fn(&Ball::source)));
            fill(phi.emplace_back(grids, owners, 1, 1), mesh.Geom(level),
                 mesh.sum(std::mem_fn(&Ball::potential)));
            phi.back().setVal(0, 0, 1, 0);
            gradient.emplace_back();
            for (int axis = 0; axis < 3; ++axis)
                gradient.back()[axis].define(
                    amrex::convert(grids, amrex::IntVect::TheDimensionVector(axis)), owners, 1, 0);
        }
    }

    Real solve(poisson_gravity::AmrexPoisson& solver, poisson_gravity::AmrexSolve how = {}) {
        how.first_level = first;
        how.gradient = amrex::GetVecOfArrOfPtrs(gradient);
        solver.setGrids(mesh.boxArray(), mesh.DistributionMap());
        return solver.solve(amrex::GetVecOfPtrs(phi), amrex::GetVecOfConstPtrs(rhs), how);
    }

    void solve_by_mlmg(Real relative, const MultiFab* coarse = nullptr) {
        const auto part = [&](const auto& all) {
            return std::decay_t<decltype(all)>(all.begin() + first,
                                               all.begin() + first + phi.size());
        };
        amrex::MLPoisson laplacian(part(mesh.Geom()), part(mesh.boxArray()),
                                   part(mesh.DistributionMap()));
        laplacian.setDomainBC(mesh.shape.low, mesh.shape.high);
        if (laplacian.needsCoarseDataForBC()) laplacian.setCoarseFineBC(coarse, mesh.shape.ratio);
        for (int at = 0; at < phi.size(); ++at) laplacian.setLevelBC(at, &phi[at]);
        amrex::MLMG mlmg(laplacian);
        mlmg.setVerbose(0);
        mlmg.setAlwaysUseBNorm(1);
        mlmg.solve(amrex::GetVecOfPtrs(phi), amrex::GetVecOfConstPtrs(rhs), relative, 0);
        mlmg.getGradSolution(amrex::GetVecOfArrOfPtrs(gradient));
    }

    const Mesh& mesh;
    int first;
    Vector<MultiFab> rhs, phi;
    Vector<amrex::Array<MultiFab, 3>> gradient;
};

// Over the largest of `expected`. It is not finite if a value is not.
inline double difference(const MultiFab& found, const MultiFab& expected) {
    MultiFab excess(found.boxArray(), found.DistributionMap(), 1, 0);
    MultiFab::LinComb(excess, 1, found, 0, -1, expected, 0, 0, 1, 0);
    return excess.contains_nan() ? NAN : excess.norminf(0) / expected.norminf(0);
}

}  // namespace balls
