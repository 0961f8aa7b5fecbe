// The composite solve's residual in the order that suits a CPU: whole rows inside a block of
// leaves, and octs only where it borders another level. It is compiled for each instruction set.
#pragma once

#include <algorithm>
#include <array>

#include "detail/passes/composite/residual.hpp"

namespace poisson_gravity::cpu {

template <class Real>
class BlockResidual {
public:
    using Pass = detail::FindResidual<Real>;

    PG_INLINE BlockResidual(const Pass& pass, const detail::Surroundings& block)
        : pass_(pass),
          block_(block),
          phi_(potential_of(block.slot())),
          weights_(pass.stack.level.shape.weights) {}

    PG_INLINE typename Pass::Value run() {
        add_inner_differences();
        detail::for_each_face([&](auto axis, auto side) {
            if (borders_leaves(axis, side))
                add_face_of_leaves(axis, side);
            else
                add_face_by_octs(axis, side);
        });
        return store();
    }

private:
    static constexpr int side = detail::block_side;

    PG_INLINE const double* potential_of(detail::Slot slot) const {
        return pass_.stack.level.potential + detail::Address{slot, 0}.index();
    }

    PG_INLINE void add_inner_differences() {
        // A cell at the end of the block stands in for its missing neighbour, which adds nothing.
        const auto step = [](int cell, int by) {
            return detail::blocks_to(cell + by) == 0 ? by : 0;
        };
        std::array<double, detail::block_cells + 2> padded;
        padded.front() = padded.back() = 0;
        for (int cell = 0; cell < detail::block_cells; ++cell) padded[1 + cell] = phi_[cell];
        for (int k = 0; k < side; ++k)
            for (int j = 0; j < side; ++j) {
                const double* own = &padded[1 + detail::cell_index(0, j, k)];
                const double* lower_y = own + step(j, -1) * side;
                const double* upper_y = own + step(j, 1) * side;
                const double* lower_z = own + step(k, -1) * detail::block_area;
                const double* upper_z = own + step(k, 1) * detail::block_area;
                double* sum = &left_side_[detail::cell_index(0, j, k)];
                constexpr std::array<double, side + 1> inside = ones_between_ends();
#pragma omp simd
                for (int i = 0; i < side; ++i)
                    sum[i] = weights_[0] * (inside[i] * (own[i - 1] - own[i]) +
                                            inside[i + 1] * (own[i + 1] - own[i])) +
                             weights_[1] * ((lower_y[i] - own[i]) + (upper_y[i] - own[i])) +
                             weights_[2] * ((lower_z[i] - own[i]) + (upper_z[i] - own[i]));
            }
    }

    // For each face between the cells of a row.
    static constexpr std::array<double, side + 1> ones_between_ends() {
        std::array<double, side + 1> ones{};
        for (int face = 1; face < side; ++face) ones[face] = 1;
        return ones;
    }

    PG_INLINE bool borders_leaves(int axis, int end) const {
        const detail::Slot next = block_.beside[detail::direction_through(axis, end)];
        if (next == detail::no_slot) return false;
        bool covered = false;
        for (int octant = 0; octant < detail::octants; ++octant)
            covered |= pass_.stack.level.child(next, octant) != detail::no_slot;
        return !covered;
    }

    PG_INLINE static int cell_at(int axis, int normal, int a, int b) {
        const detail::Cell cell = detail::oriented(axis, normal, a, b);
        return detail::cell_index(cell[0], cell[1], cell[2]);
    }

    PG_INLINE void add_face_of_leaves(int axis, int end) {
        const double* next = potential_of(block_.beside[detail::direction_through(axis, end)]);
        for (int b = 0; b < side; ++b)
            for (int a = 0; a < side; ++a) {
                const int own = cell_at(axis, end * (side - 1), a, b);
                left_side_[own] += weights_[axis] *
                                   (next[cell_at(axis, (1 - end) * (side - 1), a, b)] - phi_[own]);
            }
    }

