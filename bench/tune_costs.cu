/* Kernels for tune_costs.py. With FIXED=1 each does as much work, but with a clean access pattern.
 * They get two buffers of `count` floats, and a quarter as many threads in blocks of 256. */
#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)
#define KERNEL(name) __global__ void name(const float *in, float *out, int count)

__device__ unsigned scramble(unsigned bits)
{
    bits = (bits ^ bits >> 16) * 0x7feb352dU;
    bits = (bits ^ bits >> 15) * 0x846ca68bU;
    return bits ^ bits >> 16;
}

/* Enough arithmetic to hide an access behind. */
__device__ float iterate(float value)
{
#pragma unroll 32
    for (int step = 0; step < 1024; step++)
        value = value * 0.999f + 0.001f;
    return value;
}

KERNEL(one_member)
{
    out[THREAD] = in[FIXED ? THREAD : 4 * THREAD];
}

KERNEL(every_other)
{
    out[THREAD] = in[FIXED ? THREAD : 2 * THREAD];
}

KERNEL(scatter)
{
    out[FIXED ? THREAD : THREAD * 40503U % (count / 4)] = in[THREAD];
}

KERNEL(row_sums)
{
    int rows = count / 64;
    float sum = 0;
    if (THREAD >= rows)
        return;
    for (int column = 0; column < 64; column++)
        sum += in[FIXED ? column * rows + THREAD : THREAD * 64 + column];
    out[THREAD] = sum;
}

KERNEL(interleave)
{
    float value = in[THREAD];
    for (int part = 0; part < 4; part++)
        out[FIXED ? part * (count / 4) + THREAD : 4 * THREAD + part] = value + part;
}

/* The table fits in the L2 cache. */
KERNEL(look_up)
{
    out[THREAD] = in[(FIXED ? THREAD : scramble(THREAD)) % (1 << 20)];
}

KERNEL(read_columns)
{
    out[THREAD] = in[FIXED ? THREAD : THREAD % 4096 * 4096 + THREAD / 4096];
}

KERNEL(hidden_stride)
{
    out[THREAD] = iterate(in[FIXED ? THREAD : 4 * THREAD]);
}

/* Reads shared memory TIMES times, with WAYS threads at each bank that is used. */
template <int WAYS, int TIMES> __device__ float restage(float value)
{
    __shared__ float staged[256];
    staged[threadIdx.x] = value;
    __syncthreads();
    int at = FIXED ? threadIdx.x : threadIdx.x * WAYS % 256 + threadIdx.x * WAYS / 256;
    float sum = 0;
    for (int time = 0; time < TIMES; time++)
        sum += ((volatile float *)staged)[(at + time) % 256];
    return sum;
}

KERNEL(two_ways_once)
{
    out[THREAD] = restage<2, 1>(in[THREAD]);
}

KERNEL(two_ways_often)
{
    out[THREAD] = restage<2, 32>(in[THREAD]);
}

KERNEL(eight_ways)
{
    out[THREAD] = restage<8, 4>(in[THREAD]);
}

KERNEL(hidden_conflicts)
{
    out[THREAD] = iterate(restage<8, 4>(in[THREAD]));
}

KERNEL(store_member)
{
    out[FIXED ? THREAD : 4 * THREAD] = in[THREAD];
}

KERNEL(store_every_other)
{
    out[FIXED ? THREAD : 2 * THREAD] = in[THREAD];
}

/* Its stores fill each sector between them, one after the other. */
KERNEL(store_rows)
{
    int rows = count / 16;
    if (THREAD >= rows)
        return;
    float value = in[THREAD];
#pragma unroll 1
    for (int column = 0; column < 16; column++)
        out[FIXED ? column * rows + THREAD : THREAD * 16 + column] = value + column;
}

KERNEL(store_points)
{
    float value = in[THREAD];
    for (int axis = 0; axis < 3; axis++)
        out[FIXED ? axis * (count / 4) + THREAD : 3 * THREAD + axis] = value + axis;
}

KERNEL(store_in_tile)
{
    unsigned turned = threadIdx.x % 16 * 16 + threadIdx.x / 16;
    out[blockIdx.x * 256 + (FIXED ? threadIdx.x : turned)] = in[THREAD];
}

KERNEL(hidden_store)
{
    out[FIXED ? THREAD : 4 * THREAD] = iterate(in[THREAD]);
}
