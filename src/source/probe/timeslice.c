/* How much of the GPU this process really gets: its time, and its SMs.
 *
 * Ordinary kernels can finish within one time slice and so hide a second process. */
#include "source/probe/probe.h"
#include "worker/other_users.h"

/* A time slice lasts about 2 ms. */
#define FIRST_LOOK_SECONDS 0.04
#define SECOND_LOOK_SECONDS 0.2
#define SECOND_LOOK_ABOVE 0.01
#define SHORTEST_GAP_NS 50000
#define MOST_SMS 1024
#define MARKING_BLOCKS_PER_SM 64
#define MARKING_CYCLES 20000

static double watch_clock(Gpu *gpu, Buffer result, double seconds)
{
    uint64_t duration = (uint64_t)(seconds * 1e9), shortest_gap = SHORTEST_GAP_NS;
    Launch launch = {
        .kernel = gpu_kernel(gpu, "timing", "k_watch_clock"),
        .blocks = 1,
        .threads = 1,
        .arguments = {ARGUMENT(result.handle), ARGUMENT(duration), ARGUMENT(shortest_gap)},
    };
    gpu_launch(gpu, &launch);
    uint64_t lost_and_total[2] = {0};
    gpu_read(gpu, lost_and_total, result, 0, sizeof lost_and_total);
    return lost_and_total[1] >= duration ? (double)lost_and_total[0] / lost_and_total[1] : NAN;
}

static void measure_time_lost(ProbeRun *run)
{
    Buffer result = gpu_allocate(run->gpu, 2 * sizeof(uint64_t));
    double seconds = FIRST_LOOK_SECONDS;
    double lost = watch_clock(run->gpu, result, seconds);
    if (lost > SECOND_LOOK_ABOVE || run->effort != EFFORT_QUICK) {
        seconds = SECOND_LOOK_SECONDS;
        lost = watch_clock(run->gpu, result, seconds);
    }
    Measurement *measurement = probe_record(run, FIGURE_TIME_LOST, (Estimate){lost, NAN, 1});
    member_set_number(measurement->details, "seconds", seconds);
    if (lost > SHARED_TIME_LOST)
        worker_be_gentle(run->worker, run->facts);
}

static void count_sms(ProbeRun *run)
{
    Gpu *gpu = run->gpu;
    unsigned char seen[MOST_SMS] = {0};
    uint32_t size = sizeof seen;
    uint64_t linger = MARKING_CYCLES;
    Buffer marks = gpu_allocate(gpu, size);
    Launch launch = {
        .kernel = gpu_kernel(gpu, "timing", "k_mark_sms"),
        .blocks = (size_t)fact_int(gpu->facts, FACT_SM_COUNT, 1) * MARKING_BLOCKS_PER_SM,
        .threads = 32,
        .arguments = {ARGUMENT(marks.handle), ARGUMENT(size), ARGUMENT(linger)},
    };
    gpu_write(gpu, marks, 0, seen, size);
    gpu_launch(gpu, &launch);
    gpu_read(gpu, seen, marks, 0, size);
    int count = 0;
    for (size_t i = 0; i < size; i++)
        count += seen[i] != 0;
    if (count > 0)
        probe_record(run, FIGURE_SM_USABLE, (Estimate){count, NAN, 1});
}

static void measure(ProbeRun *run)
{
    if (!gpu_has_timers(run->gpu)) {
        probe_incident(run, INCIDENT_UNAVAILABLE, run->name,
                       "Only on NVIDIA GPUs can a kernel read the clock.");
        return;
    }
    measure_time_lost(run);
    probe_checkpoint(run);
    count_sms(run);
}

const ProbeCode timeslice_probe = {.measure = measure};
