// Kicks host arrays through a buffer that a GPU can reach. Only a field's own values go back, so
// whatever lies between them in the caller's block is never written.
#pragma once

#include <algorithm>
#include <span>
#include <type_traits>

#include "detail/kick/fields.hpp"
#include "detail/strided_field.hpp"

namespace poisson_gravity::detail {

// It holds a patch of the largest kick: 28 components of at most 36^3 doubles.
inline constexpr std::size_t kick_staging_bytes = std::size_t{16} << 20;

// One field's packed copy of some patches.
template <class Value>
class StagedField {
public:
    StagedField(const FieldRole& role, const KickConfig& config)
        : cells_(config.cells),
          ghost_(role.ghost(config)),
          components_(role.components),
          strides_(block_strides(cells_ + 2 * ghost_, components_)) {}

    // A multiple of 8, so the copies stay aligned one after another.
    std::size_t patch_bytes() const { return strides_.patch * sizeof(Value); }

    StridedField<Value> in(std::byte* memory) const {
        return {reinterpret_cast<Value*>(memory) + ghost_ * (strides_.x + strides_.y + strides_.z),
                strides_};
    }

    template <class From>
    void copy(StridedField<Value> to, StridedField<From> from, std::size_t patches) const {
        for (std::size_t patch = 0; patch < patches; ++patch)
            for (int component = 0; component < components_; ++component)
                copy_cube(to.cube(patch, component), from.cube(patch, component));
    }

private:
    template <class From>
    void copy_cube(CellView<Value> to, CellView<From> from) const {
        for (int k = -ghost_; k < cells_ + ghost_; ++k)
            for (int j = -ghost_; j < cells_ + ghost_; ++j)
                for (int i = -ghost_; i < cells_ + ghost_; ++i) to(i, j, k) = from(i, j, k);
    }

    int cells_;
    int ghost_;
    int components_;
    Strides strides_;
};

// Calls run(piece, its first patch) for as many patches at a time as fit. It must have finished
// when it returns.
template <class Kick, class Run>
void kick_through(std::span<std::byte> buffer, Kick kick, const KickConfig& config,
                  const Run& run) {
    std::size_t patch_bytes = 0;
    for_each_field(kick, [&]<class T>(const KickField<T>& field, const FieldRole& role) {
        if (field.values != nullptr)
            patch_bytes += StagedField<std::remove_const_t<T>>(role, config).patch_bytes();
    });
    const std::size_t most = buffer.size() / patch_bytes;

    for (std::size_t first = 0; first < kick.step.patches; first += most) {
        const std::size_t patches = std::min(most, kick.step.patches - first);
        // Calls use(field, staged, the caller's values, their copy).
        const auto for_each_copy = [&](Kick& fields, const auto& use) {
            std::byte* next = buffer.data();
            for_each_field(fields, [&]<class T>(KickField<T>& field, const FieldRole& role) {
                if (field.values == nullptr) return;
                const StagedField<std::remove_const_t<T>> staged(role, config);
                const StridedField<T> callers{field.values + first * field.strides.patch,
                                              field.strides};
                use(field, staged, callers, staged.in(next));
                next += patches * staged.patch_bytes();
            });
        };

        Kick piece = kick;
        piece.step.patches = patches;
        for_each_copy(piece, [&](auto& field, const auto& staged, auto callers, auto copy) {
            staged.copy(copy, callers, patches);
            field = {copy.first, copy.strides};
        });
        run(piece, first);
        for_each_copy(kick,
                      [&]<class T>(KickField<T>&, const auto& staged, auto callers, auto copy) {
                          if constexpr (!std::is_const_v<T>) staged.copy(callers, copy, patches);
                      });
    }
}

}  // namespace poisson_gravity::detail
