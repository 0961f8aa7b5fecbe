// One item of a convolution's pass. Compiled for each instruction set.
#pragma once

#include "CPU_Solver/root/line_bundle.hpp"
#include "CPU_Solver/root/sweeps.hpp"

namespace poisson_gravity::cpu {

template <class V>
class SweepItem {
    using Real = RealOf<V>;
    using Value = detail::Complex<V>;
    using Way = detail::Way;
    static constexpr int lanes = lane_count<V>;

public:
    static void run(const Sweep<Real>& sweep, std::size_t item) {
        const SweepItem self(sweep);
        if (sweep.way == Way::both) return self.convolve_along_z(item);
        const int k = int(item);
        const bool takes_x = sweep.axes != PlaneAxes::y, takes_y = sweep.axes != PlaneAxes::x;
        if (takes_y && sweep.way == Way::back) self.back_along_y(k);
        for (int j = 0; takes_x && j < sweep.grid.cells[1]; j += 2 * lanes)
            sweep.way == Way::there ? self.along_x(j, k) : self.back_along_x(j, k);
        if (takes_y && sweep.way == Way::there) self.along_y(k);
    }

private:
    explicit SweepItem(const Sweep<Real>& sweep) : sweep_(sweep), grid_(sweep.grid) {}

    LineBundle<V> bundle(int axis) const { return {*sweep_.along[axis], sweep_.line}; }
    int columns() const { return grid_.pitch / lanes; }
    Value* plane(int k) const {
        return static_cast<Value*>(sweep_.modes) + std::size_t(k) * sweep_.share;
    }
    Value* held_column(int column) const {
        return static_cast<Value*>(sweep_.plane) + std::size_t(column) * sweep_.column_rows;
    }

    // Gives the values of a plane in turn, from one rank's share to the next.
    struct PlaneWalk {
        Value* first;  // of the current share
        std::size_t stride;
        int share;
        int taken = 0;

        Value& next() {
            if (taken == share) {
                first += stride;
                taken = 0;
            }
            return first[taken++];
        }
    };
    PlaneWalk walk(int k) const {
        return {plane(k), std::size_t(grid_.planes) * sweep_.share, sweep_.share};
    }

    // One vector in each of some rows. Turned into a square, each row has a lane.
    struct Rows {
        V* first;
        std::size_t stride;
        int count;
    };
    Rows cell_rows(int i, int j, int k) const {
        return rows_from(j, reinterpret_cast<V*>(sweep_.values + grid_.index(i, 0, k)),
                         grid_.row_size() / lanes);
    }
    Rows mode_rows(int kx, int j, int part) const {
        return rows_from(j, reinterpret_cast<V*>(held_column(kx / lanes)) + part, 2);
    }
    Rows rows_from(int j, V* first, std::size_t stride) const {
        return {first + std::min(j, grid_.cells[1] - 1) * stride, stride, grid_.cells[1] - j};
    }

    // Lanes take the rows from j on as real parts, and the next as imaginary ones.
    void along_x(int j, int k) const {
        const LineBundle<V> lines = bundle(0);
        V squares[4][lanes];
        for (int first = 0; first < grid_.cells[0]; first += lanes) {
            for (const int half : {0, 1})
                load_square(squares[half], cell_rows(first, j + half * lanes, k));
            for (int i = 0; i < lanes && first + i < grid_.cells[0]; ++i)
                lines.set_cell(first + i, {squares[0][i], squares[1][i]});
        }
        lines.pad();
        lines.template transform<Way::there>([](int) {});
        for (int first = 0; first < grid_.pitch; first += lanes) {
            for (int i = 0; i < lanes; ++i) {
                detail::TwoModes<V> modes{};
                if (first + i < grid_.row_modes()) {
                    const auto [mode, opposite] = sweep_.along[0]->row_modes[first + i];
                    modes = detail::TwoModes<V>{lines[mode], lines[opposite]}
                                .template of_each_line<Real>();
                    modes = turned(modes, first + i);
                }
                squares[0][i] = modes.first.x;
                squares[1][i] = modes.first.y;
                squares[2][i] = modes.second.x;
                squares[3][i] = modes.second.y;
            }
            for (int n = 0; n < 4; ++n)
                store_square(squares[n], mode_rows(first, j + n / 2 * lanes, n % 2));
        }
    }

    void back_along_x(int j, int k) const {
        const LineBundle<V> lines = bundle(0);
        V squares[4][lanes];
        for (int first = 0; first < grid_.pitch; first += lanes) {
            for (int n = 0; n < 4; ++n)
                load_square(squares[n], mode_rows(first, j + n / 2 * lanes, n % 2));
            for (int i = 0; i < lanes && first + i < grid_.row_modes(); ++i) {
                const detail::TwoModes<V> modes =
                    turned({{squares[0][i], squares[1][i]}, {squares[2][i], squares[3][i]}},
                           first + i)
                        .of_both_lines();
                const auto [mode, opposite] = sweep_.along[0]->row_modes[first + i];
                lines[opposite] = modes.second;
                lines[mode] = modes.first;
            }
        }
        lines.template transform<Way::back>([](int) {});
        for (int first = 0; first < grid_.cells[0]; first += lanes) {
            for (int i = 0; i < lanes; ++i) {
                const Value cell = first + i < grid_.cells[0] ? lines.cell(first + i) : Value{};
                squares[0][i] = cell.x;
                squares[1][i] = cell.y;
            }
            for (const int half : {0, 1})
                store_square(squares[half], cell_rows(first, j + half * lanes, k));
        }
    }

