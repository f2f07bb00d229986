/* Why a watched program's GPU stood idle. */
#include "diagnose/program/program.h"

static void blame_host(const Use *use, Finding *finding)
{
    double cpus = use->gpu->cpus_used, throttled = use->gpu->cpu_throttled_share;
    double disk = use->gpu->disk_wait_share, queued = use->gpu->cpu_wait_share;
    double allowed = fact_number(use->report->host, HOST_CPUS_ALLOWED);
    if (throttled >= PROGRAM_STARVING_SHARE) {
        finding_evidence(finding,
                         "Its cgroup's CPU quota stopped it in %.0f%% of the scheduler's periods.",
                         100 * throttled);
        finding_fix(finding, "Raise the job's CPU limit, or start fewer threads.");
    } else if (disk >= PROGRAM_STARVING_SHARE) {
        double rate = use->gpu->disk_bytes_per_second;
        finding_evidence(finding,
                         "A thread was blocked on a disk or a network file system in %.0f%% of "
                         "the readings.",
                         100 * disk);
        if (rate > 0)
            finding_evidence(finding, "It read %s a second from storage.", text_bytes(rate).text);
        finding_fix(finding, "Read ahead in more workers, or move the data to a local disk.");
    } else if (queued >= PROGRAM_STARVING_SHARE && known(allowed)) {
        finding_evidence(finding,
                         "It queued for one of its %.0f CPUs %.0f%% of the time that it could run.",
                         allowed, 100 * queued);
        finding_fix(finding, "Give the job more CPUs, or stop what competes for them.");
    } else if (cpus >= PROGRAM_COMPUTING_CPUS) {
        finding_evidence(finding, "Meanwhile the program kept %.1f CPUs busy.", cpus);
        finding_fix(finding,
                    "Prepare batches in parallel, ahead of the GPU (PyTorch: num_workers).");
    } else if (known(cpus)) {
        finding_evidence(finding,
                         "The program used only %.1f CPUs, so it was waiting too: on the network, "
                         "a lock, a sleep or another GPU.",
                         cpus);
        finding_fix(finding, "Find the wait with a CPU profiler, and queue GPU work before it.");
    }
}

/* On a shared GPU a gap may be someone else's turn, so only what NVML also saw idle counts. */
static double own_share_of_idle(const Use *use)
{
    if (!use_warning(use, CAUSE_SHARED_GPU))
        return 1;
    double truly_idle = (1 - use->gpu->utilization_percent / 100) * use->steady;
    return fmax(0, fmin(1, truly_idle / use->gpu->idle_seconds));
}

static void judge_long_gaps(const Use *use, double own_share)
{
    double seconds = use->gpu->long_gap_seconds, count = use->gpu->long_gaps;
    double longest = use->gpu->longest_gap_seconds;
    if (!known(seconds))
        return;
    if (seconds < PROGRAM_WAIT_SHARE * use->steady) {
        diagnosis_rule_out(use->diagnosis, CAUSE_HOST_BOUND, use->index,
                           "GPU %d waited for the host %.0f%% of the time.", use->index,
                           use_percent(use, seconds));
    } else if (seconds * own_share < PROGRAM_WAIT_SHARE * use->steady) {
        diagnosis_not_checked(use->diagnosis, CAUSE_HOST_BOUND, use->index, "the GPU was shared");
    } else if (seconds - longest < PROGRAM_WAIT_SHARE * (use->steady - longest)) {
        Finding *pause = diagnosis_find(use->diagnosis, CAUSE_HOST_BOUND, SEVERITY_NOTE, use->index,
                                        "the program paused once, for %#e", longest);
        finding_evidence(pause, "Apart from that it waited for the host %.0f%% of the time.",
                         100 * (seconds - longest) / fmax(use->steady - longest, 1e-9));
        finding_fix(pause, "None, if that was loading, compiling or saving.");
    } else {
        Finding *finding = diagnosis_find(
            use->diagnosis, CAUSE_HOST_BOUND, SEVERITY_WARNING, use->index,
            "the GPU waits for the host %.0f%% of the time", use_percent(use, seconds * own_share));
        finding->gain_seconds = seconds * own_share;
        finding_evidence(finding, "It had nothing to do %.0f times, for %#e on average.", count,
                         seconds / count);
        blame_host(use, finding);
    }
}

static void judge_short_gaps(const Use *use, double own_share)
{
    double seconds = use->gpu->short_gap_seconds;
    double launches = use->gpu->launches;
    if (!known(seconds))
        return;
    if (seconds < PROGRAM_WAIT_SHARE * use->steady || !(launches > 0)) {
        diagnosis_rule_out(use->diagnosis, CAUSE_LAUNCH_BOUND, use->index,
                           "Gaps between launches took %.0f%% of GPU %d's time.",
                           launches > 0 ? use_percent(use, seconds) : 0, use->index);
        return;
    }
    if (seconds * own_share < PROGRAM_WAIT_SHARE * use->steady) {
        diagnosis_not_checked(use->diagnosis, CAUSE_LAUNCH_BOUND, use->index, "the GPU was shared");
        return;
    }
    Finding *finding =
        diagnosis_find(use->diagnosis, CAUSE_LAUNCH_BOUND, SEVERITY_WARNING, use->index,
                       "%.0f%% of the time goes to gaps between tiny kernels",
                       use_percent(use, seconds * own_share));
    finding->gain_seconds = seconds * own_share;
    finding_evidence(finding,
                     "%s kernels ran for %#e on average, with gaps of %#e. Tracing widens the gaps "
                     "somewhat.",
                     text_figure(launches).text, use->gpu->launch_seconds / launches,
                     seconds / use->gpu->short_gaps);
    finding_fix(finding, "Launch fewer, larger kernels: a bigger batch, fused operations "
                         "(torch.compile) or a CUDA graph.");
}

void program_judge_idle(const Use *use)
{
    double own_share = own_share_of_idle(use);
    judge_long_gaps(use, own_share);
    judge_short_gaps(use, own_share);
}

void program_judge_utilization(const Use *use)
{
    double utilization = use->gpu->utilization_percent;
    if (!(utilization < PROGRAM_LOW_UTILIZATION) ||
        !(use->gpu->readings >= PROGRAM_LEAST_READINGS)) {
        diagnosis_not_checked(use->diagnosis, CAUSE_HOST_BOUND, use->index, "no trace");
        return;
    }
    Finding *finding =
        diagnosis_find(use->diagnosis, CAUSE_HOST_BOUND, SEVERITY_WARNING, use->index,
                       "the GPU runs kernels only %.0f%% of the time", utilization);
    finding->gain_seconds = (1 - utilization / 100) * use->steady;
    finding_evidence(finding, "That is NVML's figure; without a trace the rest may also be copies "
                              "or gaps between tiny kernels.");
    blame_host(use, finding);
}
