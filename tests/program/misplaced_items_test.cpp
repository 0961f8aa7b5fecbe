// Items of an input file that have another spelling, place or kind, and the user's own beside them.
#include <fmt/format.h>

#include "hierarchy_draft.hpp"
#include "support/program/on_backend.hpp"

namespace poisson_gravity::app {
namespace {

// Moves a dataset, or all that is below a group.
void move_datasets(FileDraft& draft, const std::string& from, const std::string& to) {
    for (auto& [name, values] : std::exchange(draft.datasets, {})) {
        const bool moves = name == from || name.starts_with(from + "/");
        draft.datasets[moves ? to + name.substr(from.size()) : name] = std::move(values);
    }
}

std::string with_hyphens(std::string name) {
    std::ranges::replace(name, '_', '-');
    return name;
}

class MisplacedItems : public InEmptyFolder {
protected:
    MisplacedItems() {
        mesh.add_particle(2, {1, 1, 1});
        mesh.hold_faces([](const HierarchyDraft::Point&) { return 1.0; });
        mesh.datasets["expected/potential"] = mesh.datasets["hierarchy/density"];
        batch.datasets["expected/potential"] = {cubes_shape(3, 10), {}};
        batch.datasets["expected/fluid"] = batch.datasets["fluid"];
    }

    static void expect_refused(const FileDraft& draft, const std::string& found,
                               const std::string& right) {
        draft.write("in.h5");
        EXPECT_TRUE(is_refused(run_on_cpu("--input in.h5"), 2, {"in.h5", found, right}));
    }

    static void expect_move_refused(FileDraft draft, const std::string& from,
                                    const std::string& to) {
        move_datasets(draft, from, to);
        expect_refused(draft, "'/" + to + "' is not read", "'/" + from + "';");
    }

    static void expect_every_misplacement_refused(FileDraft clean, const std::string& name) {
        clean.numbers.erase(name);
        clean.texts.erase(name);
        const std::string right = "must be the root attribute '" + name + "'";
        for (const std::string& wrong : {upper_case(name), " " + with_hyphens(name), name + " "}) {
            FileDraft draft = clean;
            draft.numbers[wrong] = 3;
            expect_refused(draft, "the root attribute '" + wrong + "'", right);
        }
        for (const std::string owner : {"expected", "settings"}) {
            if (name == "format_version" && owner == "settings") continue;  // a common word
            FileDraft draft = clean;
            draft.group_texts[owner][name] = "3";
            expect_refused(draft, fmt::format("the attribute '{}' of /{}", name, owner), right);
        }
        clean.datasets[name] = {{}, {3}};
        expect_refused(clean, "the dataset '/" + name + "'", right);
    }

