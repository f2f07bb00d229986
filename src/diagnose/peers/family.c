/* Traffic between GPUs that runs at the same time: what it costs, and whether that is normal. */
#include "diagnose/causes.h"
#include "diagnose/peers/peers.h"

static int card_of(const Report *report, int index)
{
    const Device *device = report_device(report, index);
    return fact_int(device ? device->facts : NULL, FACT_SAME_AS, index);
}

bool on_one_card(const Report *report, const Indices *devices)
{
    FOR_EACH(device, *devices)
        if (card_of(report, device) != device && indices_contain(devices, card_of(report, device)))
            return true;
    return false;
}

const Measurement *measurement_with(const Report *report, FigureId id, const char *param,
                                    const char *value)
{
    FOR_EACH(measurement, report->measurements)
        if (measurement->figure == id && measurement_has_param(measurement, param, value))
            return measurement;
    return NULL;
}

Insight *insight_about(const PeerCase *c, const char *topic, const Indices *devices)
{
    Insight *insight = diagnosis_insight(c->diagnosis, topic, NO_DEVICE);
    FOR_EACH(device, *devices)
        indices_add_once(&insight->devices, device);
    indices_sort(&insight->devices);
    return insight;
}

Finding *find_contention(const PeerCase *c, Severity severity, const Indices *devices,
                         const char *summary)
{
    static const CauseId suspects[] = {CAUSE_ACS_REDIRECT, CAUSE_NVLINK_ERRORS, CAUSE_PCIE_ERRORS,
                                       CAUSE_SHARED_GPU};
    Finding *finding =
        diagnosis_find(c->diagnosis, CAUSE_LINK_CONTENTION, severity, NO_DEVICE, "%s", summary);
    FOR_EACH(device, *devices) {
        indices_add_once(&finding->devices, device);
        for (size_t i = 0; severity != SEVERITY_NOTE && i < COUNT_OF(suspects); i++) {
            const Finding *cause = diagnosis_lookup(c->diagnosis, suspects[i], device);
            if (cause && cause->severity != SEVERITY_NOTE)
                causes_add_once(&finding->caused_by, suspects[i]);
        }
    }
    indices_sort(&finding->devices);
    if (severity != SEVERITY_NOTE)
        finding_fix(finding, "Check these GPUs' links for errors (`nvidia-smi nvlink -e`) and the "
                             "PCIe bridges for ACS, then run `gpuwhy bench peer contention`.");
    return finding;
}

static bool is_between_gpus(const Measurement *measurement)
{
    return text_starts_with(measurement->id, "peer.") ||
           measurement->figure == FIGURE_CONTENTION_TIME ||
           figure_catalog[measurement->figure].resource == RESOURCE_RING ||
           measurement->figure == FIGURE_HOST_TO_DEVICE_TOGETHER ||
           measurement->figure == FIGURE_HOST_TO_DEVICE_RELAY;
}

static void say_if_one_card(const PeerCase *c)
{
    FOR_EACH(device, c->report->devices) {
        int card = card_of(c->report, device->index);
        if (card == device->index)
            continue;
        Insight *insight = diagnosis_insight(c->diagnosis, GROUP_PEER, card);
        LIST_ADD(insight->devices, device->index);
        insight_say(insight,
                    "GPU %d is GPU %d again, so no link was measured between them: their data "
                    "stayed in one card's memory, and the two took turns on it.",
                    device->index, card);
        diagnosis_not_checked(c->diagnosis, CAUSE_LINK_CONTENTION, device->index,
                              "one card used twice");
    }
}

/* A bench of these probes alone leads with what the first of them shows, unless all together meet
 * a limit that a pair does not. */
static void answer_bench(const PeerCase *c, size_t first_insight)
{
    Diagnosis *diagnosis = c->diagnosis;
    if (!text_equal(c->report->command, "bench") || diagnosis->answer ||
        first_insight == diagnosis->insights.count)
        return;
    FOR_EACH(finding, diagnosis->findings)
        if (finding->severity != SEVERITY_NOTE)
            return;
    FOR_EACH(measurement, c->report->measurements)
        if (!is_between_gpus(measurement))
            return;
    const Insight *lead = diagnosis->insights.items[first_insight];
    FOR_EACH(insight, diagnosis->insights)
        if (text_equal(member_text(insight->details, "conclusion"), "shared-link"))
            lead = insight;
    if (lead->sentences.count > 0)
        diagnosis->answer = text_copy(lead->sentences.items[0]);
}

static void judge(const Report *report, Diagnosis *diagnosis)
{
    bool relevant = false;
    FOR_EACH(measurement, report->measurements)
        relevant |= is_between_gpus(measurement);
    FOR_EACH(incident, report->incidents)
        if (incident->kind == INCIDENT_UNAVAILABLE && text_equal(incident->step, GROUP_CONTENTION))
            diagnosis_not_checked(diagnosis, CAUSE_LINK_CONTENTION, incident->device,
                                  "the GPUs could not read each other");
    if (!relevant)
        return;
    AUTO_GRAPH Graph *graph = graph_of(report);
    const PeerCase c = {report, graph, diagnosis};
    size_t first_insight = diagnosis->insights.count;
    say_if_one_card(&c);
    judge_two_way_pairs(&c);
    judge_contention(&c);
    explain_rings(&c);
    explain_host_copies(&c);
    answer_bench(&c, first_insight);
}

const Family peer_family = {judge};
