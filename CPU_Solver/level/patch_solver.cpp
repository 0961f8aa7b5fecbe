// The patch method on the CPU.
#include <omp.h>

#include <algorithm>

#include "CPU_Solver/level/level_engine.hpp"
#include "CPU_Solver/level/root_slopes.hpp"
#include "detail/methods/patch_method.hpp"

namespace poisson_gravity::cpu {
namespace {

// Gathers one SIMD group of patches at a time, into cubes that stay in the thread's cache.
template <class Real>
class Worker {
public:
    Worker(detail::MemorySpace& space, PatchGeometry geometry, const SolverOptions& options,
           std::size_t group_size)
        // Without ghosts in the output, a group's potential lands in the caller's array as it is.
        : solver_(space, {geometry.cells, geometry.pot_ghost, 0}, options),
          density_(space, group_size * geometry.density_size()),
          coarse_potential_(space, group_size * geometry.coarse_size()) {}

    void solve(const detail::RefinedLevel<Real>& level, std::size_t first, std::size_t count) {
        const PatchGeometry geometry = level.tiling().geometry();
        const detail::LevelOutput<Real> output = level.output.from(first);
        const detail::Staging<Real> staging{density_.data(), coarse_potential_.data(),
                                            output.potential};
        for (std::size_t patch = 0; patch < count; ++patch)
            gather_(level, first + patch, staging.density + patch * geometry.density_size(),
                    staging.coarse_potential + patch * geometry.coarse_size());
        solver_.run(staged_batch(level, staging, first, count), output.acceleration);
    }

private:
    decltype(EntryPoints<Real>::gather_patch) gather_ =
        best_instruction_set().in<Real>().gather_patch;
    GroupSolver<Real> solver_;
    detail::Buffer<Real> density_;
    detail::Buffer<Real> coarse_potential_;
};

template <class Real>
class PatchEngine : public LevelEngine {
public:
    PatchEngine(detail::MemorySpace& space, const detail::PatchLayout& layout,
                const HierarchyConfig& config)
        : LevelEngine(space, layout.sharing, config.execution),
          root_(space, layout.root, threads(), messages()) {
        for (int thread = 0; thread < threads(); ++thread)
            workers_.emplace_back(space, layout.frame.tiling.geometry(), config.solver,
                                  group_size_);
    }

    Convolution<Real>& root() { return root_; }
    detail::GridSlabs slabs() const { return {&root_.slabs(), nullptr}; }
    void fit(const detail::Mesh&, const detail::BoxCover&) {}
    std::vector<double> level_seconds(int levels) const {
        return {seconds_.begin(), seconds_.begin() + levels};
    }

    void submit(const auto&... arguments) {
        seconds_ = {};
        LevelEngine::submit(arguments...);
    }

    using Engine::run;
    void run(const detail::InterpolateHalos<Real>& pass, std::size_t items) const {
        run_items(items, [&](std::size_t item) { interpolate_halo_(pass, item); });
    }

    void run(const detail::DifferentiateRoot<Real>& pass, std::size_t items) const {
        const auto differentiate = pass.output.gradient == Gradient::three_point
                                       ? differentiate_root<Gradient::three_point, Real>
                                       : differentiate_root<Gradient::five_point, Real>;
        run_items(items, [&](std::size_t item) { differentiate(pass, item); });
    }

    void solve_patches(const detail::RefinedLevel<Real>& level) {
#pragma omp parallel for num_threads(threads()) schedule(dynamic)
        for (std::size_t first = 0; first < level.patches; first += group_size_)
            workers_[omp_get_thread_num()].solve(level, first,
                                                 std::min(group_size_, level.patches - first));
    }

    template <class Work>
    void on_level(const detail::LevelShape& level, const Work& work) {
        const double start = omp_get_wtime();
        work();
        seconds_[level.number] = omp_get_wtime() - start;
    }

private:
    std::size_t group_size_ = group_size<Real>();
    RunItem<detail::InterpolateHalos<Real>> interpolate_halo_ =
        best_instruction_set().in<Real>().interpolate_halo;
    Convolution<Real> root_;
    std::vector<Worker<Real>> workers_;
    std::array<double, max_levels> seconds_{};
};

template <class Real>
using PatchSolver = Solver<Real, detail::PatchMethod<Real>, PatchEngine<Real>>;

}  // namespace
}  // namespace poisson_gravity::cpu

namespace poisson_gravity::detail {

template <class Real>
SolverPointer<Real> make_cpu_solver(const PatchLayout& layout, const MeshUpdate& mesh,
                                    const HierarchyConfig& config) {
    return cpu::PatchSolver<Real>::make(layout, mesh, config);
}

template <class Real>
std::size_t cpu_solver_bytes(const PatchLayout& layout, const MeshUpdate& mesh,
                             const HierarchyConfig& config) {
    return cpu::PatchSolver<Real>::bytes_for(layout, mesh, config);
}

template std::size_t cpu_solver_bytes<float>(const PatchLayout&, const MeshUpdate&,
                                             const HierarchyConfig&);
template std::size_t cpu_solver_bytes<double>(const PatchLayout&, const MeshUpdate&,
                                              const HierarchyConfig&);
template SolverPointer<float> make_cpu_solver(const PatchLayout&, const MeshUpdate&,
                                              const HierarchyConfig&);
template SolverPointer<double> make_cpu_solver(const PatchLayout&, const MeshUpdate&,
                                               const HierarchyConfig&);

}  // namespace poisson_gravity::detail
