/* The brief gaps of a host that does not stay ahead of its GPU: because it keeps stopping to wait,
 * or because each launch holds too little work. */
#include "diagnose/job/job.h"

/* Where launching is the limit, waits are its cause once they are this much of it. */
#define WAITS_AMONG_LAUNCHES 0.4
/* A job is a model if products take this much of its kernels' time. */
#define MODEL_SHARE 0.15
/* Kernels in a graph, or ones that are queued, follow each other after about this long. */
#define QUEUED_LAUNCH_SECONDS 0.5e-6

/* Idle time that has no cause of its own, and that a host which ran ahead would hide. */
static double unexplained_seconds(const Job *job)
{
    double seconds = job->run->idle.brief_seconds;
    FOR_EACH(spot, job->run->idle.spots) {
        bool explained = job_cause_at(job, &spot) || job_rests_at(job, &spot) ||
                         text_equal(spot.activity, ACTIVITY_OTHER_GPU);
        if (spot.brief && explained)
            seconds -= spot.seconds;
        /* A thread that cannot be seen may be resting. */
        else if (!spot.brief && !explained && !(spot.in_slow_steps > 0.5) &&
                 job->run->step.count > 0 && (spot.sleeping > 0 || job_computes_at(job, &spot)))
            seconds += spot.seconds;
    }
    return fmax(0, seconds);
}

/* True if the waits account for the brief gaps. */
static bool judge_waits(const Job *job)
{
    const IdleCalls *waits = &job->run->idle.waits;
    double idle = unexplained_seconds(job), direct = fmin(idle, waits->idle_seconds);
    /* Without them the host would have worked ahead for as long as it now stands still. */
    double saved = direct + fmin(idle - direct, waits->seconds);
    double brief = fmin(idle, job->run->idle.brief_seconds);
    bool main_cause = saved >= WAITS_AMONG_LAUNCHES * brief;
    Finding *finding =
        job_find(job, CAUSE_HOST_SYNC,
                 waits->count < JOB_LEAST_SPELLS && !(job->run->step.count > 0) ? 0
                 : direct >= WAITS_AMONG_LAUNCHES * brief                       ? fmax(saved, brief)
                                                                                : saved,
                 main_cause ? JOB_WASTE_SHARE : INFINITY, "the host stops to wait for the GPU %s",
                 job_times(job, waits->count).text);
    if (!finding)
        return false;
    finding_evidence(finding, "After each wait the GPU has nothing queued: %s, %.0f%% of the time.",
                     job_time(job, finding->gain_seconds).text, 100 * finding->saves_share);
    where_add_all(finding, waits->where, 1);
    where_settle(finding);
    job_fix(finding, job->dialect, FIX_FEWER_WAITS);
    return main_cause;
}

static bool is_model(const JobWork *work)
{
    double seconds = 0;
    FOR_EACH(kernel, work->kernels)
        if (text_has_pattern(kernel.class, CLASS_MATMUL "|" CLASS_CONVOLUTION "|" CLASS_ATTENTION))
            seconds += kernel.seconds;
    return seconds >= MODEL_SHARE * work->kernel_seconds;
}

static void place_launches(const Job *job, Finding *finding)
{
    FOR_EACH(spot, job->run->idle.spots)
        if (spot.brief && !job_cause_at(job, &spot))
            where_add(finding, spot.place, spot.seconds);
    where_settle(finding);
}

static void judge_batch(const Job *job, double saved_seconds)
{
    const JobWork *work = &job->run->work;
    bool starved = saved_seconds >= PROGRAM_WAIT_SHARE * job->seconds && is_model(work);
    if (starved && !(job_memory_share(job) < JOB_SPARE_MEMORY_SHARE)) {
        diagnosis_not_checked(job->gpu->diagnosis, CAUSE_SMALL_BATCH, job->gpu->index,
                              "no memory is known to be spare");
        return;
    }
    Finding *finding =
        job_find(job, CAUSE_SMALL_BATCH, starved ? saved_seconds : 0, PROGRAM_WAIT_SHARE,
                 "each kernel holds too little work to keep the GPU busy");
    if (!finding)
        return;
    finding_evidence(
        finding,
        "A kernel is launched %s. It runs for %s on average, and the next comes only %s later. "
        "%.0f%% of the GPU's memory is in use.",
        job_times(job, work->launches).text,
        text_seconds(work->kernel_seconds / work->launches).text,
        text_seconds(job->run->idle.brief_seconds / work->launches).text,
        100 * job_memory_share(job));
    place_launches(job, finding);
    job_fix(finding, job->dialect, FIX_LARGER_BATCH);
}

void job_judge_launching(const Job *job)
{
    double saved = fmin(unexplained_seconds(job), job->run->idle.brief_seconds) -
                   QUEUED_LAUNCH_SECONDS * job->run->idle.brief_gaps;
    judge_batch(job, judge_waits(job) ? 0 : saved);
    Finding *symptom = subject_own_finding(job->gpu, CAUSE_LAUNCH_BOUND);
    if (symptom) {
        job_set_gain(job, symptom, saved);
        place_launches(job, symptom);
    }
}