    PG_INLINE void add_face_by_octs(int axis, int end) {
        for (int b = 0; b < detail::octant_side; ++b)
            for (int a = 0; a < detail::octant_side; ++a) {
                const detail::Oct oct(
                    block_, detail::oriented(axis, end * (detail::octant_side - 1), a, b));
                const detail::OctDerivatives<false> derivatives(pass_.stack, oct);
                const detail::Quad<double> outward = derivatives.outward(axis, end);
                derivatives.record_flux(axis, end, outward);
                for (int spot = 0; spot < 4; ++spot)
                    left_side_[cell_at(axis, end * (side - 1), 2 * a + spot % 2,
                                       2 * b + spot / 2)] += weights_[axis] * outward[spot];
            }
    }

    // Times h, in some of the cells whose neighbours all lie in the block.
    PG_INLINE double largest_force() const {
        constexpr int lanes = side - 2;
        std::array<double, lanes> largest{};
        for (int k = 1; k < side - 1; k += 2)
            for (int j = 1; j < side - 1; j += 2)
                for (int axis = 0; axis < 3; ++axis) {
                    const int step = std::array{1, side, detail::block_area}[axis];
                    const double shortness = pass_.stack.level.shape.shortness[axis];
                    const double* phi = phi_ + detail::cell_index(1, j, k);
#pragma omp simd
                    for (int i = 0; i < lanes; ++i)
                        largest[i] = detail::larger(
                            largest[i], shortness * std::fabs(phi[i + step] - phi[i - step]));
                }
        return std::ranges::max(largest) / 2;
    }

    PG_INLINE typename Pass::Value store() const {
        const detail::LevelView& level = pass_.stack.level;
        const Real* density =
            pass_.state->template density_of<Real>(level.shape, block_.slot(), {});
        float* residual = level.residual + detail::Address{block_.slot(), 0}.index();
        const detail::ResidualRule rule = pass_.residual_rule();
        // Each lane keeps its own sums, so that their order is fixed.
        constexpr int lanes = 16;
        std::array<double, lanes> total{}, largest_potential{};
        std::array<float, lanes> largest{};
        for (int first = 0; first < detail::block_cells; first += lanes) {
#pragma omp simd
            for (int lane = 0; lane < lanes; ++lane) {
                const int cell = first + lane;
                const float value = residual[cell] = rule(density[cell], left_side_[cell]);
                total[lane] += phi_[cell] + 0 * value;
                largest[lane] = detail::larger(largest[lane], std::fabs(value));
                largest_potential[lane] =
                    detail::larger(largest_potential[lane], std::fabs(phi_[cell]));
            }
        }
        typename Pass::Value sum{.force = float(largest_force() * rule.per_unit)};
        for (int lane = 0; lane < lanes; ++lane)
            sum.merge(
                {total[lane], largest[lane], 0, float(largest_potential[lane] * rule.per_unit)});

        float* parent = pass_.stack.coarser.residual + block_.coarse_index({});
        for (int k = 0; k < detail::octant_side; ++k)
            for (int j = 0; j < detail::octant_side; ++j)
                for (int i = 0; i < detail::octant_side; ++i)
                    parent[detail::cell_index(i, j, k)] = detail::restricted(
                        detail::load_oct(residual + detail::cell_index(2 * i, 2 * j, 2 * k)));
        return sum;
    }

    alignas(64) std::array<double, detail::block_cells> left_side_;
    const Pass& pass_;
    const detail::Surroundings& block_;
    const double* phi_;
    detail::Vector3 weights_;
};

// Flattened, so that no part of it is shared with the code for a lesser CPU.
template <int vector_bytes, class Real>
[[gnu::flatten]] void find_block_residual(const detail::FindResidual<Real>& pass,
                                          std::size_t item) {
    const detail::Surroundings& block = pass.stack.level.surroundings[item];
    typename detail::FindResidual<Real>::Value value;
    if (block.covered == 0 && !block.is_padded())
        value = BlockResidual<Real>(pass, block).run();
    else
        for (int part = 0; part < detail::octs_per_block; ++part) value.merge(pass(item, part));
    pass.finish(item, value);
}

}  // namespace poisson_gravity::cpu
