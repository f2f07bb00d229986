/* A GPU that waits for its job, and what the job's thread does meanwhile. */
#include "diagnose/watch/watch.h"

#define MOSTLY 0.5
#define MOSTLY_RESTING 0.7

typedef struct {
    double seconds, on_cpu, in_model;
    HostSpot longest;
} Share;

static void add_spot(Share *share, const HostSpot *spot)
{
    if (!(spot->seconds > 0))
        return;
    if (!(share->longest.seconds > spot->seconds))
        share->longest = *spot;
    share->seconds += spot->seconds;
    share->on_cpu += spot->seconds * spot->running;
    share->in_model += text_equal(spot->activity, ACTIVITY_MODEL) ? spot->seconds : 0;
}

static bool trains(const RankRun *process)
{
    FOR_EACH(spot, process->standing)
        if (spot.backward)
            return true;
    return false;
}

static void describe_use(const Job *job, Finding *finding, const Share *share)
{
    finding_evidence(finding,
                     "The GPU runs kernels %.0f%% of the time, and the job's thread spends %.0f%% "
                     "of its own here.",
                     job->use->utilization_percent, job_percent(job, share->seconds));
}

/* NVML's figure for use is too coarse for the many brief gaps that this makes. */
static Finding *report_releasing(const Job *job)
{
    Finding *finding = subject_find(job->gpu, CAUSE_ALLOCATOR_CHURN, SEVERITY_NOTE,
                                    "the job keeps emptying its cache of GPU memory");
    job_fix(finding, job->dialect, FIX_KEEP_CACHE);
    return finding;
}

static Finding *judge_named(const Job *job, const RankRun *process, double idle)
{
    Finding *gravest = NULL;
    FOR_EACH_EXPLANATION(cause, CAUSE_HOST_BOUND) {
        Share share = {0};
        FOR_EACH(spot, process->standing)
            if (job_cause_named(spot.activity) == cause &&
                (trains(process) || !job_rests_at(job, &spot)))
                add_spot(&share, &spot);
        /* The GPU works through its queue meanwhile, so only its idle time is lost. */
        double lost = fmin(share.seconds, idle);
        Finding *finding = NULL;
        if (share.seconds >= JOB_EXPLAINING_SHARE * idle && lost >= JOB_NOTE_SHARE * job->seconds)
            finding = job_find_stall(job, cause, lost, &share.longest);
        else if (cause == CAUSE_ALLOCATOR_CHURN && share.seconds >= JOB_STALL_SHARE * job->seconds)
            finding = report_releasing(job);
        if (!finding)
            continue;
        describe_use(job, finding, &share);
        if (cause == CAUSE_RECOMPILATION) {
            finding_reword(finding, "the GPU waits while the job compiles");
            finding_evidence(finding, "One look cannot tell a first compile, which needs no fix, "
                                      "from a repeated one.");
        }
        FOR_EACH(spot, process->standing)
            if (job_cause_named(spot.activity) == cause)
                where_add(finding, spot.place, spot.seconds);
        where_settle(finding);
        gravest = !gravest || finding->severity > gravest->severity ? finding : gravest;
    }
    return gravest;
}

/* In a backward pass the thread sleeps, while another launches kernels or waits for the GPU. */
typedef enum { WORKING = 1, BACKWARD = 2, WAITING = 4 } SpotKinds;

static SpotKinds kind_of(const HostSpot *spot)
{
    return spot->backward ? BACKWARD : spot->waits ? WAITING : WORKING;
}

static Share share_of(const RankRun *process, SpotKinds kinds)
{
    Share share = {0};
    FOR_EACH(spot, process->standing)
        if (kind_of(&spot) & kinds)
            add_spot(&share, &spot);
    return share;
}

static Finding *find_at(const Job *job, const RankRun *process, CauseId cause, Severity severity,
                        SpotKinds blamed, const char *summary)
{
    Finding *finding = subject_find(job->gpu, cause, severity, "%s", summary);
    FOR_EACH(spot, process->standing)
        if (kind_of(&spot) & blamed)
            where_add(finding, spot.place, spot.seconds);
    where_settle(finding);
    finding_evidence(finding, "The GPU runs kernels only %.0f%% of the time.",
                     job->use->utilization_percent);
    return finding;
}

