// The composite solve on the CPU.
#include <optional>

#include "CPU_Solver/level/box_rows.hpp"
#include "CPU_Solver/level/coarse_face.hpp"
#include "CPU_Solver/level/composite_kernels.hpp"
#include "CPU_Solver/level/count_particles.hpp"
#include "CPU_Solver/level/grid_rows.hpp"
#include "CPU_Solver/level/level_engine.hpp"
#include "CPU_Solver/level/one_thread.hpp"
#include "CPU_Solver/level/whole_cubes.hpp"
#include "detail/methods/composite_method.hpp"

namespace poisson_gravity::cpu {
namespace {

class CompositeEngine : public LevelEngine {
public:
    CompositeEngine(detail::MemorySpace& space, const detail::CompositeLayout& layout,
                    const HierarchyConfig& config)
        : LevelEngine(space, layout.sharing, config.execution),
          bottom_(space, layout.bottom_green, threads(),
                  layout.shares_bottom() ? messages() : nullptr) {
        if (layout.root_green) root_.emplace(space, *layout.root_green, threads(), messages());
    }

    Convolution<float>& bottom() { return bottom_; }
    Convolution<double>& root() { return *root_; }
    detail::GridSlabs slabs() const {
        return {root_ ? &root_->slabs() : nullptr, &bottom_.slabs()};
    }

    // Whole blocks go by rows, and the others by octs.
    using Engine::fold;
    template <class Density>
    void fold(const detail::FindResidual<Density>& pass, std::size_t items) const {
        run_items(items, [&, by_rows = kernel_of(pass)](std::size_t item) {
            const detail::Surroundings& block = pass.stack.level.surroundings[item];
            const bool is_whole = !block.is_padded() && (block.covered == 0 || !block.has_leaves());
            is_whole ? by_rows(pass, item, items) : fold_item(pass, item);
        });
    }

    using Engine::run;
    template <class Real>
    void run(const detail::WriteResults<Real>& pass, std::size_t items) const {
        run_items(items, [&, by_rows = kernel_of(pass)](std::size_t item) {
            const detail::Surroundings& block = pass.stack.level.surroundings[item];
            const bool is_whole = !block.is_padded() && block.covered == 0;
            is_whole ? by_rows(pass, item, items) : run_item(pass, item);
        });
    }

    template <class Real>
    void run(const detail::FindFaceGradients<Real>& pass, std::size_t items) const {
        run_items(items, [&, by_rows = kernel_of(pass)](std::size_t item) {
            const detail::Surroundings& block = pass.stack.level.surroundings[item];
            const bool is_whole =
                !block.is_padded() && (block.covered == 0 || pass.stack.level.children == nullptr);
            is_whole && !pass.coarser.field ? by_rows(pass, item, items) : run_item(pass, item);
        });
    }

    template <class Real>
    void run(const detail::GatherBoxes<Real, detail::Refinement::constant>& pass,
             std::size_t items) const {
        run_items(items, [&](std::size_t item) {
            const detail::Overlap overlap = pass.map[pass.first + item];
            if (pass.takes(overlap))
                overlap.finer_by == 0 ? gather_rows(pass, overlap) : run_item(pass, item);
        });
    }

    template <class Real>
    void run(const detail::ScatterFaceGradients<Real>& pass, std::size_t items) const {
        run_items(items, [&](std::size_t item) {
            const detail::Overlap overlap = pass.map[pass.first + item];
            if (overlap.finer_by == 0) scatter_rows(pass, overlap);
        });
    }

    template <class Real>
    void run(const detail::FillGhostCells<Real>& pass, std::size_t items) const {
        run_items(items, [&](std::size_t item) {
            const detail::Overlap overlap = pass.map[pass.first + item];
            if (overlap.finer_by == 0) fill_ghost_rows(pass, overlap);
        });
    }

    template <class From, class To>
    void run(const detail::GatherImages<From, To, lanes>& pass, std::size_t items) const {
        run_items(items, [&](std::size_t item) { gather_image_row(pass, item); });
    }

    void run(const detail::GuessFromConvolution& pass, std::size_t items) const {
        run_items(items, [&](std::size_t item) {
            const detail::Surroundings& block = pass.root.surroundings[item];
            block.is_padded() ? run_item(pass, item) : guess_by_rows(pass, block);
        });
    }

    void run(const detail::CountParticles& pass, std::size_t items) const {
        has_room_to_count_apart(pass, items, threads())
            ? count_apart(pass, kernel_of(pass), items, threads())
            : Engine::run(pass, items);
    }

    void run(const detail::PlaceParticles& pass, std::size_t items) const {
        run_ahead(pass, items);
    }
    template <class Real>
    void run(const detail::ReturnSamples<Real>& pass, std::size_t items) const {
        run_ahead(pass, items);
    }

    void run(const detail::RelaxCubes& pass, std::size_t rows) const {
        constexpr int side = detail::octant_side;
        if (pass.grid.side != side || pass.grid.is_padded || pass.momentum != 0)
            return run_cubes(pass, rows);
        run_items(rows / (side * side), [&](std::size_t cube) { relax_by_rows(pass, cube); });
    }
    void run(const detail::InterpolateCubes& pass, std::size_t items) const {
        run_cubes(pass, items);
    }

