// The C interface is a translation, so these tests check that every member reaches the solver and
// that every failure comes back as a status and a message.
#include <cstring>
#include <functional>

#include "c_api/caller.hpp"

namespace poisson_gravity::test {
namespace {

// Two patches of gas at rest in the potential x^2, for which K rho = 2.
template <class Real>
struct Slab {
    static constexpr int patches = 2, coarse_side = 12, output_side = 10;
    static constexpr double h = 0.25, dt = 0.5, gas_density = 3;

    static double x(std::size_t cell, int side, double width) {
        return (double(cell % side) + 0.5 - side / 2.0) * width;
    }

    Slab() {
        for (std::size_t cell = 0; cell < coarse.size(); ++cell)
            coarse[cell] = Real(std::pow(x(cell, coarse_side, 2 * h), 2));
        for (std::size_t cell = 0; cell < fluid.size(); ++cell)
            if (const auto component = cell / 512 % 5; component % 4 == 0)
                fluid[cell] = gas_density;
        config.precision = sizeof(Real);
        config.max_patches = batch.patches = patches;
        batch.cell_size = h;
        batch.poisson_coefficient = 4;
        batch.time_step = dt;
        batch.density = density.data();
        batch.coarse_potential = coarse.data();
        batch.potential = potential.data();
        batch.fluid = fluid.data();
        batch.iterations = iterations.data();
        batch.status = status.data();
    }

    // `cquad` keeps each coarse cell's mean, which lowers a parabola by h^2 / 4.
    void expect_potential(double tolerance, double offset = -h * h / 4) const {
        for (std::size_t cell = 0; cell < potential.size(); ++cell)
            ASSERT_NEAR(potential[cell], std::pow(x(cell, output_side, h), 2) + offset, tolerance);
    }
    void expect_kick(double tolerance) const {
        for (std::size_t cell = 0; cell < fluid.size(); ++cell) {
            if (cell / 512 % 5 != 1) continue;
            ASSERT_NEAR(fluid[cell], -gas_density * 2 * x(cell, 8, h) * dt, tolerance);
        }
    }

