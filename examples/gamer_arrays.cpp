// Solves and kicks patch groups whose arrays are declared as GAMER declares them. Nothing is
// copied or reordered. The gas is at rest in a uniform slab, where the potential is 2 pi G rho x^2.
#include <cmath>
#include <cstdio>
#include <numbers>

#include <poisson_gravity/poisson_gravity.hpp>

namespace pg = poisson_gravity;

using real = float;
constexpr int PS1 = 8, POT_GHOST_SIZE = 5, GRA_GHOST_SIZE = 1, GRA_NIN = 5;
constexpr int RHO_NXT = 16, POT_NXT = 12, GRA_NXT = 10;
constexpr int NPatchGroup = 2, NPatch = 8 * NPatchGroup;
enum { DENS, MOMX, MOMY, MOMZ, ENGY };

real h_Rho_Array_P[NPatch][RHO_NXT][RHO_NXT][RHO_NXT];
real h_Pot_Array_P_In[NPatch][POT_NXT][POT_NXT][POT_NXT];
real h_Pot_Array_P_Out[NPatch][GRA_NXT][GRA_NXT][GRA_NXT];
real h_Flu_Array_G[NPatch][GRA_NIN][PS1][PS1][PS1];

constexpr double dh = 0.1, dt = 0.01, Poi_Coeff = 4 * std::numbers::pi;

// Each patch has its own density, and its centre at x = 0.
real density_of(int patch) { return 1 + real(patch) / NPatch; }
double x_of(int i, int side, double width) { return (i + 0.5 - side / 2.0) * width; }

template <int Side, class Profile>
void fill(real (&cube)[Side][Side][Side], Profile along_x) {
    for (auto& plane : cube)
        for (auto& row : plane)
            for (int i = 0; i < Side; ++i) row[i] = real(along_x(i));
}

void prepare(int patch) {
    const real rho = density_of(patch);
    fill(h_Rho_Array_P[patch], [=](int) { return rho; });
    fill(h_Pot_Array_P_In[patch],
         [=](int i) { return Poi_Coeff * rho / 2 * std::pow(x_of(i, POT_NXT, 2 * dh), 2); });
    fill(h_Flu_Array_G[patch][DENS], [=](int) { return rho; });
    fill(h_Flu_Array_G[patch][ENGY], [](int) { return 1; });
}

// The kick gives the momentum -rho (d phi / dx) dt.
int count_wrong_cells(int patch) {
    const double slope = -Poi_Coeff * std::pow(density_of(patch), 2) * dt;
    int wrong = 0;
    for (const auto& plane : h_Flu_Array_G[patch][MOMX])
        for (const auto& row : plane)
            for (int i = 0; i < PS1; ++i)
                wrong += !(std::abs(row[i] / slope - x_of(i, PS1, dh)) < 1e-5);
    return wrong;
}

int main() try {
    pg::BatchConfig config;
    config.geometry = {PS1, POT_GHOST_SIZE, GRA_GHOST_SIZE};
    config.operation = pg::Operation::solve_and_kick;
    config.max_patches = NPatch;
    pg::BatchPlan<real> plan(config);  // once, at start-up

    for (int patch = 0; patch < NPatch; ++patch) prepare(patch);
    plan.submit({.patches = NPatch,
                 .cell_size = dh,
                 .poisson_coefficient = Poi_Coeff,
                 .time_step = dt,
                 .density = &h_Rho_Array_P[0][0][0][0],
                 .coarse_potential = &h_Pot_Array_P_In[0][0][0][0],
                 .potential = &h_Pot_Array_P_Out[0][0][0][0],
                 .fluid = &h_Flu_Array_G[0][0][0][0][0]});
    plan.wait();

    int wrong = 0;
    for (int patch = 0; patch < NPatch; ++patch) wrong += count_wrong_cells(patch);
    std::printf("%d of %d cells have a wrong momentum\n", wrong, NPatch * PS1 * PS1 * PS1);
    return wrong != 0;
} catch (const pg::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
