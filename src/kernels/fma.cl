/* Arithmetic throughput: independent chains of multiply-adds that stay in registers.
 * source/probe/arithmetic.c repeats the sums on the host, and must match these shapes. */

#define VECTORS 8
#define STEPS_PER_ROUND 16

#ifdef NVIDIA
#define START_CLOCKS ulong start_cycles = cycles(), start_time = nanoseconds()
#define SAVE_CLOCKS(clocks) \
    if (get_global_id(0) == 0) { \
        (clocks)[0] = cycles() - start_cycles; \
        (clocks)[1] = nanoseconds() - start_time; \
    }
#else
#define START_CLOCKS
#define SAVE_CLOCKS(clocks)
#endif

/* Chain c of a thread starts at (c + thread % 64) / 64. */
#define CHAINS(name, real, vector, width, lanes) \
    kernel void name(global float *sums, global ulong *clocks, uint rounds, real factor, \
                     real addend) \
    { \
        START_CLOCKS; \
        vector x[VECTORS]; \
        _Pragma("unroll") for (int v = 0; v < VECTORS; v++) x[v] = \
            (lanes + (real)(v * width + (int)(get_local_id(0) % 64))) * (real)0.015625f; \
        _Pragma("unroll 1") for (uint round = rounds; round > 0; round--) \
        { \
            _Pragma("unroll") for (int step = 0; step < STEPS_PER_ROUND; step++) \
                _Pragma("unroll") for (int v = 0; v < VECTORS; v++) x[v] = x[v] * factor + addend; \
        } \
        _Pragma("unroll") for (int v = 1; v < VECTORS; v++) x[0] += x[v]; \
        sums[get_global_id(0)] = (float)SUM_##width(x[0]); \
        SAVE_CLOCKS(clocks) \
    }

#define SUM_4(v) ((v).s0 + (v).s1 + (v).s2 + (v).s3)
#define SUM_8(v) (SUM_4((v).lo) + SUM_4((v).hi))

CHAINS(k_fp32, float, float8, 8, (float8)(0, 1, 2, 3, 4, 5, 6, 7))

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
CHAINS(k_fp64, double, double4, 4, (double4)(0, 1, 2, 3))
#endif
