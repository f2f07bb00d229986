/* One GPU as a rule sees it: its facts, and its share of the report's lists. Gathering these once
 * keeps the rules linear in the size of the machine. */
#pragma once

#include "model/report.h"

typedef struct {
    const Report *report;
    Diagnosis *diagnosis;
    const Device *device;
    const Facts *facts;
    int index;
    bool pasted;   /* from other tools' output: the load on it is unknown, and the user's own */
    bool watched;  /* it ran the user's program */
    bool passive;  /* gpuwhy read its state and ran nothing */
    bool doubled;  /* the card is in the report twice */
    bool accounts; /* the report lists what was ruled out */
    bool thorough; /* the report lists what was not checked, too */
    LIST(const Measurement *) measurements;
    LIST(const Incident *) incidents;
    LIST(Finding *) findings; /* with those of the whole host */
} Subject;

/* The host has no device and NO_DEVICE for an index; it holds the incidents that name no GPU. */
typedef struct {
    Subject host;
    LIST(Subject) gpus; /* by index, without an OpenCL CPU device */
    LIST(Subject) cpus;
} Machine;

/* False, with nothing to free, for a report about several machines. */
bool machine_gather(Machine *machine, const Report *report, Diagnosis *diagnosis);
void machine_clear(Machine *machine);
/* NULL if there is none. */
Subject *machine_subject(const Machine *machine, int index);

/* The first measurement of this id that stands for the plain case, or NULL; and its value. */
const Measurement *subject_measurement(const Subject *subject, FigureId id);
double subject_value(const Subject *subject, FigureId id);
/* The first incident of this kind, or NULL. */
const Incident *subject_incident(const Subject *subject, IncidentKind kind);
/* Its gravest finding of this cause, or NULL. */
Finding *subject_finding(const Subject *subject, CauseId cause);

Finding *subject_keep(Subject *subject, Finding *finding);
#define subject_find(subject, cause, severity, ...) \
    subject_keep(subject, diagnosis_find((subject)->diagnosis, cause, severity, (subject)->index, \
                                         __VA_ARGS__))
#define subject_rule_out(subject, cause, ...) \
    ((subject)->accounts \
         ? diagnosis_rule_out((subject)->diagnosis, cause, (subject)->index, __VA_ARGS__) \
         : (void)0)
void subject_skip(const Subject *subject, CauseId cause, const char *reason);
/* Not checked for want of this fact, or of this probe's figure. */
void subject_lacks_fact(const Subject *subject, CauseId cause, FactId fact);
void subject_lacks_figure(const Subject *subject, CauseId cause, const char *probe);
/* Records that it was held against a limit or a sibling. */
void subject_judged(const Subject *subject);
