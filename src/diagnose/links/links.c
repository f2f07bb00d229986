#include "diagnose/links/links.h"

bool may_have_links(const RuleContext *context)
{
    AUTO_INDICES Indices chosen = topology_chosen(context->graph, context->report);
    GraphSource source = context->graph->source;
    return chosen.count > 1 || report_origin(context->report).kind == ORIGIN_PASTE ||
           source == GRAPH_EXPORT || source == GRAPH_MATRIX;
}

const Card *fully_linked_card(const Device *device)
{
    const Card *card = card_named(device->name);
    bool whole = !card_is_sliced(device) && !card_is_vgpu(device);
    return card && card->form == FORM_SXM && card->cc_major >= 8 && whole ? card : NULL;
}

bool are_two_cards(const RuleContext *context, int a, int b)
{
    int one = graph_node_of(context->graph, a), other = graph_node_of(context->graph, b);
    return one != NO_NODE && other != NO_NODE && one != other;
}

bool is_gpu_link(const GraphPath *path)
{
    return path->class == PATH_NVLINK || path->class == PATH_XGMI;
}

void links_rule_out(const RuleContext *context, CauseId cause, const Indices *gpus,
                    const char *sentence)
{
    FOR_EACH(gpu, *gpus)
        diagnosis_rule_out(context->diagnosis, cause, gpu, "%s", sentence);
}

bool links_attribute(const RuleContext *context, Finding *symptom, CauseId cause, Severity least)
{
    FOR_EACH(finding, context->diagnosis->findings) {
        if (finding->cause != cause || finding->severity < least)
            continue;
        bool covers = finding->devices.count == 0 || symptom->devices.count == 0;
        FOR_EACH(gpu, symptom->devices)
            covers = covers || indices_contain(&finding->devices, gpu);
        if (covers) {
            causes_add_once(&symptom->caused_by, cause);
            return true;
        }
    }
    return false;
}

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
