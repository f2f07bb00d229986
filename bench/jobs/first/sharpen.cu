// Each frame's scratch images are allocated and freed. Fix: keep them from frame to frame.
#include <chrono>
#include <cstdio>
#include <cstring>

constexpr int WIDTH = 3840, HEIGHT = 2160, BLURS = 4;
constexpr size_t BYTES = sizeof(float) * WIDTH * HEIGHT;

__global__ void blur(const float *in, float *out)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
    float across = in[y * WIDTH + max(x - 1, 0)] + in[y * WIDTH + min(x + 1, WIDTH - 1)];
    float down = in[max(y - 1, 0) * WIDTH + x] + in[min(y + 1, HEIGHT - 1) * WIDTH + x];
    out[y * WIDTH + x] = (across + down) / 4;
}

__global__ void unsharp(float *frame, const float *blurred)
{
    int at = blockIdx.y * WIDTH + blockIdx.x * blockDim.x + threadIdx.x;
    frame[at] = __saturatef(1.5f * frame[at] - 0.5f * blurred[at]);
}

static void sharpen(float *frame, bool keep)
{
    static float *scratch[BLURS];
    const dim3 grid(WIDTH / 256, HEIGHT);
    for (float *&image : scratch)
        if (!image)
            cudaMalloc(&image, BYTES); // here
    for (int pass = 0; pass < BLURS; pass++)
        blur<<<grid, 256>>>(pass ? scratch[pass - 1] : frame, scratch[pass]);
    unsharp<<<grid, 256>>>(frame, scratch[BLURS - 1]);
    if (keep)
        return;
    for (float *&image : scratch) {
        cudaFree(image); // here
        image = nullptr;
    }
}

int main(int argc, char **argv)
{
    if (argc != 2 || (strcmp(argv[1], "slow") && strcmp(argv[1], "fixed")))
        return fprintf(stderr, "usage: %s slow|fixed\n", argv[0]), 2;
    const bool keep = !strcmp(argv[1], "fixed");
    float *frame = nullptr;
    if (cudaError_t error = cudaMalloc(&frame, BYTES))
        return fprintf(stderr, "%s\n", cudaGetErrorString(error)), 1;
    cudaMemset(frame, 0x3e, BYTES);
    for (int warmup = 0; warmup < 10; warmup++)
        sharpen(frame, keep);
    cudaDeviceSynchronize();

    using Clock = std::chrono::steady_clock;
    const auto began = Clock::now();
    auto seconds = [&] { return std::chrono::duration<double>(Clock::now() - began).count(); };
    int frames = 0;
    for (; seconds() < 2.5; frames++)
        sharpen(frame, keep); // here
    cudaDeviceSynchronize();
    if (cudaError_t error = cudaGetLastError())
        return fprintf(stderr, "%s\n", cudaGetErrorString(error)), 1;
    printf("STEP_MS %.5f steps %d\n", 1000 * seconds() / frames, frames);
}
