// What a caller of the C interface holds.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <numbers>
#include <string>
#include <vector>

#include "poisson_gravity/poisson_gravity.h"
#include "support/needs.hpp"

namespace poisson_gravity::test {

using Plan = std::unique_ptr<pg_plan, decltype(&pg_plan_destroy)>;
using State = std::unique_ptr<pg_field_state, decltype(&pg_field_state_destroy)>;

template <class Struct>
Struct initialised(void (*init)(Struct*, size_t)) {
    Struct value{};
    init(&value, sizeof value);
    return value;
}

class Call {
protected:
    testing::AssertionResult succeeds(pg_status status) const {
        if (status == PG_SUCCESS && error.message[0] == '\0') return testing::AssertionSuccess();
        return testing::AssertionFailure() << "status " << status << ": " << error.message;
    }
    testing::AssertionResult fails(pg_status status, const std::string& text,
                                   pg_status expected = PG_INVALID_ARGUMENT) const {
        if (status == expected && std::string(error.message).find(text) != std::string::npos)
            return testing::AssertionSuccess();
        return testing::AssertionFailure() << "status " << status << ": " << error.message;
    }
    template <class Config, class Create>
    pg_status create(Create create_plan, const Config& config) {
        pg_plan* made = nullptr;
        const pg_status status = create_plan(&made, &config, &options, &error);
        plan.reset(made);
        return status;
    }

    pg_error error{"stale"};
    pg_options options = initialised(pg_options_init);
    Plan plan{nullptr, pg_plan_destroy};
};

// A periodic unit box of 2^3 patches, refined everywhere, with the density 2 + cos(2 pi x).
struct Wave {
    static constexpr double k = 2 * std::numbers::pi, h = 1.0 / 16;
    static constexpr std::size_t root_values = 8 * 512;  // this and h are for patches of 8

    explicit Wave(int size = 8) {
        for (const int side : {2, 4})
            for (int patch = 0; patch < side * side * side; ++patch) {
                const int x = patch % side * size;
                corners.insert(corners.end(),
                               {x, patch / side % side * size, patch / side / side * size});
                for (int cell = 0; cell < size * size * size; ++cell)
                    phase.push_back(k * (x + cell % size + 0.5) / (size * side));
            }
        for (const double angle : phase) density.push_back(2 + std::cos(angle));
        potential.resize(density.size());
        acceleration.resize(3 * density.size());
        config.levels = level_patches.size();
        config.level_patches = level_patches.data();
        config.corners = corners.data();
        config.root_cells[0] = config.root_cells[1] = config.root_cells[2] = 2 * size;
        config.root_cell_size = 0.5 / size;
        config.patch_size = size;
        config.precision = PG_DOUBLE;
        std::fill_n(config.gravity_faces, 6, PG_GRAVITY_FACE_PERIODIC);
        fields.density = density.data();
        fields.potential = potential.data();
        fields.acceleration = acceleration.data();
        fields.status = status.data();
    }

    std::array<size_t, 2> level_patches{8, 64};
    std::vector<int64_t> corners;
    std::vector<double> phase, density, potential, acceleration;
    std::vector<int32_t> status = std::vector<int32_t>(72, -1);
    pg_hierarchy_config config = initialised(pg_hierarchy_config_init);
    pg_hierarchy_fields fields = initialised(pg_hierarchy_fields_init);
};

class CallOnBackend : public testing::TestWithParam<int32_t>, protected Call {
protected:
    void SetUp() override {
        options.backend = GetParam();
        if (GetParam() == PG_GPU) NEED_GPU();
    }
    void run(const Wave& wave) {
        ASSERT_TRUE(succeeds(create(pg_plan_create_hierarchy, wave.config)));
        ASSERT_TRUE(succeeds(pg_plan_submit_hierarchy(plan.get(), &wave.fields, &error)));
        ASSERT_TRUE(succeeds(pg_plan_wait(plan.get(), &error)));
    }
    pg_convergence convergence() {
        pg_convergence ended{};
        EXPECT_TRUE(succeeds(pg_plan_get_convergence(plan.get(), &ended, sizeof ended, &error)));
        return ended;
    }
    // A composite solve with the plan that was made last.
    pg_convergence converge(const pg_hierarchy_fields& fields) {
        EXPECT_TRUE(succeeds(pg_plan_submit_hierarchy(plan.get(), &fields, &error)));
        EXPECT_TRUE(succeeds(pg_plan_wait(plan.get(), &error)));
        return convergence();
    }
};

inline std::string c_backend_name(const testing::TestParamInfo<int32_t>& info) {
    return info.param == PG_CPU ? "cpu" : "gpu";
}

}  // namespace poisson_gravity::test
