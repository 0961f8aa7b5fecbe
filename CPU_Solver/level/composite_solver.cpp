// The composite solve on the CPU.
#include <optional>

#include "CPU_Solver/level/level_engine.hpp"
#include "CPU_Solver/level/polish_block.hpp"
#include "detail/methods/composite_method.hpp"

namespace poisson_gravity::cpu {
namespace {

class CompositeEngine : public LevelEngine {
public:
    CompositeEngine(detail::MemorySpace& space, const detail::CompositeLayout& layout,
                    const HierarchyConfig& config)
        : LevelEngine(space, layout.sharing, config.execution),
          bottom_(space, layout.bottom_green, threads(), messages()) {
        if (layout.open) open_.emplace(space, *layout.open, threads(), messages());
    }

    Convolution<float>& bottom() { return bottom_; }
    Convolution<double>& open() { return *open_; }
    detail::GridSlabs slabs() const {
        return {open_ ? &open_->slabs() : nullptr, &bottom_.slabs()};
    }

    using Engine::fold;
    template <class Density>
    void fold(const detail::FindResidual<Density>& pass, std::size_t items) const {
        run_items(instructions_.in<Density>().find_residual, pass, items);
    }

    void smooth(const detail::SmoothCorrection& pass, std::size_t items) const {
        run_items(instructions_.smooth, pass, items);
    }

    template <class Real, int Halo>
    void polish(const detail::PolishBlock<Real, Halo>& pass, std::size_t items) const {
        run_items(&polish_block<Real, Halo>, pass, items);
    }

    void prepare(detail::CycleKind, const std::int32_t*, const auto&) const {}
    void repeat(detail::CycleKind, const std::int32_t* running, const auto& work) const {
        while (*running != 0) work();
    }

    void fit(const detail::Mesh&, const detail::BoxCover&) { kept_ = {}; }
    void keep(const detail::SolveState* state) { kept_ = *state; }
    const detail::SolveState& kept() const { return kept_; }
    std::vector<double> level_seconds(int) const { return {}; }

private:
    InstructionSet instructions_ = best_instruction_set();
    Convolution<float> bottom_;
    std::optional<Convolution<double>> open_;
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
