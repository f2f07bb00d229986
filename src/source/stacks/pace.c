#include "source/stacks/pace.h"

#include "device/cgroup.h"
#include "source/stacks/clock.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>

#define MOST_CPU 0.15
/* Of each CPU that the job has: this is what a job that needs them all loses. */
#define SHARE_OF_JOB 0.015
#define WEIGHING_INTERVAL (200 * MILLISECOND)
#define MOST_SLOWDOWN 1000.0
/* A sample waits for the next, and must still reach the timeline in time. */
#define LONGEST_INTERVAL SECOND

Pace pace_start(void)
{
    cpu_set_t allowed;
    double cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : NAN;
    int64_t now = clock_now();
    return (Pace){.budget = fmin(MOST_CPU, SHARE_OF_JOB * fmin(cpus, cgroup_cpu().quota)),
                  .slowdown = 1,
                  .since = now,
                  .cpu_time = clock_read(CLOCK_THREAD_CPUTIME_ID),
                  .seed = (unsigned)now};
}

void pace_update(Pace *pace, int64_t now)
{
    if (now - pace->since < WEIGHING_INTERVAL)
        return;
    int64_t cpu_time = clock_read(CLOCK_THREAD_CPUTIME_ID);
    double used = (double)(cpu_time - pace->cpu_time) / (double)(now - pace->since);
    /* It speeds up by steps, since a quiet spell may only lie between two rounds of samples. */
    double change = fmax(0.7, used / pace->budget);
    pace->slowdown = fmax(1, fmin(pace->slowdown * change, MOST_SLOWDOWN));
    pace->since = now;
    pace->cpu_time = cpu_time;
}

int64_t pace_stretch(const Pace *pace, int64_t interval)
{
    return (int64_t)fmin((double)interval * pace->slowdown, LONGEST_INTERVAL);
}

int64_t pace_jitter(Pace *pace, int64_t interval)
{
    return (int64_t)((double)interval * (0.5 + (double)rand_r(&pace->seed) / RAND_MAX));
}
