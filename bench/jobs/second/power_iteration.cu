// Power iteration on many matrices fetches each one's norm to scale by it. Fix: scale on the GPU.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstring>

constexpr int ORDER = 3072, MATRICES = 64;

// One block a row. `squares` gathers the squared norm of the product.
__global__ void multiply(const float *matrix, const float *in, float *out, float *squares)
{
    __shared__ float warps[8];
    float sum = 0;
#pragma unroll
    for (int pass = 0; pass < ORDER / 256; pass++) {
        int column = pass * 256 + threadIdx.x;
        sum += matrix[blockIdx.x * ORDER + column] * in[column];
    }
    for (int offset = 16; offset; offset /= 2)
        sum += __shfl_down_sync(~0u, sum, offset);
    if (threadIdx.x % 32 == 0)
        warps[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x == 0) {
        for (int warp = 1; warp < 8; warp++)
            sum += warps[warp];
        out[blockIdx.x] = sum;
        atomicAdd(squares, sum * sum);
    }
}

__global__ void scale(const float *in, float *out, float factor, const float *squares)
{
    int at = blockIdx.x * blockDim.x + threadIdx.x;
    out[at] = in[at] * (squares ? rsqrtf(*squares) : factor);
}

static float *filled(size_t count)
{
    float *values = nullptr;
    if (cudaMalloc(&values, count * sizeof(float)) == cudaSuccess)
        cudaMemset(values, 0x3c, count * sizeof(float));
    return values;
}

static float *matrices, *vectors, *product, *squares;

static void iterate(bool fetch)
{
    cudaMemsetAsync(squares, 0, MATRICES * sizeof(float));
    for (size_t each = 0; each < MATRICES; each++) {
        float *vector = vectors + each * ORDER, *square = squares + each, fetched = 1;
        multiply<<<ORDER, 256>>>(matrices + each * ORDER * ORDER, vector, product, square);
        if (fetch)
            cudaMemcpy(&fetched, square, sizeof fetched, cudaMemcpyDeviceToHost); // here
        scale<<<ORDER / 256, 256>>>(product, vector, 1 / sqrtf(fetched), fetch ? nullptr : square);
    }
}

int main(int argc, char **argv)
{
    if (argc != 2 || (strcmp(argv[1], "slow") && strcmp(argv[1], "fixed")))
        return fprintf(stderr, "usage: %s slow|fixed\n", argv[0]), 2;
    const bool fetch = !strcmp(argv[1], "slow");
    matrices = filled(size_t{MATRICES} * ORDER * ORDER);
    vectors = filled(MATRICES * ORDER);
    product = filled(ORDER);
    squares = filled(MATRICES);
    if (cudaError_t error = cudaGetLastError())
        return fprintf(stderr, "%s\n", cudaGetErrorString(error)), 1;
    for (int warmup = 0; warmup < 5; warmup++)
        iterate(fetch);
    cudaDeviceSynchronize();

    using Clock = std::chrono::steady_clock;
    const auto began = Clock::now();
    auto seconds = [&] { return std::chrono::duration<double>(Clock::now() - began).count(); };
    int iterations = 0;
    for (; seconds() < 2.5; iterations++)
        iterate(fetch); // here
    cudaDeviceSynchronize();
    if (cudaError_t error = cudaGetLastError())
        return fprintf(stderr, "%s\n", cudaGetErrorString(error)), 1;
    printf("STEP_MS %.5f steps %d\n", 1000 * seconds() / iterations, iterations);
}
