// Convolves a level of the composite solve that fills its domain.
#pragma once

#include "detail/passes/composite/transforms.hpp"
#include "detail/ranks/halo_exchange.hpp"

namespace poisson_gravity::detail {

// `level` finds the field's cells if one rank has them all, and `copies` collect them if not.
template <class Engine, class Fft, class From>
void convolve_images(Engine& engine, HaloExchange& halo, Fft& fft, const ImageAxes& axes,
                     FullLevel level, const SlabCopies& copies, From* field, From scale) {
    if (copies.images.exists()) {
        auto* layers = reinterpret_cast<From*>(copies.layer_values.data());
        halo.exchange(engine, push(copies.images, blocks_in(field), blocks_in(layers)));
        level = copies.layers;
        field = layers;
    }
    const GatherImages<From, std::remove_pointer_t<decltype(fft.values())>, Engine::lanes> gather{
        level, field, scale, axes, fft.grid(), copies.first_cell, fft.values()};
    engine.run(gather, gather.items());
    engine.convolve(fft);
}

}  // namespace poisson_gravity::detail
