// A plan takes the widest instruction set, so the smoothers of the others are reached directly. So
// is the GPU's, whose threads take turns here.
#include <random>

#include "CPU_Solver/group/group_solver.hpp"
#include "CPU_Solver/level/composite_kernels.hpp"
#include "CPU_Solver/level/engine.hpp"
#include "detail/methods/composite_storage.hpp"
#include "detail/passes/composite/smoother.hpp"
#include "src/library/mesh/layout.hpp"
#include "support/composite/checks.hpp"

namespace poisson_gravity::test {
namespace {

struct OneThread {
    template <class Row>
    struct Rows {
        void each(int count, const auto& visit) {
            for (int index = 0; index < count; ++index) visit(rows[index], index);
        }

        std::array<Row, detail::Tile::relaxed_rows> rows{};
    };

    void share(int first, int end, const auto& visit) const {
        for (int index = first; index < end; ++index) visit(index);
    }
    void sync() const {}
    void add(double& sum, double value) const { sum += value; }
};

void smooth_as_on_a_gpu(const detail::SmoothCorrection& pass, std::size_t item, std::size_t) {
    detail::Tile tile{};
    pass.run<false>(OneThread{}, tile, pass.stack.level.surroundings[item]);
}

// The potential of all levels after one way up a cycle, from random residuals.
std::vector<double> smoothed(const Scene& scene,
                             cpu::BlockKernel<detail::SmoothCorrection> smooth) {
    detail::MemorySpace space;
    const cpu::Engine engine(scene.config.execution);
    const detail::CompositeLayout layout = detail::composite_layout(
        detail::mesh_frame(scene.hierarchy, Scheme::composite), scene.config);
    detail::Mesh mesh(space, layout.frame);
    mesh.replace(engine, 0, scene.hierarchy.levels);
    detail::HaloExchange halo(layout.sharing, layout.added_levels);
    detail::CompositeStorage<double> plan(space, halo, layout, scene.config);
    plan.lay_out(engine, mesh, 0);
    std::mt19937 random(1);
    const auto draw = [&] { return std::uniform_real_distribution<float>(-1, 1)(random); };
    std::generate_n(plan.bottom_correction.data(), plan.bottom_correction.size(), draw);
    detail::SolveState state{};
    state.unit = 1;

    std::vector<double> potential;
    for (int number = 0; number <= mesh.finest(); ++number) {
        const detail::CompositeLevel& level = plan[number];
        const detail::LevelStack stack = plan.stack(number, mesh.finest());
        const detail::LevelView& view = stack.level;
        std::generate_n(view.residual, level.cells(), draw);
        std::fill_n(view.potential, level.cells(), 0);
        for (int item = 0; item < level.shape.blocks; ++item)
            smooth({stack, &state}, item, level.shape.blocks);
        potential.insert(potential.end(), view.potential, view.potential + level.cells());
    }
    return potential;
}

// They differ by fused multiplications: an epsilon for each of some tens of operations.
TEST(Smoothers, OfEveryInstructionSetAndTheGpuAgree) {
    for (const std::string faces : {"pppppp", "dmppmd"}) {
        const Scene scene = small_scene(faces);
        const std::vector<double> expected = smoothed(scene, smooth_as_on_a_gpu);
        for (const cpu::InstructionSet& instructions : cpu::usable_instruction_sets())
            EXPECT_LT(relative_error(
                          smoothed(scene, instructions.composite->of<detail::SmoothCorrection>()),
                          expected),
                      1e-5)
                << faces << ", " << instructions.name;
    }
}

}  // namespace
}  // namespace poisson_gravity::test
