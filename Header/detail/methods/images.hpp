// Convolves a level of the composite solve that fills its box.
#pragma once

#include "detail/passes/composite/transforms.hpp"
#include "detail/ranks/borders.hpp"

namespace poisson_gravity::detail {

// Of this rank's slab.
template <class Fft>
int first_plane(const Fft& fft, const Borders& borders) {
    return borders.alone() ? 0 : fft.slabs().of(borders.ranks().rank()).first;
}

// `level` finds the field's cells if one rank has them all, and `patterns` collect them if not.
template <class Engine, class Fft, class From>
void convolve_images(Engine& engine, Borders& borders, Fft& fft, const ImageAxes& axes,
                     FullLevel level, const SlabPatterns& patterns, From* field, From scale) {
    if (!borders.alone()) {
        auto* layers = reinterpret_cast<From*>(patterns.layer_values.data());
        borders.exchange(engine, push<From, From>(patterns.images, {field}, {layers}));
        level = patterns.layers;
        field = layers;
    }
    const GatherImages<From, std::remove_pointer_t<decltype(fft.values())>> gather{
        level, field, scale, axes, fft.grid(), first_plane(fft, borders), fft.values()};
    engine.run(gather, gather.items());
    engine.convolve(fft);
}

}  // namespace poisson_gravity::detail