    void run_teams(const detail::ImposeCoarseCorrection& pass, std::size_t items) const {
        run_items(items, [&](std::size_t item) {
            const detail::Surroundings& block =
                pass.stack.level.surroundings[pass.surroundings[item]];
            if (block.slot() < pass.stack.level.shape.blocks && block.domain_faces == 0)
                impose_by_faces(pass, block);
            else
                run_alone(pass, item, items);
        });
    }

    void smooth(const detail::SmoothCorrection& pass, std::size_t items) const {
        run_kernel(kernel_of(pass), pass, items);
    }

    template <class Real, int Halo>
    void run_teams(const detail::PolishBlock<Real, Halo>& pass, std::size_t items) const {
        run_kernel(kernel_of(pass), pass, items);
    }
    template <class Pass>
    void run_teams(const Pass& pass, std::size_t items) const {
        if constexpr (CompositeKernels::has<Pass>)
            run_uneven(kernel_of(pass), pass, items);
        else
            run_uneven(run_alone<Pass>, pass, items);
    }

    void judge(const detail::SumLevels<detail::CycleMaxima>& sums,
               const detail::JudgeCycle& judge) const {
        for (unsigned level = 0; level < sums.levels; ++level) fold_item(sums, level);
        fold_item(judge, 0);
    }

    void prepare(detail::CycleKind, const detail::SolveProgress*, const auto&) const {}
    void repeat(detail::CycleKind, const detail::SolveProgress* progress, const auto& work) const {
        while (progress->running != 0) work(progress->incremental > 0);
    }

    void fit(const detail::Mesh&, const detail::BoxCover&) { kept_ = {}; }
    detail::SolveState* to_keep() { return &kept_; }
    const detail::SolveState& kept() const { return kept_; }
    std::vector<double> level_seconds(int) const { return {}; }

private:
    template <class Pass>
    BlockKernel<Pass> kernel_of(const Pass&) const {
        return kernels_->of<Pass>();
    }
    template <class Pass>
    void run_kernel(BlockKernel<Pass> kernel, const Pass& pass, std::size_t items) const {
        run_items(items, [&](std::size_t item) { kernel(pass, item, items); });
    }

    // Many items may have no work.
    template <class Pass>
    void run_uneven(BlockKernel<Pass> kernel, const Pass& pass, std::size_t items) const {
        if (items == 0) return;
#pragma omp parallel for num_threads(threads()) schedule(dynamic, 8)
        for (std::size_t item = 0; item < items; ++item) kernel(pass, item, items);
    }

    // An item is a particle, whose sorted place may be anywhere.
    template <class Pass>
    void run_ahead(const Pass pass, std::size_t items) const {
        constexpr std::size_t ahead = 32;
#pragma omp parallel for num_threads(threads()) firstprivate(pass)
        for (std::size_t item = 0; item < items; ++item) {
            if (item + ahead < items) __builtin_prefetch(&pass.sorted.of(item + ahead));
            pass(item, 0);
        }
    }

    template <class Pass>
    void run_cubes(const Pass& pass, std::size_t rows) const {
        if (pass.grid.is_padded) return Engine::run(pass, rows);
        const int side = pass.grid.side;
        const auto run_one = side == 4   ? run_cube<4, Pass>
                             : side == 2 ? run_cube<2, Pass>
                                         : run_cube<1, Pass>;
        run_items(rows / (side * side), [&](std::size_t cube) { run_one(pass, cube); });
    }

    const CompositeKernels* kernels_ = best_instruction_set().composite;
    Convolution<float> bottom_;
    std::optional<Convolution<double>> root_;
    detail::SolveState kept_{};
};

template <class Real>
using CompositeSolver = Solver<Real, detail::CompositeMethod<Real>, CompositeEngine>;

}  // namespace
}  // namespace poisson_gravity::cpu

namespace poisson_gravity::detail {

template <class Real>
SolverPointer<Real> make_cpu_solver(const CompositeLayout& layout, const MeshUpdate& mesh,
                                    const HierarchyConfig& config) {
    return cpu::CompositeSolver<Real>::make(layout, mesh, config);
}

template <class Real>
std::size_t cpu_solver_bytes(const CompositeLayout& layout, const MeshUpdate& mesh,
                             const HierarchyConfig& config) {
    return cpu::CompositeSolver<Real>::bytes_for(layout, mesh, config);
}

template std::size_t cpu_solver_bytes<float>(const CompositeLayout&, const MeshUpdate&,
                                             const HierarchyConfig&);
template std::size_t cpu_solver_bytes<double>(const CompositeLayout&, const MeshUpdate&,
                                              const HierarchyConfig&);
template SolverPointer<float> make_cpu_solver(const CompositeLayout&, const MeshUpdate&,
                                              const HierarchyConfig&);
template SolverPointer<double> make_cpu_solver(const CompositeLayout&, const MeshUpdate&,
                                               const HierarchyConfig&);

}  // namespace poisson_gravity::detail
