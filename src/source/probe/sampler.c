/* The one sampler: warm-up, repeats and the rule for stopping. */
#include "source/probe/probe.h"

#define MOST_SAMPLES 101
/* Long enough that the timer's half microsecond and the first launch's delay do not show. */
#define BATCH_SECONDS 0.002
#define LONGEST_BATCH 256

static const struct {
    int least_samples;
    double settled_spread, time_factor;
} plans[] = {
    [EFFORT_QUICK] = {5, 0.002, 1},
    [EFFORT_CAREFUL] = {21, 0.001, 5},
    [EFFORT_FULL] = {5, 0.002, 1.5},
};
/* A median needs this many, however slow the device is. */
#define FEWEST_SAMPLES 3
/* Keeps even a second look under a second on a GPU that someone is using. */
#define GENTLE_TIME_FACTOR 1.5

Estimate estimate_of(const double *samples, int count)
{
    double median = numbers_median(samples, count);
    double range = numbers_quantile(samples, count, 0.75) - numbers_quantile(samples, count, 0.25);
    return (Estimate){median, median > 0 ? range / 2 / median : NAN, count};
}

Estimate probe_sample(const ProbeRun *run, Trial *trial, void *context, double seconds)
{
    const Estimate nothing = {NAN, NAN, 0};
    probe_checkpoint_if_due(run);
    if (!known(trial(run->gpu, context)))
        return nothing;
    double factor = plans[run->effort].time_factor;
    if (fact_is_true(run->gpu->facts, FACT_GENTLE))
        factor = fmin(factor, GENTLE_TIME_FACTOR);
    double deadline = clock_seconds() + seconds * factor;
    double samples[MOST_SAMPLES];
    for (int count = 1;; count++) {
        samples[count - 1] = trial(run->gpu, context);
        if (!gpu_ok(run->gpu) || !known(samples[count - 1]))
            return nothing;
        Estimate estimate = estimate_of(samples, count);
        bool settled = count >= plans[run->effort].least_samples &&
                       estimate.spread <= plans[run->effort].settled_spread;
        if (settled || count == MOST_SAMPLES ||
            (count >= FEWEST_SAMPLES && clock_seconds() > deadline))
            return estimate;
    }
}

typedef struct {
    const Launch *launch;
    int count;
} Batch;

static double time_batch(Gpu *gpu, void *context)
{
    Batch *batch = context;
    gpu_launch_timed(gpu, batch->launch, batch->count);
    double each = gpu_timer_seconds(gpu, LANE_MAIN) / batch->count;
    batch->count = (int)fmax(1, fmin(ceil(BATCH_SECONDS / each), LONGEST_BATCH));
    return each;
}

double probe_time_once(Gpu *gpu, const Launch *launch)
{
    return time_batch(gpu, &(Batch){launch, 1});
}

Estimate probe_time_launch(const ProbeRun *run, const Launch *launch, double seconds)
{
    return probe_sample(run, time_batch, &(Batch){launch, 1}, seconds);
}

double probe_time_after_lead(Gpu *gpu, QueueWork *queue, void *context, int count)
{
    queue(gpu, context);
    gpu_timer_start(gpu, LANE_MAIN);
    for (int i = 0; i < count; i++)
        queue(gpu, context);
    gpu_timer_stop(gpu, LANE_MAIN);
    return gpu_timer_seconds(gpu, LANE_MAIN) / count;
}

Estimate estimate_rate(Estimate time, double amount)
{
    time.value = time.value > 0 ? amount / time.value : NAN;
    return time;
}

Estimate estimate_scaled(Estimate time, double factor)
{
    time.value *= factor;
    return time;
}
