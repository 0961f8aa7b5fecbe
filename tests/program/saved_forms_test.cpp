// Vectors, empty lists and booleans of a hierarchy file as other languages save them.
#include "hierarchy_draft.hpp"
#include "launcher.hpp"
#include "support/program/on_backend.hpp"

namespace poisson_gravity::app {
namespace {

class SavedForms : public ProgramOnBackend {
protected:
    std::string dump() const {
        draft.write("in.h5");
        EXPECT_TRUE(passes(solve({"--input", "in.h5"})));
        return read_text("dump.h5");
    }

    // Adds the attribute as h5py saves np.True_ and np.False_.
    Outcome solve_with_boolean(const char* owner, const char* name, std::int8_t value) const {
        draft.write("in.h5");
        {
            const hdf5::Handle type(H5Tenum_create(H5T_NATIVE_INT8));
            for (const std::int8_t member : {0, 1})
                H5Tenum_insert(type.get(), member ? "TRUE" : "FALSE", &member);
            const hdf5::Handle file(H5Fopen("in.h5", H5F_ACC_RDWR, H5P_DEFAULT));
            const hdf5::Handle scalar(H5Screate(H5S_SCALAR));
            const hdf5::Handle added(H5Acreate_by_name(file.get(), owner, name, type.get(),
                                                       scalar.get(), H5P_DEFAULT, H5P_DEFAULT,
                                                       H5P_DEFAULT));
            EXPECT_GE(H5Awrite(added.get(), type.get(), &value), 0);
        }
        return solve({"--input", "in.h5"});
    }

    HierarchyDraft draft;
};

TEST_P(SavedForms, AVectorMayBeARowOrAColumn) {
    draft.add_particle(0.5, {1, 2, 3});
    draft.add_particle(2, {0.7, 1, 0.9});
    draft.datasets["hierarchy/scale_factors"] = {{3}, {2, 2, 2}};
    const std::string clean = dump();
    for (const bool is_row : {true, false}) {
        for (const char* name : {"hierarchy/root_cells", "hierarchy/level",
                                 "hierarchy/scale_factors", "particles/mass"}) {
            const hsize_t count = draft.datasets[name].values.size();
            draft.datasets[name].shape = is_row ? hdf5::Shape{1, count} : hdf5::Shape{count, 1};
        }
        draft.attribute_shape = is_row ? hdf5::Shape{1} : hdf5::Shape{1, 1};
        EXPECT_TRUE(dump() == clean) << is_row;
    }
}

TEST_P(SavedForms, OneParticleNeedsNoList) {
    draft.add_particle(0.5, {1, 2, 3});
    const std::string clean = dump();
    const std::pair<hdf5::Shape, hdf5::Shape> shapes[] = {{{}, {3}}, {{1, 1}, {3, 1}}};
    for (const auto& [of_mass, of_position] : shapes) {
        draft.datasets["particles/mass"].shape = of_mass;
        draft.datasets["particles/position"].shape = of_position;
        EXPECT_TRUE(dump() == clean) << hdf5::format_shape(of_mass);
    }
}

TEST_P(SavedForms, AnEmptyListOfParticlesMayHaveAnyShape) {
    const std::string clean = dump();
    for (const hdf5::Shape& shape : {hdf5::Shape{0}, {0, 3}, {3, 0}, {1, 0}, {0, 0}}) {
        draft.datasets["particles/mass"] = draft.datasets["particles/position"] = {shape, {}};
        EXPECT_TRUE(dump() == clean) << hdf5::format_shape(shape);
    }
}

TEST_P(SavedForms, AMatrixIsNoVectorAndIsNotTransposed) {
    for (int particle = 0; particle < 4; ++particle) draft.add_particle(1, {1, 1, 1});
    draft.datasets["particles/position"].shape = {3, 4};
    draft.write("in.h5");
    EXPECT_TRUE(is_refused(solve({"--input", "in.h5"}), 2, {"position is [3][4]", "[4][3]"}));
    draft.datasets["particles/mass"].shape = {2, 2};
    draft.write("in.h5");
    EXPECT_TRUE(is_refused(solve({"--input", "in.h5"}), 2, {"mass is [2][2]", "[4]"}));
}

TEST_P(SavedForms, ABooleanIsAFlagAndNoNumber) {
    draft.datasets["expected/potential"] = draft.datasets["hierarchy/density"];  // so it is wrong
    EXPECT_TRUE(passes(solve_with_boolean("/expected/potential", "stale", 1)));
    EXPECT_EQ(solve_with_boolean("/expected/potential", "stale", 0).exit_code, 1);
    EXPECT_TRUE(
        is_refused(solve_with_boolean("/", "density_floor", 0), 2, {"density_floor is a boolean"}));
}

INSTANTIATE_TEST_SUITE_P(, SavedForms, test::both_backends, test::backend_name);

TEST_F(Mpi, RanksReadTheirPartOfARowOfMasses) {
    HierarchyDraft draft;
    for (int particle = 1; particle <= 5; ++particle)
        draft.add_particle(particle, {1, 0.5 * particle, 1});
    draft.write("clean.h5");
    draft.datasets["particles/mass"].shape = {1, 5};
    draft.write("row.h5");
    ASSERT_TRUE(passes(run_on_cpu("--input clean.h5 --output alone.h5")));
    const Outcome job = launch(2, "--input row.h5 --output job.h5 --backend cpu --cuda-aware no");
    ASSERT_EQ(job.exit_code, 0) << job.out << job.err;
    EXPECT_TRUE(read_text("job.h5") == read_text("alone.h5"));
}

}  // namespace
}  // namespace poisson_gravity::app
