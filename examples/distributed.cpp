// Solves one hierarchy across the ranks of a communicator, and compares it with the exact potential
// of a wave. Run it with `mpiexec -n 3`, or any other number.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numbers>
#include <vector>

#include <poisson_gravity/mpi.hpp>

namespace pg = poisson_gravity;

constexpr double k = 2 * std::numbers::pi;  // the box is periodic, and 1 wide

// 4 x 4 x 4 root patches, and as many finer ones around the centre.
pg::Hierarchy whole_hierarchy() {
    pg::Hierarchy whole;
    whole.root_cells = {32, 32, 32};
    whole.root_cell_size = 1.0 / 32;
    whole.gravity_faces = pg::all_faces(pg::GravityFace::periodic);
    for (const int first : {0, 16}) {
        std::vector<pg::Corner>& level = whole.levels.emplace_back();
        for (int patch = 0; patch < 64; ++patch)
            level.push_back(
                {first + patch % 4 * 8, first + patch / 4 % 4 * 8, first + patch / 16 * 8});
    }
    return whole;
}

// Any assignment serves, so a simulation passes the patches that it already has.
pg::Hierarchy share_of(const pg::Hierarchy& whole, int rank, int ranks) {
    const std::vector<std::vector<int>> owners = pg::balance_patches(whole, ranks);
    pg::Hierarchy own = whole;
    for (std::size_t level = 0; level < owners.size(); ++level) {
        own.levels[level].clear();
        for (std::size_t patch = 0; patch < owners[level].size(); ++patch)
            if (owners[level][patch] == rank)
                own.levels[level].push_back(whole.levels[level][patch]);
    }
    return own;
}

std::vector<double> wave_on(const pg::Hierarchy& own) {
    std::vector<double> density;
    double h = own.root_cell_size;
    for (const std::vector<pg::Corner>& level : own.levels) {
        for (const pg::Corner& corner : level)
            for (int cell = 0; cell < 8 * 8 * 8; ++cell)
                density.push_back(std::sin(k * h * (double(corner[0] + cell % 8) + 0.5)));
        h /= 2;
    }
    return density;
}

bool solves_the_wave(MPI_Comm communicator) try {
    int rank = 0, ranks = 0;
    MPI_Comm_rank(communicator, &rank);
    MPI_Comm_size(communicator, &ranks);
    const pg::Hierarchy own = share_of(whole_hierarchy(), rank, ranks);

    pg::HierarchyConfig config;  // for GPUs, set config.execution.backend and each rank's device
    pg::HierarchyPlan<double> plan = pg::distributed_plan<double>(communicator, own, config);

    const std::vector<double> density = wave_on(own);
    std::vector<double> potential(density.size());
    pg::HierarchyFields<double> fields;
    fields.density = density.data();
    fields.potential = potential.data();
    plan.submit(fields);
    plan.wait();

    const double amplitude = 4 * std::numbers::pi * fields.gravitational_constant / (k * k);
    double error = 0;
    for (std::size_t cell = 0; cell < density.size(); ++cell)
        error = std::max(error, std::abs(potential[cell] / amplitude + density[cell]));
    MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, communicator);
    const pg::Convergence ended = plan.convergence();
    if (rank == 0)
        std::printf("%d ranks took %d cycles; the error is %.4f, and rank 0 sent %zu bytes\n",
                    ranks, ended.cycles, error, plan.communication().solve.bytes);
    // The error is of the order of (k h)^2 / 12, which is 0.3% on the root.
    return error < 0.005;
} catch (const pg::Error& error) {  // every rank gets the same one
    std::fprintf(stderr, "%s\n", error.what());
    return false;
}

int main(int argc, char** argv) {
    int threading = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm communicator = MPI_COMM_NULL;  // the simulation's own; any will do
    MPI_Comm_dup(MPI_COMM_WORLD, &communicator);
    const bool right = solves_the_wave(communicator);
    MPI_Comm_free(&communicator);
    MPI_Finalize();
    return right ? 0 : 1;
}