    std::vector<Real> density = std::vector<Real>(patches * 16 * 16 * 16, 0.5);
    std::vector<Real> coarse = std::vector<Real>(patches * 12 * 12 * 12);
    std::vector<Real> potential = std::vector<Real>(patches * 10 * 10 * 10);
    std::vector<Real> fluid = std::vector<Real>(patches * 5 * 512);
    std::array<int32_t, patches> iterations{-1, -1}, status{-1, -1};
    pg_batch_config config = initialised(pg_batch_config_init);
    pg_batch batch = initialised(pg_batch_init);
};

class CApi : public testing::Test, protected Call {};

class CApiBackend : public CallOnBackend {
protected:
    using CallOnBackend::run;
    template <class Real>
    void run(const Slab<Real>& slab) {
        ASSERT_TRUE(succeeds(create(pg_plan_create_batch, slab.config)));
        ASSERT_TRUE(succeeds(pg_plan_submit_batch(plan.get(), &slab.batch, &error)));
        ASSERT_TRUE(succeeds(pg_plan_wait(plan.get(), &error)));
    }
};
INSTANTIATE_TEST_SUITE_P(, CApiBackend, testing::Values(PG_CPU, PG_GPU), c_backend_name);

TEST_P(CApiBackend, SolvesAndKicksWithEverySchemeInBothPrecisions) {
    for (const int scheme : {PG_SOR, PG_MG, PG_DIRECT}) {
        SCOPED_TRACE(scheme);
        options.scheme = scheme;
        const auto check = [&](auto&& slab, double tolerance) {
            slab.config.operation = PG_SOLVE_AND_KICK;
            run(slab);
            slab.expect_potential(tolerance);
            slab.expect_kick(10 * tolerance);  // the kick multiplies errors by rho dt / h
            EXPECT_EQ(slab.status, (std::array<int32_t, 2>{PG_CONVERGED, PG_CONVERGED}));
        };
        check(Slab<float>(), 1e-5);
        check(Slab<double>(), 1e-12);
    }
}

TEST_P(CApiBackend, KicksAloneWithAGivenPotential) {
    Slab<double> slab;
    options.interpolation = PG_QUAD;
    run(slab);
    slab.expect_potential(1e-13, 0);
    slab.config.operation = PG_KICK;
    slab.batch.density = slab.batch.coarse_potential = nullptr;
    run(slab);
    slab.expect_kick(1e-12);
}

TEST_P(CApiBackend, ReportsEachPatchsIterationsAndStatus) {
    options.sor_min_iterations = 1;
    options.sor_max_iterations = 3;
    options.mg_max_cycles = 1;
    for (const int scheme : {PG_SOR, PG_MG}) {
        options.scheme = scheme;
        Slab<double> slab;
        slab.density.front() = NAN;
        slab.batch.poisson_coefficient = 100;  // far from the initial guess
        run(slab);
        EXPECT_EQ(slab.status, (std::array<int32_t, 2>{PG_NOT_FINITE, PG_ITERATION_LIMIT}));
        EXPECT_EQ(slab.iterations[1], scheme == PG_SOR ? 3 : 1);
    }
}

TEST_P(CApiBackend, TellsWhatThePlanChose) {
    const bool on_gpu = GetParam() == PG_GPU;
    options.threads = options.profile = 1;
    options.streams = 2;
    options.chunk_patches = 1;
    run(Slab<float>());
    pg_plan_info info{};
    ASSERT_TRUE(succeeds(pg_plan_get_info(plan.get(), &info, sizeof info, &error)));
    EXPECT_STRNE(info.kernel, "");
    EXPECT_EQ(on_gpu ? info.streams : info.threads, on_gpu ? 2 : 1);
    EXPECT_EQ(info.device_bytes > 0, on_gpu);
    EXPECT_EQ(info.kernel_seconds > 0, on_gpu);
}

TEST_P(CApiBackend, SolvesAComovingHierarchy) {
    Wave wave;
    const std::array scale_factors{0.5, 0.5};
    wave.fields.scale_factors = scale_factors.data();
    wave.fields.gravitational_constant = 3;
    wave.fields.background_density = 2;
    options.scheme = PG_DIRECT;
    wave.config.source_as_in_gamer = 1;
    run(wave);

    const double coefficient = 4 * std::numbers::pi * 3 * 0.5, kh = Wave::k * Wave::h;
    const double root = -coefficient * std::pow(Wave::h / (2 * std::sin(kh / 2)), 2);
    for (std::size_t cell = 0; cell < wave.potential.size(); ++cell) {
        // Exact on the root level; the levels differ by their truncation, (kh)^2 / 12 = 1.3%.
        const double tolerance = cell < Wave::root_values ? 1e-13 : 0.03 * std::abs(root);
        ASSERT_NEAR(wave.potential[cell], root * std::cos(wave.phase[cell]), tolerance) << cell;
    }
    EXPECT_NEAR(wave.acceleration[3], root * std::sin(wave.phase[3]) * std::sin(kh) / Wave::h,
                1e-12);
    EXPECT_EQ(wave.status, std::vector<int32_t>(72, PG_CONVERGED));
}

TEST_P(CApiBackend, SolvesAHierarchyOfLargePatchesByEitherMethod) {
    for (const auto& [size, scheme] : {std::pair{16, PG_COMPOSITE}, {32, PG_DIRECT}}) {
        Wave wave(size);
        options.scheme = scheme;
        run(wave);
        // The root's truncation is (kh)^2 / 12, and the finer level may add as much.
        const double kh = Wave::k * wave.config.root_cell_size;
        for (std::size_t cell = 0; cell < wave.potential.size(); ++cell)
            ASSERT_NEAR(-std::numbers::pi * wave.potential[cell], std::cos(wave.phase[cell]),
                        kh * kh / 6)
                << "patches of " << size << ", scheme " << scheme;
        EXPECT_EQ(wave.status, std::vector<int32_t>(72, PG_CONVERGED));
    }
}

TEST_P(CApiBackend, GivesAParticleInAnIsolatedBoxItsPointMassPotential) {
    Wave wave;
    std::fill(wave.density.begin(), wave.density.end(), 0);
    std::fill_n(wave.config.gas_faces, 6, PG_FACE_OUTFLOW);
    wave.config.levels = wave.config.max_particles = wave.fields.particles = 1;
    std::fill_n(wave.config.gravity_faces, 6, PG_GRAVITY_FACE_OPEN);
    wave.config.deposit = PG_NGP;
    wave.config.self_cell_weight = 2.5;
    options.scheme = PG_DIRECT;
    // In cell (1, 2, 3), but off its centre, where only NGP keeps all the mass in one cell.
    const double mass = 5, position[3] = {1.7 * Wave::h, 2.7 * Wave::h, 3.7 * Wave::h};
    wave.fields.particle_mass = &mass;
    for (int axis = 0; axis < 3; ++axis) wave.fields.particle_position[axis] = &position[axis];
    run(wave);
    EXPECT_NEAR(wave.potential[0], -mass / (std::sqrt(14) * Wave::h), 1e-11);
    EXPECT_NEAR(wave.potential[(3 * 8 + 2) * 8 + 1], -mass * 2.5 / Wave::h, 1e-11);
}

TEST_F(CApi, TellsAHierarchysHostMemoryBeforePlanning) {
    Wave wave;
    size_t in_double = 0, in_single = 0;
    ASSERT_TRUE(succeeds(pg_hierarchy_host_bytes(&in_double, &wave.config, &options, &error)));
    wave.config.precision = PG_SINGLE;
    wave.config.max_particles = 1;
    ASSERT_TRUE(succeeds(pg_hierarchy_host_bytes(&in_single, &wave.config, nullptr, &error)));
    EXPECT_GT(in_double, Wave::root_values * sizeof(double));
    EXPECT_GT(in_single, 64 * 512 * 16U);  // the particles' sums
    wave.config.root_cells[0] = -8;
    EXPECT_TRUE(
        fails(pg_hierarchy_host_bytes(&in_single, &wave.config, &options, &error), "-8 cells"));
    EXPECT_TRUE(
        fails(pg_hierarchy_host_bytes(nullptr, &wave.config, &options, &error), "bytes is null"));
}

TEST_F(CApi, SharesEachLevelEvenlyAmongRanks) {
    const Wave wave;
    std::vector<int32_t> owners(73, -1);
    ASSERT_TRUE(succeeds(pg_balance_patches(owners.data(), &wave.config, 4, &error)));
    for (int rank = 0; rank < 4; ++rank) {
        EXPECT_EQ(std::count(owners.begin(), owners.begin() + 8, rank), 2);
        EXPECT_EQ(std::count(owners.begin() + 8, owners.end(), rank), 16);
    }
    EXPECT_EQ(owners.back(), -1);
    EXPECT_TRUE(fails(pg_balance_patches(owners.data(), &wave.config, 0, &error), "ranks is 0"));
    EXPECT_TRUE(fails(pg_balance_patches(nullptr, &wave.config, 4, &error), "owners is null"));
}

TEST_P(CApiBackend, SendsNothingFromAPlainPlan) {
    run(Wave());
    pg_communication sent{0, {1, 1, 1}, {1, 1, 1}, 1, 0};
    ASSERT_TRUE(succeeds(pg_plan_get_communication(plan.get(), &sent, sizeof sent, &error)));
    for (const pg_messages& part : {sent.solve, sent.cycle})
        EXPECT_EQ(part.count + part.bytes + part.collectives, 0U);
    EXPECT_EQ(sent.through_nccl, 0);
    EXPECT_TRUE(fails(pg_plan_get_communication(plan.get(), nullptr, sizeof sent, &error),
                      "communication is null"));

    sent.through_nccl = 7;  // beyond the end of an older caller's struct
    const size_t older_size = offsetof(pg_communication, through_nccl);
    ASSERT_TRUE(succeeds(pg_plan_get_communication(plan.get(), &sent, older_size, &error)));
    EXPECT_EQ(sent.through_nccl, 7);
}

TEST_F(CApi, NamesWhatDisagreesWithThePatchSize) {
    Wave wave;
    wave.config.patch_size = 12;
    EXPECT_TRUE(fails(create(pg_plan_create_hierarchy, wave.config), "patch size is 12"));
    wave.config.patch_size = 32;
    EXPECT_TRUE(fails(create(pg_plan_create_hierarchy, wave.config), "outside the domain"));
    options.scheme = PG_DIRECT;
    EXPECT_TRUE(fails(create(pg_plan_create_hierarchy, wave.config), "a multiple of 32"));
}

TEST_F(CApi, CannotUseADeviceThatIsNotThere) {
    EXPECT_TRUE(fails(pg_use_device(1000, &error), "", PG_UNAVAILABLE));
}

TEST_F(CApi, SolvesInDeviceMemory) {
    NEED_GPU();
    int32_t gpus = 0;
    ASSERT_TRUE(succeeds(pg_device_count(&gpus, &error)));
    EXPECT_GE(gpus, 1);
    Slab<double> slab;
    const auto upload = [&](const std::vector<double>& values) {
        void* memory = nullptr;
        const size_t bytes = values.size() * sizeof(double);
        EXPECT_TRUE(succeeds(pg_allocate(&memory, bytes, PG_ON_DEVICE, 0, &error)));
        EXPECT_TRUE(succeeds(pg_copy_with_device(memory, values.data(), bytes, 0, &error)));
        return std::shared_ptr<void>(memory, [](void* p) { pg_free(p, PG_ON_DEVICE, nullptr); });
    };
    const auto density = upload(slab.density), coarse = upload(slab.coarse);
    const auto potential = upload(slab.potential);
    slab.batch.density = density.get();
    slab.batch.coarse_potential = coarse.get();
    slab.batch.potential = potential.get();
    slab.batch.fluid = slab.batch.iterations = slab.batch.status = nullptr;
    options.backend = PG_GPU;
    options.memory = PG_DEVICE_MEMORY;

    ASSERT_TRUE(succeeds(create(pg_plan_create_batch, slab.config)));
    ASSERT_TRUE(succeeds(pg_plan_submit_batch(plan.get(), &slab.batch, &error)));
    ASSERT_TRUE(succeeds(pg_plan_wait(plan.get(), &error)));
    ASSERT_TRUE(succeeds(pg_copy_with_device(slab.potential.data(), potential.get(),
                                             slab.potential.size() * sizeof(double), 0, &error)));
    slab.expect_potential(1e-13);
}

TEST_F(CApi, ServesACallerWhoseStructsAreShorter) {
    std::memset(&options, 0x7f, sizeof options);  // no member is valid like this
    pg_options_init(&options, offsetof(pg_options, memory));
    EXPECT_EQ(options.memory, 0x7f7f7f7f);
    options.interpolation = PG_QUAD;
    Slab<double> slab;
    slab.batch.struct_size = offsetof(pg_batch, iterations);

    ASSERT_TRUE(succeeds(create(pg_plan_create_batch, slab.config)));
    ASSERT_TRUE(succeeds(pg_plan_submit_batch(plan.get(), &slab.batch, &error)));
    ASSERT_TRUE(succeeds(pg_plan_wait(plan.get(), &error)));
    slab.expect_potential(1e-13, 0);
    EXPECT_EQ(slab.status[0], -1);
}

// Compiled callers and Fortran types depend on these places. New members go after them.
TEST_F(CApi, KeepsTheLayoutOfItsStructs) {
    EXPECT_EQ(sizeof(pg_error), 512U);
    EXPECT_EQ(offsetof(pg_options, mg_max_cycles), 104U);
    EXPECT_EQ(offsetof(pg_batch_config, gra_ghost), 32U);
    EXPECT_EQ(offsetof(pg_batch, status), 80U);
    EXPECT_EQ(offsetof(pg_hierarchy_config, limiter), 104U);
    EXPECT_EQ(offsetof(pg_hierarchy_fields, particle_position), 96U);
    EXPECT_EQ(offsetof(pg_plan_info, elapsed_seconds), 88U);
    EXPECT_EQ(offsetof(pg_options, composite_max_cycles), 120U);
    EXPECT_EQ(offsetof(pg_hierarchy_config, gravity_faces), 112U);
    EXPECT_EQ(offsetof(pg_hierarchy_fields, particle_acceleration), 224U);
    EXPECT_EQ(offsetof(pg_convergence, residual_by_cycle), 48U);
    EXPECT_EQ(offsetof(pg_hierarchy_config, patch_size), 136U);
    EXPECT_EQ(offsetof(pg_convergence, rank), 1072U);
    EXPECT_EQ(offsetof(pg_communication, cycle), 32U);
    EXPECT_EQ(offsetof(pg_hierarchy_config, boxes), 144U);
    EXPECT_EQ(offsetof(pg_hierarchy_config, origin), 192U);
    EXPECT_EQ(offsetof(pg_hierarchy_fields, tolerance), 400U);
    EXPECT_EQ(offsetof(pg_hierarchy_fields, box_wall_values), 496U);
    EXPECT_EQ(offsetof(pg_convergence, absolute_residual), 1080U);
    EXPECT_EQ(offsetof(pg_hierarchy_config, discretisation), 216U);
    EXPECT_EQ(offsetof(pg_communication, through_nccl), 56U);
}

TEST_F(CApi, NamesABadOption) {
    const std::pair<const char*, std::function<void(pg_options&)>> cases[] = {
        {"pg_options_init", [](auto& o) { o.struct_size = 0; }},
        {"no newer than the library", [](auto& o) { o.struct_size += 8; }},
        {"scheme is 7; allowed: -1, 0, 1, 2", [](auto& o) { o.scheme = 7; }},
        {"backend", [](auto& o) { o.backend = -1; }},
        {"interpolation", [](auto& o) { o.interpolation = 0; }},
        {"gradient_points", [](auto& o) { o.gradient_points = 4; }},
        {"kernel", [](auto& o) { o.kernel = 4; }},
        {"memory", [](auto& o) { o.memory = PG_DEVICE_MEMORY; }},
        {"chunk_patches", [](auto& o) { o.chunk_patches = -2; }},
        {"thread", [](auto& o) { o.threads = 0; }},
        {"omega", [](auto& o) { o.sor_omega = 2.5; }},
        {"tolerance", [](auto& o) { o.mg_tolerance = NAN; }},
        {"tolerance is -2", [](auto& o) { o.composite_tolerance = -2; }},
        {"max_cycles is 0", [](auto& o) { o.composite_max_cycles = 0; }},
        {"composite", [](auto& o) { o.scheme = PG_COMPOSITE; }},
        {"smoothing", [](auto& o) { o.mg_pre_smoothing = o.mg_post_smoothing = 0; }},
    };
    const Slab<float> slab;
    for (const auto& [text, spoil] : cases) {
        options = initialised(pg_options_init);
        spoil(options);
        EXPECT_TRUE(fails(create(pg_plan_create_batch, slab.config), text)) << text;
        EXPECT_EQ(plan, nullptr);
    }
}

TEST_F(CApi, NamesABadConfigOrPointer) {
    Slab<float> slab;
    EXPECT_TRUE(
        fails(pg_plan_create_batch(nullptr, &slab.config, nullptr, &error), "plan is null"));
    EXPECT_TRUE(fails(pg_plan_submit_batch(nullptr, &slab.batch, &error), "plan is null"));
    EXPECT_EQ(pg_plan_wait(nullptr, nullptr), PG_INVALID_ARGUMENT);

    Wave wave;
    ASSERT_TRUE(succeeds(create(pg_plan_create_batch, slab.config)));
    EXPECT_TRUE(fails(pg_plan_submit_batch(plan.get(), nullptr, &error), "pg_batch is null"));
    EXPECT_TRUE(
        fails(pg_plan_submit_hierarchy(plan.get(), &wave.fields, &error), "a batch's plan"));
    slab.config.precision = 2;
    EXPECT_TRUE(fails(create(pg_plan_create_batch, slab.config), "precision is 2"));

    wave.corners.back() = 32;
    EXPECT_TRUE(fails(create(pg_plan_create_hierarchy, wave.config), "outside"));
    wave.config.corners = nullptr;
    EXPECT_TRUE(fails(create(pg_plan_create_hierarchy, wave.config), "corners is null"));
}

TEST_F(CApi, TellsMissingResourcesFromBadArguments) {
    options.backend = PG_GPU;
    options.device = 9999;
    EXPECT_EQ(create(pg_plan_create_batch, Slab<float>().config), PG_UNAVAILABLE);
    EXPECT_STRNE(error.message, "");

    void* memory = &error;
    EXPECT_EQ(pg_allocate(&memory, SIZE_MAX, PG_PAGEABLE, 0, &error), PG_OUT_OF_MEMORY);
    EXPECT_EQ(memory, nullptr);
}

TEST_F(CApi, GivesTheSidesOfABatchsCubes) {
    pg_batch_config config = initialised(pg_batch_config_init);
    config.cells = 16;
    config.pot_ghost = 3;
    config.gra_ghost = 2;
    std::array<int32_t, 3> sides{};
    ASSERT_TRUE(succeeds(pg_batch_sides(&config, &sides[0], &sides[1], &sides[2], &error)));
    EXPECT_EQ(sides, (std::array<int32_t, 3>{20, 14, 20}));
    config.cells = 9;
    EXPECT_TRUE(fails(pg_batch_sides(&config, &sides[0], &sides[1], &sides[2], &error), "9"));
}

}  // namespace
}  // namespace poisson_gravity::test
