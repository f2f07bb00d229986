#include "diagnose/subject.h"

#include <stdlib.h>

static int compare_subjects(const void *a, const void *b)
{
    int left = ((const Subject *)a)->index, right = ((const Subject *)b)->index;
    return (left > right) - (left < right);
}

Subject *machine_subject(const Machine *machine, int index)
{
    for (size_t i = 0; i < machine->cpus.count; i++)
        if (machine->cpus.items[i].index == index)
            return &machine->cpus.items[i];
    if (machine->gpus.count == 0)
        return NULL;
    Subject key;
    key.index = index;
    return bsearch(&key, machine->gpus.items, machine->gpus.count, sizeof key, compare_subjects);
}

static void gather_devices(Machine *machine)
{
    FOR_EACH(device, machine->host.report->devices) {
        Subject subject = machine->host;
        subject.device = device;
        subject.facts = device->facts;
        subject.index = device->index;
        if (fact_is_true(device->facts, FACT_IS_CPU))
            LIST_ADD(machine->cpus, subject);
        else
            LIST_ADD(machine->gpus, subject);
    }
    if (machine->gpus.count > 1)
        qsort(machine->gpus.items, machine->gpus.count, sizeof(Subject), compare_subjects);
    for (size_t i = 0; i < machine->gpus.count; i++) {
        Subject *gpu = &machine->gpus.items[i];
        Subject *twin = machine_subject(machine, fact_int(gpu->facts, FACT_SAME_AS, NO_DEVICE));
        if (twin)
            gpu->doubled = twin->doubled = true;
    }
}

static void gather_finding(Machine *machine, Finding *finding)
{
    if (finding->devices.count == 0) {
        subject_keep(&machine->host, finding);
        for (size_t i = 0; i < machine->gpus.count; i++)
            subject_keep(&machine->gpus.items[i], finding);
    }
    FOR_EACH(index, finding->devices) {
        Subject *subject = machine_subject(machine, index);
        if (subject)
            subject_keep(subject, finding);
    }
}

bool machine_gather(Machine *machine, const Report *report, Diagnosis *diagnosis)
{
    if (report->devices.count == 0 && json_object_get(report->sections, "fleet"))
        return false;
    bool checked = text_equal(report->command, "check");
    bool pasted = text_equal(report->command, "explain");
    bool watched = json_object_get(report->sections, "program") != NULL;
    *machine = (Machine){.host = {
                             .report = report,
                             .diagnosis = diagnosis,
                             .facts = report->host,
                             .index = NO_DEVICE,
                             .pasted = pasted,
                             .watched = watched,
                             .passive = fact_is_true(report->host, HOST_PASSIVE),
                             .accounts = checked || pasted || watched,
                             .thorough = checked,
                         }};
    gather_devices(machine);
    FOR_EACH(measurement, report->measurements) {
        Subject *subject = measurement->devices.count > 0 && !measurement->matrix
                               ? machine_subject(machine, measurement->devices.items[0])
                               : NULL;
        if (subject)
            LIST_ADD(subject->measurements, measurement);
    }
    FOR_EACH(incident, report->incidents) {
        Subject *subject = machine_subject(machine, incident->device);
        if (!subject)
            subject = &machine->host;
        LIST_ADD(subject->incidents, incident);
    }
    FOR_EACH(finding, diagnosis->findings)
        gather_finding(machine, finding);
    return true;
}

static void subject_clear(const Subject *subject)
{
    free(subject->measurements.items);
    free(subject->incidents.items);
    free(subject->findings.items);
}

void machine_clear(Machine *machine)
{
    subject_clear(&machine->host);
    FOR_EACH(gpu, machine->gpus)
        subject_clear(&gpu);
    FOR_EACH(cpu, machine->cpus)
        subject_clear(&cpu);
    free(machine->gpus.items);
    free(machine->cpus.items);
}

const Measurement *subject_measurement(const Subject *subject, FigureId id)
{
    FOR_EACH(measurement, subject->measurements)
        if (measurement->figure == id && measurement_is_plain(measurement))
            return measurement;
    return NULL;
}

double subject_value(const Subject *subject, FigureId id)
{
    const Measurement *measurement = subject_measurement(subject, id);
    return measurement ? measurement->value : NAN;
}

const Incident *subject_incident(const Subject *subject, IncidentKind kind)
{
    FOR_EACH(incident, subject->incidents)
        if (incident->kind == kind)
            return incident;
    return NULL;
}

Finding *subject_finding(const Subject *subject, CauseId cause)
{
    Finding *gravest = NULL;
    FOR_EACH(finding, subject->findings)
        if (finding->cause == cause && (!gravest || finding->severity > gravest->severity))
            gravest = finding;
    return gravest;
}

Finding *subject_keep(Subject *subject, Finding *finding)
{
    LIST_ADD(subject->findings, finding);
    return finding;
}

void subject_skip(const Subject *subject, CauseId cause, const char *reason)
{
    if (subject->thorough)
        diagnosis_not_checked(subject->diagnosis, cause, subject->index, "%s", reason);
}

void subject_lacks_fact(const Subject *subject, CauseId cause, FactId fact)
{
    const char *reason = fact_reason(subject->facts, fact);
    if (!reason)
        reason =
            subject->device ? "the driver does not report it" : "the system does not report it";
    subject_skip(subject, cause, reason);
}

static const char *why_not_measured(const Subject *subject, const char *probe)
{
    if (subject->passive)
        return "needs a load, which --passive leaves out";
    if (subject_incident(subject, INCIDENT_OUT_OF_TIME))
        return "--timeout came first";
    if (subject_incident(subject, INCIDENT_OCCUPIED))
        return "the GPU is in use";
    FOR_EACH(incident, subject->incidents)
        if (incident->kind == INCIDENT_UNAVAILABLE && text_equal(incident->step, probe))
            return "this GPU cannot run the probe";
    return "it could not be measured";
}

void subject_lacks_figure(const Subject *subject, CauseId cause, const char *probe)
{
    subject_skip(subject, cause, why_not_measured(subject, probe));
}

void subject_judged(const Subject *subject)
{
    /* What was cut short has not shown that it is healthy. */
    if (!subject_incident(subject, INCIDENT_OUT_OF_TIME))
        indices_add_once(&subject->diagnosis->judged, subject->index);
}
