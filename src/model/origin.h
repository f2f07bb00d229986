/* Where and when a figure, a fact or an incident came from. */
#pragma once

#include "model/facts.h"

typedef enum {
    ORIGIN_LIVE,    /* gpuwhy read it on the machine, under its own load or none */
    ORIGIN_PROGRAM, /* gpuwhy read it while the user's program ran */
    ORIGIN_PASTE,   /* another tool printed it, under a load that is not known */
} OriginKind;

/* The texts point into the report. */
typedef struct {
    OriginKind kind;
    const char *tool; /* of a paste, where it is known */
    const char *time; /* NULL for a paste, which has no time of its own */
} Origin;

/* A datum stores its origin only where that is not the report's own, as {kind, tool, time}. */
json_t *origin_to_json(Origin origin);
Origin origin_from_json(const json_t *json, Origin otherwise);
void fact_set_origin(Facts *facts, FactId fact, Origin origin);
/* By name, since a saved report may hold a fact that has no row. */
Origin fact_origin_named(const Facts *facts, const char *name, Origin otherwise);
void fact_set_origin_named(Facts *facts, const char *name, Origin origin);

/* Negative if `a` counts for more than `b`: gpuwhy's own readings go before pastes, and among them
 * the newer goes first. */
int origin_compare(Origin a, Origin b);
