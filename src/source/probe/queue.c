/* What it costs to launch a kernel, and whether the launching thread gets a CPU. */
#include "source/probe/probe.h"

#include <time.h>

#define QUEUED_LAUNCHES 200
#define ROUND_TRIPS 20
#define QUEUE_SAMPLE_SECONDS 0.01
/* The scheduler changes threads every few milliseconds. */
#define FIRST_SPIN_SECONDS 0.02
#define SECOND_SPIN_SECONDS 0.2
#define SECOND_SPIN_ABOVE 0.05

static double time_queued(Gpu *gpu, void *launch)
{
    double start = clock_seconds();
    for (int i = 0; i < QUEUED_LAUNCHES; i++)
        gpu_launch(gpu, launch);
    gpu_wait(gpu);
    return (clock_seconds() - start) / QUEUED_LAUNCHES;
}

static double time_round_trip(Gpu *gpu, void *launch)
{
    double start = clock_seconds();
    for (int i = 0; i < ROUND_TRIPS; i++) {
        gpu_launch(gpu, launch);
        gpu_wait(gpu);
    }
    return (clock_seconds() - start) / ROUND_TRIPS;
}

static double thread_cpu_seconds(void)
{
    struct timespec used;
    if (clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used) != 0)
        return NAN;
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

/* The thread never sleeps here, so the time that it did not run is time that it waited. */
static double waiting_share(double seconds)
{
    double start = clock_seconds(), cpu_at_start = thread_cpu_seconds(), elapsed = 0;
    while (elapsed < seconds)
        elapsed = clock_seconds() - start;
    double share = 1 - (thread_cpu_seconds() - cpu_at_start) / elapsed;
    return share < 0 ? 0 : round(share * 1000) / 1000;
}

static void measure(ProbeRun *run)
{
    Launch launch = {
        .kernel = gpu_kernel(run->gpu, "timing", "k_nothing"), .blocks = 1, .threads = 1};
    Estimate queued = probe_sample(run, time_queued, &launch, QUEUE_SAMPLE_SECONDS);
    probe_record(run, FIGURE_LAUNCH_QUEUED, estimate_scaled(queued, 1e6));
    probe_checkpoint(run);
    Estimate round_trip = probe_sample(run, time_round_trip, &launch, QUEUE_SAMPLE_SECONDS / 2);
    probe_record(run, FIGURE_LAUNCH_ROUND_TRIP, estimate_scaled(round_trip, 1e6));

    double waited = waiting_share(FIRST_SPIN_SECONDS);
    if (waited > SECOND_SPIN_ABOVE || run->effort != EFFORT_QUICK)
        waited = waiting_share(SECOND_SPIN_SECONDS);
    probe_record(run, FIGURE_CPU_WAIT, (Estimate){waited, NAN, 1});
}

const ProbeCode queue_probe = {.measure = measure};
