/* The rules in program/ see only that a GPU is idle or copying. This joins them to their causes. */
#include "diagnose/job/job.h"

#include <stdlib.h>

#define MOSTLY_RESTING 0.7

static void join_to_causes(const Job *job, Finding *symptom)
{
    double explained = 0;
    Causes causes = {0};
    FOR_EACH_EXPLANATION(id, symptom->cause) {
        const Finding *cause = subject_own_finding(job->gpu, id);
        if (cause && cause->severity >= symptom->severity) {
            explained += cause->saves_share;
            LIST_ADD(causes, id);
        }
    }
    if (causes.count > 0 && explained >= JOB_EXPLAINING_SHARE * symptom->saves_share) {
        FOR_EACH(id, causes)
            LIST_ADD(symptom->caused_by, id);
        symptom->explains = fmin(1, explained / symptom->saves_share);
        /* The cause has the better fix. */
        text_assign(&symptom->fix, NULL);
    }
    free(causes.items);
}

static void excuse(Finding *finding, const char *summary, const char *fix)
{
    finding->severity = SEVERITY_NOTE;
    finding->gain_seconds = finding->saves_share = NAN;
    finding_reword(finding, summary);
    strings_clear(&finding->evidence);
    finding->quantities.count = 0;
    finding_fix(finding, "%s", fix);
}

static void place_host_bound(const Job *job, Finding *finding)
{
    const ProgramRun *run = job->run;
    double resting = 0, unexplained = 0, idle = run->step.idle_seconds;
    FOR_EACH(spot, run->idle.spots) {
        resting += job_rests_at(job, &spot) ? spot.seconds : 0;
        unexplained += job_cause_at(job, &spot) ? 0 : spot.seconds;
    }
    FOR_EACH(spot, run->idle.spots)
        if (!job_cause_at(job, &spot) || unexplained < (1 - JOB_EXPLAINING_SHARE) * idle)
            where_add(finding, spot.place, spot.seconds);
    where_settle(finding);
    if (resting >= MOSTLY_RESTING * idle && resting > 0) {
        excuse(finding, "the job sleeps between pieces of work, as a server with a light load does",
               "That needs no fix if it is waiting for requests.");
        finding_evidence(finding, "The GPU is idle %.0f%% of the time.", job_percent(job, idle));
    } else if (run->step.count > 0 && idle < PROGRAM_WAIT_SHARE / 2 * job->seconds) {
        if (run->work.launches >= (1 - MOST_WARM_UP_SHARE) * job->use->launches)
            excuse(finding, "the GPU waited for the host, but not within the steps",
                   "That needs no fix if it was loading, compiling, evaluating or saving.");
        else
            finding_evidence(finding, "It waits in another part of the job than its steps.");
        finding->where.count = 0;
        FOR_EACH(pause, run->step.pauses)
            where_add(finding, pause.place, pause.seconds);
        where_settle(finding);
    }
}

/* A checkpoint's copies are pageable too, but pinning them is not the fix. */
static void join_pageable(const Job *job, Finding *pageable)
{
    double copies = 0, explained = 0;
    Finding *cause = NULL;
    FOR_EACH(spot, job->run->idle.spots) {
        CauseId id = job_cause_at(job, &spot);
        Finding *own = id == CAUSE_CHECKPOINT_STALL || id == CAUSE_CPU_FALLBACK
                           ? subject_own_finding(job->gpu, id)
                           : NULL;
        copies += spot.copy_seconds;
        explained += own ? spot.copy_seconds : 0;
        cause = cause ?: own;
        where_add(pageable, spot.place, spot.copy_seconds);
    }
    where_settle(pageable);
    if (cause && cause->severity >= pageable->severity &&
        explained >= JOB_EXPLAINING_SHARE * copies) {
        LIST_ADD(pageable->caused_by, cause->cause);
        text_assign(&pageable->fix, NULL);
    }
}

void job_join_symptoms(const Job *job)
{
    static const CauseId symptoms[] = {
        CAUSE_HOST_BOUND, CAUSE_LAUNCH_BOUND,  CAUSE_COPY_BOUND,         CAUSE_PAGEABLE_MEMORY,
        CAUSE_SMALL_GRID, CAUSE_LOW_OCCUPANCY, CAUSE_COMMUNICATION_BOUND};
    context_file_findings(job->gpu->context);
    for (size_t i = 0; i < COUNT_OF(symptoms); i++) {
        Finding *symptom = subject_own_finding(job->gpu, symptoms[i]);
        if (!symptom || symptom->severity == SEVERITY_NOTE || !known(symptom->gain_seconds))
            continue;
        if (!known(symptom->saves_share))
            symptom->saves_share = fmin(0.99, symptom->gain_seconds / job->use->steady_seconds);
        if (symptom->cause == CAUSE_HOST_BOUND)
            place_host_bound(job, symptom);
        if (symptom->cause == CAUSE_PAGEABLE_MEMORY)
            join_pageable(job, symptom);
        else if (symptom->severity > SEVERITY_NOTE)
            join_to_causes(job, symptom);
    }
}
