#include "program/cli/flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <sstream>

#include "files/faces.hpp"
#include "files/names.hpp"
#include "problems/hierarchy_problem.hpp"
#include "program/cli/text.hpp"

namespace poisson_gravity {

template <>
inline constexpr Named<app::BackendChoice> names<app::BackendChoice>[] {
    {app::BackendChoice::cpu, "cpu"}, {app::BackendChoice::gpu, "gpu"}, {
        app::BackendChoice::both, "both"
    }
};

}  // namespace poisson_gravity

namespace poisson_gravity::app {
namespace {

constexpr std::int64_t million = 1'000'000;
constexpr std::int64_t most_groups = million * million;  // memory runs out long before

[[noreturn]] void refuse_value(const Argument& argument, const std::string& allowed) {
    throw Error(ErrorKind::invalid_argument,
                fmt::format("{} {}: must be {}", argument.flag,
                            argument.value.empty() ? "''" : argument.value, allowed));
}

// The whole text as a finite number, or nothing.
template <class Number>
std::optional<Number> to_number(const std::string& text) {
    Number number{};
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data() + text.starts_with('+'), end, number);
    if (error != std::errc() || stop != end || !std::isfinite(number)) return std::nullopt;
    return number;
}

std::int64_t whole(const Argument& argument, std::int64_t lowest, std::int64_t highest,
                   const std::string& alternative = "") {
    const std::optional<std::int64_t> number = to_number<std::int64_t>(argument.value);
    if (!number || *number < lowest || *number > highest)
        refuse_value(argument, fmt::format("a whole number from {} to {}{}", lowest,
                                           format_count(highest), alternative));
    return *number;
}

std::optional<int> whole_or_default(const Argument& argument, int lowest, int highest) {
    if (to_number<std::int64_t>(argument.value).value_or(0) < 0) return std::nullopt;
    return whole(argument, lowest, highest, ", or negative for the default");
}

template <class Enum>
Enum named(const Argument& argument) {
    const std::optional<Enum> value = from_name<Enum>(argument.value);
    if (!value) refuse_value(argument, all_names<Enum>());
    return *value;
}

std::filesystem::path file_name(const Argument& argument) {
    if (argument.value.empty()) refuse_value(argument, "the name of a file");
    // The name was probably left out, and the next flag would be lost without a word.
    if (argument.value.starts_with('-'))
        refuse_value(argument, "the name of a file; put ./ before a name that starts with a dash");
    return argument.value;
}

void set_schemes(const Argument& argument, Options& options) {
    options.schemes.clear();
    options.schemes_given = true;
    std::istringstream list(argument.value + ",");
    for (std::string name; std::getline(list >> std::ws, name, ',');) {
        const std::optional<Scheme> scheme = from_name<Scheme>(name);
        if (!scheme)
            refuse_value(argument, all_names<Scheme>() + ", or several with commas between");
        if (!std::count(options.schemes.begin(), options.schemes.end(), *scheme))
            options.schemes.push_back(*scheme);
    }
}

void set_faces(const Argument& argument, Options& options) {
    try {
        options.faces = parse_faces<GravityFace>(argument.value);
    } catch (const Error& error) {
        throw Error(error.kind(),
                    fmt::format("{} '{}': {}", argument.flag, argument.value, error.what()));
    }
}

void set_patch_size(const Argument& argument, Options& options) {
    const int cells = to_number<int>(argument.value).value_or(0);
    if (!std::count(patch_sides.begin(), patch_sides.end(), cells))
        refuse_value(argument, all_patch_sides());
    options.patch_size = cells;
}

void set_gradient(const Argument& argument, Options& options) {
    if (argument.value != "0" && argument.value != "1")
        refuse_value(argument, "0 (three points) or 1 (five points)");
    options.gradient = argument.value == "0" ? Gradient::three_point : Gradient::five_point;
}

// Flags are applied in the order of their table, so the patch size is known.
void set_root_size(const Argument& argument, Options& options) {
    const int cells = to_number<int>(argument.value).value_or(0);
    const int side = options.patch_size.value_or(hierarchy_geometry.cells);
    if (cells < 2 * side || cells > million || cells % side != 0)
        refuse_value(argument, fmt::format("a multiple of {}, the patch size, from {} to {}", side,
                                           2 * side, format_count(million)));
    options.root_size = cells;
}

void set_omega(const Argument& argument, Options& options) {
    const double omega = to_number<double>(argument.value).value_or(0);
    if (omega <= 0 || omega >= 2) refuse_value(argument, "a number above 0 and below 2");
    options.sor.omega = omega;
}

void set_tolerance(const Argument& argument, Options& options) {
    const std::optional<double> tolerance =
        upper_case(argument.value) == "MESH" ? mesh_tolerance : to_number<double>(argument.value);
    if (!tolerance)
        refuse_value(argument, "mesh, or a finite number; a negative one takes the default");
    if (*tolerance >= 0) options.tolerance = tolerance;
}

void set_threads(const Argument& argument, Options& options) {
    if (to_number<std::int64_t>(argument.value).value_or(1) <= 0) return;
    options.threads = whole(argument, 1, max_threads, ", or 0 for the default");
}

void set_gpu_memory(const Argument& argument, Options& options) {
    const double megabytes = to_number<double>(argument.value).value_or(0);
    if (megabytes < 1 || megabytes > 1e9)
        refuse_value(argument, "from 1 to 1,000,000,000 megabytes");
    options.gpu_memory_bytes = static_cast<std::size_t>(megabytes * million);
}

void set_cuda_aware(const Argument& argument, Options& options) {
    const std::string answer = upper_case(argument.value);
    if (answer != "YES" && answer != "NO" && answer != "AUTO")
        refuse_value(argument, "yes, no or auto");
    options.cuda_aware = answer == "AUTO" ? std::nullopt : std::optional(answer == "YES");
}

void set_default_dump(const Argument& /*argument*/, Options& options) {
    options.dump = "PoissonGravity.h5";
    options.radial_tables =
        !options.input && options.problem.value_or(Problem::power_law) == Problem::power_law;
}

using Arg = const Argument&;

const Flag flags[] = {
    {"Problem", "problem", "NAME", "power-law (default), clumps, or the hierarchy nested",
     [](Arg a, Options& o) { o.problem = named<Problem>(a); }},
    {"Problem", "input", "FILE",
     "a batch file, hierarchy file or GAMER snapshot; flags override its settings",
     [](Arg a, Options& o) { o.input = file_name(a); }},
    {"Problem", "n", "N", "groups of 8 patches (default: from the GPU, or the file's count)",
     [](Arg a, Options& o) { o.patch_groups = whole(a, 1, most_groups); }},
    {"Problem", "precision", "NAME", "single (default) or double",
     [](Arg a, Options& o) { o.precision = named<Precision>(a); }},
    {"Problem", "patch-size", "N", "cells a side: 8 (default), 16 or 32", set_patch_size},
    {"Problem", "pot-ghost", "N", "ghost layers of the solve: 1 to 5 (default 5)",
     [](Arg a, Options& o) { o.pot_ghost = whole(a, 1, 5); }},
    {"Problem", "gra-ghost", "N", "ghost layers of the output: 0 (no kick) to 2 (default 1)",
     [](Arg a, Options& o) { o.gra_ghost = whole(a, 0, 2); }},
    {"Problem", "i", "NAME", "interpolation: 4 or cquad (default), 5 or quad",
     [](Arg a, Options& o) { o.interpolation = named<Interpolation>(a); }},
    {"Problem", "p", "0|1", "the kick's gradient: three points (0, default) or five (1)",
     set_gradient},
    {"Problem", "root-size", "N", "nested: root cells a side (default 64)", set_root_size},
    {"Problem", "levels", "N", "nested: refined levels (default 3)",
     [](Arg a, Options& o) { o.levels = whole(a, 0, 30); }},
    {"Problem", "particles", "N", "nested: shuffled TSC particles in each leaf (default 0)",
     [](Arg a, Options& o) { o.particles = whole(a, 0, 1000); }},
    {"Problem", "faces", "KINDS",
     "one or six (-x,+x,-y,+y,-z,+z) of periodic, open, mirror, dirichlet", set_faces},

    {"Solver", "scheme", "LIST",
     "any of sor,mg,direct (default) and composite (a hierarchy file's default)", set_schemes},
    {"Solver", "discretisation", "NAME",
     "composite: polished (default), or amrex for MLMG's answers",
     [](Arg a, Options& o) { o.discretisation = named<Discretisation>(a); }},
    {"Solver", "kernel", "NAME", "sor's GPU kernel: shared, registers or global (default: fastest)",
     [](Arg a, Options& o) { o.kernel = named<Kernel>(a); }},
    {"Solver", "omega", "X", "sor: over-relaxation, between 0 and 2 (default: the optimum)",
     set_omega},
    {"Solver", "min-iter", "N", "sor: fewest iterations",
     [](Arg a, Options& o) { o.sor.min_iterations = whole(a, 0, million); }},
    {"Solver", "max-iter", "N", "sor: most iterations",
     [](Arg a, Options& o) { o.sor.max_iterations = whole(a, 1, million); }},
    {"Solver", "m", "N",
     "mg, composite: most cycles; a negative -m, -b, -a or -e takes the default",
     [](Arg a, Options& o) { o.max_cycles = whole_or_default(a, 1, million); }},
    {"Solver", "b", "N", "mg: smoothing steps before the coarse correction",
     [](Arg a, Options& o) { o.pre_smoothing = whole_or_default(a, 0, max_smoothing_steps); }},
    {"Solver", "a", "N", "mg: smoothing steps after it",
     [](Arg a, Options& o) { o.post_smoothing = whole_or_default(a, 0, max_smoothing_steps); }},
    {"Solver", "e", "X",
     "mg: sum|residual|/sum|potential|; composite: max|residual|/max|rhs| or mesh", set_tolerance},

    {"Hardware", "backend", "NAME", "cpu, gpu or both (default: both, or cpu without a GPU)",
     [](Arg a, Options& o) { o.backend = named<BackendChoice>(a); }},
    {"Hardware", "t", "N", "OpenMP threads (default, or 0: the job's cores)", set_threads},
    {"Hardware", "g", "ID", "the GPU (default 0; under MPI, by the rank within the node)",
     [](Arg a, Options& o) { o.device = whole(a, 0, million); }},
    {"Hardware", "s", "N", "CUDA streams (default: from the GPU)",
     [](Arg a, Options& o) { o.streams = whole(a, 1, max_streams); }},
    {"Hardware", "chunk", "N", "most patches in one transfer (default: tuned)",
     [](Arg a, Options& o) { o.chunk_patches = whole(a, 1, max_batch_patches); }},
    {"Hardware", "gpu-memory", "MB", "most device memory to use (default: what is free)",
     set_gpu_memory},
    {"Hardware", "cuda-aware", "WORD",
     "whether MPI takes device memory: yes, no or auto (default: ask MPI)", set_cuda_aware},
    {"Hardware", "list-devices", "", "describe the GPUs and exit",
     [](Arg, Options& o) { o.list_devices = true; }},

    {"Test", "S", "", "concurrency test: the CPU alone, the GPU alone, and both at once",
     [](Arg, Options& o) {
         o.concurrency_test = o.note = true;
         o.performance_test = false;
     }},
    {"Test", "P", "", "performance test (default); -P and -S append a record to the file Note",
     [](Arg, Options& o) { o.performance_test = o.note = true; }},
    {"Test", "repeat", "N", "timed runs after the warm-up (default: 3 to 21)",
     [](Arg a, Options& o) { o.repeat = whole(a, 1, million); }},

    {"Output", "o", "", "write the dump PoissonGravity.h5 and, for power-law, Radial_PotOut_*",
     set_default_dump},
    {"Output", "output", "FILE", "write the dump there",
     [](Arg a, Options& o) { o.dump = file_name(a); }},
    {"Output", "json", "FILE", "write the report as JSON",
     [](Arg a, Options& o) { o.json = file_name(a); }},
    {"Output", "write-snapshot", "FILE", "copy the input snapshot, with the new potential",
     [](Arg a, Options& o) { o.snapshot_copy = file_name(a); }},
    {"Output", "version", "", "print the version and exit",
     [](Arg, Options& o) { o.version = true; }},
    {"Output", "h,help", "", "print this help and exit", [](Arg, Options& o) { o.help = true; }},
};

}  // namespace

std::span<const Flag> all_flags() { return flags; }

}  // namespace poisson_gravity::app
