/* shared-uplink. */
#include "diagnose/links/links.h"
#include "hardware/links/uplinks.h"

#define CAUSE CAUSE_SHARED_UPLINK

typedef struct {
    Indices measured, slowed;
    int worst;
    double alone, together; /* of the worst */
    const char *direction;
} Together;

static const struct {
    FigureId together, alone;
    const char *words;
} directions[] = {
    {FIGURE_HOST_TO_DEVICE_TOGETHER, FIGURE_HOST_TO_DEVICE, "from"},
    {FIGURE_HOST_FROM_DEVICE_TOGETHER, FIGURE_HOST_FROM_DEVICE, "to"},
};

static void add_copy(Together *result, const Report *report, int gpu, size_t way)
{
    const Measurement *copy = report_find(report, directions[way].together, gpu);
    if (!copy)
        return;
    double alone = member_number(copy->details, "alone");
    alone = known(alone) ? alone : report_value(report, directions[way].alone, gpu);
    if (!(alone > 0 && copy->value > 0))
        return;
    indices_add_once(&result->measured, gpu);
    if (copy->value < alone * UPLINK_TOGETHER_SHARE)
        indices_add_once(&result->slowed, gpu);
    if (copy->value / alone < result->together / result->alone)
        *result = (Together){result->measured, result->slowed,       gpu, alone,
                             copy->value,      directions[way].words};
}

static Together copy_together(const RuleContext *context, const Indices *gpus)
{
    Together result = {.alone = 1, .together = INFINITY};
    FOR_EACH(gpu, *gpus)
        for (size_t way = 0; way < COUNT_OF(directions); way++)
            add_copy(&result, context->report, gpu, way);
    return result;
}

static void together_clear(Together *together)
{
    indices_clear(&together->measured);
    indices_clear(&together->slowed);
}
#define AUTO_TOGETHER __attribute__((cleanup(together_clear)))

static void add_measured(Finding *finding, const Together *together)
{
    if (together->measured.count > 0)
        finding_evidence(finding,
                         "GPU %d copies %s the host at %#g GB/s alone, and at %s when all do.",
                         together->worst, together->direction, together->alone,
                         text_figure(together->together).text);
}

/* An export's rates are a snapshot, and it may omit the NVLinks that carry the copies. */
static bool is_narrow(const RuleContext *context, const Uplink *uplink)
{
    const Link *link = &context->graph->links.items[uplink->link];
    return context->graph->source == GRAPH_LIVE && !link->assumed &&
           link->rate < uplink->widest * UPLINK_NARROW_SHARE;
}

static void report_narrow(const RuleContext *context, const Uplink *uplink)
{
    AUTO_TOGETHER Together together = copy_together(context, &uplink->gpus);
    Finding *finding = links_find(context, CAUSE, SEVERITY_WARNING, &uplink->gpus,
                                  "the PCIe switch's uplink is narrower than one GPU's link");
    finding_evidence(finding, "%zu GPUs with links of %#g GB/s share an uplink of %#g GB/s.",
                     uplink->gpus.count, uplink->widest,
                     context->graph->links.items[uplink->link].rate);
    add_measured(finding, &together);
    finding_fix(finding, "Check the switch's slot, cable or riser, and the BIOS's lane settings.");
}

static void report_by_design(const RuleContext *context, const Indices *gpus, const Uplink *busiest)
{
    AUTO_TOGETHER Together together = copy_together(context, gpus);
    const Link *link = &context->graph->links.items[busiest->link];
    Finding *finding = links_find(context, CAUSE, SEVERITY_NOTE, gpus,
                                  "GPUs on one PCIe switch share its link to the host");
    AUTO_FREE char *who = indices_describe(&busiest->gpus);
    if (link->assumed)
        finding_evidence(finding, "%s divide one uplink when they copy at once.", who);
    else
        finding_evidence(finding, "%s divide an uplink of %#g GB/s when they copy at once.", who,
                         link->rate);
    add_measured(finding, &together);
    finding_fix(finding, "If host copies limit a job, use GPUs on different switches.");
}

/* For the GPUs that the tree shows on no shared uplink. */
static void judge_the_rest(const RuleContext *context, const Indices *gpus)
{
    AUTO_TOGETHER Together together = copy_together(context, gpus);
    bool placed = context->graph->source != GRAPH_NONE && context->graph->source != GRAPH_MATRIX &&
                  !context->graph->virtual;
    FOR_EACH(gpu, *gpus)
        placed &= !context->graph->nodes.items[graph_node_of(context->graph, gpu)].unplaced;
    if (together.slowed.count > 0) {
        Finding *finding = links_find(context, CAUSE, SEVERITY_NOTE, &together.slowed,
                                      "copies %s the host slow down when all GPUs copy at once",
                                      together.direction);
        add_measured(finding, &together);
        finding_evidence(finding, placed ? "They share no switch, so the limit is in the CPU or "
                                           "its memory."
                                         : "They share a switch that is not visible, or the "
                                           "host's memory is the limit.");
        finding_fix(finding, "Bind each process to its GPU's NUMA node, or stagger the copies.");
    } else if (together.measured.count > 0) {
        AUTO_FREE char *sentence = text_format(
            "Copies %s the host keep their rate when all GPUs copy at once.", together.direction);
        links_rule_out(context, CAUSE, &together.measured, sentence);
    } else if (placed) {
        links_rule_out(context, CAUSE, gpus, "No uplink is narrower than the GPUs below it.");
    }
}

void judge_uplinks(RuleContext *context)
{
    if (context->graph->gpus.count < 2)
        return;
    AUTO_UPLINKS Uplinks uplinks = graph_shared_uplinks(context->graph);
    AUTO_INDICES Indices by_design = {0}, sharing = {0}, rest = {0};
    const Uplink *busiest = NULL;
    for (const Uplink *uplink = uplinks.items; uplink && uplink < uplinks.items + uplinks.count;
         uplink++) {
        bool narrow = is_narrow(context, uplink);
        if (narrow)
            report_narrow(context, uplink);
        else if (!busiest || uplink->gpus.count > busiest->gpus.count)
            busiest = uplink;
        FOR_EACH(gpu, uplink->gpus) {
            indices_add_once(&sharing, gpu);
            if (!narrow)
                indices_add_once(&by_design, gpu);
        }
    }
    if (busiest)
        report_by_design(context, &by_design, busiest);
    FOR_EACH(gpu, context->graph->gpus)
        if (!indices_contain(&sharing, gpu))
            LIST_ADD(rest, gpu);
    judge_the_rest(context, &rest);
}
