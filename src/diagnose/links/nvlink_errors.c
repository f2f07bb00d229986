/* nvlink-errors. */
#include "diagnose/links/links.h"

#define CAUSE CAUSE_NVLINK_ERRORS

static const struct {
    const char *name, *words;
    double many;
} counters[] = {
    {"recovery_errors", "recoveries", NVLINK_MANY_RECOVERIES},
    {"replay_errors", "replays", NVLINK_MANY_REPLAYS},
    {"crc_errors", "CRC errors", NVLINK_MANY_CRC_ERRORS},
};

static void report_errors(const RuleContext *context, int gpu, const json_t *worst, bool many,
                          int affected)
{
    Finding *finding = diagnosis_find(
        context->diagnosis, CAUSE, many ? SEVERITY_WARNING : SEVERITY_NOTE, gpu,
        "NVLink %d has counted %s errors", member_int(worst, "link", 0), many ? "many" : "a few");
    AUTO_TEXT Text counts = {0};
    for (size_t i = 0; i < COUNT_OF(counters); i++)
        if (member_number(worst, counters[i].name) > 0)
            text_add(&counts, "%s%s %.0f", counts.length ? ", " : "", counters[i].words,
                     member_number(worst, counters[i].name));
    finding_evidence(finding, "Since the driver loaded: %s.", text_view(&counts));
    if (affected > 1)
        finding_evidence(finding, "%d of its links have errors; this one has most.", affected);
    finding_fix(finding, "See whether `nvidia-smi nvlink -e` keeps rising under load. If so, "
                         "reseat the bridge or module, or have it replaced.");
}

static void judge_gpu(const RuleContext *context, const Device *device)
{
    const json_t *list = fact_get(device->facts, FACT_NVLINKS), *link, *worst = NULL;
    size_t position;
    double worst_share = 0;
    int affected = 0;
    bool counted = false, any_active = false;
    json_array_foreach(list, position, link) {
        double share = NAN;
        for (size_t i = 0; i < COUNT_OF(counters); i++)
            share = fmax(share, member_number(link, counters[i].name) / counters[i].many);
        counted |= known(share);
        any_active |= member_is_true(link, "active");
        affected += share > 0;
        if (share > worst_share) {
            worst_share = share;
            worst = link;
        }
    }
    if (worst)
        report_errors(context, device->index, worst, worst_share >= 1, affected);
    else if (counted)
        diagnosis_rule_out(context->diagnosis, CAUSE, device->index,
                           "Its NVLinks count no errors.");
    else if (fact_origin(context->report, device->facts, FACT_NVLINKS).kind != ORIGIN_PASTE &&
             json_is_array(list) && !any_active)
        diagnosis_rule_out(context->diagnosis, CAUSE, device->index, "It uses no NVLink.");
}

void judge_nvlink_errors(RuleContext *context)
{
    FOR_EACH(gpu, context->graph->gpus)
        judge_gpu(context, report_device(context->report, gpu));
}
