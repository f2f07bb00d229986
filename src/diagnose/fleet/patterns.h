/* What the slow GPUs of one model have in common. */
#pragma once

#include "diagnose/fleet/rules.h"

/* GPUs of one model that were tested for one symptom, server by server. */
typedef struct {
    LIST(RankedGpu *) gpus;
    CauseId symptom;
    RuleContext *context;
    Strings *leads;
} Cohort;

extern const char *const attribute_titles[ATTRIBUTE_COUNT];

/* Below its like or below its limit: the second still holds when the whole fleet is slow. */
bool cohort_is_slow(const Cohort *cohort, const RankedGpu *gpu);
/* Gives the finding its hosts, worst first, and says how slow the slow GPUs of the cohort are.
 * Marks them as explained, but for those that are far worse than the rest. */
void cohort_explain(const Cohort *cohort, Finding *finding);
/* Something suggestive, and the experiment that would settle it. */
void cohort_leave_open(const Cohort *cohort, CauseId cause, const char *lead,
                       FleetExperiment experiment);

/* Moves the GPUs that have the slow version from `cohort` to `bad`. NULL if no version stands out.
 */
Finding *find_version_pattern(Cohort *cohort, Cohort *bad);
/* `version` is the pattern that all of the cohort's GPUs belong to, or NULL. */
void find_position_pattern(const Cohort *cohort, const Finding *version);
