// How a kick's pass reads and writes its cells in any field.
#pragma once

#include <array>

#include "detail/mesh/tiling.hpp"
#include "detail/numerics/health.hpp"
#include "detail/strided_field.hpp"
#include "poisson_gravity/kick.hpp"

namespace poisson_gravity::detail {

// One cell at a time. The CPU has another such class, for a vector of cells along x.
template <class Real>
struct OneLane {
    using Scalar = Real;
    using Value = Real;
    static constexpr int count = 1;

    template <class T>
    PG_INLINE static Value load(const T* first, std::ptrdiff_t) {
        return *first;
    }
    template <class T>
    PG_INLINE static void store(T* first, std::ptrdiff_t, Value value) {
        *first = T(value);
    }
    PG_INLINE static bool any(bool mask) { return mask; }
};

// Lanes::count cells along x. Masks too are read and written as Values.
template <class Lanes>
class KickedCells {
public:
    using Value = typename Lanes::Value;

    PG_INLINE explicit KickedCells(const BoxCell& first) : at_(first) {}

    template <class T>
    PG_INLINE Value load(const KickField<T>& field, int component = 0) const {
        return Lanes::load(address(field, component), field.strides.x);
    }
    template <class T>
    PG_INLINE Value load_or_zero(const KickField<T>& field) const {
        return field.values != nullptr ? load(field) : Value{};
    }
    template <class T>
    PG_INLINE std::array<Value, 3> load_vector(const KickField<T>& field) const {
        return {load(field, 0), load(field, 1), load(field, 2)};
    }
    template <class T>
    PG_INLINE void store(const KickField<T>& field, Value value, int component = 0) {
        health_.watch(value);
        Lanes::store(address(field, component), field.strides.x, value);
    }

    PG_INLINE bool stored_non_finite() const { return Lanes::any(health_.failed()); }

    // A view for stencils, in which these cells are (0, 0, 0).
    template <class T>
    PG_INLINE auto around(const KickField<T>& field) const {
        const Strides& s = field.strides;
        return [cube = CellView<T>{address(field, 0), s.x, s.y, s.z}](int i, int j, int k) {
            return Lanes::load(&cube(i, j, k), cube.x);
        };
    }

private:
    template <class T>
    PG_INLINE T* address(const KickField<T>& field, int component) const {
        const StridedField<T> whole{field.values, field.strides};
        return &whole.cube(at_.box, component)(at_.i, at_.j, at_.k);
    }

    BoxCell at_;
    HealthCheck<typename Lanes::Scalar, Value> health_;
};

}  // namespace poisson_gravity::detail