    // Each of a row's complex values then holds two real modes.
    PG_INLINE detail::TwoModes<V> turned(const detail::TwoModes<V>& modes, int pair) const {
        return grid_.folds[0] == detail::Fold::none ? modes : modes * sweep_.along[0]->turns[pair];
    }

    [[gnu::noinline]] static void load_square(V* square, Rows from) {
        V rows[lanes];
        PG_UNROLL_ANYWHERE
        for (int n = 0; n < lanes; ++n) {
            rows[n] = V{};
            if (n >= from.count) continue;
            rows[n] = from.first[n * from.stride];
            __builtin_prefetch(from.first + n * from.stride + prefetch_bytes / sizeof(V));
        }
        transpose(rows);
        PG_UNROLL_ANYWHERE
        for (int n = 0; n < lanes; ++n) square[n] = rows[n];
    }

    [[gnu::noinline]] static void store_square(const V* square, Rows to) {
        V rows[lanes];
        PG_UNROLL_ANYWHERE
        for (int n = 0; n < lanes; ++n) rows[n] = square[n];
        transpose(rows);
        PG_UNROLL_ANYWHERE
        for (int n = 0; n < lanes; ++n)
            if (n < to.count) to.first[n * to.stride] = rows[n];
    }

    void along_y(int k) const {
        const LineBundle<V> lines = bundle(1);
        PlaneWalk modes = walk(k);
        const auto store = [&](int j) { modes.next() = lines[j]; };
        for (int column = 0; column < columns(); ++column) {
            const Value* cells = held_column(column);
            for (int j = 0; j < grid_.cells[1]; ++j) lines.set_cell(j, cells[j]);
            lines.pad();
            lines.template transform<Way::there>([&](int j) {
                if (!is_real_) store(j);
            });
            if (!is_real_) continue;
            lines.for_each_pair([&](int pair, const detail::TwoModes<V>& values) {
                return sweep_.along[1]->to_real(pair, values);
            });
            for (int j = 0; j < grid_.line(1); ++j) store(j);
        }
    }

    void back_along_y(int k) const {
        const LineBundle<V> lines = bundle(1);
        PlaneWalk modes = walk(k);
        const auto load = [&](int j) { lines[j] = modes.next(); };
        for (int column = 0; column < columns(); ++column) {
            if (is_real_) {
                for (int j = 0; j < grid_.line(1); ++j) load(j);
                lines.for_each_pair([&](int pair, const detail::TwoModes<V>& values) {
                    return sweep_.along[1]->from_real(pair, values);
                });
            }
            lines.template transform<Way::back>([&](int j) {
                if (!is_real_) load(j);
            });
            Value* cells = held_column(column);
            for (int j = 0; j < grid_.cells[1]; ++j) cells[j] = lines.cell(j);
        }
    }

    int wave_at(int axis, int position) const {
        return grid_.wave_of(axis, sweep_.along[axis]->mode_at[position]);
    }

    void convolve_along_z(std::size_t item) const {
        const LineBundle<V> lines = bundle(2);
        const std::size_t place = sweep_.first_position + item;
        const int count = grid_.modes(2) * (is_real_ ? 2 : 1);
        const V* factors =
            reinterpret_cast<const V*>(sweep_.spectrum) +
            (place / grid_.line(1) * grid_.modes(1) + wave_at(1, int(place % grid_.line(1)))) *
                count;
        Value* const first = plane(0) + item;
        const std::size_t stride = sweep_.share;
        for (int kz = 0; kz < count; ++kz) fetch(factors + kz);
        for (int k = 0; k < grid_.cells[2]; ++k) lines.set_cell(k, first[k * stride]);
        lines.pad();
        // The hardware follows no line across so many planes, so this sends for the next item.
        const auto fetch_next = [&](int k) {
            if (k >= grid_.cells[2]) return;
            fetch(&first[k * stride + 1].x);
            fetch(&first[k * stride + 1].y);
        };
        if (is_real_) {
            lines.template transform<Way::there>(fetch_next);
            multiply_real_modes(lines, reinterpret_cast<const Value*>(factors));
            lines.template transform<Way::back>([](int) {});
        } else {
            lines.template transform<Way::both>([&](int k) {
                lines[k] = lines[k].conjugate() * factors[wave_at(2, k)];
                fetch_next(k);
            });
        }
        for (int k = 0; k < grid_.cells[2]; ++k) first[k * stride] = lines.cell(k);
    }

    void multiply_real_modes(const LineBundle<V>& lines, const Value* factors) const {
        const detail::FftLine<Real>& line = *sweep_.along[2];
        lines.for_each_pair([&](int pair, const detail::TwoModes<V>& values) {
            const auto [mode, opposite] = line.row_modes[pair];
            return line.multiplied(pair, values, factors[wave_at(2, mode)],
                                   factors[wave_at(2, opposite)]);
        });
    }

    static void fetch(const V* vector) { __builtin_prefetch(vector, 0, 2); }

    const Sweep<Real>& sweep_;
    const detail::FftGrid grid_;
    const bool is_real_ = grid_.is_folded();
};

}  // namespace poisson_gravity::cpu
