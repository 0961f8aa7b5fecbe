#include "detail/grid_solver.hpp"

#include "CPU_Solver/level/engine.hpp"
#include "CPU_Solver/root/convolution.hpp"

namespace poisson_gravity::cpu {
namespace {

template <class Real, class Work>
class CpuGridSolver final : public detail::GridSolver<Real> {
public:
    CpuGridSolver(const detail::GridLayout& layout, const Execution& execution)
        : axes_(layout.axes), engine_(execution), fft_(space_, layout.green, engine_.threads()) {}

    void solve(const detail::GridFields<Real>& fields) override {
        with_team(engine_.threads(), [&] {
            detail::solve_grid<1>(engine_, axes_, fields, fft_, [&] { fft_.convolve(); });
        });
    }

private:
    detail::GridAxes axes_;
    Engine engine_;
    detail::MemorySpace space_;
    Convolution<Work> fft_;
};

}  // namespace
}  // namespace poisson_gravity::cpu

namespace poisson_gravity::detail {

template <class Real>
std::unique_ptr<GridSolver<Real>> make_cpu_grid_solver(const GridLayout& layout,
                                                       const Execution& execution) {
    if (layout.in_double)
        return std::make_unique<cpu::CpuGridSolver<Real, double>>(layout, execution);
    return std::make_unique<cpu::CpuGridSolver<Real, Real>>(layout, execution);
}

template std::unique_ptr<GridSolver<float>> make_cpu_grid_solver(const GridLayout&,
                                                                 const Execution&);
template std::unique_ptr<GridSolver<double>> make_cpu_grid_solver(const GridLayout&,
                                                                  const Execution&);

}  // namespace poisson_gravity::detail
