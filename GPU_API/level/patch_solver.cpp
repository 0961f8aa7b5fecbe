// The patch method on the GPU.
#include "GPU_API/level/level_engine.hpp"
#include "GPU_API/level/patch_kernels.hpp"
#include "detail/methods/patch_method.hpp"

namespace poisson_gravity::gpu {
namespace {

template <class Real>
class PatchEngine : public LevelEngine<Real> {
public:
    using Base = LevelEngine<Real>;

    PatchEngine(detail::MemorySpace& space, const detail::PatchLayout& layout,
                const HierarchyConfig& config)
        : Base(space, layout.frame, layout.sharing, config),
          root_(space, layout.root, Base::messages()),
          kernels_(space, layout.frame.tiling, config) {}
    ~PatchEngine() { Base::wait_quietly(); }

    Convolution<Real>& root() { return root_; }
    detail::GridSlabs slabs() const { return {&root_.slabs(), nullptr}; }

    void fit(const detail::Mesh& mesh, const detail::BoxCover& cover) {
        Base::fit(cover);
        kernels_.fit(mesh.most_refined_blocks());
    }

    void submit(const auto&... arguments) {
        timed_.reset();
        Base::submit(arguments...);
    }

    void solve_patches(const detail::RefinedLevel<Real>& level) const {
        kernels_.solve(*this, level);
    }

    void on_level(const detail::LevelShape& level, const auto& work) {
        const bool timed = timed_[level.number] = Base::execution().profile && !Base::captured();
        if (timed) events_[level.number].started.record(Base::stream());
        Base::compute(work);
        if (timed) events_[level.number].solved.record(Base::stream());
    }

    std::optional<Timings> wait() {
        return Base::wait([this] {
            for (std::size_t level = 0; level < max_levels; ++level)
                seconds_[level] =
                    timed_[level] ? events_[level].solved.seconds_since(events_[level].started) : 0;
        });
    }

    std::vector<double> level_seconds(int levels) const {
        return {seconds_.begin(), seconds_.begin() + levels};
    }

    PlanInfo info() const {
        PlanInfo info = Base::info();
        info.kernel = kernels_.name();
        info.chunk_patches = kernels_.chunk_patches();
        return info;
    }

private:
    struct LevelEvents {
        Event started{Event::timing};
        Event solved{Event::timing};
    };

    Convolution<Real> root_;
    PatchKernels<Real> kernels_;
    std::array<LevelEvents, max_levels> events_;
    std::bitset<max_levels> timed_;
    std::array<double, max_levels> seconds_{};
};

template <class Real>
using PatchSolver = Solver<Real, detail::PatchMethod<Real>, PatchEngine<Real>>;

}  // namespace
}  // namespace poisson_gravity::gpu

namespace poisson_gravity::detail {

template <class Real>
SolverPointer<Real> make_gpu_solver(const PatchLayout& layout, const MeshUpdate& mesh,
                                    const HierarchyConfig& config) {
    const gpu::DeviceScope scope(config.execution.device);
    return gpu::PatchSolver<Real>::make(layout, mesh, config, config.execution);
}

template SolverPointer<float> make_gpu_solver(const PatchLayout&, const MeshUpdate&,
                                              const HierarchyConfig&);
template SolverPointer<double> make_gpu_solver(const PatchLayout&, const MeshUpdate&,
                                               const HierarchyConfig&);

}  // namespace poisson_gravity::detail
