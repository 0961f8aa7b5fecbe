#include "files/snapshot_settings.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <limits>

#include "files/names.hpp"
#include "files/snapshot_record.hpp"

namespace poisson_gravity::app {
namespace {

constexpr double gamer_self_cell_weight = 3.8;

struct Records {
    SettingsRecord key;
    SettingsRecord input;
    SettingsRecord build;
    SettingsRecord constants;
};

std::string element(const std::string& member, std::size_t index) {
    return fmt::format("{}[{}]", member, index);
}

int whole_number(const SettingsRecord& record, const std::string& name, double value, int least,
                 int most = std::numeric_limits<int>::max()) {
    if (!(value >= least && value <= most) || value != std::floor(value))
        record.refuse(name, value, fmt::format("a whole number from {} to {}", least, most));
    return static_cast<int>(value);
}

// Loose enough for lengths that were once stored in single precision.
void require_length(const SettingsRecord& record, const std::string& name, double value,
                    double expected, const std::string& why) {
    if (!(std::abs(value / expected - 1) < 1e-6))
        record.refuse(name, value, fmt::format("{} ({})", expected, why));
}

void refuse_other_physics(const SettingsRecord& key) {
    key.choice("Model", {1, 3}, "1 (hydrodynamics) or 3 (ELBDM)");
    key.choice("Gravity", {1}, "1 (a run with gravity)");
}

GravitySources read_gravity_sources(const SettingsRecord& input) {
    const bool extra_mass = input.number("Opt__GravityExtraMass", 0) != 0;
    if (!input.has("Opt__GravityType"))  // it was replaced in format 2418
        return {.self = input.number("Opt__SelfGravity") != 0,
                .external_potential = input.number("Opt__ExtPot") != 0,
                .external_acceleration = input.number("Opt__ExtAcc", 0) != 0,
                .extra_mass = extra_mass};
    const int type =
        input.choice("Opt__GravityType", {1, 2, 3}, "1 (self-gravity), 2 (external) or 3 (both)");
    return {.self = type != 2,
            .external_potential = input.number("Opt__ExternalPot", 0) != 0,
            .external_acceleration = type != 1,
            .extra_mass = extra_mass};
}

std::vector<SnapshotLevel> read_levels(const SettingsRecord& key) {
    std::vector<double> counts = key.numbers("NPatch", 1);
    while (counts.size() > 1 && counts.back() == 0) counts.pop_back();
    const std::vector<double> scales = key.numbers("CellScale", counts.size());
    const std::vector<double> sizes = key.numbers("CellSize", counts.size());
    std::vector<SnapshotLevel> levels(counts.size());
    for (std::size_t level = 0; level < levels.size(); ++level) {
        levels[level].patches = whole_number(key, element("NPatch", level), counts[level], 1);
        levels[level].cell_scale = whole_number(key, element("CellScale", level), scales[level], 1);
        if (level == 0) continue;
        const std::string why = "half that of the level before";
        require_length(key, element("CellScale", level), scales[level], scales[level - 1] / 2, why);
        require_length(key, element("CellSize", level), sizes[level], sizes[level - 1] / 2, why);
    }
    return levels;
}

void read_box(const SettingsRecord& key, Hierarchy& hierarchy) {
    hierarchy.patch_size = key.choice("PatchSize", patch_sides, all_patch_sides());
    hierarchy.root_cell_size = key.positive("CellSize");
    const std::vector<double> cells = key.numbers("NX0", 3);
    const std::vector<double> sides = key.numbers("BoxSize", 3);
    for (int axis = 0; axis < 3; ++axis) {
        hierarchy.root_cells[axis] = whole_number(key, element("NX0", axis), cells[axis], 1);
        require_length(key, element("BoxSize", axis), sides[axis],
                       cells[axis] * hierarchy.root_cell_size, "NX0 times CellSize");
    }
}

void read_gravity(const SettingsRecord& input, Hierarchy& hierarchy) {
    const bool periodic = input.choice("Opt__BC_Pot", {1, 2}, "1 (periodic) or 2 (isolated)") == 1;
    hierarchy.gravity_faces = all_faces(periodic ? GravityFace::periodic : GravityFace::open);
}

void read_gas_faces(const SettingsRecord& input, Hierarchy& hierarchy) {
    // GAMER's fourth kind of face is the user's code, which is not in the file.
    constexpr std::array boundaries{Boundary::periodic, Boundary::outflow, Boundary::reflecting,
                                    Boundary::vacuum, Boundary::diode};
    const std::vector<double> codes = input.numbers("Opt__BC_Flu", hierarchy.gas_faces.size());
    for (std::size_t face = 0; face < hierarchy.gas_faces.size(); ++face)
        hierarchy.gas_faces[face] = boundaries.at(
            whole_number(input, element("Opt__BC_Flu", face), codes[face], 1, boundaries.size()) -
            1);
}

void read_source(const Records& records, SnapshotSettings& settings) {
    HierarchyProblem& problem = settings.problem;
    const std::size_t levels = settings.levels.size();
    problem.gravitational_constant = records.input.positive("NewtonG");
    problem.density_floor = records.input.number("MinDens", 0);
    if (records.build.choice("Comoving", {0, 1}, "0 or 1") == 1) {
        problem.background_density = settings.isolated_background = 1;
        problem.scale_factors = records.key.numbers("Time", levels);
        problem.scale_factors.resize(levels);
        for (std::size_t level = 0; level < levels; ++level)
            if (const double factor = problem.scale_factors[level];
                !(factor > 0 && std::isfinite(factor)))
                records.key.refuse(element("Time", level), factor, "a positive scale factor");
    }
    // A run without self-gravity has not recorded its mean density, for which 0 stands.
    if (potential_floats(problem.hierarchy))
        problem.background_density = settings.sources.self ? records.key.number("AveDens_Init") : 0;
}

// Only the patch method needs these settings.
void read_patch_method(const Records& records, HierarchyProblem& problem) {
    records.input.choice("Opt__Rho_IntScheme", {4}, "4 (cquad)", 4);
    records.constants.choice("Pot_GhostSize", {hierarchy_geometry.pot_ghost}, "5");
    records.constants.choice("Rho_GhostSize", {hierarchy_geometry.pot_ghost - 1}, "4", 4);
    const SettingsRecord& input = records.input;
    read_gas_faces(input, problem.hierarchy);
    HierarchyConfig& config = problem.config;
    config.self_cell_weight = input.number("GFunc_Coeff0", gamer_self_cell_weight);
    config.limiter = input.positive("IntMonoCoeff", config.limiter);
    config.solver.interpolation = static_cast<Interpolation>(
        input.choice("Opt__Pot_IntScheme", {4, 5}, "4 (cquad) or 5 (quad)", 4));
    const bool five_points = input.choice("Opt__GraP5Gradient", {0, 1}, "0 or 1", 0) == 1;
    config.solver.gradient = five_points ? Gradient::five_point : Gradient::three_point;
    config.source_as_in_gamer = true;
    problem.has_gas = true;
}

Deposit read_deposit(const SettingsRecord& input) {
    constexpr std::array deposits{Deposit::ngp, Deposit::cic, Deposit::tsc};
    return deposits.at(input.choice("Par_Interp", {1, 2, 3}, "1 (NGP), 2 (CIC) or 3 (TSC)") - 1);
}

}  // namespace

SnapshotSettings read_snapshot_settings(const hdf5::File& file) {
    const Records records{
        {file, "KeyInfo"}, {file, "InputPara"}, {file, "Makefile"}, {file, "SymConst"}};
    SnapshotSettings settings;
    // GAMER raises the version with every new member, and the thousands with a new layout.
    settings.format_version =
        whole_number(records.key, "FormatVersion", records.key.number("FormatVersion"), 2000, 2999);
    refuse_other_physics(records.key);
    settings.sources = read_gravity_sources(records.input);
    settings.levels = read_levels(records.key);
    read_box(records.key, settings.problem.hierarchy);
    read_gravity(records.input, settings.problem.hierarchy);
    read_source(records, settings);
    try {
        HierarchyProblem with_gas = settings.problem;
        read_patch_method(records, with_gas);
        settings.problem = with_gas;
    } catch (const Error& error) {
        settings.patch_method_refusal =
            std::string(error.what()) + "; --scheme composite does not need it";
    }
    settings.has_particles =
        records.key.choice("Particle", {0, 1}, "0 or 1") == 1 &&
        (file.has("/Particle/ParMass") || records.key.number("Par_NPar", 1) != 0);
    if (settings.has_particles) settings.problem.config.deposit = read_deposit(records.input);
    settings.stale =
        records.input.number("Opt__CorrAfterAllSync", 2) == 0 && records.key.number("Step") > 0;
    return settings;
}

}  // namespace poisson_gravity::app
