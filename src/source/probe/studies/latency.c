/* The time for one load that depends on the last, by the size of the working set. */
#include "device/numa.h"
#include "model/cache_levels.h"
#include "source/probe/studies/common.h"

#define SMALLEST_SET 4096
#define HOPS_UNROLLED 32 /* as in the kernel, like RING_WORDS */
#define RING_WORDS 256
#define RING_STEP 33
#define HOPS_TIMED_INSIDE 4096
/* Without a clock in the kernel, a walk must dwarf the cost of launching it. */
#define SECONDS_TIMED_OUTSIDE 2e-3
#define LATENCY_POINT_SECONDS 0.004

typedef struct {
    Launch launch;
    Buffer chain, result;
    uint32_t links, spacing, passes, start, lead, hops;
    uint32_t step; /* positions a hop */
    bool moves_on; /* each walk starts where the last one ended */
    bool wrong;
    double cycles_per_second; /* in the last walk; NAN where kernels have no clock */
} ChainWalk;

/* The seconds for one hop. */
static double walk_once(Gpu *gpu, void *context)
{
    ChainWalk *walk = context;
    double seconds = probe_time_once(gpu, &walk->launch);
    uint64_t result[3] = {0};
    gpu_read(gpu, result, walk->result, 0, sizeof result);
    uint32_t end = (walk->start + (uint64_t)(walk->lead + walk->hops) * walk->step) % walk->links;
    walk->wrong |= result[0] != end + 1;
    if (walk->moves_on)
        walk->start = end;
    if (gpu_has_timers(gpu))
        seconds = (double)result[1] * 1e-9;
    walk->cycles_per_second = gpu_has_timers(gpu) ? (double)result[2] / seconds : NAN;
    return seconds / walk->hops;
}

static uint32_t whole_hops(double wanted)
{
    return (uint32_t)ceil(fmin(fmax(wanted, 1), 1 << 22) / HOPS_UNROLLED) * HOPS_UNROLLED;
}

/* In ns; NAN after trouble or a wrong result. */
static Estimate time_walk(ProbeRun *run, ChainWalk *walk)
{
    walk->hops = HOPS_TIMED_INSIDE + HOPS_UNROLLED;
    if (!gpu_has_timers(run->gpu)) {
        walk_once(run->gpu, walk);
        walk->passes = 0;
        for (int refinement = 0; refinement < 2; refinement++)
            walk->hops = whole_hops(SECONDS_TIMED_OUTSIDE / walk_once(run->gpu, walk));
    }
    Estimate time = estimate_scaled(probe_sample(run, walk_once, walk, LATENCY_POINT_SECONDS), 1e9);
    return study_verify(run, !walk->wrong, "A pointer chase") ? time : (Estimate){.value = NAN};
}

static Estimate time_chain(ProbeRun *run, ChainWalk *walk, size_t bytes, bool cached)
{
    Gpu *gpu = run->gpu;
    walk->spacing = (study_on_cpu(run) ? 64 : 128) / sizeof(uint64_t);
    walk->links = (uint32_t)(bytes / sizeof(uint64_t) / walk->spacing);
    walk->step = 1;
    walk->start = 0;
    walk->moves_on = true;
    /* Far beyond the caches, a second pass finds them as the first one left them. */
    bool far = (double)bytes > 2 * fact_number(gpu->facts, FACT_L2_BYTES) && bytes > 16 * MIB;
    walk->passes = !cached || (far && study_on_cpu(run)) ? 0 : far ? 1 : 2;
    walk->lead = cached && bytes <= MIB && gpu_has_timers(gpu) ? whole_hops(walk->links) : 0;

    Kernel link = gpu_kernel(gpu, "study_latency", "k_link");
    unsigned threads = probe_threads(run, link, 256);
    gpu_launch(gpu, &(Launch){link, (walk->links + threads - 1) / threads, threads,
                              .arguments = {ARGUMENT(walk->chain.handle), ARGUMENT(walk->links),
                                            ARGUMENT(walk->spacing)}});
    Kernel kernel = gpu_kernel(gpu, "study_latency", "k_walk");
    walk->launch = (Launch){
        kernel, 1, study_on_cpu(run) ? 1 : probe_threads(run, kernel, 1024),
        .arguments = {ARGUMENT(walk->chain.handle), ARGUMENT(walk->result.handle),
                      ARGUMENT(walk->links), ARGUMENT(walk->spacing), ARGUMENT(walk->passes),
                      ARGUMENT(walk->start), ARGUMENT(walk->lead), ARGUMENT(walk->hops)}};
    return time_walk(run, walk);
}

