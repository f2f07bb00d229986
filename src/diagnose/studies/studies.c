/* Runs the studies' rules. They name no cause, but give each probe an insight. */
#include "diagnose/studies/insights.h"
#include "model/sections/bench.h"

static void (*const studies[PROBE_COUNT])(const Subject *gpu, Insight *insight) = {
#define RULE_PER_GPU(function)
#define RULE_ONCE(function, scope)
#define RULE_STUDY(function, probe) [probe] = (function),
#include "diagnose/rules.def"
};

/* The probe that the incident kept from measuring something, or none. Its step names that probe or
 * one of its figures. A size that only shrank is told with the other remarks on accuracy. */
static ProbeId probe_hindered_by(const Incident *incident)
{
    if (incident->kind == INCIDENT_REDUCED)
        return PROBE_NONE;
    FOR_EACH_FIGURE(figure)
        if (figure_catalog[figure].probe && text_equal(incident->step, figure_catalog[figure].id))
            return figure_catalog[figure].probe;
    return probe_named(incident->step);
}

static void say_incident(Insight *insight, const Incident *incident)
{
    insight_say(insight, "%s%s%s", incident->message, incident->advice ? " " : "",
                incident->advice ? incident->advice : "");
}

static void explain_study(const Subject *gpu, ProbeId probe)
{
    Insight draft = {.details = json_object()};
    studies[probe](gpu, &draft);
    FOR_EACH(incident, gpu->incidents)
        if (probe_hindered_by(incident) == probe)
            say_incident(&draft, incident);
    if (draft.sentences.count) {
        Insight *insight = diagnosis_insight(gpu->diagnosis, probe_catalog[probe].name, gpu->index);
        insight->sentences = draft.sentences;
        json_object_update(insight->details, draft.details);
    }
    json_decref(draft.details);
}

static void explain_device(const Subject *gpu)
{
    bool ran[PROBE_COUNT] = {0};
    FOR_EACH(measurement, gpu->measurements)
        ran[figure_catalog[measurement->figure].probe] = true;
    FOR_EACH(incident, gpu->incidents)
        ran[probe_hindered_by(incident)] = true;
    FOR_EACH_PROBE(probe)
        if (ran[probe] && studies[probe])
            explain_study(gpu, probe);
}

/* Why a probe that was asked for, and is no study, measured less than it should. */
static void explain_omissions(const Report *report, Diagnosis *diagnosis)
{
    FOR_EACH(incident, report->incidents) {
        if (incident->kind == INCIDENT_REDUCED || !bench_has_incident(report, incident) ||
            studies[probe_hindered_by(incident)])
            continue;
        Insight *insight = diagnosis_insight(diagnosis, "omitted", incident->device);
        member_set_text(insight->details, "probe", incident->step);
        say_incident(insight, incident);
    }
}

void explain_studies(RuleContext *context)
{
    FOR_EACH(device, context->report->devices)
        explain_device(context_subject(context, device->index));
    if (context->report->goal == GOAL_STUDY)
        explain_omissions(context->report, context->diagnosis);
}
