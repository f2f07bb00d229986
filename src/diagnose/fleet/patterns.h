/* What the slow GPUs of one model have in common. */
#pragma once

#include "diagnose/fleet/rules.h"

/* GPUs of one model that were tested for one symptom, server by server. */
typedef struct {
    LIST(FleetGpu *) gpus;
    FleetSymptom symptom;
    Diagnosis *diagnosis;
    Strings *leads;
} Case;

extern const char *const trait_titles[TRAIT_COUNT];

/* Below its like or below its limit: the second still holds when the whole fleet is slow. */
bool case_is_slow(const Case *trial, const FleetGpu *gpu);
/* Gives the finding its hosts, worst first, and says how slow the slow GPUs of the case are. Marks
 * them as explained, but for those that are far worse than the rest. */
void case_explain(const Case *trial, Finding *finding);
/* Something suggestive, and the experiment that would settle it. */
void case_leave_open(const Case *trial, CauseId cause, const char *lead, const char *step);

/* Moves the GPUs that have the slow version from `trial` to `bad`. NULL if no version stands out.
 */
Finding *find_version_pattern(Case *trial, Case *bad);
/* `version` is the pattern that all of the case's GPUs belong to, or NULL. */
void find_position_pattern(const Case *trial, const Finding *version);