    HierarchyDraft mesh;
    Draft batch;
};

TEST_F(MisplacedItems, EveryRootAttributeIsNamedWithItsRightForm) {
    for (const std::string& name :
         words("format_version root_cell_size gravity_faces gravitational_constant scale_factor "
               "background_density deposit interpolation gradient_points self_cell_weight limiter "
               "density_floor gas_faces"))
        expect_every_misplacement_refused(mesh, name);
    for (const std::string& name :
         words("format_version patch_size pot_ghost gra_ghost interpolation cell_size "
               "poisson_coefficient time_step gradient_points"))
        expect_every_misplacement_refused(batch, name);
}

TEST_F(MisplacedItems, EveryGroupAndDatasetIsNamedWithItsRightForm) {
    mesh.datasets["hierarchy/scale_factors"] = {{3}, {1, 1, 1}};
    const std::pair<const char*, const char*> of_mesh[] = {
        {"hierarchy", "Hierarchy"},
        {"hierarchy", "data/hierarchy"},
        {"hierarchy/density", "density"},
        {"hierarchy/level", "hierarchy/levels"},
        {"hierarchy/corner", "hierarchy/Corner"},
        {"hierarchy/root_cells", "hierarchy/root cells"},
        {"hierarchy/scale_factors", "scale_factors"},
        {"hierarchy/scale_factors", "hierarchy/Scale-Factors"},
        {"particles", "Particles"},
        {"particles", "particles "},
        {"particles", "particle"},
        {"particles", "partciles"},
        {"particles", "hierarchy/particles"},
        {"particles", "a/b/particles"},
        {"particles/mass", "particles/masses"},
        {"particles/mass", "mass"},
        {"particles/mass", "particles_mass"},
        {"particles/position", "particles/pos"},
        {"faces", "Faces"},
        {"faces", "hierarchy/faces"},
        {"faces/y_high", "y_high"},
        {"faces/z_low", "boundary/Z-low"},
        {"expected", "Expected"},
        {"expected", "hierarchy/expected"},
        {"expected/potential", "expected/Potential"},
        {"expected/potential", "hierarchy/potential"},
        {"expected/potential", "expected_potential"}};
    for (const auto& [from, to] : of_mesh) expect_move_refused(mesh, from, to);
    const std::pair<const char*, const char*> of_batch[] = {
        {"density", "Density"},
        {"coarse_potential", "coarse-potential"},
        {"fluid", "Fluid"},
        {"fluid", "fluids"},
        {"fluid", "hydro/fluid"},
        {"expected", "EXPECTED"},
        {"expected/potential", "potential"},
        {"expected/fluid", "expected/Fluid"}};
    for (const auto& [from, to] : of_batch) expect_move_refused(batch, from, to);
}

TEST_F(MisplacedItems, ParticlesUnderAnotherNameAreFound) {
    for (const std::string prefix : {"stars/", "hierarchy/", "", "particle_"}) {
        FileDraft draft = mesh;
        for (const std::string name : {"mass", "position"})
            move_datasets(draft, "particles/" + name, prefix + name);
        expect_refused(draft, "'/" + prefix + "mass'", "must be the dataset '/particles/mass'");
    }
}

TEST_F(MisplacedItems, OtherNamesOfASettingAreFound) {
    const std::pair<std::string, std::string> cases[] = {
        {"G", "gravitational_constant"},
        {"NewtonG", "gravitational_constant"},
        {"gravitation_constant", "gravitational_constant"},
        {"a", "scale_factor"},
        {"scale_facter", "scale_factor"},
        {"rho_b", "background_density"}};
    for (const auto& [wrong, right] : cases) {
        FileDraft draft = mesh;
        draft.numbers[wrong] = 2;
        expect_refused(draft, "'" + wrong + "' is not read", "'" + right + "';");
    }
    mesh.group_texts["constants"]["G"] = "2";
    expect_refused(mesh, "'G' of /constants", "'gravitational_constant';");
}

TEST_F(MisplacedItems, AnAttributeForADatasetIsFound) {
    mesh.numbers.insert({{"scale_factor", 1}, {"scale_factors", 2}});
    expect_refused(mesh, "attribute 'scale_factors'", "the dataset '/hierarchy/scale_factors'");
    mesh.numbers.erase("scale_factors");
    mesh.datasets.erase("faces/x_low");
    mesh.group_texts["faces"]["x_low"] = "2";
    expect_refused(mesh, "'x_low' of /faces", "the dataset '/faces/x_low'");
}

TEST_F(MisplacedItems, TheMarksOfTheExpectedPotentialAreFound) {
    for (const std::string name : {"method", "stale", "precision"}) {
        const std::string right = "must be the attribute '" + name + "' of /expected/potential";
        FileDraft draft = mesh;
        draft.group_texts["expected"][name] = "1";
        expect_refused(draft, "of /expected is", right);
        draft = mesh;
        draft.dataset_texts["expected/potential"][upper_case(name)] = "1";
        expect_refused(draft, upper_case(name), right);
    }
}

TEST_F(MisplacedItems, ASecondSpellingBesideTheRightOneIsRefused) {
    mesh.numbers.insert({{"scale_factor", 1}, {"Scale_Factor", 2}});
    expect_refused(mesh, "'Scale_Factor'", "'scale_factor'");
}

class UsersItems : public ProgramOnBackend {
protected:
    UsersItems() { draft.datasets["hierarchy/scale_factors"] = {{3}, {2, 2, 2}}; }

    static std::vector<double> potential() {
        EXPECT_TRUE(passes(solve({"--input", "in.h5"})));
        return result("potential");
    }

    HierarchyDraft draft;
};

TEST_P(UsersItems, ThoseThatAreUnrelatedChangeNothing) {
    draft.write("in.h5");
    const std::vector<double> clean = potential();
    for (const std::string& name : words("time redshift mass particles method precision g x_low"))
        draft.numbers[name] = 7;
    for (const std::string& name :
         words("temperature hierarchy/position hierarchy/velocity halos/mass mesh/faces misc/a "
               "model/potential backup/density ignored/particles/mass ignored/particles/position"))
        draft.datasets[name] = {{2}, {1, 2}};
    draft.dataset_texts["temperature"]["scale_factor"] = "0.01";
    draft.group_texts["units"] = {{"mass", "g"}, {"density", "g/cc"}, {"format_version", "9"}};
    draft.write("in.h5");
    {
        const hdf5::Handle file(H5Fopen("in.h5", H5F_ACC_RDWR, H5P_DEFAULT));
        ASSERT_GE(H5Lcreate_soft("/nowhere", file.get(), "broken", H5P_DEFAULT, H5P_DEFAULT), 0);
        ASSERT_GE(H5Lcreate_hard(file.get(), "/halos", file.get(), "/halos/loop", H5P_DEFAULT,
                                 H5P_DEFAULT),
                  0);
    }
    EXPECT_TRUE(potential() == clean);
}

TEST_P(UsersItems, ParticlesMayBeALinkToAGroupOfAnyName) {
    draft.add_particle(2, {1, 1, 1});
    draft.write("in.h5");
    const std::vector<double> clean = potential();
    move_datasets(draft, "particles", "stars");
    draft.write("in.h5");
    {
        const hdf5::Handle file(H5Fopen("in.h5", H5F_ACC_RDWR, H5P_DEFAULT));
        ASSERT_GE(H5Lcreate_soft("/stars", file.get(), "particles", H5P_DEFAULT, H5P_DEFAULT), 0);
    }
    EXPECT_TRUE(potential() == clean);
}

INSTANTIATE_TEST_SUITE_P(, UsersItems, test::both_backends, test::backend_name);

}  // namespace
}  // namespace poisson_gravity::app
