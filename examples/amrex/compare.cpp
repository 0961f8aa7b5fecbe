// Times AmrexPoisson beside MLMG on the same MultiFabs, with walls, a guess of 0 and the gradients.
//
//     compare root=256 levels=4 box=128 clustered=0
//
// Without `clustered`, each level is a cube as large as the root, which suits MLMG best.
#include <AMReX_ParmParse.H>

#include <cstdio>

#include "problem.hpp"

namespace {

using namespace balls;

void nest_cubes(Mesh& mesh) {
    const Shape& shape = mesh.shape;
    for (int level = 1; level < shape.levels; ++level) {
        const amrex::IntVect first = (shape.root * (1 << level) - shape.root) / 2;
        amrex::BoxArray grids(amrex::Box(first, first + shape.root - 1));
        grids.maxSize(shape.largest_box);
        mesh.SetBoxArray(level, grids);
        mesh.SetDistributionMap(level, amrex::DistributionMapping(grids));
    }
    mesh.SetFinestLevel(shape.levels - 1);
}

// The least of several, each from the same guess and wall values.
template <class Solve>
double milliseconds(Solution& solution, const Vector<MultiFab>& start, int repeat,
                    const Solve& solve) {
    double least = INFINITY;
    for (int run = 0; run < repeat; ++run) {
        for (int level = 0; level < start.size(); ++level)
            MultiFab::Copy(solution.phi[level], start[level], 0, 0, 1, 1);
        amrex::Gpu::streamSynchronize();
        amrex::ParallelDescriptor::Barrier();
        const double began = amrex::second();
        solve();
        amrex::Gpu::streamSynchronize();
        amrex::ParallelDescriptor::Barrier();
        least = std::min(least, amrex::second() - began);
    }
    return 1e3 * least;
}

Vector<MultiFab> copy_of(const Vector<MultiFab>& levels) {
    Vector<MultiFab> copies;
    for (const MultiFab& level : levels)
        MultiFab::Copy(copies.emplace_back(level.boxArray(), level.DistributionMap(), 1, 1), level,
                       0, 0, 1, 1);
    return copies;
}

bool compare() {
    int root = 32, clustered = 1, repeat = 3;
    Shape shape;
    const amrex::ParmParse inputs;
    inputs.query("root", root);
    inputs.query("levels", shape.levels);
    inputs.query("box", shape.largest_box);
    inputs.query("clustered", clustered);
    inputs.query("repeat", repeat);
    shape.root = amrex::IntVect(root);
    Shape tagged = shape;
    if (clustered == 0) tagged.balls.clear();
    Mesh mesh(tagged);
    mesh.shape = shape;
    if (clustered == 0) nest_cubes(mesh);

    Solution solution(mesh);
    const Vector<MultiFab> start = copy_of(solution.phi);
    const double mlmg =
        milliseconds(solution, start, repeat, [&] { solution.solve_by_mlmg(1e-10); });
    const Vector<MultiFab> expected = copy_of(solution.phi);
    std::optional<poisson_gravity::AmrexPoisson> solver;
    const double first = milliseconds(solution, start, repeat, [&] {
        solution.solve(solver.emplace(mesh.Geom(), shape.low, shape.high));
    });
    const double again = milliseconds(solution, start, repeat, [&] { solution.solve(*solver); });

    long cells = 0, boxes = 0;
    double largest = 0;
    for (int level = 0; level < start.size(); ++level) {
        cells += mesh.boxArray(level).numPts();
        boxes += mesh.boxArray(level).size();
        largest = std::max(difference(solution.phi[level], expected[level]), largest);
    }
    if (amrex::ParallelDescriptor::IOProcessor())
        std::printf(
            R"({"amrex": "%s", "clustered": %d, "root": %d, "levels": %d, "boxes": %ld, )"
            R"("cells": %ld, "mlmg_ms": %.4g, "with_new_plan_ms": %.4g, "with_kept_plan_ms": %.4g, )"
            R"("cycles": %d, "difference": %.2g})"
            "\n",
            amrex::Version().c_str(), clustered, root, int(start.size()), boxes, cells, mlmg, first,
            again, solver->convergence().cycles, largest);
    return largest < 1e-8;
}

}  // namespace

int main(int count, char** arguments) {
    amrex::Initialize(count, arguments);
    const bool agrees = compare();
    amrex::Finalize();
    return agrees ? 0 : 1;
}
