// Keeps all data on the GPU: the caller's kernels fill the input and check the output, in the
// caller's own stream, with no wait between them and the solve. Patch p lies inside a uniform
// sphere, where the potential is (p + 1) r^2 if 4 pi G rho = 6 (p + 1).
#include <cstdio>
#include <stdexcept>

#include <poisson_gravity/poisson_gravity.hpp>

namespace pg = poisson_gravity;

constexpr int patches = 1024, threads = 256, skipped = 77;
constexpr float h = 0.1F;

void check(cudaError_t result) {
    if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorString(result));
}

// One block handles one patch.
__device__ float exact_potential(int cell, int side, float width) {
    const auto x = [=](int i) { return (i + 0.5F - 0.5F * side) * width; };
    const float r = norm3df(x(cell % side), x(cell / side % side), x(cell / side / side));
    return (blockIdx.x + 1) * r * r;
}

__global__ void fill_density(float* density, int size) {
    for (int cell = threadIdx.x; cell < size; cell += blockDim.x)
        density[blockIdx.x * size + cell] = 6.0F * (blockIdx.x + 1);
}

__global__ void fill_coarse(float* coarse, int side) {
    const int size = side * side * side;
    for (int cell = threadIdx.x; cell < size; cell += blockDim.x)
        coarse[blockIdx.x * size + cell] = exact_potential(cell, side, 2 * h);
}

__global__ void count_wrong_cells(const float* potential, int side, int* wrong) {
    const int size = side * side * side;
    for (int cell = threadIdx.x; cell < size; cell += blockDim.x) {
        const float error = potential[blockIdx.x * size + cell] - exact_potential(cell, side, h);
        if (!(fabsf(error) < 1e-5F * (blockIdx.x + 1))) atomicAdd(wrong, 1);
    }
}

int solve_and_count(cudaStream_t stream) {
    pg::BatchConfig config;
    config.max_patches = patches;
    config.solver.interpolation = pg::Interpolation::quad;  // exact for a parabola
    config.execution.backend = pg::Backend::gpu;
    config.execution.memory = pg::Memory::device;
    config.execution.stream = stream;

    // Pointers from cudaMalloc serve just as well.
    const pg::PatchGeometry geometry = config.geometry;
    pg::Array<float> density(patches * geometry.density_size(), pg::Placement::device);
    pg::Array<float> coarse(patches * geometry.coarse_size(), pg::Placement::device);
    pg::Array<float> potential(patches * geometry.output_size(), pg::Placement::device);
    pg::Array<int> counter(1, pg::Placement::device);
    pg::BatchPlan<float> plan(config);

    check(cudaMemsetAsync(counter.data(), 0, sizeof(int), stream));
    fill_density<<<patches, threads, 0, stream>>>(density.data(), int(geometry.density_size()));
    fill_coarse<<<patches, threads, 0, stream>>>(coarse.data(), geometry.coarse_side());
    check(cudaGetLastError());
    plan.submit({.patches = patches,
                 .cell_size = h,
                 .density = density.data(),
                 .coarse_potential = coarse.data(),
                 .potential = potential.data()});
    count_wrong_cells<<<patches, threads, 0, stream>>>(potential.data(), geometry.output_side(),
                                                       counter.data());
    check(cudaGetLastError());

    int wrong = 0;
    check(cudaMemcpyAsync(&wrong, counter.data(), sizeof wrong, cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
    plan.wait();
    return wrong;
}

int main() try {
    int gpus = 0;
    if (cudaGetDeviceCount(&gpus) != cudaSuccess) {
        std::puts("This example needs a GPU.");
        return skipped;
    }
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    const int wrong = solve_and_count(stream);
    check(cudaStreamDestroy(stream));
    std::printf("%d cells in %d patches are wrong\n", wrong, patches);
    return wrong != 0;
} catch (const std::runtime_error& error) {  // pg::Error is one
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
