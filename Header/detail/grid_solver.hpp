// What a backend gives GridPlan, which has already validated the settings and the fields.
#pragma once

#include <memory>
#include <type_traits>

#include "detail/passes/grid.hpp"

namespace poisson_gravity::detail {

struct GridLayout {
    GridAxes axes;
    GreenFunction green;
    bool in_double = false;  // the convolution, whatever the fields are
};

template <class Real>
class GridSolver {
public:
    virtual ~GridSolver() = default;
    virtual void solve(const GridFields<Real>& fields) = 0;  // returns when it is done
};

// `convolve` does so with the values of `fft`.
template <int Parts, class Real>
void solve_grid(const auto& engine, const GridAxes& axes, const GridFields<Real>& fields,
                const auto& fft, const auto& convolve) {
    using Work = std::remove_pointer_t<decltype(fft.values())>;
    const GatherGrid<Real, Work, Parts> gather{axes, fields, fft.grid(), fft.values()};
    engine.run(gather, gather.items());
    convolve();
    const ScatterGrid<Real, Work, Parts> scatter{axes, fields, fft.grid(), fft.values()};
    engine.run(scatter, scatter.items());
}

template <class Real>
std::unique_ptr<GridSolver<Real>> make_cpu_grid_solver(const GridLayout& layout,
                                                       const Execution& execution);
template <class Real>
std::unique_ptr<GridSolver<Real>> make_gpu_grid_solver(const GridLayout& layout,
                                                       const Execution& execution);

}  // namespace poisson_gravity::detail
