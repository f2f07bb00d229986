/* slow-peer-path, where only the latency of peer access shows it. */
#include "diagnose/links/links.h"

#define CAUSE CAUSE_SLOW_PEER_PATH

/* Adds the GPUs of every pair that stalls, and returns the longest wait. */
static double find_stalls(const Measurement *latency, Indices *gpus)
{
    size_t count = latency->devices.count;
    double longest = 0;
    for (size_t one = 0; one < count; one++) {
        double own = 0;
        for (size_t other = 0; other < count; other++)
            if (other != one)
                own = fmax(own, fmax(latency->matrix[one * count + other],
                                     latency->matrix[other * count + one]));
        if (own > PEER_STALL_US)
            indices_add_once(gpus, latency->devices.items[one]);
        longest = fmax(longest, own);
    }
    return longest;
}

void judge_peer_latency(RuleContext *context)
{
    if (diagnosis_lookup(context->diagnosis, CAUSE, NO_DEVICE))
        return;
    AUTO_INDICES Indices gpus = {0};
    double longest = 0;
    FOR_EACH(latency, context->report->measurements)
        /* Only a pasted figure counts: gpuwhy's own may include the time slice of another process.
         */
        if (latency->matrix && latency->figure == FIGURE_PEER_LATENCY &&
            figure_pasted(context->report, latency) &&
            measurement_has_param(latency, "route", "direct"))
            longest = fmax(longest, find_stalls(latency, &gpus));
    if (gpus.count == 0)
        return;
    indices_sort(&gpus);
    Finding *finding = links_find(context, CAUSE, SEVERITY_WARNING, &gpus,
                                  "a small copy between GPUs takes up to %#e", longest / 1e6);
    finding_evidence(finding, "Working peer access takes 1 to 3 us, and a copy through host memory "
                              "10 to 50. Waits this long suggest that requests get lost.");
    links_attribute(context, finding, CAUSE_ACS_REDIRECT, SEVERITY_NOTE);
    finding_fix(finding, "Boot with iommu=pt or turn the IOMMU off, and check ACS (`sudo lspci "
                         "-vv`). Until then, set NCCL_P2P_DISABLE=1.");
}
