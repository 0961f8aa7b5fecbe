// Snapshots and flags that must be refused, in one line that names the cause.
#include <cmath>
#include <fstream>

#include "made_snapshot.hpp"
#include "support/program/run.hpp"

namespace poisson_gravity::app {
namespace {

class Refusal : public InEmptyFolder {
protected:
    static void expect_refused(const Words& arguments, const std::string& cause, int code = 2) {
        const Outcome outcome = run_on_cpu(arguments);
        EXPECT_TRUE(is_refused(outcome, code, {cause})) << cause;
        if (arguments.size() == 2) {
            EXPECT_TRUE(contains(outcome.err, arguments.back()));
        }
    }

    // Starts afresh afterwards.
    void expect_file_refused(const std::string& cause, int code = 2) {
        made.save(input);
        expect_refused({"--input", input}, cause, code);
        made = MadeSnapshot();
    }

    MadeSnapshot made;
    const std::string input = path("Data_000010");
};

TEST_F(Refusal, ASettingThatIsNotCoveredIsNamed) {
    const std::vector<std::tuple<std::string, std::string, std::vector<double>>> settings{
        {"InputPara", "Opt__GravityType", {0}},
        {"InputPara", "Opt__Rho_IntScheme", {6}},
        {"InputPara", "Opt__Pot_IntScheme", {3}},
        {"InputPara", "Opt__BC_Pot", {3}},
        {"InputPara", "Opt__BC_Flu", {1, 1, 6, 6, 1, 1}},
        {"InputPara", "Opt__BC_Flu", {1, 1, 1}},
        {"InputPara", "NewtonG", {NAN}},
        {"InputPara", "IntMonoCoeff", {-1}},
        {"KeyInfo", "PatchSize", {12}},
        {"KeyInfo", "Model", {4}},
        {"KeyInfo", "Gravity", {0}},
        {"KeyInfo", "FormatVersion", {3000}},
        {"KeyInfo", "NPatch", {8, -8, 0}},
        {"KeyInfo", "NPatch", {8, 0, 8}},
        {"KeyInfo", "NPatch", {0, 0, 0}},
        {"KeyInfo", "NX0", {16, 0, 16}},
        {"KeyInfo", "BoxSize", {4, 4, 5}},
        {"KeyInfo", "CellSize", {0, 0, 0}},
        {"KeyInfo", "CellSize", {0.25, 0.25, 0.25}},
        {"KeyInfo", "CellScale", {0, 0, 0}},
        {"SymConst", "Pot_GhostSize", {3}}};
    for (const auto& [record, member, values] : settings) {
        made.records[record][member] = values;
        expect_file_refused(member);
    }
}

TEST_F(Refusal, AComovingRunNeedsAScaleFactor) {
    made.records["Makefile"]["Comoving"] = {1};
    made.records["KeyInfo"]["Time"] = {1, 0, 1};
    expect_file_refused("Time[1]");
}

TEST_F(Refusal, WhatIsMissingIsNamed) {
    made.records["InputPara"].erase("NewtonG");
    expect_file_refused("NewtonG");
    made.records.erase("Makefile");
    expect_file_refused("/Info/Makefile");
    for (const char* name : {"/Tree/Corner", "/GridData/Dens"}) {
        made.datasets.erase(name);
        expect_file_refused(name);
    }
    made.records["KeyInfo"]["Particle"] = {1};
    made.records["InputPara"]["Par_Interp"] = {1};
    expect_file_refused("/Particle/ParMass");
}

TEST_F(Refusal, ShapesMustAgree) {
    made.datasets["/GridData/Dens"].shape = {15, 8, 8, 8};
    expect_file_refused("must be [16][8][8][8]");
    made.records["KeyInfo"]["PatchSize"] = {16};
    expect_file_refused("must be [16][16][16][16]");
    made.datasets["/GridData/Pote"] = {{16, 512}, made.density()};
    expect_file_refused("/GridData/Pote");
    made.add_particle(1, {1, 1, 1}, 1);
    made.datasets["/Particle/ParPosY"] = {{2}, {1, 1}};
    expect_file_refused("ParPosY");
    made.records.erase("SymConst");
    made.datasets["/Info/SymConst"] = {{1}, {5}};
    expect_file_refused("compound");
}

TEST_F(Refusal, PatchesMustFormAHierarchy) {
    made.corners().back() = 64;
    expect_file_refused("outside the domain");
    made.corners().back() = 32;
    expect_file_refused("overlaps");
    made.corners().back() = 49;
    expect_file_refused("multiples of 16");
    made = MadeSnapshot(16);
    made.corners().back() += 16;
    expect_file_refused("multiples of 32");
    made.records["KeyInfo"]["NPatch"] = {8, 7, 1};
    expect_file_refused("properly nested");
}

TEST_F(Refusal, ParticlesMustHaveAMassAndLieInTheBox) {
    made.add_particle(1, {1, 4.5, 1}, 1);
    expect_file_refused("ParPosY of particle 0");
    made.add_particle(NAN, {1, 1, 1}, 1);
    expect_file_refused("ParMass of particle 0");
}

TEST_F(Refusal, ADensityThatWouldBeReadAsZerosIsRefused) {
    for (double& density : made.density()) density *= 1e-50;
    made.save(input);
    expect_refused({"--input", input, "--precision", "single"}, "underflows");
    made.density().clear();
    expect_file_refused("/GridData/Dens was never written");
}

TEST_F(Refusal, ATruncatedFileIsRefused) {
    made.save(input);
    std::filesystem::resize_file(input, std::filesystem::file_size(input) / 2);
    expect_refused({"--input", input}, "truncated");
}

TEST_F(Refusal, ASizeBeyondTheHostsMemoryIsRefusedWithTheSizeNeeded) {
    constexpr std::size_t patches = 2'000'000'008;
    made.records["KeyInfo"]["NPatch"] = {8, patches - 8, 0};
    made.datasets = {{"/Tree/Corner", {{patches, 3}, {}}},
                     {"/GridData/Dens", {{patches, 8, 8, 8}, {}}}};
    expect_file_refused("TB of host memory", 3);
    for (const char* side : {"8", "32"})
        expect_refused({"--problem", "nested", "--root-size", "8192", "--patch-size", side},
                       "TB of host memory", 3);
}

TEST_F(Refusal, FlagsForBatchesAreRefused) {
    made.save(input);
    for (const Words& flag :
         {Words{"-n", "4"}, {"--patch-size", "16"}, {"--pot-ghost", "3"}, {"--gra-ghost", "0"}})
        expect_refused(Words{"--input", input} + flag, flag.front());
}

TEST_F(Refusal, TheInputIsNeverOverwritten) {
    made.save(input);
    const std::string before = read_text(input);
    expect_refused({"--input", input, "--write-snapshot", input}, "input");
    EXPECT_TRUE(read_text(input) == before);
}

}  // namespace
}  // namespace poisson_gravity::app
