#pragma once

#include "GPU_API/runtime/cuda_call.hpp"
#include "detail/ranks/transposition.hpp"

namespace poisson_gravity::gpu {

// Enqueues copies within the device.
struct CopyRows {
    cudaStream_t stream;

    void operator()(const detail::RowsCopy& copy) const {
        check(cudaMemcpy2DAsync(copy.to, copy.to_pitch, copy.from, copy.from_pitch, copy.bytes,
                                copy.rows, cudaMemcpyDeviceToDevice, stream),
              "copy an array");
    }
};

}  // namespace poisson_gravity::gpu
