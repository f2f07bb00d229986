/* The parts of fleet_family. */
#pragma once

#include "diagnose/fleet/rank.h"

#include <string.h>

/* Many machines. */
void judge_fleet(const Report *report, Diagnosis *diagnosis);
/* Each machine's own findings, once for all the machines that share one. */
void state_shared_findings(const Fleet *fleet, Diagnosis *diagnosis);
/* For an id from a saved fleet, which may be a later version's. */
void finding_caused_by_id(Finding *finding, const char *id);
/* Marks the GPUs that a pattern explains, and adds to `leads` what is suggestive but not shown. */
void find_patterns(FleetRanking *ranking, Diagnosis *diagnosis, Strings *leads);
void find_slow_servers(const FleetRanking *ranking, Diagnosis *diagnosis, const Strings *leads);
void describe_distributions(const FleetRanking *ranking, Diagnosis *diagnosis);
/* "host to GPU 27.0 GB/s, 51% below the 55.4 of its like" */
char *describe_place(const GroupPlace *place);

/* One model in a side-by-side table. */
typedef struct {
    const char *name, *method;
    double values[FIGURE_COUNT], limits[FIGURE_COUNT];
} ModelColumn;
/* NULL if the columns have no figure in common. */
Insight *set_side_by_side(const ModelColumn *columns, size_t count, Diagnosis *diagnosis);
Insight *compare_models(const FleetRanking *ranking, Diagnosis *diagnosis);

/* A report and its baseline, both in the shape of the "baseline" section. */
typedef struct {
    const Baseline *before, *after;
    Diagnosis *diagnosis;
    Insight *insight;
    Strings changed_facts; /* as clauses */
    bool compared;         /* some figure was held against its past */
    bool improved, worsened;
} Change;

void judge_change(const Report *report, Diagnosis *diagnosis);
void list_changed_facts(Change *change);
/* The answer to "card or slot", if a slow card was moved; else NULL. */
char *follow_moved_cards(Change *change);
Finding *compare_programs(Change *change);
/* Adds a row to the insight, and returns it. */
json_t *change_add_row(Change *change, int device, const char *title, const char *unit,
                       double before, double after, const char *outcome);

/* Finding a GPU on the other side of a change. Each gives NULL if there is none. */
const BaselineGpu *gpu_with_index(const Baseline *side, int index);
/* The one in the slot of `gpu`, which is from the other side. */
const BaselineGpu *gpu_in_slot(const Change *change, const Baseline *side, const BaselineGpu *gpu);
/* What a present GPU is held against: its own past, or else its slot's, or else its model's. */
const BaselineGpu *counterpart_of(const Change *change, const BaselineGpu *gpu);
/* False if either is NULL. */
bool same_model(const BaselineGpu *a, const BaselineGpu *b);

void judge_network(const Report *report, Diagnosis *diagnosis);

/* "7" or "10,000" */
static inline ShortText counted(size_t count)
{
    ShortText number = text_figure(count);
    number.text[strcspn(number.text, ".")] = '\0';
    return number;
}

static inline const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static inline void suggest_next(Diagnosis *diagnosis, const char *step)
{
    if (!diagnosis->next_step)
        diagnosis->next_step = text_printable(step);
}
