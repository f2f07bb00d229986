/* Whether the process gets the CPU time that feeding its GPUs takes. */
#include "diagnose/rule.h"
#include "diagnose/thresholds.h"

void judge_cpu_load(RuleContext *context)
{
    Subject *host = &context->host;
    double busy = fact_number(host->facts, HOST_CPU_BUSY), wait = NAN;
    for (size_t i = 0; i < context->gpus.count; i++)
        wait = fmax(wait, subject_value(&context->gpus.items[i], FIGURE_CPU_WAIT));

    /* If the CPUs are not busy, the wait comes from the quota or from gpuwhy's own workers. */
    bool waited = wait >= CPU_WAIT_LIMIT && !(busy < CPU_BUSY);
    if (waited || busy >= CPU_FULL) {
        /* With no load of gpuwhy's to delay, the busy CPUs may be doing the user's own work. */
        Finding *finding =
            subject_find(host, CAUSE_BUSY_HOST, known(wait) ? SEVERITY_WARNING : SEVERITY_NOTE,
                         "other work fills the CPUs that this process may use");
        if (known(busy))
            finding_evidence(finding, "Others use %.0f%% of those CPUs.", 100 * busy);
        if (known(wait))
            finding_evidence(finding,
                             "The thread that launches kernels waited for a CPU %.0f%% of "
                             "its time.",
                             100 * wait);
        finding_fix(finding,
                    "Find the work with `top`, or ask the scheduler for CPUs of your own.");
    } else if (known(busy)) {
        subject_rule_out(host, CAUSE_BUSY_HOST, "Others use %.0f%% of the allowed CPUs.",
                         100 * busy);
    } else if (known(wait)) {
        subject_rule_out(host, CAUSE_BUSY_HOST, "The launching thread waited %.0f%% of its time.",
                         100 * wait);
    } else {
        subject_lacks_fact(host, CAUSE_BUSY_HOST, HOST_CPU_BUSY);
    }
}

void judge_cpu_quota(RuleContext *context)
{
    Subject *host = &context->host;
    double quota = fact_number(host->facts, HOST_CPU_QUOTA);
    double throttled = fact_number(host->facts, HOST_CPU_THROTTLED);
    size_t gpus = 0;
    FOR_EACH(gpu, context->gpus)
        gpus += !fact_known(gpu.facts, FACT_SAME_AS);

    /* A thread that waits for a GPU spins, so each GPU takes a whole CPU. */
    bool scarce = quota > 0 && quota < gpus;
    bool spent = quota > 0 && throttled >= CPU_THROTTLED_LIMIT;
    if (scarce || spent) {
        bool grave = subject_origin(host, HOST_CPU_THROTTLED) == ORIGIN_PROGRAM ? spent : scarce;
        Finding *finding =
            subject_find(host, CAUSE_CPU_QUOTA, grave ? SEVERITY_WARNING : SEVERITY_NOTE,
                         "the process has a quota of %g CPU%s for %zu GPU%s", quota,
                         quota == 1 ? "" : "s", gpus, gpus == 1 ? "" : "s");
        if (scarce)
            finding_evidence(finding, "Feeding a GPU takes a whole CPU.");
        if (throttled > 0)
            finding_evidence(finding, "The cgroup stopped it in %.0f%% of its periods.",
                             100 * throttled);
        finding_fix(finding,
                    "Raise the limit: --cpus in Docker, resources.limits.cpu in Kubernetes.");
    } else if (quota > 0) {
        subject_rule_out(host, CAUSE_CPU_QUOTA, "The quota of %g CPUs is enough.", quota);
    } else if (fact_is_false(host->facts, HOST_CPU_QUOTA)) {
        subject_rule_out(host, CAUSE_CPU_QUOTA, "The cgroup sets no quota.");
    } else {
        subject_lacks_fact(host, CAUSE_CPU_QUOTA, HOST_CPU_QUOTA);
    }
}
