/* DRAM latency: one thread follows a chain of lines that no cache holds. */
#include "source/probe/probe.h"

/* As in kernels/timing.cl. */
#define LINE_BYTES 128
#define WORDS_PER_LINE 32

#define CHAIN_BUFFER_BYTES (256 * MIB)
/* What is written after the chain must be this many times the last cache. */
#define FLUSH_FACTOR 1.5
#define GPU_HOPS 2048
/* Without a clock in the kernel, the chain must outweigh the launch. */
#define UNTIMED_HOPS 16384
#define CHASE_SAMPLE_SECONDS 0.01

typedef struct {
    Launch launch;
    Buffer state;
    uint32_t hops, lines;
    uint32_t line; /* where the chain should have got to */
    double cycles_per_second;
    bool strayed;
} Chase;

static double follow(Gpu *gpu, void *context)
{
    Chase *chase = context;
    double seconds = probe_time_once(gpu, &chase->launch);
    uint64_t state[3] = {0};
    gpu_read(gpu, state, chase->state, 0, sizeof state);
    for (uint32_t hop = 0; hop < chase->hops; hop++)
        chase->line = (chase->line * 1664525U + 1013904223U) & (chase->lines - 1);
    chase->strayed |= state[0] != (uint64_t)chase->line * WORDS_PER_LINE;
    if (state[2] > 0) {
        seconds = state[2] / 1e9;
        chase->cycles_per_second = state[1] / seconds;
    }
    return seconds / chase->hops;
}

static void link_lines(const ProbeRun *run, Buffer buffer, uint32_t lines)
{
    Launch launch = probe_launch_over(run, "timing", "k_link_lines", buffer.bytes / 16);
    launch.arguments[0] = ARGUMENT(buffer.handle);
    launch.arguments[1] = ARGUMENT(lines);
    gpu_launch(run->gpu, &launch);
}

static void measure(ProbeRun *run)
{
    Gpu *gpu = run->gpu;
    double flush_bytes = FLUSH_FACTOR * fmax(0, fact_number(gpu->facts, FACT_L2_BYTES));
    size_t wanted = CHAIN_BUFFER_BYTES;
    while (wanted * 0.75 < flush_bytes)
        wanted *= 2;
    size_t bytes = probe_fit(run, wanted, 1), chain_bytes = wanted / 4;
    while (chain_bytes > bytes / 4)
        chain_bytes /= 2;
    /* The chain must be long enough that no sample meets a line again. */
    if (chain_bytes < 32 * MIB || bytes - chain_bytes < flush_bytes) {
        probe_incident(run, INCIDENT_UNAVAILABLE, figure_catalog[FIGURE_LATENCY_DRAM].id,
                       "Too little memory can be used to get past the caches.");
        return;
    }
    uint64_t start[3] = {0};
    Buffer buffer = gpu_allocate(gpu, bytes);
    Chase chase = {
        .state = gpu_allocate(gpu, sizeof start),
        .hops = gpu_has_timers(gpu) ? GPU_HOPS : UNTIMED_HOPS,
        .lines = chain_bytes / LINE_BYTES,
        .cycles_per_second = NAN,
    };
    chase.launch = (Launch){
        .kernel = gpu_kernel(gpu, "timing", "k_follow_lines"),
        .blocks = 1,
        .threads = 1,
        .arguments = {ARGUMENT(buffer.handle), ARGUMENT(chase.state.handle), ARGUMENT(chase.hops)},
    };
    gpu_write(gpu, chase.state, 0, start, sizeof start);
    link_lines(run, buffer, chase.lines);

    Estimate time = probe_sample(run, follow, &chase, CHASE_SAMPLE_SECONDS);
    if (!probe_verify(run, !chase.strayed, figure_catalog[FIGURE_LATENCY_DRAM].id,
                      "A chain of loads did not end where it should."))
        return;
    Measurement *measurement = probe_record(run, FIGURE_LATENCY_DRAM, estimate_scaled(time, 1e9));
    member_set_number(measurement->details, "cycles", round(time.value * chase.cycles_per_second));
}

const ProbeCode chase_probe = {.measure = measure};
