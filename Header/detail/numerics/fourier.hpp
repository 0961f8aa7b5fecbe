// Fourier transforms of a few values in registers. A value's parts are numbers on the GPU, and
// vectors of them on the CPU.
#pragma once

#include <numeric>
#include <type_traits>

#include "detail/numerics/line_modes.hpp"
#include "detail/portability.hpp"

namespace poisson_gravity::detail {

template <class T>
struct alignas(std::is_floating_point_v<T> ? 2 * sizeof(T) : sizeof(T)) Complex {
    T x;
    T y;

    PG_INLINE Complex conjugate() const { return {x, -y}; }
    PG_INLINE Complex times_i() const { return {-y, x}; }
    PG_INLINE Complex operator+(const Complex& z) const { return {x + z.x, y + z.y}; }
    PG_INLINE Complex operator-(const Complex& z) const { return {x - z.x, y - z.y}; }

    template <class Real>
    PG_INLINE Complex operator*(const Complex<Real>& z) const {
        return {x * z.x - y * z.y, x * z.y + y * z.x};
    }
    template <class Real>
    PG_INLINE Complex operator*(Real factor) const {
        return {x * factor, y * factor};
    }
};

// exp(-2 pi i power / order)
template <class Real>
PG_INLINE constexpr Complex<Real> root_of_unity(int power, int order) {
    return {Real(sin_pi(4 * power + order, 2 * order)), Real(-sin_pi(2 * power, order))};
}

template <class Real, int Order>
struct RootsOfUnity {
    PG_INLINE constexpr RootsOfUnity() {
        for (int power = 0; power < Order; ++power) at[power] = root_of_unity<Real>(power, Order);
    }

    Complex<Real> at[Order]{};
};

// In place, from natural order to natural order.
template <class Real, class T>
class SmallFourier {
    using Value = Complex<T>;

public:
    template <int Count>
    PG_INLINE static void transform(Value (&values)[Count]) {
        if constexpr (Count == 2) {
            const Value first = values[0];
            values[0] = first + values[1];
            values[1] = first - values[1];
        } else if constexpr (Count % 2 == 1 && Count != 9) {
            transform_odd(values);
        } else {
            constexpr int rows = Count % 4 == 0 && Count > 4 ? 4 : Count % 2 == 0 ? 2 : 3;
            transform_as_table<rows, Count / rows>(values);
        }
    }

private:
    // Mirrored values share their cosines and, but for the sign, their sines.
    template <int Count>
    PG_INLINE static void transform_odd(Value (&values)[Count]) {
        constexpr int pairs = Count / 2;
        constexpr RootsOfUnity<Real, Count> roots;
        const Value first = values[0];
        Value sums[pairs];
        Value differences[pairs];
        PG_UNROLL_ANYWHERE
        for (int n = 0; n < pairs; ++n) {
            sums[n] = values[n + 1] + values[Count - 1 - n];
            differences[n] = values[n + 1] - values[Count - 1 - n];
            values[0] = values[0] + sums[n];
        }
        PG_UNROLL_ANYWHERE
        for (int k = 0; k < pairs; ++k) {
            Value even = first;
            Value odd{};
            PG_UNROLL_ANYWHERE
            for (int n = 0; n < pairs; ++n) {
                const Complex<Real> root = roots.at[(k + 1) * (n + 1) % Count];
                even = even + sums[n] * root.x;
                odd = n == 0 ? differences[n] * root.y : odd + differences[n] * root.y;
            }
            values[k + 1] = even + odd.times_i();
            values[Count - 1 - k] = even - odd.times_i();
        }
    }

    // Along the columns and then along the rows: Cooley and Tukey's way, or for coprime sides
    // Good's, which needs no factors in between.
    template <int Rows, int Columns>
    PG_INLINE static void transform_as_table(Value (&values)[Rows * Columns]) {
        constexpr int count = Rows * Columns;
        constexpr bool coprime = std::gcd(Rows, Columns) == 1;
        constexpr RootsOfUnity<Real, count> roots;
        Value table[Rows][Columns];
        PG_UNROLL_ANYWHERE
        for (int c = 0; c < Columns; ++c) {
            Value column[Rows];
            PG_UNROLL_ANYWHERE
            for (int r = 0; r < Rows; ++r)
                column[r] = values[(r * Columns + c * (coprime ? Rows : 1)) % count];
            transform(column);
            PG_UNROLL_ANYWHERE
            for (int r = 0; r < Rows; ++r) {
                const int power = coprime ? 0 : r * c;
                const Value& z = column[r];
                table[r][c] = power == 0           ? z
                              : 4 * power == count ? Value{z.y, -z.x}
                                                   : z * roots.at[power];
            }
        }
        PG_UNROLL_ANYWHERE
        for (int r = 0; r < Rows; ++r) transform(table[r]);
        PG_UNROLL_ANYWHERE
        for (int k = 0; k < count; ++k)
            values[k] = table[k % Rows][coprime ? k % Columns : k / Rows];
    }
};

// Two real lines go through one transform, as its real and its imaginary part. This holds either a
// mode of that transform and the opposite one, or the same mode of each of the two lines.
template <class T>
struct TwoModes {
    Complex<T> first;
    Complex<T> second;

    template <class Real>
    PG_INLINE TwoModes of_each_line() const {
        return {(first + second.conjugate()) * Real(0.5),
                (second.conjugate() - first).times_i() * Real(0.5)};
    }
    template <class Real>
    PG_INLINE TwoModes operator*(const Complex<Real>& z) const {
        return {first * z, second * z};
    }
    // For real modes, of which each part has its own factor.
    PG_INLINE TwoModes conjugated_times(const Complex<T>& a, const Complex<T>& b) const {
        return {{first.x * a.x, -first.y * a.y}, {second.x * b.x, -second.y * b.y}};
    }
    PG_INLINE TwoModes of_both_lines() const {
        return {first + second.times_i(), first.conjugate() + second.conjugate().times_i()};
    }
};

}  // namespace poisson_gravity::detail
