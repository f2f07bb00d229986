#include "diagnose/verdict.h"

#include "diagnose/merge.h"
#include "diagnose/thresholds.h"

#include <stdlib.h>

static bool waives(const Report *report, const Finding *finding, int device)
{
    FOR_EACH(waiver, report->waivers)
        if ((waiver.device == NO_DEVICE || waiver.device == device) &&
            text_equal(waiver.cause, finding_cause_id(finding)))
            return true;
    return false;
}

bool verdict_waives(const Report *report, const Finding *finding)
{
    bool on_every_gpu = finding->devices.count > 0;
    FOR_EACH(index, finding->devices)
        on_every_gpu &= waives(report, finding, index);
    return on_every_gpu || waives(report, finding, NO_DEVICE);
}

/* Ignoring a cause also ignores a symptom, if the cause explains all of it. */
static bool follows_from_waived(const Diagnosis *diagnosis, const Finding *symptom)
{
    bool any_waived = false;
    if (symptom->explains < EXPLAINS_ALL || symptom->hosts.count > 0)
        return false;
    int device = symptom->devices.count == 1 ? symptom->devices.items[0] : NO_DEVICE;
    FOR_EACH(id, symptom->caused_by) {
        const Finding *cause = diagnosis_lookup(diagnosis, id, device);
        if (cause && cause->severity > SEVERITY_NOTE)
            return false;
        any_waived |= cause && cause->ignored;
    }
    return any_waived;
}

void verdict_apply_waivers(const Report *report, Diagnosis *diagnosis)
{
    if (report->waivers.count == 0)
        return;
    FOR_EACH(finding, diagnosis->findings)
        if (verdict_waives(report, finding) || follows_from_waived(diagnosis, finding)) {
            finding->severity = SEVERITY_NOTE;
            finding->ignored = true;
        }
}

static double gain_of(const Finding *finding)
{
    return known(finding->gain_seconds) ? finding->gain_seconds : 0;
}

/* A job's symptom ranks with the best of its causes. */
static const Finding *ranked_as(const Diagnosis *diagnosis, const Finding *finding)
{
    const Finding *best = finding;
    for (size_t i = 0; known(finding->saves_share) && i < finding->caused_by.count; i++) {
        const Finding *cause = diagnosis_lookup(diagnosis, finding->caused_by.items[i], NO_DEVICE);
        if (cause && (best == finding || cause->saves_share > best->saves_share))
            best = cause;
    }
    return best;
}

bool verdict_ranks_before(const Diagnosis *diagnosis, const Finding *a, const Finding *b)
{
    const Finding *first = ranked_as(diagnosis, a), *second = ranked_as(diagnosis, b);
    if (first == second)
        return a == first;
    if (known(first->saves_share) && known(second->saves_share))
        return first->saves_share > second->saves_share;
    return gain_of(first) > gain_of(second);
}

/* By insertion, as it must be stable, and only a traced program's few findings ever move. */
static void sort_by_gain(Diagnosis *diagnosis)
{
    Finding **findings = diagnosis->findings.items;
    for (size_t i = 1; i < diagnosis->findings.count; i++) {
        for (size_t place = i;
             place > 0 && verdict_ranks_before(diagnosis, findings[place], findings[place - 1]);
             place--) {
            Finding *moving = findings[place];
            findings[place] = findings[place - 1];
            findings[place - 1] = moving;
        }
    }
}

static void sort_by_severity(Diagnosis *diagnosis)
{
    LIST(Finding *) sorted = {0};
    for (int severity = SEVERITY_FAULT; severity >= SEVERITY_NOTE; severity--)
        FOR_EACH(finding, diagnosis->findings)
            if ((int)finding->severity == severity)
                LIST_ADD(sorted, finding);
    free(diagnosis->findings.items);
    diagnosis->findings.items = sorted.items;
}

bool verdict_passes_over(const Diagnosis *diagnosis, const Device *device)
{
    return fact_is_true(device->facts, FACT_INTEGRATED) && diagnosis->judged.count > 0 &&
           !indices_contain(&diagnosis->judged, device->index);
}

static Verdict verdict_of(const Report *report, const Diagnosis *diagnosis)
{
    if (diagnosis->findings.count > 0 && diagnosis->findings.items[0]->severity > SEVERITY_NOTE)
        return VERDICT_PROBLEMS;
    /* A fleet's GPUs are in its machines' reports, and its own rules have judged them. */
    if (report->devices.count == 0)
        return diagnosis->verdict == VERDICT_HEALTHY ? VERDICT_HEALTHY : VERDICT_UNKNOWN;
    FOR_EACH(device, report->devices)
        if (fact_is_true(device->facts, FACT_IS_CPU) ||
            !(indices_contain(&diagnosis->judged, device->index) ||
              verdict_passes_over(diagnosis, device)))
            return VERDICT_UNKNOWN;
    return VERDICT_HEALTHY;
}

void verdict_conclude(const Report *report, Diagnosis *diagnosis)
{
    findings_merge(diagnosis);
    sort_by_gain(diagnosis);
    sort_by_severity(diagnosis);
    diagnosis->verdict = verdict_of(report, diagnosis);
}
