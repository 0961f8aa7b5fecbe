// The command line, parsed and checked. What is empty was not given: a file or the device decides.
#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "poisson_gravity/options.hpp"
#include "problems/batch_data.hpp"
#include "problems/hierarchy_problem.hpp"

namespace poisson_gravity::app {

enum class BackendChoice { cpu, gpu, both };

// Throws Error (invalid_argument), for flags that cannot be followed.
[[noreturn]] void refuse(const std::string& message);

struct Options {
    // What to solve.
    std::optional<std::filesystem::path> input;
    std::optional<Problem> problem;  // never together with input
    std::optional<std::size_t> patch_groups;
    std::optional<Precision> precision;
    std::optional<int> patch_size;
    std::optional<int> pot_ghost;
    std::optional<int> gra_ghost;
    std::optional<Interpolation> interpolation;
    std::optional<Gradient> gradient;
    std::optional<int> root_size;  // only with nested; whole patches
    std::optional<int> levels;     // only with nested
    int particles = 0;             // in each leaf
    std::optional<GravityFaces> faces;

    // How.
    std::vector<Scheme> schemes{Scheme::sor, Scheme::mg, Scheme::direct};
    bool schemes_given = false;
    Kernel kernel = Kernel::automatic;
    SorOptions sor;
    std::optional<double> tolerance;  // of mg and of composite
    std::optional<int> max_cycles;    // of mg and of composite
    std::optional<Discretisation> discretisation;
    std::optional<int> pre_smoothing;
    std::optional<int> post_smoothing;

    // Where.
    std::optional<BackendChoice> backend;
    std::optional<int> device;
    std::optional<int> streams;
    std::optional<int> threads;
    std::optional<std::size_t> chunk_patches;
    std::optional<std::size_t> gpu_memory_bytes;
    std::optional<bool> cuda_aware;

    // Which tests.
    bool performance_test = true;
    bool concurrency_test = false;
    std::optional<int> repeat;

    // What to write.
    bool note = false;
    bool radial_tables = false;
    std::optional<std::filesystem::path> dump;
    std::optional<std::filesystem::path> json;
    std::optional<std::filesystem::path> snapshot_copy;  // only with input

    bool help = false;
    bool version = false;
    bool list_devices = false;
    std::string command;  // quoted as for a shell, on one line

    bool stops_at_mesh() const { return tolerance >= mesh_tolerance; }

    // The caller adds the interpolation and the gradient, whose defaults depend on the problem.
    SolverOptions solver(Scheme scheme) const {
        if (scheme == Scheme::mg && tolerance == mesh_tolerance)
            refuse("-e mesh: serves only --scheme composite; mg needs a number");
        return {.scheme = scheme,
                .kernel = scheme == Scheme::sor ? kernel : Kernel::automatic,
                .sor = sor,
                .multigrid = {.max_cycles = max_cycles,
                              .pre_smoothing = pre_smoothing,
                              .post_smoothing = post_smoothing,
                              .tolerance = tolerance},
                .composite = {tolerance, max_cycles}};
    }

    std::size_t count_schemes(Method method) const {
        return std::count_if(schemes.begin(), schemes.end(),
                             [method](Scheme scheme) { return method_of(scheme) == method; });
    }
    bool runs(Method method) const { return count_schemes(method) > 0; }

    // Refuses a --patch-size that is not the input's.
    void require_patch_size(int of_input) const;

    Execution execution(Backend side) const {
        return {.backend = side,
                .threads = threads,
                .device = device.value_or(0),
                .streams = streams,
                .chunk_patches = chunk_patches,
                .device_memory_limit = gpu_memory_bytes};
    }
};

// Throws Error (invalid_argument) with the flag, the cause and what is allowed.
// `arguments` leaves out the program's name.
Options parse_options(const std::vector<std::string>& arguments);

std::string help_text();

}  // namespace poisson_gravity::app