static double cycles_of(const ChainWalk *walk, Estimate time)
{
    return probe_rounded(time.value * 1e-9 * walk->cycles_per_second, 4);
}

/* The two halves of a large L2 show as a step that is less than one doubling wide. */
static size_t steps_a_doubling(const ProbeRun *run, size_t bytes)
{
    double of_l2 = (double)bytes / fact_number(run->gpu->facts, FACT_L2_BYTES);
    if (study_on_cpu(run))
        return 2;
    return of_l2 > 4 ? 2 : of_l2 > 0.3 && of_l2 < 1.5 ? 8 : 4;
}

static void record_levels(ProbeRun *run, const Measurement *curve, const Measurement *cycles)
{
    CacheLevels levels = cache_levels(curve, run->gpu->facts, CURVE_RISES);
    for (size_t i = 0; i < levels.count; i++) {
        const CacheLevel *level = &levels.items[i];
        if (!level->key)
            continue;
        Estimate time = {.value = level->plateau.y, .spread = NAN};
        member_set_number(probe_record(run, level->key, time)->details, "cycles",
                          curve_height(cycles, &level->plateau));
    }
}

static bool measure_staircase(ProbeRun *run, Buffer result)
{
    size_t largest = study_fit(run, study_uncached_bytes(run), 1);
    if (!largest)
        return false;
    ChainWalk walk = {.chain = gpu_allocate(run->gpu, largest), .result = result};
    Measurement *curve = probe_record_curve(run, FIGURE_LATENCY_CURVE);
    Measurement *cycles = probe_record_curve(run, FIGURE_LATENCY_CYCLES);
    for (size_t bytes = SMALLEST_SET; bytes <= largest;
         bytes = study_next_size(bytes, steps_a_doubling(run, bytes), 1024)) {
        Estimate time = time_chain(run, &walk, bytes, true);
        if (!known(time.value))
            return false;
        study_add_point(curve, bytes, time.value);
        study_add_point(cycles, bytes, cycles_of(&walk, time));
    }
    record_levels(run, curve, cycles);
    probe_checkpoint(run);
    return true;
}

static void record_walk(ProbeRun *run, FigureId id, const ChainWalk *walk, Estimate time)
{
    member_set_number(probe_record(run, id, time)->details, "cycles", cycles_of(walk, time));
    probe_checkpoint(run);
}

static void measure_shared(ProbeRun *run, Buffer result)
{
    ChainWalk walk = {.result = result, .links = RING_WORDS, .step = RING_STEP};
    walk.launch =
        (Launch){gpu_kernel(run->gpu, "study_latency", "k_walk_shared"), 1, 1,
                 .arguments = {ARGUMENT(result.handle), ARGUMENT(walk.step), ARGUMENT(walk.hops)}};
    record_walk(run, FIGURE_LATENCY_SHARED, &walk, time_walk(run, &walk));
}

static void measure_mapped(ProbeRun *run, Buffer result)
{
    if (!gpu_can(run->gpu, CAN_MAP_HOST)) {
        probe_incident(run, INCIDENT_UNAVAILABLE, figure_catalog[FIGURE_LATENCY_HOST].id,
                       "Mapped host memory is left out: %s.",
                       study_on_cpu(run) ? "on a CPU it is the same memory"
                                         : "OpenCL may move such a buffer to the device");
        return;
    }
    numa_enter(fact_int(run->gpu->facts, FACT_NUMA_NODE, -1));
    /* Enough links that no walk meets one that an earlier walk left in a cache. */
    Pinned pinned = gpu_pin(run->gpu, 8 * MIB);
    numa_leave();
    ChainWalk walk = {.chain = pinned.mapped, .result = result};
    record_walk(run, FIGURE_LATENCY_HOST, &walk, time_chain(run, &walk, 8 * MIB, false));
}

static void measure(ProbeRun *run)
{
    Buffer result = gpu_allocate(run->gpu, 4 * sizeof(uint64_t));
    if (!measure_staircase(run, result))
        return;
    measure_shared(run, result);
    measure_mapped(run, result);
}

const ProbeCode latency_probe = {.measure = measure};
