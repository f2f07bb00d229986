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
    FOR_EACH(finding, context->diagnosis->findings)
        if (finding->cause == cause && finding->severity >= least &&
            findings_overlap(symptom, finding)) {
            causes_add_once(&symptom->caused_by, cause);
            return true;
        }
    return false;
}
