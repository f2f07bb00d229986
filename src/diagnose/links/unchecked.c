/* The causes in the links that no other rule could settle. */
#include "diagnose/links/links.h"

static bool is_settled(const Diagnosis *diagnosis, CauseId cause)
{
    bool settled = diagnosis_lookup(diagnosis, cause, NO_DEVICE);
    FOR_EACH(entry, diagnosis->ruled_out)
        settled |= entry->cause == cause;
    FOR_EACH(entry, diagnosis->not_checked)
        settled |= entry->cause == cause;
    return settled;
}

/* A check of several GPUs accounts for every cause. */
void list_unchecked_links(RuleContext *context)
{
    if (!lists_not_checked(context->report))
        return;
    const char *unmeasured = fact_is_true(context->report->host, HOST_PASSIVE)
                                 ? "--passive runs no load"
                                 : "not measured";
    const char *unplaced = context->graph->virtual ? "hidden by the hypervisor"
                                                   : "the topology is not known";
    const struct {
        CauseId cause;
        const char *reason;
    } reasons[] = {
        {CAUSE_NO_PEER_ACCESS, unmeasured},
        {CAUSE_CROSS_SOCKET, unplaced},
        {CAUSE_ACS_REDIRECT, context->graph->virtual ? unplaced : "needs root"},
        {CAUSE_NVLINK_DOWN, "the driver does not say"},
        {CAUSE_NVLINK_ERRORS, "the driver does not say"},
        {CAUSE_SHARED_UPLINK, unplaced},
        {CAUSE_SLOW_PEER_PATH, unmeasured},
        {CAUSE_SLOW_COLLECTIVE, unmeasured},
    };
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        if (!is_settled(context->diagnosis, reasons[i].cause))
            FOR_EACH(gpu, context->graph->gpus)
                diagnosis_not_checked(context->diagnosis, reasons[i].cause, gpu, "%s",
                                      reasons[i].reason);
}
