/* The studies name no cause. They give each probe an insight, and `bench` its answer. */
#include "diagnose/rule.h"
#include "diagnose/studies/insights.h"
#include "model/sections/bench.h"

#include <stdlib.h>

static const struct {
    const char *topic;
    Explain *explain;
    FigureId parts[2]; /* steps under which a part of the probe is reported as left out */
} studies[] = {
    {"latency", explain_latency, {FIGURE_LATENCY_HOST}},
    {"inflight", explain_inflight, {FIGURE_NONE}},
    {"blocks", explain_blocks, {FIGURE_NONE}},
    {"launch", explain_launch, {FIGURE_LAUNCH_GRAPH, FIGURE_LAUNCH_TIMER}},
    {"memory", explain_memory, {FIGURE_NONE}},
    {"host", explain_host, {FIGURE_HOST_BY_SIZE}},
    {"indexing", explain_indexing, {FIGURE_NONE}},
    {"linalg", explain_linalg, {FIGURE_LINALG_GEMM, FIGURE_LINALG_SPMM}},
};

/* A size that shrank is told with the report's other remarks on accuracy. */
static bool is_omission(const Incident *incident)
{
    return incident->kind != INCIDENT_REDUCED;
}

static void say_incident(Insight *insight, const Incident *incident)
{
    insight_say(insight, "%s%s%s", incident->message, incident->advice ? " " : "",
                incident->advice ? incident->advice : "");
}

static bool is_step_of(size_t study, const char *step)
{
    return text_equal(step, studies[study].topic) ||
           text_equal(step, figure_catalog[studies[study].parts[0]].id) ||
           text_equal(step, figure_catalog[studies[study].parts[1]].id);
}

static bool is_step_of_any(const char *step)
{
    for (size_t study = 0; study < COUNT_OF(studies); study++)
        if (is_step_of(study, step))
            return true;
    return false;
}

/* Cheap, since a fleet is thousands of plain checks. Every study but linalg records a curve. */
static bool has_studies(const Report *report)
{
    FOR_EACH(measurement, report->measurements)
        if (measurement->points.count > 0 || text_starts_with(measurement->id, "linalg."))
            return true;
    FOR_EACH(incident, report->incidents)
        if (is_step_of_any(incident->step))
            return true;
    return false;
}

static void explain_study(const Report *report, Diagnosis *diagnosis, const Device *device,
                          size_t study)
{
    Insight draft = {.details = json_object()};
    studies[study].explain(report, device, &draft);
    FOR_EACH(incident, report->incidents)
        if (is_step_of(study, incident->step))
            say_incident(&draft, incident);
    if (draft.sentences.count) {
        Insight *insight = diagnosis_insight(diagnosis, studies[study].topic, device->index);
        insight->sentences = draft.sentences;
        json_object_update(insight->details, draft.details);
    }
    json_decref(draft.details);
}

/* The studies look things up many times, so they are given this device's part of the report. */
static void explain_device(const Report *report, Diagnosis *diagnosis, const Device *device)
{
    Report own = {0};
    FOR_EACH(measurement, report->measurements)
        if (measurement->devices.count == 1 && measurement->devices.items[0] == device->index)
            LIST_ADD(own.measurements, measurement);
    FOR_EACH(incident, report->incidents)
        if (incident->device == device->index && is_omission(incident))
            LIST_ADD(own.incidents, incident);
    for (size_t study = 0; study < COUNT_OF(studies); study++)
        explain_study(&own, diagnosis, device, study);
    free(own.measurements.items);
    free(own.incidents.items);
}

/* Why a probe that was asked for, and is no study, measured less than it should. */
static void explain_omissions(const Report *report, Diagnosis *diagnosis)
{
    FOR_EACH(incident, report->incidents) {
        if (!is_omission(incident) || is_step_of_any(incident->step) ||
            !bench_has_incident(report, incident))
            continue;
        Insight *insight = diagnosis_insight(diagnosis, "omitted", incident->device);
        member_set_text(insight->details, "probe", incident->step);
        say_incident(insight, incident);
    }
}

/* The first measured device speaks for all: the others follow in the body of the report. */
static char *answer_of(const Report *report, const Diagnosis *diagnosis)
{
    AUTO_STRINGS Strings clauses = {0};
    const Device *device = NULL;
    FOR_EACH(insight, diagnosis->insights) {
        const char *headline = member_text(insight->details, "headline");
        const Device *own =
            insight->devices.count ? report_device(report, insight->devices.items[0]) : NULL;
        if (headline && own && (!device || own == device)) {
            device = own;
            strings_add(&clauses, headline);
        }
    }
    if (!device) {
        device = report->devices.items[0];
        strings_add(&clauses, "here are the figures; `gpuwhy check` judges the card as a whole");
    }
    AUTO_FREE char *list = strings_join(&clauses, "; ");
    const char *name = device->name ? device->name : "unknown";
    if (fact_is_true(device->facts, FACT_IS_CPU))
        return text_format("No GPU was found, so this is the CPU (%s): %s.", name, list);
    return text_format("GPU %d (%s): %s.", device->index, name, list);
}

/* The reason belongs in the answer, which is all that --brief shows. */
static char *answer_without_figures(const Report *report)
{
    FOR_EACH(incident, report->incidents)
        if (is_omission(incident) && bench_has_incident(report, incident))
            return text_format("Nothing could be measured. %s", incident->message);
    return text_copy("Nothing could be measured.");
}

static void judge(const Report *report, Diagnosis *diagnosis)
{
    /* Its "blocks.curve" is of the user's own kernel. */
    if (text_equal(report->command, "tune"))
        return;
    if (has_studies(report))
        FOR_EACH(device, report->devices)
            explain_device(report, diagnosis, device);
    if (!text_equal(report->command, "bench"))
        return;
    explain_omissions(report, diagnosis);

    /* A problem that turned up on the way matters more than any curve. */
    FOR_EACH(finding, diagnosis->findings)
        if (finding->severity != SEVERITY_NOTE)
            return;
    if (diagnosis->answer || report->devices.count == 0)
        return;
    if (report->measurements.count == 0)
        diagnosis->answer = answer_without_figures(report);
    else
        diagnosis->answer = answer_of(report, diagnosis);
}

void explain_studies(RuleContext *context)
{
    judge(context->report, context->diagnosis);
}
