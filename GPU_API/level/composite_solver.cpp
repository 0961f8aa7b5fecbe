// The composite solve on the GPU. A submission only enqueues: the device decides when to stop.
#include <map>
#include <optional>

#include "GPU_API/level/level_engine.hpp"
#include "GPU_API/runtime/device_loop.hpp"
#include "detail/methods/composite_method.hpp"

namespace poisson_gravity::gpu {
namespace {

template <class Real>
class CompositeEngine : public LevelEngine<Real> {
public:
    using Base = LevelEngine<Real>;

    CompositeEngine(detail::MemorySpace& space, const detail::CompositeLayout& layout,
                    const HierarchyConfig& config)
        : Base(space, layout.frame, layout.sharing, config),
          arriving_(1, Placement::pinned, config.execution.device) {
        Base::starts_early_ = can_start_early(smoother_launch(false).function);
        if (layout.bottom_modes.empty())
            bottom_.emplace(space, layout.bottom_green,
                            layout.shares_bottom() ? Base::messages() : nullptr);
        if (layout.root_green) root_.emplace(space, *layout.root_green, Base::messages());
        using LargestTile = detail::PolishBlock<Real, detail::particle_tile.halo>;
        if (layout.tiles.halo == detail::particle_tile.halo &&
            !gpu::prepare(team_launch<LargestTile>()))
            detail::fail(ErrorKind::unavailable,
                         "this GPU has too little shared memory for the polish; choose the "
                         "discretisation amrex");
    }
    ~CompositeEngine() { Base::wait_quietly(); }

    Convolution<float>& bottom() { return *bottom_; }
    Convolution<double>& root() { return *root_; }
    detail::GridSlabs slabs() const {
        return {root_ ? &root_->slabs() : nullptr, bottom_ ? &bottom_->slabs() : nullptr};
    }

    void fit(const detail::Mesh&, const detail::BoxCover& cover) {
        Base::fit(cover);
        loops_.clear();
        kept_ = *arriving_.data() = {};
    }

    // The kernel without padding needs fewer registers, and so takes more warps.
    using Base::fold;
    template <class Density>
    void fold(const detail::FindResidual<Density>& pass, std::size_t items) const {
        if (pass.stack.level.shape.is_padded) return Base::fold(pass, items);
        using Unpadded = detail::FindResidual<Density, false>;
        const Unpadded unpadded{pass.stack, pass.state, pass.tallies, pass.probes,
                                pass.after_cycle};
        if (is_small(pass.stack))
            return start_blocks(small_residual_launch<Density>(), unpadded, items);
        Base::start(residual_launch<Density>(), unpadded, items, detail::octs_per_block);
    }

    using Base::run_teams;
    void run_teams(const detail::ImposeCoarseCorrection& pass, std::size_t items) const {
        if (is_small(pass.stack)) return start_blocks(small_impose_launch(), pass, items);
        Base::run_teams(pass, items);
    }

    void smooth(const detail::SmoothCorrection& pass, std::size_t items) const {
        start_blocks(is_small(pass.stack) ? small_smoother_launch()
                                          : smoother_launch(pass.stack.level.shape.is_padded),
                     pass, items);
    }

    using Base::run;
    void run(const detail::WriteResults<Real>& pass, std::size_t items) const {
        if (is_small(pass.stack)) return start_blocks(small_results_launch<Real>(), pass, items);
        Base::run(pass, items);
    }

    void judge(const detail::SumLevels<detail::CycleMaxima>& sums,
               const detail::JudgeCycle& judge) const {
        start_blocks(judge_launch(Base::stream() == body_stream_.get()),
                     Judgement{sums, judge, loop_}, 1);
    }

    void prepare(detail::CycleKind kind, const detail::SolveProgress* progress, const auto& work) {
        if (!loops_on_device() || loops_.contains(kind)) return;
        loops_.emplace(kind, Graph(Base::stream(), [&] { capture(progress, work); }));
    }

    void repeat(detail::CycleKind kind, const detail::SolveProgress* progress, const auto& work) {
        if (Base::captured()) return capture(progress, work);
        prepare(kind, progress, work);
        if (loops_on_device()) return loops_.at(kind).launch(Base::stream());
        // No incremental cycle ends a solve, so the host need not wait for those.
        for (detail::SolveProgress now; Base::read(&now, progress, 1), now.running != 0;)
            for (int left = now.incremental; left >= 0; --left) work(left > 0);
    }

    detail::SolveState* to_keep() { return arriving_.data(); }
    const detail::SolveState& kept() const { return kept_; }

    std::optional<Timings> wait() {
        return Base::wait([this] { kept_ = *arriving_.data(); });
    }

    std::vector<double> level_seconds(int) const { return {}; }

    PlanInfo info() const {
        PlanInfo info = Base::info();
        info.kernel = "registers";
        return info;
    }

private:
    // Kernels round differently, so the choice does not depend on a rank's share.
    static bool is_small(const detail::LevelStack& stack) {
        return stack.all_blocks <= tuning::small_level && !stack.level.shape.is_padded;
    }

    void start_blocks(const Launch& launch, const auto& pass, std::size_t items) const {
        Base::start(launch, pass, items, launch.threads);
    }

    // Messages need the host.
    bool loops_on_device() const { return devices_loop() && Base::messages() == nullptr; }

    void capture(const detail::SolveProgress* progress, const auto& work) {
        capture_loop(Base::stream(), &progress->running, body_stream_.get(),
                     [&](const LoopCondition& loop) {
                         loop_ = loop;
                         Base::in_stream(body_stream_.get(), [&] { work(false); });
                     });
    }

    std::optional<Convolution<float>> bottom_;
    std::optional<Convolution<double>> root_;
    Array<detail::SolveState> arriving_;
    detail::SolveState kept_{};
    Stream body_stream_;
    LoopCondition loop_{};  // of what that stream captures
    std::map<detail::CycleKind, Graph> loops_;
};

template <class Real>
using CompositeSolver = Solver<Real, detail::CompositeMethod<Real>, CompositeEngine<Real>>;

}  // namespace
}  // namespace poisson_gravity::gpu

namespace poisson_gravity::detail {

template <class Real>
SolverPointer<Real> make_gpu_solver(const CompositeLayout& layout, const MeshUpdate& mesh,
                                    const HierarchyConfig& config) {
    const gpu::DeviceScope scope(config.execution.device);
    return gpu::CompositeSolver<Real>::make(layout, mesh, config, config.execution);
}

template SolverPointer<float> make_gpu_solver(const CompositeLayout&, const MeshUpdate&,
                                              const HierarchyConfig&);
template SolverPointer<double> make_gpu_solver(const CompositeLayout&, const MeshUpdate&,
                                               const HierarchyConfig&);

}  // namespace poisson_gravity::detail
