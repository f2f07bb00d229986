/* The family's order of judging, and what its rules share. */
#include "diagnose/links/links.h"

const Card *fully_linked_card(const Device *device)
{
    const Card *card = card_named(device->name);
    bool whole = !card_is_sliced(device) && !card_is_vgpu(device);
    return card && card->form == FORM_SXM && card->cc_major >= 8 && whole ? card : NULL;
}

bool are_two_cards(const Links *links, int a, int b)
{
    int one = graph_node_of(links->graph, a), other = graph_node_of(links->graph, b);
    return one != NO_NODE && other != NO_NODE && one != other;
}

bool is_gpu_link(const Path *path)
{
    return path->class == PATH_NVLINK || path->class == PATH_XGMI;
}

void links_rule_out(const Links *links, CauseId cause, const Indices *gpus, const char *sentence)
{
    FOR_EACH(gpu, *gpus)
        diagnosis_rule_out(links->diagnosis, cause, gpu, "%s", sentence);
}

Finding *links_find(const Links *links, CauseId cause, Severity severity, const Indices *gpus,
                    const char *summary)
{
    Finding *finding = diagnosis_find(links->diagnosis, cause, severity, NO_DEVICE, "%s", summary);
    finding->devices = indices_copy(gpus);
    indices_sort(&finding->devices);
    return finding;
}

bool links_attribute(const Links *links, Finding *symptom, CauseId cause, Severity least)
{
    FOR_EACH(finding, links->diagnosis->findings) {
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
static void note_unchecked(const Links *links)
{
    const char *unmeasured =
        fact_is_true(links->report->host, HOST_PASSIVE) ? "--passive runs no load" : "not measured";
    const char *unplaced = links->graph->virtual ? "hidden by the hypervisor"
                                                 : "the topology is not known";
    const struct {
        CauseId cause;
        const char *reason;
    } reasons[] = {
        {CAUSE_NO_PEER_ACCESS, unmeasured},
        {CAUSE_CROSS_SOCKET, unplaced},
        {CAUSE_ACS_REDIRECT, links->graph->virtual ? unplaced : "needs root"},
        {CAUSE_NVLINK_DOWN, "the driver does not say"},
        {CAUSE_NVLINK_ERRORS, "the driver does not say"},
        {CAUSE_SHARED_UPLINK, unplaced},
        {CAUSE_SLOW_PEER_PATH, unmeasured},
        {CAUSE_SLOW_COLLECTIVE, unmeasured},
    };
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        if (!is_settled(links->diagnosis, reasons[i].cause))
            FOR_EACH(gpu, links->graph->gpus)
                diagnosis_not_checked(links->diagnosis, reasons[i].cause, gpu, "%s",
                                      reasons[i].reason);
}

static void judge_links(const Report *report, Diagnosis *diagnosis)
{
    AUTO_GRAPH Graph *graph = graph_of(report);
    Links links = {report, diagnosis, graph,
                   .live = !text_equal(report->command, "explain") &&
                           graph->source != GRAPH_EXPORT && graph->source != GRAPH_MATRIX};
    if (text_equal(report->command, "topo"))
        links_answer(&links);
    /* A paste may show one GPU, or none, of a machine that has several. */
    AUTO_INDICES Indices chosen = topology_chosen(graph, report);
    if (links.live && chosen.count < 2)
        return;
    judge_nvlink_state(&links);
    judge_nvlink_errors(&links);
    judge_peer_access(&links);
    judge_sockets(&links);
    judge_acs(&links);
    judge_uplinks(&links);
    judge_peer_paths(&links);
    judge_peer_latency(&links);
    judge_collectives(&links);
    if (text_equal(report->command, "check"))
        note_unchecked(&links);
}

const Family link_family = {judge_links};
