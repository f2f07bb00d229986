/* Read bandwidth by how many loads are under way: per thread, and in warps per SM. */
#include "source/probe/studies/common.h"

#define LANES 32              /* the threads that share a line, as in the kernel */
#define MOST_WARPS 64         /* tried where the device does not state its limit */
#define MOST_LOAD_ROUNDS 1024 /* keeps a launch with little in flight to under a millisecond */
#define INFLIGHT_SALT 1
#define INFLIGHT_POINT_SECONDS 0.006

typedef struct {
    Launch launch;
    Buffer words, sums;
    uint32_t loads, first, rounds, zero;
} InflightSweep;

static size_t thread_count(const InflightSweep *sweep)
{
    return sweep->launch.blocks * sweep->launch.threads;
}

static size_t words_a_launch(const InflightSweep *sweep)
{
    return thread_count(sweep) * sweep->loads * sweep->rounds;
}

/* Each launch reads on from the last, so that none finds its data in a cache. */
static void launch_onward(Gpu *gpu, void *context)
{
    InflightSweep *sweep = context;
    size_t window = words_a_launch(sweep), next = sweep->first + window;
    sweep->first = next + window <= sweep->words.bytes / sizeof(uint32_t) ? (uint32_t)next : 0;
    gpu_launch(gpu, &sweep->launch);
}

static double time_once(Gpu *gpu, void *context)
{
    return probe_time_after_lead(gpu, launch_onward, context, 1);
}

static bool last_thread_is_right(Gpu *gpu, const InflightSweep *sweep)
{
    size_t thread = thread_count(sweep) - 1;
    size_t index = sweep->first + thread / LANES * LANES * sweep->loads + thread % LANES;
    uint32_t sum = 0;
    for (uint32_t round = 0; round < sweep->rounds; round++)
        for (size_t load = 0; load < sweep->loads; load++)
            sum += data_word(index + round * thread_count(sweep) * sweep->loads + load * LANES,
                             INFLIGHT_SALT);
    return study_read_word(gpu, sweep->sums, thread) == sum;
}

/* Gives every SM these warps in the fewest equal blocks. False if they would not all be resident.
 */
static bool shape_launch(ProbeRun *run, InflightSweep *sweep, size_t sms, unsigned warps)
{
    Launch *launch = &sweep->launch;
    unsigned most = probe_threads(run, launch->kernel, 1024), blocks = 1;
    while (blocks < warps && (warps * LANES > blocks * most || warps % blocks))
        blocks++;
    launch->threads = warps / blocks * LANES;
    launch->blocks = sms * blocks;

    size_t reach = study_on_cpu(run) ? MIB : sweep->words.bytes / 2;
    size_t rounds = reach / sizeof(uint32_t) / thread_count(sweep) / sweep->loads;
    sweep->rounds = rounds < MOST_LOAD_ROUNDS ? (uint32_t)rounds : MOST_LOAD_ROUNDS;
    int resident = gpu_resident_blocks(run->gpu, launch);
    return rounds > 0 && launch->threads <= most && (resident < 0 || resident >= (int)blocks);
}

static bool measure_curve(ProbeRun *run, InflightSweep *sweep, size_t sms, unsigned most_warps)
{
    AUTO_FREE char *name = text_format("k_loads_%u", sweep->loads);
    sweep->launch = (Launch){gpu_kernel(run->gpu, "study_inflight", name),
                             .arguments = {ARGUMENT(sweep->words.handle),
                                           ARGUMENT(sweep->sums.handle), ARGUMENT(sweep->first),
                                           ARGUMENT(sweep->rounds), ARGUMENT(sweep->zero)}};
    Measurement *curve = probe_record_curve(run, FIGURE_INFLIGHT_CURVE);
    member_set_number(curve->params, "loads", sweep->loads);
    member_set_number(curve->details, "bytes_per_warp_load", LANES * sizeof(uint32_t));
    member_set_number(curve->details, "buffer_bytes", sweep->words.bytes);
    for (unsigned warps = 1; warps <= most_warps;
         warps = study_next_size(warps, warps < 8 || study_on_cpu(run) ? 1 : 2, 1)) {
        if (!shape_launch(run, sweep, sms, warps))
            continue;
        Estimate time = probe_sample(run, time_once, sweep, INFLIGHT_POINT_SECONDS);
        if (!study_verify(run, last_thread_is_right(run->gpu, sweep), "A sum of loads"))
            return false;
        study_add_point(curve, warps, words_a_launch(sweep) * sizeof(uint32_t) / time.value / 1e9);
    }
    return true;
}

static void measure(ProbeRun *run)
{
    const Facts *facts = run->gpu->facts;
    size_t sms = fact_int(facts, FACT_SM_COUNT, 1);
    unsigned most_warps = fact_int(facts, FACT_MAX_SM_THREADS, MOST_WARPS * LANES) / LANES;
    size_t bytes = study_fit(run, study_uncached_bytes(run), 1);
    if (!bytes)
        return;
    InflightSweep sweep = {.words = data_buffer(run, bytes, INFLIGHT_SALT),
                           .sums =
                               gpu_allocate(run->gpu, sms * most_warps * LANES * sizeof(uint32_t))};
    for (sweep.loads = 1; sweep.loads <= 16; sweep.loads *= 2)
        if (!measure_curve(run, &sweep, sms, most_warps))
            return;
}

const ProbeCode inflight_probe = {.measure = measure};