static bool judge_lines(const Job *job, const RankRun *process, double idle)
{
    Share working = share_of(process, WORKING), waiting = share_of(process, WAITING);
    const GpuUse *use = job->use;
    bool in_model = working.in_model >= MOSTLY * working.seconds && working.seconds > 0;
    /* A model's layers feed the GPU, so only the other lines can keep it waiting by themselves. */
    bool work_explains = working.seconds - working.in_model >= WATCH_HOST_LINES_SHARE * idle;
    /* A thread that cannot launch fast enough finds the GPU done, and so never waits for long. */
    bool waits_long = waiting.seconds >= PROGRAM_WAIT_SHARE * job->seconds;
    if (in_model && use->cpus_used >= WATCH_FALLBACK_CPUS &&
        use->utilization_percent < WATCH_FALLBACK_PERCENT) {
        Finding *finding = find_at(job, process, CAUSE_CPU_FALLBACK, SEVERITY_WARNING, WORKING,
                                   "the model, or a part of it, runs on the CPU");
        finding_evidence(finding, "Its layers keep %.0f CPUs busy.", use->cpus_used);
        job_fix(finding, job->dialect, FIX_MOVE_WORK);
    } else if (waits_long && !work_explains) {
        bool for_ranks = text_equal(waiting.longest.activity, ACTIVITY_COLLECTIVE);
        Finding *finding = find_at(job, process, for_ranks ? CAUSE_HOST_BOUND : CAUSE_HOST_SYNC,
                                   SEVERITY_WARNING, WAITING,
                                   for_ranks ? "the job's thread waits for other ranks"
                                             : "the host keeps stopping to wait for the GPU");
        if (for_ranks)
            finding_fix(finding, "`gpuwhy run` on every rank shows which one is late.");
        else
            job_fix(finding, job->dialect, FIX_FEWER_WAITS);
    } else if (!waits_long && (in_model || (!work_explains && trains(process)))) {
        job_fix(find_at(job, process, CAUSE_LAUNCH_BOUND, SEVERITY_WARNING, WORKING | BACKWARD,
                        "the GPU finishes the model's kernels faster than the host launches them"),
                job->dialect, FIX_FEWER_LAUNCHES);
    } else if (working.seconds - working.on_cpu >= MOSTLY_RESTING * idle && !trains(process) &&
               job_rests_at(job, &working.longest)) {
        finding_fix(
            find_at(job, process, CAUSE_HOST_BOUND, SEVERITY_NOTE, WORKING,
                    "the job sleeps between pieces of work, as a server with a light load does"),
            "That needs no fix if it is waiting for requests.");
        return false;
    } else {
        program_blame_host(job->gpu, use,
                           find_at(job, process, CAUSE_HOST_BOUND, SEVERITY_WARNING, WORKING,
                                   "the GPU waits for the host"));
    }
    return true;
}

/* Without stacks, a job that waits may be a server that has little to do. */
static bool judge_without_stacks(const Job *job, const RankRun *process)
{
    const GpuUse *use = job->use;
    bool at_work =
        use->cpus_used >= PROGRAM_COMPUTING_CPUS || use->disk_wait_share >= PROGRAM_STARVING_SHARE;
    Finding *finding =
        find_at(job, process, CAUSE_HOST_BOUND, at_work ? SEVERITY_WARNING : SEVERITY_NOTE, WORKING,
                at_work ? "the GPU waits for the host" : "the GPU has little to do");
    if (at_work)
        program_blame_host(job->gpu, use, finding);
    else
        finding_fix(finding, "That needs no fix if the job is waiting for requests.");
    return at_work;
}

bool watch_judge_starving(const Job *job, const RankRun *process)
{
    double idle = job->seconds * (1 - job->use->utilization_percent / 100);
    const Finding *named = judge_named(job, process, idle);
    if (named && named->severity > SEVERITY_NOTE)
        return true;
    /* The rest of its idle time came after its end. */
    if (!job->run->still_running)
        return false;
    if (!(idle >= PROGRAM_WAIT_SHARE * job->seconds)) {
        /* A stall that the stacks show is a wait for the host, however small. */
        if (!named)
            subject_rule_out(job->gpu, CAUSE_HOST_BOUND, "It runs kernels %.0f%% of the time.",
                             job->use->utilization_percent);
        return false;
    }
    return process->standing.count > 0 ? judge_lines(job, process, idle)
                                       : judge_without_stacks(job, process);
}
